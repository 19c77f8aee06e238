"""Simplifies recorded tracks to routes that the predictor can fly as plans."""

import numpy as np
import pyarrow as pa
import shapely

from warehouse.core.arrays import to_float_array
from warehouse.core.jit import Floats, Ints
from warehouse.core.local_plane import NM_PER_DEG

_TIME_SCALE = 1e4
"""Scales the time axis so that distance from a vertical profile is effectively altitude alone."""


def simplify_tracks(tracks: pa.Table, tolerance_nm: float, tolerance_ft: float) -> pa.Table:
    """Return the rows that Douglas-Peucker retains of each ground track or vertical profile.

    `tracks` is sorted by flight_id and over_at. The returned altitudes are rounded to 1,000 ft, as
    in a plan, because the predictor would treat a few feet of jitter as a climb or descent.
    """
    flight_indices = tracks["flight_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    latitudes_deg, longitudes_deg, altitudes_ft, times_s = (
        to_float_array(tracks, name)
        for name in ("latitude_deg", "longitude_deg", "altitude_ft", "over_at")
    )
    first_rows = np.searchsorted(flight_indices, flight_indices)
    longitudes_deg = np.unwrap(longitudes_deg, period=360)
    cos_latitudes = np.cos(np.radians(latitudes_deg[first_rows]))
    east_deg = (longitudes_deg - longitudes_deg[first_rows]) * cos_latitudes
    scaled_times = _TIME_SCALE * (times_s - times_s[first_rows])
    rows = np.union1d(
        _find_vertex_rows(east_deg, latitudes_deg, flight_indices, tolerance_nm / NM_PER_DEG),
        _find_vertex_rows(scaled_times, altitudes_ft, flight_indices, tolerance_ft),
    )
    levels_ft = pa.array(1000 * np.rint(altitudes_ft[rows] / 1000))
    return tracks.take(rows).drop_columns("altitude_ft").append_column("altitude_ft", levels_ft)


def _find_vertex_rows(x: Floats, y: Floats, line_indices: Ints, tolerance: float) -> Ints:
    # The z coordinate carries each point's row through the simplification.
    lines = shapely.linestrings(x, y, np.arange(len(x)), indices=line_indices)
    simplified = shapely.simplify(lines, tolerance, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(simplified, include_z=True)[:, 2], int)
