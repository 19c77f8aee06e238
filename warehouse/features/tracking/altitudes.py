"""Drops runs of altitudes that contradict the reported rates and the surrounding reports."""

import math

from warehouse.core.jit import Ints, kernel
from warehouse.core.units import S_PER_MIN
from warehouse.features.tracking.reports import (
    CLEAN,
    SPIKE,
    Report,
    Reports,
    TrackerLimits,
    compute_elapsed_s,
)
from warehouse.features.tracking.selection import is_outweighed

_RETURN_SHARE = 0.3
"""An excursion has ended once its offset is within this share of its first step."""
_RATE_TOLERANCE_SHARE = 0.5
"""The relative error of a vertical rate, which inexact timestamps cause."""
_MIN_OFFSET_FT_PER_S = 5.0
"""A longer excursion needs a larger offset, or unrelated small steps would pair up."""


@kernel
def drop_false_altitudes(reports: Reports, rows: Ints, limits: TrackerLimits) -> bool:
    """Drop the excursions and frozen runs of the track `rows`. Return whether any was dropped.

    Each begins or ends with a discontinuity: a step that no available vertical rate explains.
    """
    has_dropped = False
    run_start_index, index = 0, 1
    while index < len(rows):
        start, end = reports[rows[index - 1]], reports[rows[index]]
        if compute_elapsed_s(start, end) > limits.max_gap_s:
            run_start_index = index
        elif abs(end.altitude_ft - start.altitude_ft) > limits.altitude_slack_ft:
            offset_ft = _measure_discontinuity_ft(reports, rows, index, limits)
            if offset_ft != 0:
                first_index, end_index = _find_false_run(
                    reports, rows, run_start_index, index, offset_ft, limits
                )
                for row in rows[first_index:end_index]:
                    reports[row].reason = SPIKE
                    has_dropped = True
                if first_index == end_index and is_altitude_jump(start, end, limits):
                    run_start_index = index
                index = max(index, end_index)
        index += 1
    return has_dropped


@kernel
def is_altitude_jump(start: Report, end: Report, limits: TrackerLimits) -> bool:
    """Return whether the step between two reports exceeds `max_vertical_rate_fpm`."""
    max_change_ft = limits.max_vertical_rate_fpm * compute_elapsed_s(start, end) * (1 / S_PER_MIN)
    return bool(abs(end.altitude_ft - start.altitude_ft) > max_change_ft + limits.altitude_slack_ft)


@kernel
def _compute_rate_fpm(start: Report, end: Report) -> float:
    return float((end.altitude_ft - start.altitude_ft) * S_PER_MIN / compute_elapsed_s(start, end))


@kernel
def _measure_discontinuity_ft(
    reports: Reports, rows: Ints, index: int, limits: TrackerLimits
) -> float:
    """Return the unexplained part of the step that ends at `index`, or 0 if it is tolerable.

    The candidate explanations are level flight, the reported rate, and the adjacent steps' rates.
    """
    start, end = reports[rows[index - 1]], reports[rows[index]]
    duration_min = compute_elapsed_s(start, end) * (1 / S_PER_MIN)
    tolerance_ft = max(limits.altitude_slack_ft, limits.max_reversal_fpm * duration_min)
    change_ft = offset_ft = end.altitude_ft - start.altitude_ft
    for hypothesis in range(3):
        if abs(offset_ft) <= tolerance_ft:
            return 0.0
        rate_fpm = math.nan
        if hypothesis == 0:
            rate_fpm = 0.5 * (start.vertical_rate_fpm + end.vertical_rate_fpm)
        elif hypothesis == 1 and index > 1:
            rate_fpm = _compute_rate_fpm(reports[rows[index - 2]], start)
        elif hypothesis == 2 and index + 1 < len(rows):
            rate_fpm = _compute_rate_fpm(end, reports[rows[index + 1]])
        residual_ft = change_ft - rate_fpm * duration_min
        if not abs(rate_fpm) <= limits.max_vertical_rate_fpm:
            continue
        if abs(residual_ft) <= tolerance_ft + _RATE_TOLERANCE_SHARE * abs(rate_fpm) * duration_min:
            return 0.0
        if abs(residual_ft) < abs(offset_ft):
            offset_ft = residual_ft
    return float(offset_ft) if abs(offset_ft) > tolerance_ft else 0.0


@kernel
def _find_false_run(
    reports: Reports,
    rows: Ints,
    run_start_index: int,
    index: int,
    offset_ft: float,
    limits: TrackerLimits,
) -> tuple[int, int]:
    """Return the half-open index range that explains the discontinuity at `index`, maybe empty."""
    frozen_index = _find_frozen_run(reports, rows, run_start_index, index, limits)
    if frozen_index < index and (
        index + 1 == len(rows)
        # A step that the next one reverses is a spike, and the level flight before it is true.
        or offset_ft * _measure_discontinuity_ft(reports, rows, index + 1, limits) >= 0
    ):
        return frozen_index, index

    departure_index = _find_missed_departure(
        reports, rows, run_start_index, index, offset_ft, limits
    )
    if departure_index < index:
        return departure_index, index

    start, end = reports[rows[index - 1]], reports[rows[index]]
    total_offset_ft = offset_ft
    max_duration_s = (abs(offset_ft) - limits.altitude_slack_ft) / _MIN_OFFSET_FT_PER_S
    for later_index in range(index + 1, len(rows)):
        later = reports[rows[later_index]]
        if (
            compute_elapsed_s(start, later) > limits.max_gap_s
            or compute_elapsed_s(end, reports[rows[later_index - 1]]) > max_duration_s
        ):
            break
        step_offset_ft = _measure_discontinuity_ft(reports, rows, later_index, limits)
        if step_offset_ft == 0:
            continue
        total_offset_ft += step_offset_ft
        is_cancelled = abs(total_offset_ft) <= max(
            _RETURN_SHARE * abs(offset_ft), limits.altitude_slack_ft
        )
        # Both steps are impossible, and omitting the run leaves a possible one.
        is_bridged = is_altitude_jump(start, end, limits) and (
            is_altitude_jump(reports[rows[later_index - 1]], later, limits)
            and abs(total_offset_ft) < abs(offset_ft) / 2
        )
        if (is_cancelled or is_bridged) and not is_altitude_jump(start, later, limits):
            return index, later_index

    if not is_altitude_jump(start, end, limits):
        return index, index
    end_index = index + 1
    while end_index < len(rows):
        previous, later = reports[rows[end_index - 1]], reports[rows[end_index]]
        if compute_elapsed_s(previous, later) > limits.max_gap_s or is_altitude_jump(
            previous, later, limits
        ):
            break
        end_index += 1
    before_count, after_count = index - run_start_index, end_index - index
    after_s = compute_elapsed_s(end, reports[rows[end_index - 1]])
    if is_outweighed(after_count, after_s, before_count, limits):
        return index, end_index
    before_s = compute_elapsed_s(reports[rows[run_start_index]], start)
    if is_outweighed(before_count, before_s, after_count, limits):
        return run_start_index, index
    return index, index


@kernel
def _find_frozen_run(
    reports: Reports, rows: Ints, run_start_index: int, index: int, limits: TrackerLimits
) -> int:
    """Return the first index that repeats a frozen altitude before `index`, or else `index`.

    The altitude is frozen if the step at `index` rejoins the climb or descent in progress.
    """
    last, end = reports[rows[index - 1]], reports[rows[index]]
    onset_index = index - 1
    while (
        onset_index > run_start_index
        and reports[rows[onset_index - 1]].altitude_ft == last.altitude_ft
        and compute_elapsed_s(reports[rows[onset_index - 1]], end) <= limits.max_gap_s
    ):
        onset_index -= 1
    onset = reports[rows[onset_index]]
    preceding_fpm = math.nan
    if onset_index > run_start_index and reports[rows[onset_index - 1]].reason == CLEAN:
        preceding_fpm = _compute_rate_fpm(reports[rows[onset_index - 1]], onset)
    mean_fpm = _compute_rate_fpm(onset, end)
    for rate_fpm in (last.vertical_rate_fpm, preceding_fpm):
        if abs(mean_fpm - rate_fpm) <= _RATE_TOLERANCE_SHARE * abs(rate_fpm):
            return onset_index + 1
    return index


@kernel
def _find_missed_departure(
    reports: Reports,
    rows: Ints,
    run_start_index: int,
    index: int,
    offset_ft: float,
    limits: TrackerLimits,
) -> int:
    """Return the first index of a short, gradual excursion that the step at `index` ends.

    Returns `index` if there is none. Were such a step taken as the start of an excursion, the
    true altitudes after it would be dropped.
    """
    end, clean_count = reports[rows[index]], 0
    for earlier_index in range(index - 2, run_start_index, -1):
        earlier = reports[rows[earlier_index]]
        elapsed_s = compute_elapsed_s(earlier, end)
        if clean_count >= limits.max_spike_points or elapsed_s > limits.max_prediction_s:
            break
        if earlier.reason != CLEAN:
            continue
        clean_count += 1
        rate_fpm = earlier.vertical_rate_fpm
        if math.isnan(rate_fpm):
            rate_fpm = _compute_rate_fpm(reports[rows[earlier_index - 1]], earlier)
        error_ft = end.altitude_ft - earlier.altitude_ft - rate_fpm * elapsed_s / S_PER_MIN
        if abs(error_ft) <= min(abs(offset_ft) / 2, limits.altitude_slack_ft):
            return earlier_index + 1
    return index
