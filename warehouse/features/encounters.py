"""Detection of close approaches among recorded or planned tracks, including between samples."""

import math
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from warehouse.core.conflicts import (
    ConflictCriteria,
    PathConflict,
    build_cylinder_criteria,
    find_pair_conflict,
    find_path_conflicts,
)
from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.path_index import create_path_index, get_indexed_path, insert_path
from warehouse.core.paths import PATH_TIME, PATH_WIDTH, find_segment, set_path_point
from warehouse.core.separation import Interval, build_minima
from warehouse.settings.separation import SeparationSettings

SLICE_S = 120.0
"""An encounter is reported as at least one interval per time slice of this length."""
BATCH_S = 5 * SLICE_S
"""Each parallel task indexes and searches a period of this length."""
_ROUNDING_MARGIN_FT = 1e-8
"""Exceeds the rounding error of an interpolated altitude, so that a vertical distance of exactly
the encounter limit is never within it."""
_ROUNDING_MARGIN_S = 1e-6
"""An interruption of at most this duration is a rounding error at the end of a segment."""
INTERVAL_COLUMNS = (
    *("flight_a", "flight_b", "started_s", "ended_s", "loss_started_s", "loss_ended_s"),
    *("max_lateral_nm", "max_vertical_ft"),
    *("closest_s", "lateral_nm", "vertical_ft", "latitude_deg", "longitude_deg", "altitude_ft"),
)


class TrackSegments(NamedTuple):
    """Constant-velocity segments in any order. Those of a flight must not overlap in time."""

    flight: Ints
    starts_s: Floats
    ends_s: Floats
    start_latitude_deg: Floats
    end_latitude_deg: Floats
    start_longitude_deg: Floats
    end_longitude_deg: Floats
    start_altitude_ft: Floats
    end_altitude_ft: Floats


class EncounterBatch(NamedTuple):
    """The tracks of one period of `BATCH_S` as paths, and the encounter intervals among them."""

    segment_rows: Ints
    """The input rows of the paths' segments. Point `i` of path `k` starts segment `i - k`."""
    points: Floats
    point_offsets: Ints
    """Path `k` is `points[point_offsets[k] : point_offsets[k + 1]]`."""
    intervals: Floats
    """One row of `INTERVAL_COLUMNS` per interval."""
    path_ids: Ints
    """For each interval, the paths of `flight_a` and `flight_b`."""


def find_encounters(
    columns: Mapping[str, Any], during_s: Interval, settings: SeparationSettings
) -> dict[str, Floats]:
    """Return `INTERVAL_COLUMNS` for each pair of continuous tracks and slice with an encounter.

    `columns` holds the fields of `TrackSegments`. An encounter consists of consecutive intervals
    of the same pair, and no interval contains an interruption over `settings.encounter_gap_s`.
    The position is that of `flight_a`, the lower flight number, at `closest_s`. The loss times
    treat the segments as exact and apply the en-route minima; they are NaN if those hold.
    """
    intervals = map_encounter_batches(lambda batch: batch.intervals, columns, during_s, settings)
    return dict(zip(INTERVAL_COLUMNS, intervals.T, strict=True))


def map_encounter_batches(
    tabulate_batch: Callable[[EncounterBatch], Floats],
    columns: Mapping[str, Any],
    during_s: Interval,
    settings: SeparationSettings,
    margin_s: float = 0.0,
) -> Floats:
    """Search `during_s` in parallel batches, and concatenate the results of `tabulate_batch`.

    A batch's paths extend `margin_s` beyond its period. The other parameters are those of
    `find_encounters`.
    """
    segments = TrackSegments._make(
        np.ascontiguousarray(columns[name]) for name in TrackSegments._fields
    )
    minima = build_minima(settings)
    criteria = (
        _build_encounter_criteria(settings),
        ConflictCriteria(minima.lateral_nm, minima, math.inf),
    )
    edges_s = [*np.arange(*during_s, BATCH_S, dtype=float).tolist(), float(during_s[1])]
    batch_count = len(edges_s) - 1
    rows_by_batch, batch_offsets = _group_by_batch(segments, edges_s[0], batch_count, margin_s)

    def search_batch(batch_index: int) -> Floats:
        rows = rows_by_batch[batch_offsets[batch_index] : batch_offsets[batch_index + 1]]
        batch_s = edges_s[batch_index], edges_s[batch_index + 1]
        elapsed_s = np.maximum(segments.starts_s[rows] - batch_s[0], -margin_s - 1)
        sort_keys = segments.flight[rows] * 2 * (BATCH_S + margin_s) + elapsed_s
        rows = rows[np.argsort(sort_keys, kind="stable")]
        batch_segments = TrackSegments._make(column.take(rows) for column in segments)
        paths = _join_segments(batch_segments)
        table = np.empty((0, len(INTERVAL_COLUMNS) + 2))
        if len(rows) >= 2:
            max_gap_s = float(settings.encounter_gap_s)
            table = _find_intervals(batch_segments, *paths, batch_s, *criteria, max_gap_s)
        intervals, path_ids = table[:, :-2].copy(), table[:, -2:].astype(np.int64, order="C")
        return tabulate_batch(EncounterBatch(rows, *paths, intervals, path_ids))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.concatenate(list(pool.map(search_batch, range(batch_count))))


def _build_encounter_criteria(settings: SeparationSettings) -> ConflictCriteria:
    """Return the encounter limits, widened to all minima so that every loss is in an encounter."""
    volumes = settings.volumes.values()
    lateral_nm = max(
        settings.encounter_lateral_nm,
        settings.lateral_nm,
        *(volume.lateral_nm for volume in volumes),
    )
    vertical_ft = max(
        settings.encounter_vertical_ft,
        settings.upper_vertical_ft,
        settings.vertical_ft,
        *(volume.vertical_ft for volume in volumes),
    )
    return build_cylinder_criteria(float(lateral_nm), vertical_ft - _ROUNDING_MARGIN_FT)


@kernel
def _group_by_batch(
    segments: TrackSegments, from_s: float, batch_count: int, margin_s: float
) -> tuple[Ints, Ints]:
    """Return `rows` and `offsets`. `rows[offsets[k] : offsets[k + 1]]` are near batch k."""
    starts_s, ends_s = segments.starts_s, segments.ends_s
    offsets = np.zeros(batch_count + 1, np.int64)
    for row in range(len(starts_s)):
        first_batch, end_batch = _get_batch_range(
            starts_s[row], ends_s[row], from_s, batch_count, margin_s
        )
        for batch_index in range(first_batch, end_batch):
            offsets[batch_index + 1] += 1
    for batch_index in range(batch_count):
        offsets[batch_index + 1] += offsets[batch_index]
    cursors, rows = offsets.copy(), np.empty(offsets[-1], np.int64)
    for row in range(len(starts_s)):
        first_batch, end_batch = _get_batch_range(
            starts_s[row], ends_s[row], from_s, batch_count, margin_s
        )
        for batch_index in range(first_batch, end_batch):
            rows[cursors[batch_index]] = row
            cursors[batch_index] += 1
    return rows, offsets


@kernel
def _get_batch_range(
    start_s: float, end_s: float, from_s: float, batch_count: int, margin_s: float
) -> tuple[int, int]:
    """Return the half-open range of batches within `margin_s` of a segment with a duration."""
    if not start_s < end_s:
        return 0, 0
    first_batch = math.floor((start_s - margin_s - from_s) / BATCH_S)
    return max(first_batch, 0), min(math.ceil((end_s + margin_s - from_s) / BATCH_S), batch_count)


@kernel
def _find_intervals(
    segments: TrackSegments,
    points: Floats,
    point_offsets: Ints,
    batch_s: Interval,
    encounter_criteria: ConflictCriteria,
    loss_criteria: ConflictCriteria,
    max_gap_s: float,
) -> Floats:
    """Return `INTERVAL_COLUMNS` and the two path ids of each interval in `batch_s`.

    `segments` are sorted by flight and time, and `_join_segments` made the paths from them.
    """
    path_count = len(point_offsets) - 1
    point_counts, durations_s = np.empty(path_count, np.int64), np.empty(path_count)
    for path_id in range(path_count):
        first_point, end_point = point_offsets[path_id], point_offsets[path_id + 1]
        point_counts[path_id] = end_point - first_point
        durations_s[path_id] = points[end_point - 1, PATH_TIME] - points[first_point, PATH_TIME]
    index = create_path_index(point_counts, durations_s)
    # Rounding depends on where segments are cut, so the batch query must be wider than the slices'.
    screening_criteria = build_cylinder_criteria(
        encounter_criteria.lateral_nm + 1e-6, encounter_criteria.minima.vertical_ft + 1e-6
    )

    intervals = []
    for id_b in range(path_count):
        path_b = points[point_offsets[id_b] : point_offsets[id_b + 1]]
        # Querying before inserting yields each pair once, with the lower flight as the intruder.
        for pair in find_path_conflicts(index, path_b, -1, screening_criteria, batch_s):
            id_a = pair["intruder_id"]
            path_a = get_indexed_path(index, id_a)
            for slice_index in range(round(BATCH_S / SLICE_S)):
                from_s = batch_s[0] + slice_index * SLICE_S
                slice_end_s = min(from_s + SLICE_S, batch_s[1])
                if slice_end_s < pair["start_s"] or from_s > pair["end_s"]:
                    continue
                while from_s < slice_end_s:
                    to_s = _find_interruption(
                        path_a, path_b, encounter_criteria, (from_s, slice_end_s), max_gap_s
                    )
                    during_s, from_s = (from_s, to_s), to_s
                    encounter = find_pair_conflict(path_a, path_b, encounter_criteria, during_s)
                    if encounter.lateral_nm == math.inf:
                        continue
                    loss = find_pair_conflict(path_a, path_b, loss_criteria, during_s)
                    # Each path has one point more than it has segments.
                    row_a = point_offsets[id_a] - id_a + find_segment(path_a, encounter.closest_s)
                    row_b = point_offsets[id_b] - id_b
                    interval = _build_interval(segments, row_a, row_b, encounter, loss)
                    intervals.append((*interval, float(id_a), float(id_b)))
        insert_path(index, id_b, path_b)

    table = np.empty((len(intervals), len(INTERVAL_COLUMNS) + 2))
    for row, values in enumerate(intervals):
        for column in range(table.shape[1]):
            table[row, column] = values[column]
    return table


@kernel
def _find_interruption(
    path_a: Floats, path_b: Floats, criteria: ConflictCriteria, during_s: Interval, max_gap_s: float
) -> float:
    """Return a time in the first interruption of a conflict that is longer than `max_gap_s`.

    Return the end of `during_s` if it contains none.
    """
    from_s = max(path_a[0, PATH_TIME], path_b[0, PATH_TIME], during_s[0])
    end_s = min(path_a[-1, PATH_TIME], path_b[-1, PATH_TIME], during_s[1])
    previous_end_s = math.inf
    if end_s - from_s <= max_gap_s:
        return during_s[1]
    while from_s < end_s:
        # At constant relative velocity, a conflict with a cylinder has no interruption.
        to_s = min(
            path_a[find_segment(path_a, from_s) + 1, PATH_TIME],
            path_b[find_segment(path_b, from_s) + 1, PATH_TIME],
            end_s,
        )
        conflict = find_pair_conflict(path_a, path_b, criteria, (from_s, to_s))
        if conflict.lateral_nm < math.inf:
            if conflict.start_s - previous_end_s > max(max_gap_s, _ROUNDING_MARGIN_S):
                return (previous_end_s + conflict.start_s) / 2
            previous_end_s = conflict.end_s
        from_s = to_s
    return during_s[1]


@kernel
def _build_interval(
    segments: TrackSegments, row_a: int, row_b: int, encounter: PathConflict, loss: PathConflict
) -> tuple[float, ...]:
    """Return the values of `INTERVAL_COLUMNS`. `row_a` is the segment of the closest approach."""
    return (
        float(segments.flight[row_a]),
        float(segments.flight[row_b]),
        encounter.start_s,
        encounter.end_s,
        loss.start_s,
        loss.end_s,
        encounter.max_lateral_nm,
        encounter.max_vertical_ft,
        encounter.closest_s,
        encounter.lateral_nm,
        encounter.vertical_ft,
        *_interpolate_position(segments, row_a, encounter.closest_s),
    )


@kernel
def _join_segments(segments: TrackSegments) -> tuple[Floats, Ints]:
    """Join continuous runs of `segments` into paths, and return `points` and `offsets`.

    Path k is `points[offsets[k] : offsets[k + 1]]`. A gap in a track starts a new path.
    """
    segment_count = len(segments.flight)
    points = np.empty((2 * segment_count, PATH_WIDTH))
    offsets = np.empty(segment_count + 1, np.int64)
    point_count = path_count = 0
    end_position = (math.nan, math.nan, math.nan)
    for row in range(segment_count):
        start_position = (
            segments.start_latitude_deg[row],
            segments.start_longitude_deg[row],
            segments.start_altitude_ft[row],
        )
        if not (
            start_position == end_position
            and segments.flight[row] == segments.flight[row - 1]
            and segments.starts_s[row] == segments.ends_s[row - 1]
        ):
            offsets[path_count] = point_count
            set_path_point(points, point_count, start_position, segments.starts_s[row])
            path_count, point_count = path_count + 1, point_count + 1
        end_position = (
            segments.end_latitude_deg[row],
            segments.end_longitude_deg[row],
            segments.end_altitude_ft[row],
        )
        set_path_point(points, point_count, end_position, segments.ends_s[row])
        point_count += 1
    offsets[path_count] = point_count
    return points[:point_count], offsets[: path_count + 1]


@kernel
def _interpolate_position(
    segments: TrackSegments, row: int, at_s: float
) -> tuple[float, float, float]:
    """Return the latitude, longitude and altitude at `at_s` on the segment in `row`."""
    fraction = (at_s - segments.starts_s[row]) / (segments.ends_s[row] - segments.starts_s[row])
    latitude_deg = segments.start_latitude_deg[row]
    longitude_deg = segments.start_longitude_deg[row]
    altitude_ft = segments.start_altitude_ft[row]
    longitude_change_deg = wrap_angle_deg(segments.end_longitude_deg[row] - longitude_deg)
    return (
        latitude_deg + fraction * (segments.end_latitude_deg[row] - latitude_deg),
        wrap_angle_deg(longitude_deg + fraction * longitude_change_deg),
        altitude_ft + fraction * (segments.end_altitude_ft[row] - altitude_ft),
    )
