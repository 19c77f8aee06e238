"""The simulated sectors: a grid of columns, each divided into the same layers."""

import math
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from warehouse.core.jit import kernel
from warehouse.core.units import FT_PER_FL

LAYER_LIMITS_FL = (245, 335, 355, 375, 660)
LAYER_COUNT = len(LAYER_LIMITS_FL) - 1
OPEN_SECTORS = ("1", "2", "3", "4", "12", "34", "1234")
"""The combinations of layers that can form one open sector."""
SCHEMES = np.array([[6, 6, 6, 6], [4, 4, 5, 5], [4, 4, 2, 3], [0, 1, 2, 3]])
"""Indexed by controller count minus one and by layer: the layer's index in `OPEN_SECTORS`."""
OUTSIDE = -1


class SimulatedRegion(NamedTuple):
    """A grid of columns, numbered eastward and then northward.

    The index of an elementary sector is `column * LAYER_COUNT + layer`.
    """

    south_deg: float
    north_deg: float
    west_deg: float
    east_deg: float
    rows: int
    columns_per_row: int
    summer_flights: int
    local_weight: float
    """The sampling weight of a route that climbs or descends in the region; overflights have 1."""

    @property
    def column_count(self) -> int:
        """The number of columns in the grid."""
        return self.rows * self.columns_per_row

    def format_unit_name(self, column: int) -> str:
        """Return the name of the control unit for `column`, such as SIMAB."""
        row, index_in_row = divmod(column, self.columns_per_row)
        return f"SIM{ascii_uppercase[row]}{ascii_uppercase[index_in_row]}"

    def format_sector_name(self, column: int, open_sector: int) -> str:
        """Return the name of `OPEN_SECTORS[open_sector]` in `column`.

        An open sector of one layer has the name of its elementary sector.
        """
        return self.format_unit_name(column) + OPEN_SECTORS[open_sector]

    def format_column_wkt(self, column: int) -> str:
        """Return the lateral boundary of `column` as a WKT polygon."""
        row, index_in_row = divmod(column, self.columns_per_row)
        south, north = np.linspace(self.south_deg, self.north_deg, self.rows + 1)[row : row + 2]
        meridians = np.linspace(self.west_deg, self.east_deg, self.columns_per_row + 1)
        west, east = meridians[index_in_row : index_in_row + 2]
        corners = ((west, south), (east, south), (east, north), (west, north), (west, south))
        return f"POLYGON (({', '.join(f'{x:g} {y:g}' for x, y in corners)}))"


REGIONS = {
    "swiss": SimulatedRegion(45.82, 47.81, 5.96, 10.49, 1, 2, 1300, 0.03),
    "europe": SimulatedRegion(36.0, 62.0, -10.0, 30.0, 20, 26, 35_000, 1.0),
}


@kernel
def locate_sector(
    region: SimulatedRegion, latitude_deg: float, longitude_deg: float, altitude_ft: float
) -> int:
    """Return the index of the elementary sector that contains a position, or `OUTSIDE`."""
    north_fraction = (latitude_deg - region.south_deg) / (region.north_deg - region.south_deg)
    east_fraction = (longitude_deg - region.west_deg) / (region.east_deg - region.west_deg)
    if not (0 <= north_fraction < 1 and 0 <= east_fraction < 1):
        return OUTSIDE
    row, index_in_row = (
        int(north_fraction * region.rows),
        int(east_fraction * region.columns_per_row),
    )
    for layer in range(LAYER_COUNT):
        if LAYER_LIMITS_FL[layer] <= altitude_ft / FT_PER_FL < LAYER_LIMITS_FL[layer + 1]:
            return (row * region.columns_per_row + index_in_row) * LAYER_COUNT + layer
    return OUTSIDE


@kernel
def compute_distance_outside_nm(
    region: SimulatedRegion, latitude_deg: float, longitude_deg: float
) -> float:
    """Return the approximate distance from a position to `region`; zero inside it."""
    north_deg = max(region.south_deg - latitude_deg, latitude_deg - region.north_deg, 0.0)
    east_deg = max(region.west_deg - longitude_deg, longitude_deg - region.east_deg, 0.0)
    return 60 * math.hypot(north_deg, east_deg * math.cos(math.radians(latitude_deg)))
