"""Associates one address's reports into fragments: sequences that one aircraft could have flown.

Several fragments can be open at once, so interleaved streams separate, and a track resumes after
a run of false positions. `selection` then decides which fragments are aircraft.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.core.jit import kernel
from warehouse.core.units import S_PER_HOUR
from warehouse.features.tracking.reports import (
    CLEAN,
    CLOCK_OFFSET,
    Report,
    Reports,
    TrackerLimits,
    compute_displacement_nm,
    compute_elapsed_s,
    compute_norm,
    have_different_labels,
    is_reachable,
)

FRAGMENT_DTYPE = np.dtype(
    [
        ("first_row", np.int64),
        ("last_row", np.int64),
        ("report_count", np.int64),
        ("path_nm", np.float64),
        # Exponentially weighted means: the velocity in NM/s, and the prediction error.
        ("east_speed", np.float64),
        ("north_speed", np.float64),
        ("error_nm", np.float64),
        ("strength", np.float64),
        ("track_number", np.int64),
    ]
)
type Fragment = Any
type Fragments = NDArray[Any]

_MAX_OPEN_FRAGMENTS = 16
_VELOCITY_TIME_CONSTANT_S = 30.0
_ERROR_GAIN = 0.2
_STEADY_ERROR_SHARE = 0.15
"""The prediction error in steady flight, as a share of the predicted distance."""
_MANOEUVRE_ERROR_SHARE = 1.0
"""The largest prediction error of a manoeuvre, as a share of the predicted distance."""
_COST_NM_PER_S, _COST_NM_PER_FT, _LABEL_COST_NM = 0.01, 0.001, 1.0
_SAME_LEVEL_FT = 500.0
_ON_PATH_NM = 0.1
_BEHIND_COSINE = -0.5
"""A report is behind if its bearing is over 120° from the direction of flight."""


@kernel
def associate_reports(reports: Reports, fragments: Fragments, limits: TrackerLimits) -> int:
    """Set `fragment` on each clean report, fill `fragments` and return their count.

    A report joins the longest fragment that predicts it closely, or else the one that admits it
    at the lowest cost, or else starts a fragment. No later report is used.
    """
    open_indices = np.empty(_MAX_OPEN_FRAGMENTS, np.int64)
    open_count = fragment_count = 0
    for row in range(len(reports)):
        report = reports[row]
        if report.reason != CLEAN:
            continue
        best_index, best_cost, best_error_nm, is_best_close = -1, math.inf, 0.0, False
        slot = 0
        while slot < open_count:
            index = open_indices[slot]
            fragment = fragments[index]
            last = reports[fragment.last_row]
            elapsed_s = compute_elapsed_s(last, report)
            if elapsed_s > limits.max_gap_s:
                open_count -= 1
                open_indices[slot] = open_indices[open_count]
                continue
            slot += 1
            error_nm, cost, is_close, is_behind = _score_report(fragment, last, report, limits)
            if is_behind and _is_on_recent_path(reports, index, fragment.last_row, row, limits):
                report.reason = CLOCK_OFFSET
                break
            if is_close and is_best_close:
                is_better = fragment.report_count > fragments[best_index].report_count
            else:
                is_better = is_close or (not is_best_close and cost < best_cost)
            if is_better:
                best_index, best_cost, best_error_nm = index, cost, error_nm
                is_best_close = is_close
        if report.reason != CLEAN:
            continue

        if best_index >= 0:
            fragment = fragments[best_index]
            _extend_fragment(fragment, reports[fragment.last_row], report, best_error_nm, limits)
        else:
            best_index, fragment_count = fragment_count, fragment_count + 1
            fragment = fragments[best_index]
            fragment.first_row, fragment.report_count, fragment.track_number = row, 1, 0
            fragment.path_nm = fragment.error_nm = 0.0
            fragment.east_speed = fragment.north_speed = math.nan
            slot = open_count
            if open_count < _MAX_OPEN_FRAGMENTS:
                open_count += 1
            else:
                slot = 0
                for other_slot in range(open_count):
                    other = fragments[open_indices[other_slot]]
                    if other.report_count < fragments[open_indices[slot]].report_count:
                        slot = other_slot
            open_indices[slot] = best_index
        fragment.last_row, report.fragment = row, best_index
    return fragment_count


@kernel
def _score_report(
    fragment: Fragment, last: Report, report: Report, limits: TrackerLimits
) -> tuple[float, float, bool, bool]:
    """Compare `report` with the prediction from `last`, the last report of `fragment`.

    Returns the error in NM; the cost, which is infinite outside the gate; whether the report is
    as close as steady flight would be; and whether it lies behind `last`.
    """
    elapsed_s = compute_elapsed_s(last, report)
    if elapsed_s <= 0:
        return 0.0, math.inf, False, False
    east_nm, north_nm = compute_displacement_nm(last, report)
    east_speed = 0.5 * (last.east_speed + report.east_speed)
    north_speed = 0.5 * (last.north_speed + report.north_speed)
    error_nm = compute_norm(east_nm - east_speed * elapsed_s, north_nm - north_speed * elapsed_s)
    # Reported velocities can be missing or stale, so the fragment's own is a second hypothesis.
    if not error_nm <= _ON_PATH_NM:
        own_error_nm = compute_norm(
            east_nm - fragment.east_speed * elapsed_s, north_nm - fragment.north_speed * elapsed_s
        )
        if math.isnan(error_nm) or own_error_nm < error_nm:
            error_nm = own_error_nm
            east_speed, north_speed = fragment.east_speed, fragment.north_speed

    speed = compute_norm(east_speed, north_speed)
    slack_nm = limits.position_slack_nm + 2 * fragment.error_nm
    is_predictable = elapsed_s <= limits.max_prediction_s and not math.isnan(error_nm)
    advance = east_nm * east_speed + north_nm * north_speed
    is_behind = (
        advance < 0
        and advance < _BEHIND_COSINE * speed * compute_norm(east_nm, north_nm)
        and elapsed_s <= limits.max_clock_offset_s
        and speed * S_PER_HOUR > limits.max_taxi_kt
    )
    if (
        (is_predictable and error_nm > slack_nm + _MANOEUVRE_ERROR_SHARE * speed * elapsed_s)
        or _is_cruise_speed_step(last, report, limits)
        or not is_reachable(last, report, limits.max_speed_kt, slack_nm)
    ):
        return error_nm, math.inf, False, is_behind

    change_ft = abs(report.altitude_ft - last.altitude_ft)
    is_relabelled = have_different_labels(last.label_id, report.label_id)
    is_close = (
        is_predictable
        and error_nm <= slack_nm + _STEADY_ERROR_SHARE * speed * elapsed_s
        and change_ft <= _SAME_LEVEL_FT
        and not is_relabelled
    )
    cost = (
        (compute_norm(east_nm, north_nm) if math.isnan(error_nm) else error_nm)
        + _COST_NM_PER_S * elapsed_s
        + min(_COST_NM_PER_FT * change_ft, _LABEL_COST_NM)
        + _LABEL_COST_NM * is_relabelled
    )
    return error_nm, cost, is_close, is_behind


@kernel
def _is_cruise_speed_step(last: Report, report: Report, limits: TrackerLimits) -> bool:
    """Return whether a gap at cruise level separates a jet's speed from one too low for a jet."""
    return bool(
        abs(report.groundspeed_kt - last.groundspeed_kt) > limits.min_cruise_kt
        and min(report.groundspeed_kt, last.groundspeed_kt) < limits.min_cruise_kt
        and report.altitude_ft >= limits.cruise_floor_ft
        and compute_elapsed_s(last, report) > limits.max_prediction_s
    )


@kernel
def _extend_fragment(
    fragment: Fragment, last: Report, report: Report, error_nm: float, limits: TrackerLimits
) -> None:
    """Update the running statistics of `fragment` with the step from `last` to `report`."""
    elapsed_s = compute_elapsed_s(last, report)
    east_nm, north_nm = compute_displacement_nm(last, report)
    if fragment.report_count == 1:
        fragment.east_speed, fragment.north_speed = east_nm / elapsed_s, north_nm / elapsed_s
    else:
        # The gain is elapsed_s * weight: a plain mean at first, and at most 1.
        weight = 1 / max(
            min(elapsed_s * fragment.report_count, _VELOCITY_TIME_CONSTANT_S), elapsed_s
        )
        fragment.east_speed += (east_nm - fragment.east_speed * elapsed_s) * weight
        fragment.north_speed += (north_nm - fragment.north_speed * elapsed_s) * weight
    if elapsed_s <= limits.max_prediction_s and not math.isnan(error_nm):
        clipped_nm = min(error_nm, limits.position_slack_nm)
        fragment.error_nm += _ERROR_GAIN * (clipped_nm - fragment.error_nm)
    fragment.path_nm += compute_norm(east_nm, north_nm)
    fragment.report_count += 1


@kernel
def _is_on_recent_path(
    reports: Reports, fragment_index: int, last_row: int, row: int, limits: TrackerLimits
) -> bool:
    """Return whether `row` lies where the fragment was within `max_clock_offset_s` before it."""
    report, end = reports[row], reports[last_row]
    for start_row in range(last_row - 1, -1, -1):
        start = reports[start_row]
        if start.fragment == fragment_index:
            step_east_nm, step_north_nm = compute_displacement_nm(start, end)
            east_nm, north_nm = compute_displacement_nm(start, report)
            fraction = (east_nm * step_east_nm + north_nm * step_north_nm) / (
                step_east_nm**2 + step_north_nm**2
            )
            fraction = min(max(fraction, 0.0), 1.0)
            altitude_ft = start.altitude_ft + fraction * (end.altitude_ft - start.altitude_ft)
            offset_nm = compute_norm(
                east_nm - fraction * step_east_nm, north_nm - fraction * step_north_nm
            )
            if (
                offset_nm <= _ON_PATH_NM
                and abs(report.altitude_ft - altitude_ft) <= limits.altitude_slack_ft
            ):
                return True
            end = start
        if compute_elapsed_s(start, report) > limits.max_clock_offset_s:
            break
    return False
