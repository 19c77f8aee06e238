"""Tests of the geodesy kernels against pyproj."""

import numpy as np
import pytest
from pyproj import Geod

from warehouse.core.geodesy import compute_course_and_distance, offset_position, wrap_angle_deg

WGS84 = Geod(ellps="WGS84")


def generate_geodesics(max_length_nm):
    """Return random rows of latitude, longitude, course and length."""
    rng = np.random.default_rng(0)
    return rng.uniform([-80, -180, 0, 0.1], [80, 180, 360, max_length_nm], (300, 4))


def test_course_and_distance_match_pyproj():
    for latitude, longitude, course_deg, length_nm in generate_geodesics(1500):
        to_longitude, to_latitude, _ = WGS84.fwd(longitude, latitude, course_deg, length_nm * 1852)
        course, distance_nm = compute_course_and_distance(
            latitude, longitude, to_latitude, to_longitude
        )
        assert abs(wrap_angle_deg(course - course_deg)) < 0.01
        assert distance_nm == pytest.approx(length_nm, rel=1e-4)


def test_offset_position_matches_pyproj():
    for latitude, longitude, course_deg, length_nm in generate_geodesics(2):
        east, north = np.sin(np.radians(course_deg)), np.cos(np.radians(course_deg))
        *actual, convergence_deg = offset_position(
            latitude, longitude, east * length_nm, north * length_nm
        )
        *expected, reverse_course_deg = WGS84.fwd(longitude, latitude, course_deg, length_nm * 1852)
        assert WGS84.inv(actual[1], actual[0], *expected)[2] < 10
        assert abs(wrap_angle_deg(course_deg + convergence_deg - reverse_course_deg - 180)) < 0.001
