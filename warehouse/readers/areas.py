"""Normalises sector outlines for ray casting on plain longitude and latitude."""

import re
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely.affinity import translate

from warehouse.errors import SectorwiseError

if TYPE_CHECKING:
    import pyproj

MAX_VERTEX_COUNT = 200_000
WORLD = shapely.box(-180, -90, 180, 90)
MIN_POLAR_LATITUDE_DEG = 45
"""A ring that winds once round the axis is a polar cap if all of it is beyond this latitude."""
MAX_PROJECTED_EDGE_M = 10_000
"""Projected edges are split to this length, since reprojection bends them."""


def clean_area(wkt: str, swap_axes: bool = False) -> str | None:
    """Return `wkt` as a valid 2D multipolygon within ±180°, or None if it holds no such area.

    `wkt` may have the `SRID=n;` prefix of EWKT. `swap_axes` exchanges its coordinates first.
    """
    # Checked before parsing, because deeply nested collections crash the parser.
    match = re.fullmatch(r"(?is)(?:SRID=(\d+); *)?((?:MULTI)?POLYGON.*)", wkt)
    if not match or wkt.count(",") >= MAX_VERTEX_COUNT:
        return None
    geometry = shapely.from_wkt(match[2], on_invalid="fix")
    if swap_axes:
        geometry = shapely.transform(geometry, np.fliplr)
    if geometry is not None and match[1] not in (None, "0", "4326"):
        geometry = reproject_to_wgs84(geometry, f"EPSG:{match[1]}")
    polygons = [part for part in shapely.get_parts(geometry) if not part.is_empty]
    if not polygons or not (np.abs(shapely.get_coordinates(polygons)) <= (360, 90)).all():
        return None
    pieces = [piece for polygon in polygons for piece in _split_at_date_line(polygon)]
    area = shapely.MultiPolygon(
        [part for part in shapely.get_parts(shapely.union_all(pieces)) if part.area > 0]
    )
    return None if area.is_empty else shapely.to_wkt(area.normalize(), rounding_precision=9)


def reproject_to_wgs84(geometry: shapely.Geometry, crs: str) -> shapely.Geometry:
    """Convert `geometry` from the coordinate reference system `crs` to longitude and latitude."""
    transformer = _create_transformer(crs)
    if (source_crs := transformer.source_crs) and source_crs.is_projected:
        max_length = MAX_PROJECTED_EDGE_M / source_crs.axis_info[0].unit_conversion_factor
        if geometry.length < max_length * MAX_VERTEX_COUNT / 2:
            geometry = shapely.segmentize(geometry, max_length)
    return shapely.transform(geometry, transformer.transform, interleaved=False)


@cache
def _create_transformer(crs: str) -> pyproj.Transformer:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise SectorwiseError(
            f"its coordinate reference system {crs[:80]} is unknown; export it in EPSG:4326"
        ) from error


def _split_at_date_line(polygon: shapely.Polygon) -> list[shapely.Geometry]:
    area = _fill_ring(polygon.exterior)
    holes = [_fill_ring(ring) for ring in polygon.interiors]
    if holes:
        shifted_holes = [
            translate(hole, shift_deg) for hole in holes for shift_deg in (-360, 0, 360)
        ]
        area = area.difference(shapely.union_all(shifted_holes))
    if WORLD.covers(area):
        return [area]
    return [translate(area, shift_deg).intersection(WORLD) for shift_deg in (-360, 0, 360)]


def _fill_ring(ring: shapely.LinearRing) -> shapely.Geometry:
    """Return the area in `ring`, with each edge taken the short way round the Earth.

    Its longitudes may pass ±180°. A ring that would not close that way is a polar cap, or else
    is taken as written.
    """
    points = shapely.get_coordinates(ring)
    steps_deg, latitudes_deg = np.diff(points[:, 0]), points[:, 1]
    # An edge from -180 to 180 goes round the whole Earth on purpose.
    crossings = np.sign(steps_deg) * ((np.abs(steps_deg) > 180) & (np.abs(steps_deg) < 360))
    pole_deg = np.copysign(90, latitudes_deg[0])
    pole_distances_deg = np.abs(pole_deg - latitudes_deg)
    is_polar_cap = (
        abs(crossings.sum()) == 1
        and ((pole_distances_deg > 0) & (pole_distances_deg <= 90 - MIN_POLAR_LATITUDE_DEG)).all()
    )
    if crossings.sum() == 0 or is_polar_cap:
        points[1:, 0] -= 360 * np.cumsum(crossings)
    if is_polar_cap:
        points = np.vstack([points, (points[-1, 0], pole_deg), (points[0, 0], pole_deg)])
    return shapely.make_valid(shapely.Polygon(points), method="structure")
