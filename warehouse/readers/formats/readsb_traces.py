"""Decodes readsb traces, each one aircraft's day, into batches of track points."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
import numpy as np
import pyarrow as pa

from warehouse.readers.batches import RowBatch
from warehouse.readers.layouts import TRACKS
from warehouse.readers.options import BoundingBox
from warehouse.readers.source import ReadContext
from warehouse.readers.tables.base import create_text_relation

NEW_LEG_FLAG, GEOMETRIC_ALTITUDE_FLAG = 2, 8
BATCH_ROW_COUNT = 400_000


class TraceDetails(msgspec.Struct, gc=False):
    """The occasional details of a trace point."""

    flight: str | None = None


class TracePoint(msgspec.Struct, array_like=True, gc=False):
    """The first nine values of a trace entry, which is all that files before 2022 have."""

    offset_s: float
    latitude_deg: float | None
    longitude_deg: float | None
    altitude_ft: float | Literal["ground"] | None
    groundspeed_kt: float | None
    track_deg: float | None
    flags: int
    vertical_rate_fpm: float | None = None
    details: TraceDetails | None = None


class TraceDocument(msgspec.Struct):
    """A trace file. The field names are readsb's; `t` is the aircraft type."""

    icao: str
    timestamp: float
    trace: list[TracePoint]
    t: str | None = None


def decode_traces(
    context: ReadContext, documents: Iterable[tuple[str, bytes | None]]
) -> Iterator[RowBatch]:
    """Yield the points of `documents`, each a file name and its JSON, or None if it is damaged.

    A damaged trace is one rejected row, so that it cannot block a day of tens of thousands.
    """
    track_filter = context.options.track_filter
    bounding_box = track_filter.bounding_box if track_filter else None
    decoder = msgspec.json.Decoder(TraceDocument)
    tables, damaged_names, row_count, excluded_count = [], [], 0, 0
    for name, content in documents:
        try:
            document = decoder.decode((content or b"").removeprefix(BOM_UTF8))
            table = _convert_trace(document, bounding_box)
        except (ValueError, OverflowError, RecursionError) as error:
            damaged_names.append(f"{name}: {error if content else 'it cannot be decompressed'}")
            continue
        excluded_count += len(document.trace) - (table.num_rows if table else 0)
        if table:
            tables.append(table)
            row_count += table.num_rows
        if row_count >= BATCH_ROW_COUNT:
            yield _create_batch(context, tables, excluded_count)
            tables, row_count, excluded_count = [], 0, 0
    if damaged_names:
        columns: dict[str, Iterable[object]] = {
            "row_number": [None] * len(damaged_names),
            "reason": ["file is not a valid readsb trace"] * len(damaged_names),
            "content": damaged_names,
        }
        create_text_relation(context.connection, columns).insert_into("malformed_lines")
    if tables or excluded_count:
        yield _create_batch(context, tables, excluded_count)


_SCHEMA = pa.schema(
    {
        **dict.fromkeys(
            ("icao24", "aircraft_id", "aircraft_type", "callsign", "reject_reason"), pa.string()
        ),
        "timestamp": pa.timestamp("ms"),
        "on_ground": pa.bool_(),
        **dict.fromkeys(
            ("latitude", "longitude", "altitude", "groundspeed", "track", "vertical_rate"),
            pa.float64(),
        ),
    }
)


def _create_batch(
    context: ReadContext, tables: list[pa.RecordBatch], excluded_count: int
) -> RowBatch:
    rows = context.connection.from_arrow(pa.Table.from_batches(tables, _SCHEMA).combine_chunks())
    return RowBatch(TRACKS, rows, excluded_count=excluded_count)


def _convert_trace(
    document: TraceDocument, bounding_box: BoundingBox | None
) -> pa.RecordBatch | None:
    """Return the points of `document` that are in `bounding_box`, or None if there are none."""
    points = document.trace
    latitudes_deg = np.array([point.latitude_deg for point in points], float)
    longitudes_deg = np.array([point.longitude_deg for point in points], float)
    is_selected = np.full(len(points), True)
    if bounding_box:
        is_selected = bounding_box.contains_points(latitudes_deg, longitudes_deg)
    if not is_selected.any():
        return None
    altitudes = [point.altitude_ft for point in points]
    is_on_ground = np.array([isinstance(altitude, str) for altitude in altitudes])
    flags = np.array([point.flags for point in points], np.int64)
    offsets_s = np.array([point.offset_s for point in points])
    # A geometric altitude can be over 1,000 ft off the pressure altitude that separates aircraft.
    is_geometric = (flags & GEOMETRIC_ALTITUDE_FLAG != 0) & ~is_on_ground
    # A tilde marks an address that is not ICAO's, such as the number of a radar track.
    icao24 = None if document.icao.startswith("~") else document.icao
    columns: list[Any] = [
        *(
            pa.repeat(pa.scalar(label, pa.string()), len(points))
            for label in (icao24, document.icao, document.t)
        ),
        _carry_callsigns(points),
        pa.array(["altitude is geometric", None]).take(pa.array((~is_geometric).view(np.int8))),
        np.clip(np.rint((document.timestamp + offsets_s) * 1000), 0, 1e14).astype("datetime64[ms]"),
        is_on_ground,
        latitudes_deg,
        longitudes_deg,
        [None if isinstance(altitude, str) else altitude for altitude in altitudes],
        [point.groundspeed_kt for point in points],
        [point.track_deg for point in points],
        [point.vertical_rate_fpm for point in points],
    ]
    table = pa.record_batch(columns, schema=_SCHEMA)
    return table.filter(is_selected) if bounding_box else table


def _carry_callsigns(points: list[TracePoint]) -> list[str | None]:
    """Return each point's callsign: the last one reported since the start of its leg."""
    callsigns, callsign = [], None
    for point in points:
        if point.flags & NEW_LEG_FLAG:
            callsign = None
        if point.details is not None and point.details.flight:
            callsign = point.details.flight.strip()
        callsigns.append(callsign)
    return callsigns
