"""Open sectors as arrays, and the kernel that finds the volume containing a position."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from warehouse.core.aircraft.performance import Records
from warehouse.core.arrays import to_float_array
from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.indices import NO_INDEX, create_unset_indices
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE

_OUTLINE_POINT_COUNT = 200
_GRID_WIDTH = 361
_LIMIT_FIELDS = ("floor_ft", "ceiling_ft", "valid_from", "valid_to")
_SHAPE_FIELDS = ("latitude_deg", "longitude_deg", "radius_nm", "lowest_ft", "highest_ft")
VOLUME = np.dtype(
    [(name, int) for name in ("sector", "first_edge", "end_edge")]
    + [(name, float) for name in (*_LIMIT_FIELDS, *_SHAPE_FIELDS)]
)
"""A prism for the period in which one open sector contains it, with that whole sector's shape."""


class SectorVolumes(NamedTuple):
    """The volumes as kernels take them, indexed by the one-degree cells of their bounding boxes."""

    rows: Records
    edges: Floats
    """Longitude and latitude of each edge's southern end, and then of its northern end."""
    cell_starts: Ints
    cell_volumes: Ints
    """Cell k lists the volumes `cell_volumes[cell_starts[k] : cell_starts[k + 1]]`."""


class Airspace(NamedTuple):
    """The open sectors of a period: their names and their volumes."""

    sector_ids: np.ndarray
    """By sector index. Like `units`, it ends with a None, which `NO_INDEX` selects."""
    units: np.ndarray
    volumes: SectorVolumes


def build_airspace(table: pa.Table) -> Airspace:
    """Build an airspace from a `table` with one row per volume.

    Its columns are sector_id (of the open sector), unit, wkt, floor_ft, ceiling_ft, valid_from
    and valid_to.
    """
    sector_ids, first_rows, sector_indices = np.unique(
        np.array(table["sector_id"].to_pylist(), object), return_index=True, return_inverse=True
    )
    wkts, polygon_indices = np.unique(
        np.array(table["wkt"].to_pylist(), object), return_inverse=True
    )
    polygons = shapely.from_wkt(wkts)
    edges = [_extract_edges(polygon) for polygon in polygons]
    edge_starts = np.cumsum([0, *map(len, edges)])
    rows = np.zeros(len(table), VOLUME)
    rows["sector"] = sector_indices
    rows["first_edge"] = edge_starts[polygon_indices]
    rows["end_edge"] = edge_starts[polygon_indices + 1]
    for name in _LIMIT_FIELDS:
        rows[name] = to_float_array(table, name)
    _fill_sector_shapes(rows, polygons, polygon_indices)
    volumes = SectorVolumes(
        rows,
        np.concatenate([np.empty((0, 4)), *edges]),
        *_build_cell_index(polygons[polygon_indices]),
    )
    units = table["unit"].take(first_rows).to_pylist()
    return Airspace(
        np.array([*sector_ids, None], object), np.array([*units, None], object), volumes
    )


def _extract_edges(polygon: shapely.Geometry) -> Floats:
    rings = shapely.get_rings(shapely.get_parts(polygon))
    points, ring_indices = shapely.get_coordinates(rings, return_index=True)
    edges = np.hstack([points[:-1], points[1:]])[ring_indices[:-1] == ring_indices[1:]]
    # With edges oriented northward, adjacent volumes evaluate a shared edge identically, so a
    # point on it belongs to exactly one of them.
    return np.where(edges[:, 1:2] <= edges[:, 3:], edges, edges[:, [2, 3, 0, 1]])


def _fill_sector_shapes(rows: Records, polygons: np.ndarray, polygon_indices: Ints) -> None:
    """Set each row's `_SHAPE_FIELDS` from all the volumes that its sector has at `valid_from`."""

    @cache
    def fit_union_circle(indices: frozenset[int]) -> tuple[float, float, float]:
        return _fit_circle(shapely.union_all(polygons[sorted(indices)]))

    for sector in np.unique(rows["sector"]):
        sector_rows = np.flatnonzero(rows["sector"] == sector)
        from_s, to_s = rows["valid_from"][sector_rows], rows["valid_to"][sector_rows]
        for row, time_s in zip(sector_rows, from_s, strict=True):
            valid_rows = sector_rows[(from_s <= time_s) & (time_s < to_s)]
            limits_ft = rows["floor_ft"][valid_rows].min(), rows["ceiling_ft"][valid_rows].max()
            circle = fit_union_circle(frozenset(polygon_indices[valid_rows]))
            rows[list(_SHAPE_FIELDS)][row] = (*circle, *limits_ft)


def _fit_circle(polygon: shapely.Geometry) -> tuple[float, float, float]:
    """Return the mean of evenly spaced boundary points, and their mean distance from it in NM."""
    fractions = np.arange(_OUTLINE_POINT_COUNT) / _OUTLINE_POINT_COUNT
    points = shapely.line_interpolate_point(polygon.boundary, fractions, normalized=True)
    longitudes_deg, latitudes_deg = shapely.get_coordinates(points).T
    longitudes_deg = np.unwrap(longitudes_deg, period=360)
    centre = latitudes_deg.mean(), wrap_angle_deg(longitudes_deg.mean())
    cos_latitudes = np.cos(np.radians(latitudes_deg + centre[0]) / 2)
    east_deg = (longitudes_deg - longitudes_deg.mean()) * cos_latitudes
    return *centre, NM_PER_DEG * np.hypot(east_deg, latitudes_deg - centre[0]).mean()


def _build_cell_index(polygons: np.ndarray) -> tuple[Ints, Ints]:
    """Return `SectorVolumes.cell_starts` and `cell_volumes` for one polygon per volume."""
    volumes_by_cell = defaultdict(list)
    for volume, (west, south, east, north) in enumerate(shapely.bounds(polygons)):
        first_cell, last_cell = _get_cell_index(south, -180.0), _get_cell_index(north, -180.0)
        for row_start in range(first_cell, last_cell + 1, _GRID_WIDTH):
            for column in range(int(west + 180), int(east + 180) + 1):
                volumes_by_cell[row_start + column].append(volume)
    counts = np.zeros(_get_cell_index(90.0, 180.0) + 2, np.int64)
    counts[[cell + 1 for cell in volumes_by_cell]] = list(map(len, volumes_by_cell.values()))
    cell_volumes = [volume for cell in sorted(volumes_by_cell) for volume in volumes_by_cell[cell]]
    return counts.cumsum(), np.array(cell_volumes, np.int64)


@kernel
def _get_cell_index(latitude_deg: float, longitude_deg: float) -> int:
    return int(latitude_deg + 90) * _GRID_WIDTH + int(longitude_deg + 180)


@kernel
def locate_volumes(volumes: SectorVolumes, positions: Floats, times_s: Floats) -> Ints:
    """Return the index of the volume containing each of `positions` at `times_s`, or `NO_INDEX`.

    A position is a row of latitude, longitude and altitude.
    """
    rows, edges, cell_starts, cell_volumes = volumes
    volume_indices = create_unset_indices(len(positions))
    for index in range(len(positions)):
        latitude_deg, longitude_deg = positions[index, LATITUDE], positions[index, LONGITUDE]
        if not (abs(latitude_deg) <= 90 and abs(longitude_deg) <= 180):
            continue
        cell, altitude_ft = _get_cell_index(latitude_deg, longitude_deg), positions[index, ALTITUDE]
        for entry in range(cell_starts[cell], cell_starts[cell + 1]):
            volume = rows[cell_volumes[entry]]
            is_valid = volume.valid_from <= times_s[index] < volume.valid_to
            if not (is_valid and volume.floor_ft <= altitude_ft < volume.ceiling_ft):
                continue
            is_inside = False
            for edge in range(volume.first_edge, volume.end_edge):
                if edges[edge, 1] <= latitude_deg < edges[edge, 3]:
                    fraction = (latitude_deg - edges[edge, 1]) / (edges[edge, 3] - edges[edge, 1])
                    crossing_deg = edges[edge, 0] + fraction * (edges[edge, 2] - edges[edge, 0])
                    is_inside ^= crossing_deg > longitude_deg
            if is_inside:
                volume_indices[index] = cell_volumes[entry]
                break
    return volume_indices


def get_sector_indices(volumes: SectorVolumes, volume_indices: Ints) -> Ints:
    """Return the sector index of each of `volume_indices`, preserving `NO_INDEX`."""
    return np.append(volumes.rows["sector"], NO_INDEX)[volume_indices]
