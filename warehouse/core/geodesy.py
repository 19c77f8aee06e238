"""Geodesy on the WGS84 ellipsoid. Every function is valid across the antimeridian."""

import math

from warehouse.core.jit import kernel
from warehouse.core.units import M_PER_NM

MEAN_RADIUS_NM = 6_371_008.8 / M_PER_NM
WGS84_RADIUS_NM = 6_378_137.0 / M_PER_NM
WGS84_ECCENTRICITY_SQUARED = 0.00669437999014


@kernel
def wrap_angle_deg(angle_deg: float) -> float:
    """Wrap `angle_deg` into [-180, 180)."""
    return (angle_deg + 180.0) % 360.0 - 180.0


@kernel
def to_ecef_nm(latitude_deg: float, longitude_deg: float) -> tuple[float, float, float]:
    """Convert a WGS84 surface point to Earth-centred, Earth-fixed (ECEF) coordinates.

    Short geodesics are nearly straight lines in this frame.
    """
    latitude, longitude = math.radians(latitude_deg), math.radians(longitude_deg)
    sin_latitude = math.sin(latitude)
    normal_radius_nm = WGS84_RADIUS_NM / math.sqrt(
        1 - WGS84_ECCENTRICITY_SQUARED * sin_latitude * sin_latitude
    )
    axis_distance_nm = normal_radius_nm * math.cos(latitude)
    return (
        axis_distance_nm * math.cos(longitude),
        axis_distance_nm * math.sin(longitude),
        normal_radius_nm * (1 - WGS84_ECCENTRICITY_SQUARED) * sin_latitude,
    )


@kernel
def compute_course_and_distance(
    from_latitude_deg: float, from_longitude_deg: float, latitude_deg: float, longitude_deg: float
) -> tuple[float, float]:
    """Return the initial course in degrees and the length in NM of the geodesic between two points.

    The length is within 0.01% of the WGS84 geodesic up to 1,500 NM.
    """
    x0, _, z0 = to_ecef_nm(from_latitude_deg, 0.0)
    x, east, z = to_ecef_nm(latitude_deg, longitude_deg - from_longitude_deg)
    latitude = math.radians(from_latitude_deg)
    north = (z - z0) * math.cos(latitude) - (x - x0) * math.sin(latitude)
    chord_nm = math.sqrt((x - x0) ** 2 + east**2 + (z - z0) ** 2)
    arc_nm = 2 * MEAN_RADIUS_NM * math.asin(min(chord_nm / (2 * MEAN_RADIUS_NM), 1.0))
    return math.degrees(math.atan2(east, north)) % 360.0, arc_nm


@kernel
def offset_position(
    latitude_deg: float, longitude_deg: float, east_nm: float, north_nm: float
) -> tuple[float, float, float]:
    """Offset a position by `east_nm` and `north_nm`, which must be at most a few miles.

    Returns the new latitude and longitude, and the meridian convergence: the change in degrees of
    the course along a geodesic.
    """
    latitude = math.radians(latitude_deg + north_nm / 120)  # at the midpoint, 60 NM per degree
    sin_latitude, cos_latitude = math.sin(latitude), math.cos(latitude)
    curvature_term = 1 - WGS84_ECCENTRICITY_SQUARED * sin_latitude * sin_latitude
    deg_per_nm = math.degrees(math.sqrt(curvature_term) / WGS84_RADIUS_NM)
    east_deg = east_nm * deg_per_nm / max(abs(cos_latitude), 1e-4)
    latitude_deg += north_nm * deg_per_nm * curvature_term / (1 - WGS84_ECCENTRICITY_SQUARED)
    longitude_deg += east_deg
    convergence_deg = east_deg * sin_latitude
    if abs(latitude_deg) > 90:
        latitude_deg = math.copysign(180.0, latitude_deg) - latitude_deg
        longitude_deg, convergence_deg = longitude_deg + 180, convergence_deg + 180
    if abs(longitude_deg) > 180:
        longitude_deg = wrap_angle_deg(longitude_deg)
    return latitude_deg, longitude_deg, convergence_deg
