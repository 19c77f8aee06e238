"""Runs the tracker's stages, and joins each clean report to its track's next as a segment."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.tracking.altitudes import drop_false_altitudes, is_altitude_jump
from warehouse.features.tracking.association import FRAGMENT_DTYPE, associate_reports
from warehouse.features.tracking.reports import (
    CLEAN,
    GROUND,
    NULL_CALLSIGN_LABEL_ID,
    REPORT_DTYPE,
    Report,
    Reports,
    TrackerLimits,
    argsort_stably,
    build_tracker_limits,
    compute_elapsed_s,
    have_different_labels,
    initialize_report,
)
from warehouse.features.tracking.screening import drop_taxi_run, screen_reports
from warehouse.features.tracking.selection import (
    drop_unreachable_runs,
    is_position_jump,
    select_fragments,
)
from warehouse.features.tracking.smoothing import (
    MIN_JITTER_COUNT,
    STEP_DTYPE,
    Steps,
    compute_interpolation_bounds,
    compute_noise_bounds,
    estimate_noise,
    filter_positions,
    measure_step,
)
from warehouse.settings.tracks import TracksSettings

Columns = Mapping[str, np.ndarray]
Flags = NDArray[np.bool_]
Bounds = NDArray[np.float32]


class ReportColumns(NamedTuple):
    """The tracker's input, in any row order. A missing value is NaN."""

    aircraft: NDArray[np.int32]
    label_id: Ints
    recorded_us: Ints
    position_age_s: Floats
    latitude_deg: Floats
    longitude_deg: Floats
    altitude_ft: Floats
    groundspeed_kt: Floats
    track_deg: Floats
    vertical_rate_fpm: Floats
    on_ground: Flags
    has_flight_key: Flags


class SegmentColumns(NamedTuple):
    """The tracker's output: one row per report, as described in `stg_linked_reports.yml`."""

    label_id: Ints
    track_run: Ints
    start_us: Ints
    end_us: Ints
    start_latitude_deg: Floats
    start_longitude_deg: Floats
    end_latitude_deg: Floats
    end_longitude_deg: Floats
    start_altitude_ft: Floats
    start_level_ft: Floats
    end_altitude_ft: Floats
    end_level_ft: Floats
    groundspeed_kt: Floats
    track_deg: Floats
    vertical_rate_fpm: Floats
    lateral_noise_nm: Bounds
    vertical_noise_ft: Bounds
    lateral_interpolation_nm: Bounds
    vertical_interpolation_ft: Bounds
    track_number: NDArray[np.int16]
    reason: NDArray[np.int8]
    is_first: Flags
    is_smoothed: Flags
    lacks_groundspeed_kt: Flags
    lacks_track_deg: Flags
    lacks_vertical_rate_fpm: Flags


_SEGMENT_DTYPES = (
    *[np.int64] * 4,
    *[np.float64] * 11,
    *[np.float32] * 4,
    np.int16,
    np.int8,
    *[np.bool_] * 5,
)


def compute_margin_s(settings: TracksSettings) -> float:
    """Return how much of the adjacent days is read as context for a day's reports."""
    return max(3 * settings.max_gap_s, settings.split_gap_s)


def link_batches(chunks: Sequence[Columns], settings: TracksSettings) -> Iterator[Columns]:
    """Track the reports in `chunks`, and yield the `SegmentColumns` of one batch at a time.

    Each chunk has the columns of `ReportColumns` and `batch`, with rows in any order. All reports
    of an aircraft must be in one batch. At least one batch is yielded.
    """
    limits = build_tracker_limits(settings)
    inputs = [
        ReportColumns._make(_as_read_only(chunk[name]) for name in ReportColumns._fields)
        for chunk in chunks
    ]
    aircraft_count = 1 + max(int(columns.aircraft.max(initial=0)) for columns in inputs)
    for batch in range(1 + max(int(chunk["batch"].max(initial=0)) for chunk in chunks)):
        selections = [np.flatnonzero(chunk["batch"] == batch) for chunk in chunks]
        # A counting sort by aircraft. Most files are already in time order within an aircraft.
        bounds = np.zeros(aircraft_count + 1, np.int64)
        for columns, rows in zip(inputs, selections, strict=True):
            _count_reports(columns.aircraft, rows, bounds[1:])
        max_count = int(bounds.max())
        np.cumsum(bounds, out=bounds)
        reports, next_rows = np.empty(bounds[-1], REPORT_DTYPE), bounds.copy()
        for columns, rows in zip(inputs, selections, strict=True):
            _scatter_reports(columns, rows, next_rows, reports)
        segments = SegmentColumns._make(np.empty(len(reports), dtype) for dtype in _SEGMENT_DTYPES)
        _track_batch(reports, bounds, max_count, segments, limits)
        yield segments._asdict()


def _as_read_only(values: np.ndarray) -> np.ndarray:
    """Return a contiguous read-only view, so that numba compiles one signature for any input."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _count_reports(aircraft: NDArray[np.int32], rows: Ints, counts: Ints) -> None:
    for row in rows:
        counts[aircraft[row]] += 1


@kernel
def _scatter_reports(columns: ReportColumns, rows: Ints, next_rows: Ints, reports: Reports) -> None:
    """Copy `rows` of `columns` into `reports`, each at its aircraft's entry of `next_rows`."""
    for row in rows:
        report = reports[next_rows[columns.aircraft[row]]]
        next_rows[columns.aircraft[row]] += 1
        report.label_id, report.recorded_us = columns.label_id[row], columns.recorded_us[row]
        report.position_age_s = columns.position_age_s[row]
        report.latitude_deg = columns.latitude_deg[row]
        report.longitude_deg = columns.longitude_deg[row]
        report.altitude_ft = columns.altitude_ft[row]
        report.groundspeed_kt = columns.groundspeed_kt[row]
        report.track_deg = columns.track_deg[row]
        report.vertical_rate_fpm = columns.vertical_rate_fpm[row]
        report.on_ground = columns.on_ground[row]
        report.has_flight_key = columns.has_flight_key[row]
        initialize_report(report)


@kernel
def _track_batch(
    batch: Reports, bounds: Ints, max_count: int, segments: SegmentColumns, limits: TrackerLimits
) -> None:
    """Fill `segments` for `batch`, whose aircraft each have the rows between two `bounds`."""
    fragments, steps = np.empty(max_count, FRAGMENT_DTYPE), np.empty(max_count, STEP_DTYPE)
    row_buffer = np.empty(max_count, np.int64)
    for aircraft in range(len(bounds) - 1):
        offset = bounds[aircraft]
        if offset == bounds[aircraft + 1]:
            continue
        reports = batch[offset : bounds[aircraft + 1]]
        _sort_by_time(reports)
        screen_reports(reports, limits)
        fragment_count = associate_reports(reports, fragments, limits)
        is_smoothed = segments.is_smoothed[offset : bounds[aircraft + 1]]
        is_smoothed[:] = False
        for track_number in range(select_fragments(reports, fragments[:fragment_count], limits)):
            rows = _select_clean_rows(reports, track_number, row_buffer)
            if fragment_count > 1:
                drop_unreachable_runs(reports, rows, limits)
                rows = _select_clean_rows(reports, track_number, row_buffer)
            if drop_false_altitudes(reports, rows, limits):
                rows = _select_clean_rows(reports, track_number, row_buffer)
            start_index = 0
            while start_index < len(rows):
                end_index = _find_run_end(reports, rows, start_index, steps, limits)
                run_rows, run_steps = (
                    rows[start_index:end_index],
                    steps[: end_index - start_index - 1],
                )
                start_index = end_index
                if drop_taxi_run(reports, run_rows, limits):
                    continue
                if estimate_noise(run_steps, limits) >= MIN_JITTER_COUNT:
                    filter_positions(reports, run_rows, run_steps, is_smoothed, limits)
                _write_run(reports, run_rows, run_steps, offset, segments, limits)
        _write_dropped_reports(reports, offset, segments)


@kernel
def _sort_by_time(reports: Reports) -> None:
    for row in range(1, len(reports)):
        if reports[row].recorded_us < reports[row - 1].recorded_us:
            times_us, unsorted_reports = np.empty(len(reports)), np.empty_like(reports)
            for index in range(len(reports)):
                times_us[index] = reports[index].recorded_us
                unsorted_reports[index] = reports[index]
            for sorted_row, unsorted_row in enumerate(argsort_stably(times_us)):
                reports[sorted_row] = unsorted_reports[unsorted_row]
            return


@kernel
def _select_clean_rows(reports: Reports, track_number: int, row_buffer: Ints) -> Ints:
    row_count = 0
    for row in range(len(reports)):
        if reports[row].reason == CLEAN and reports[row].track_number == track_number:
            row_buffer[row_count] = row
            row_count += 1
    return row_buffer[:row_count]


@kernel
def _find_run_end(
    reports: Reports, rows: Ints, start_index: int, steps: Steps, limits: TrackerLimits
) -> int:
    """Return the index after the run that begins at `start_index`, and measure its `steps`.

    A run ends at a jump, at a gap over `max_gap_s`, and at a gap that could be a turnaround.
    """
    label_id = NULL_CALLSIGN_LABEL_ID
    for index in range(start_index + 1, len(rows)):
        start, end = reports[rows[index - 1]], reports[rows[index]]
        label_id = start.label_id if start.label_id < NULL_CALLSIGN_LABEL_ID else label_id
        duration_s = compute_elapsed_s(start, end)
        if (
            not 0 < duration_s <= limits.max_gap_s
            or is_altitude_jump(start, end, limits)
            or (start.fragment != end.fragment and is_position_jump(start, end, limits))
        ):
            return index
        if duration_s > limits.dense_gap_s:
            is_low = min(start.altitude_ft, end.altitude_ft) < limits.low_ft
            if is_low and have_different_labels(label_id, end.label_id):
                return index
            for row in range(rows[index - 1], rows[index]):
                if reports[row].reason == GROUND:
                    return index
        measure_step(steps[index - 1 - start_index], start, end)
    return len(rows)


@kernel
def _write_run(
    reports: Reports,
    rows: Ints,
    steps: Steps,
    offset: int,
    segments: SegmentColumns,
    limits: TrackerLimits,
) -> None:
    """Write the segments of the run `rows`. Its `track_run` depends only on its first report."""
    first = reports[rows[0]]
    track_run = (first.label_id ^ first.recorded_us) ^ (np.int64(first.track_number) << 52)
    level_ft = _snap_level_altitude(first, limits)
    noise_nm = noise_ft = 0.0
    for index in range(len(rows)):
        row = np.uint64(offset + rows[index])
        report, end = reports[rows[index]], reports[rows[min(index + 1, len(rows) - 1)]]
        segments.label_id[row], segments.reason[row] = report.label_id, CLEAN
        segments.track_run[row], segments.track_number[row] = track_run, report.track_number
        segments.is_first[row] = index == 0
        segments.start_us[row], segments.end_us[row] = report.recorded_us, end.recorded_us
        segments.start_latitude_deg[row] = report.latitude_deg
        segments.start_longitude_deg[row] = report.longitude_deg
        segments.start_altitude_ft[row] = report.altitude_ft
        segments.start_level_ft[row] = level_ft
        level_ft = _snap_level_altitude(end, limits)
        segments.end_latitude_deg[row] = end.latitude_deg
        segments.end_longitude_deg[row] = end.longitude_deg
        segments.end_altitude_ft[row] = end.altitude_ft
        segments.end_level_ft[row] = level_ft

        speed_kt, track_deg = report.groundspeed_kt, report.track_deg
        rate_fpm = report.vertical_rate_fpm
        segments.lacks_groundspeed_kt[row] = math.isnan(speed_kt)
        segments.lacks_track_deg[row] = math.isnan(track_deg)
        segments.lacks_vertical_rate_fpm[row] = math.isnan(rate_fpm)
        if index > 0 and math.isnan(speed_kt + track_deg + rate_fpm):
            speed_kt, track_deg, rate_fpm = _infer_motion(reports[rows[index - 1]], report)
        segments.groundspeed_kt[row], segments.track_deg[row] = speed_kt, track_deg
        segments.vertical_rate_fpm[row] = rate_fpm

        bound_nm = bound_ft = 0.0
        if index < len(steps):
            step = steps[index]
            previous, following = steps[max(index - 1, 0)], steps[min(index + 1, len(steps) - 1)]
            noise_nm, noise_ft = compute_noise_bounds(step, limits)
            bound_nm, bound_ft = compute_interpolation_bounds(
                previous, step, following, report, end, limits
            )
        # Rounded, so that the columns compress and do not depend on the length of the context.
        segments.lateral_noise_nm[row] = np.rint(noise_nm * 64) / 64
        segments.lateral_interpolation_nm[row] = np.rint(bound_nm * 64) / 64
        segments.vertical_noise_ft[row] = np.rint(noise_ft)
        segments.vertical_interpolation_ft[row] = np.rint(bound_ft)


@kernel
def _write_dropped_reports(reports: Reports, offset: int, segments: SegmentColumns) -> None:
    """Write each dropped report as a segment of no length, with its values as loaded."""
    for index in range(len(reports)):
        report, row = reports[index], offset + index
        if report.reason == CLEAN:
            continue
        segments.label_id[row], segments.reason[row] = report.label_id, report.reason
        segments.track_run[row] = segments.track_number[row] = 0
        segments.is_first[row] = True
        segments.start_us[row] = segments.end_us[row] = report.recorded_us
        segments.start_latitude_deg[row] = segments.end_latitude_deg[row] = report.latitude_deg
        segments.start_longitude_deg[row] = segments.end_longitude_deg[row] = report.longitude_deg
        segments.start_altitude_ft[row] = segments.end_altitude_ft[row] = report.altitude_ft
        segments.start_level_ft[row] = segments.end_level_ft[row] = report.altitude_ft
        segments.groundspeed_kt[row] = report.groundspeed_kt
        segments.track_deg[row] = report.track_deg
        segments.vertical_rate_fpm[row] = report.vertical_rate_fpm
        segments.lacks_groundspeed_kt[row] = math.isnan(report.groundspeed_kt)
        segments.lacks_track_deg[row] = math.isnan(report.track_deg)
        segments.lacks_vertical_rate_fpm[row] = math.isnan(report.vertical_rate_fpm)
        segments.lateral_noise_nm[row] = segments.lateral_interpolation_nm[row] = 0
        segments.vertical_noise_ft[row] = segments.vertical_interpolation_ft[row] = 0


@kernel
def _snap_level_altitude(report: Report, limits: TrackerLimits) -> float:
    """Snap the altitude of `report` to a multiple of 500 ft, unless it climbs or descends."""
    if abs(report.vertical_rate_fpm) >= limits.level_rate_fpm:
        return float(report.altitude_ft)
    level_ft = np.rint(report.altitude_ft * 0.001) * 1000
    offset_ft = report.altitude_ft - level_ft
    if abs(offset_ft) <= limits.level_snap_ft:
        return float(level_ft)
    # Sector floors such as FL95 are cruising levels under visual flight rules. The limits are
    # tighter, because far more flights climb slowly through such a level than hold it.
    is_drifting = abs(report.vertical_rate_fpm) >= limits.level_rate_fpm / 2
    if 500 - abs(offset_ft) < limits.level_snap_ft and not is_drifting:
        return float(level_ft + math.copysign(500.0, offset_ft))
    return float(report.altitude_ft)


@kernel
def _infer_motion(previous: Report, report: Report) -> tuple[float, float, float]:
    """Return the speed, track and vertical rate, inferring missing ones from the preceding step."""
    speed_kt, track_deg, rate_fpm = (
        report.groundspeed_kt,
        report.track_deg,
        report.vertical_rate_fpm,
    )
    duration_s = (report.recorded_us - previous.recorded_us) / 1e6
    if math.isnan(rate_fpm):
        rate_fpm = (report.altitude_ft - previous.altitude_ft) / duration_s * S_PER_MIN
    if math.isnan(speed_kt + track_deg):
        reverse_course_deg, length_nm = compute_course_and_distance(
            report.latitude_deg, report.longitude_deg, previous.latitude_deg, previous.longitude_deg
        )
        if math.isnan(speed_kt):
            speed_kt = length_nm / duration_s * S_PER_HOUR
        if math.isnan(track_deg):
            track_deg = (reverse_course_deg + 180) % 360
    return speed_kt, track_deg, rate_fpm
