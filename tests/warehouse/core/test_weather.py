"""Tests of the weather grid and its interpolation."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.interpolate import RegularGridInterpolator

from warehouse.core.arrays import to_timestamp_array
from warehouse.core.weather import build_weather_grid, interpolate_weather
from warehouse.errors import SectorwiseError

AXES = ([0.0, 3600.0], [10_000.0, 30_000.0, 40_000.0], [45.0, 46.0, 48.0], [5.0, 9.0])


def make_weather_rows(coordinates, east_kt):
    """Return `raw.weather` rows at `coordinates`, with a north wind of minus `east_kt`."""
    return pa.table(
        {
            "valid_at": to_timestamp_array(coordinates[0]),
            **dict(
                zip(("altitude_ft", "latitude_deg", "longitude_deg"), coordinates[1:], strict=True)
            ),
            "wind_east_kt": east_kt,
            "wind_north_kt": -east_kt,
        }
    )


def test_interpolation_matches_scipy():
    rng = np.random.default_rng(0)
    coordinates = np.array(np.meshgrid(*AXES, indexing="ij"))
    east_kt = rng.normal(0, 40, coordinates[0].shape)
    weather = build_weather_grid(make_weather_rows(coordinates.reshape(4, -1), east_kt.ravel()))
    for query in rng.uniform([axis[0] for axis in AXES], [axis[-1] for axis in AXES], (50, 4)):
        expected_kt = RegularGridInterpolator(AXES, east_kt)(query)[0]
        assert interpolate_weather(weather, *query) == pytest.approx((expected_kt, -expected_kt, 0))


def test_missing_cells_and_out_of_range_queries_use_nearest_value():
    coordinates = np.array([[0.0, 0.0], [30_000, 30_000], [45, 46], [5, 6]])
    weather = build_weather_grid(make_weather_rows(coordinates, np.array([20.0, 20.0])))
    assert interpolate_weather(weather, 9e9, 0.0, 80.0, -100.0) == pytest.approx((20, -20, 0))


def test_irregular_grid_exceeding_max_cells_is_rejected():
    coordinates = np.random.default_rng(0).uniform(0, 80, (4, 200))
    with pytest.raises(SectorwiseError, match="regular"):
        build_weather_grid(make_weather_rows(coordinates, coordinates[0]))
