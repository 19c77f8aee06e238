"""Decodes readsb heatmaps, each half an hour of all aircraft, into batches of track points."""

import numpy as np
import pyarrow as pa

from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.layouts import TRACKS
from warehouse.readers.source import ReadContext

RECORD_TYPE = np.dtype(
    [
        ("address", "<u4"),
        ("latitude", "<i4"),
        ("longitude", "<i4"),
        ("altitude", "<i2"),
        ("speed", "<i2"),
    ]
)
SLICE_MARKER = 0xE7F7C9D
"""The `address` of a record whose `latitude` and `longitude` are the time of the next records."""
CALLSIGN_FLAG = 1 << 30
"""A `latitude` from this value up marks a record whose last eight bytes are a callsign."""
NON_ICAO_FLAG = 1 << 24
GROUND_ALTITUDE, UNKNOWN_ALTITUDE, UNKNOWN_SPEED = -123, -124, -1
FT_PER_ALTITUDE_UNIT = 25


def decode_heatmap(context: ReadContext, name: str, content: bytes | None) -> RowBatch:
    """Return the points in `content`, the heatmap file `name`, or None if it is damaged."""
    if content is None or len(content) % RECORD_TYPE.itemsize:
        raise SectorwiseError(f"{name} is truncated or damaged")
    records = np.frombuffer(content, RECORD_TYPE)
    is_marker = records["address"] == SLICE_MARKER
    if not is_marker.any():
        raise SectorwiseError(f"{name} is not a readsb heatmap")
    markers = records[is_marker]
    slice_times_ms = markers["latitude"].astype(np.int64) << 32 | markers["longitude"].astype(
        np.uint32
    )
    # The records before the first marker are an index of the slices.
    slice_indices = np.cumsum(is_marker) - 1
    is_aircraft = ~is_marker & (slice_indices >= 0)
    is_callsign = is_aircraft & (records["latitude"] >= CALLSIGN_FLAG)
    is_position = is_aircraft & ~is_callsign
    is_selected = is_position
    if (track_filter := context.options.track_filter) and track_filter.bounding_box:
        is_selected = is_position & track_filter.bounding_box.contains_points(
            records["latitude"] / 1e6, records["longitude"] / 1e6
        )

    addresses = (records["address"] & (2 * NON_ICAO_FLAG - 1)).astype(np.int64)
    point_indices, callsign_indices = np.flatnonzero(is_selected), np.flatnonzero(is_callsign)
    points = records[point_indices]
    callsign_bytes = np.frombuffer(content, "S8")[2 * callsign_indices + 1]
    point_table = pa.table(
        {
            name: np.ascontiguousarray(points[name])
            for name in ("latitude", "longitude", "altitude", "speed")
        }
        | {
            "address": addresses[point_indices],
            "time_ms": np.clip(slice_times_ms[slice_indices[point_indices]], 0, 10**14),
            "callsign": _look_up_callsigns(
                addresses, slice_indices, point_indices, callsign_indices, callsign_bytes
            ),
        }
    )
    rows = (
        context.connection.from_arrow(point_table)
        .set_alias("points")
        .select(f"""
        if(address < {NON_ICAO_FLAG}, printf('%06x', address), null) as icao24,
        printf('~%06x', address % {NON_ICAO_FLAG}) as aircraft_id,
        epoch_ms(time_ms) as timestamp, callsign,
        points.latitude / 1e6 as latitude, points.longitude / 1e6 as longitude,
        points.altitude = {GROUND_ALTITUDE} as on_ground,
        if(
            points.altitude in ({GROUND_ALTITUDE}, {UNKNOWN_ALTITUDE}),
            null, points.altitude::integer * {FT_PER_ALTITUDE_UNIT}
        ) as altitude,
        nullif(speed, {UNKNOWN_SPEED}) / 10 as groundspeed
    """)
    )
    return RowBatch(TRACKS, rows, excluded_count=int(is_position.sum()) - len(points))


def _look_up_callsigns(
    addresses: np.ndarray,
    slice_indices: np.ndarray,
    point_indices: np.ndarray,
    callsign_indices: np.ndarray,
    callsign_bytes: np.ndarray,
) -> pa.Array:
    """Return, for each point, its aircraft's last callsign in the same or an earlier slice."""
    callsign_keys = addresses[callsign_indices] << 32 | slice_indices[callsign_indices]
    order = np.argsort(callsign_keys, kind="stable")
    point_keys = addresses[point_indices] << 32 | slice_indices[point_indices]
    # Index -1, for a point before every callsign, selects the appended address that none has.
    matches = np.searchsorted(callsign_keys[order], point_keys, side="right") - 1
    is_unknown = np.append(callsign_keys[order] >> 32, -1)[matches] != addresses[point_indices]
    callsigns = pa.array(
        np.strings.strip(np.strings.decode(callsign_bytes[order], "latin-1")), pa.string()
    )
    return callsigns.take(pa.array(matches, mask=is_unknown))
