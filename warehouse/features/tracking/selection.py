"""Decides which fragments of one address are aircraft, and which are false positions."""

import math

import numpy as np

from warehouse.core.jit import Ints, kernel
from warehouse.core.units import S_PER_DAY, S_PER_HOUR
from warehouse.features.tracking.association import Fragment, Fragments
from warehouse.features.tracking.reports import (
    CLEAN,
    SPIKE,
    Report,
    Reports,
    TrackerLimits,
    argsort_stably,
    compute_displacement_nm,
    compute_distance_nm,
    compute_elapsed_s,
    compute_norm,
    have_different_labels,
    is_reachable,
)

_US_PER_DAY = int(S_PER_DAY * 1_000_000)
OUTWEIGH_RATIO = 4
"""A run outweighs one that it contradicts if it has this many times as many reports."""
_DIFFERENT_LEVEL_FT = 500.0
_DIFFERENT_VELOCITY_SHARE = 0.25


@kernel
def select_fragments(reports: Reports, fragments: Fragments, limits: TrackerLimits) -> int:
    """Drop false fragments, set `track_number` on the other reports, and return the track count.

    Of two concurrent fragments, the weaker is a second aircraft only if it is independent of the
    stronger. Otherwise its reports are dropped for as long as the stronger lasts.
    """
    if len(fragments) < 2:
        return 1
    _compute_strengths(reports, fragments, limits)
    keys = np.empty(len(fragments))
    for index, fragment in enumerate(fragments):
        keys[index] = -fragment.strength
    order = argsort_stably(keys)
    is_shared = False
    for rank, index in enumerate(order):
        fragment = fragments[index]
        if fragment.strength == 0:
            _drop_rows(reports, fragment, index, fragment.first_row, fragment.last_row)
        for stronger_index in order[:rank]:
            stronger = fragments[stronger_index]
            if fragment.report_count == 0:
                break
            if not _are_concurrent(reports, fragment, stronger):
                continue
            if _is_independent(reports, fragments, index, stronger_index, limits):
                is_shared = True
            else:
                _drop_concurrent_rows(reports, fragment, index, stronger)
    return _number_tracks(reports, fragments, limits) if is_shared else 1


@kernel
def drop_unreachable_runs(reports: Reports, rows: Ints, limits: TrackerLimits) -> None:
    """Split the track `rows` at its position jumps, and drop the runs that others outweigh."""
    bounds = [0]
    for index in range(1, len(rows)):
        start, end = reports[rows[index - 1]], reports[rows[index]]
        if start.fragment != end.fragment and (
            compute_elapsed_s(start, end) > limits.max_gap_s or is_position_jump(start, end, limits)
        ):
            bounds.append(index)
    bounds.append(len(rows))
    for run in range(len(bounds) - 1):
        start_index, end_index = bounds[run], bounds[run + 1]
        first, last = reports[rows[start_index]], reports[rows[end_index - 1]]
        previous_count = next_count = 0
        if run > 0 and is_position_jump(reports[rows[start_index - 1]], first, limits):
            previous_count = start_index - bounds[run - 1]
        if end_index < len(rows) and is_position_jump(last, reports[rows[end_index]], limits):
            next_count = bounds[run + 2] - end_index
        report_count = end_index - start_index
        is_excursion = (
            min(previous_count, next_count) > limits.max_spike_points
            and OUTWEIGH_RATIO * (previous_count + next_count) >= report_count
            and not have_different_labels(reports[rows[start_index - 1]].label_id, first.label_id)
            and not is_position_jump(
                reports[rows[start_index - 1]], reports[rows[end_index]], limits
            )
        )
        duration_s = compute_elapsed_s(first, last)
        if is_excursion or is_outweighed(
            report_count, duration_s, max(previous_count, next_count), limits
        ):
            for row in rows[start_index:end_index]:
                reports[row].reason = SPIKE


@kernel
def is_position_jump(start: Report, end: Report, limits: TrackerLimits) -> bool:
    """Return whether two reports are in different fragments, and no aircraft could fly the step."""
    return start.fragment != end.fragment and not is_reachable(
        start, end, limits.max_speed_kt, limits.position_slack_nm
    )


@kernel
def is_outweighed(
    report_count: int, duration_s: float, other_report_count: int, limits: TrackerLimits
) -> bool:
    """Return whether a run is false, given the size of the run on the other side of a jump."""
    if report_count <= limits.max_spike_points:
        return report_count <= other_report_count
    return duration_s <= limits.dense_gap_s and OUTWEIGH_RATIO * report_count <= other_report_count


@kernel
def _compute_strengths(reports: Reports, fragments: Fragments, limits: TrackerLimits) -> None:
    """Set each fragment's `strength`: its report count, less if it is implausible."""
    speeds_kt = np.empty(len(fragments))
    for index, fragment in enumerate(fragments):
        first, last = reports[fragment.first_row], reports[fragment.last_row]
        duration_s = compute_elapsed_s(first, last)
        speeds_kt[index] = first.groundspeed_kt
        if duration_s >= limits.max_prediction_s / 2:
            speeds_kt[index] = fragment.path_nm / duration_s * S_PER_HOUR
        fragment.strength = fragment.report_count

    for index, fragment in enumerate(fragments):
        first, last = reports[fragment.first_row], reports[fragment.last_row]
        is_slow_in_cruise = min(first.altitude_ft, last.altitude_ft) >= limits.cruise_floor_ft and (
            speeds_kt[index] < limits.min_cruise_kt
            or (
                first.groundspeed_kt < limits.min_cruise_kt
                and last.groundspeed_kt < limits.min_cruise_kt
            )
        )
        if not is_slow_in_cruise and fragment.report_count <= 2 * limits.max_spike_points:
            continue
        for other_index, other in enumerate(fragments):
            gap_s = max(
                compute_elapsed_s(last, reports[other.first_row]),
                compute_elapsed_s(reports[other.last_row], first),
            )
            if other_index == index or gap_s > 2 * limits.split_gap_s:
                continue
            # A balloon is slow throughout. A jet that becomes slow in cruise is being spoofed.
            if is_slow_in_cruise and speeds_kt[other_index] > 2 * limits.min_cruise_kt:
                fragment.strength = 0.0
            elif _is_excursion_from(reports, fragment, other, other_index, limits):
                fragment.strength = min(fragment.strength, other.report_count - 0.5)


@kernel
def _is_excursion_from(
    reports: Reports, fragment: Fragment, other: Fragment, other_index: int, limits: TrackerLimits
) -> bool:
    """Return whether the shorter fragment `other` is established before and after `fragment`."""
    if not (
        other.first_row < fragment.first_row
        and other.last_row > fragment.last_row
        and other.report_count <= fragment.report_count <= OUTWEIGH_RATIO * other.report_count
    ):
        return False
    before_count = after_count = 0
    for row in range(other.first_row, other.last_row + 1):
        if reports[row].fragment == other_index:
            before_count += row < fragment.first_row
            after_count += row > fragment.last_row
    return min(before_count, after_count) > limits.max_spike_points


@kernel
def _are_concurrent(reports: Reports, fragment: Fragment, other: Fragment) -> bool:
    return bool(
        other.report_count > 0
        and reports[fragment.first_row].recorded_us <= reports[other.last_row].recorded_us
        and reports[other.first_row].recorded_us <= reports[fragment.last_row].recorded_us
    )


@kernel
def _is_independent(
    reports: Reports, fragments: Fragments, index: int, other_index: int, limits: TrackerLimits
) -> bool:
    """Return whether fragment `index` is another aircraft than the concurrent `other_index`.

    False positions carry the true aircraft's callsign and altitude, and either replace its
    reports or move parallel to them. Reports under one flight key are always one aircraft.
    """
    fragment, other = fragments[index], fragments[other_index]
    duration_s = compute_elapsed_s(reports[fragment.first_row], reports[fragment.last_row])
    if (
        reports[fragment.first_row].has_flight_key
        or duration_s < limits.min_shared_address_s
        or fragment.report_count <= limits.max_spike_points
    ):
        return False
    max_lag_nm = limits.max_clock_offset_s * fragment.path_nm / duration_s
    compared_count = different_count = 0
    own_row = other_row = anchor_row = other_anchor_row = -1
    has_different_velocity = False
    for row in range(other.first_row, min(fragment.last_row, other.last_row) + 1):
        if reports[row].fragment == other_index:
            other_row = row
        if reports[row].fragment != index or other_row < 0:
            continue
        report, other_report = reports[row], reports[other_row]
        is_interleaved, own_row = other_row > own_row, row
        if is_interleaved and anchor_row < 0:
            anchor_row, other_anchor_row = row, other_row
        elif is_interleaved and (
            compute_elapsed_s(reports[anchor_row], report) >= limits.max_prediction_s
        ):
            has_different_velocity = _have_different_velocities(
                reports[anchor_row], report, reports[other_anchor_row], other_report
            )
            anchor_row, other_anchor_row = row, other_row
        is_relabelled = have_different_labels(report.label_id, other_report.label_id)
        change_ft = abs(report.altitude_ft - other_report.altitude_ft)
        is_apart = compute_distance_nm(report, other_report) > max_lag_nm
        compared_count += 1
        if is_relabelled:
            different_count += is_apart or change_ft > _DIFFERENT_LEVEL_FT or has_different_velocity
        elif is_interleaved and is_apart:
            different_count += change_ft > _DIFFERENT_LEVEL_FT or has_different_velocity
    return 3 * different_count >= compared_count


@kernel
def _have_different_velocities(
    start: Report, end: Report, other_start: Report, other_end: Report
) -> bool:
    east_nm, north_nm = compute_displacement_nm(start, end)
    other_east_nm, other_north_nm = compute_displacement_nm(other_start, other_end)
    scale = compute_elapsed_s(start, end) / compute_elapsed_s(other_start, other_end)
    difference_nm = compute_norm(east_nm - scale * other_east_nm, north_nm - scale * other_north_nm)
    return difference_nm > _DIFFERENT_VELOCITY_SHARE * compute_norm(east_nm, north_nm)


@kernel
def _drop_concurrent_rows(
    reports: Reports, fragment: Fragment, index: int, stronger: Fragment
) -> None:
    """Drop the reports of `fragment` from the first to the last timestamp of `stronger`."""
    first_row, last_row = stronger.first_row, stronger.last_row
    while first_row > 0 and reports[first_row - 1].recorded_us == reports[first_row].recorded_us:
        first_row -= 1
    while (
        last_row + 1 < len(reports)
        and reports[last_row + 1].recorded_us == reports[last_row].recorded_us
    ):
        last_row += 1
    _drop_rows(reports, fragment, index, first_row, last_row)


@kernel
def _drop_rows(
    reports: Reports, fragment: Fragment, index: int, first_row: int, last_row: int
) -> None:
    """Drop the reports of `fragment` from `first_row` to `last_row`, and update its extent."""
    old_first_row, old_last_row = fragment.first_row, fragment.last_row
    fragment.report_count = 0
    for row in range(old_first_row, old_last_row + 1):
        if reports[row].fragment != index or reports[row].reason != CLEAN:
            continue
        if first_row <= row <= last_row:
            reports[row].reason = SPIKE
        else:
            fragment.first_row = fragment.first_row if fragment.report_count else row
            fragment.last_row = row
            fragment.report_count += 1


@kernel
def _number_tracks(reports: Reports, fragments: Fragments, limits: TrackerLimits) -> int:
    """Give each fragment the lowest track number whose other fragments are compatible with it.

    Fragments that span midnight go first, ordered by their position then, so that the builds of
    both days number them alike.
    """
    keys = np.empty(len(fragments))
    for index, fragment in enumerate(fragments):
        fragment.track_number = -1
        keys[index] = 1000.0 + index
        first_day = reports[fragment.first_row].recorded_us // _US_PER_DAY
        for row in range(fragment.first_row, fragment.last_row + 1):
            report = reports[row]
            if report.fragment == index and report.recorded_us // _US_PER_DAY > first_day:
                keys[index] = report.latitude_deg + report.longitude_deg / math.pi
                break
    track_count = 1
    for index in argsort_stably(keys):
        fragment = fragments[index]
        if fragment.report_count == 0:
            continue
        is_taken = np.zeros(track_count + 1, np.bool_)
        for other in fragments:
            if other.track_number >= 0 and not _can_share_track(reports, fragment, other, limits):
                is_taken[other.track_number] = True
        fragment.track_number = 0
        while is_taken[fragment.track_number]:
            fragment.track_number += 1
        track_count = max(track_count, fragment.track_number + 1)
    for report in reports:
        if report.reason == CLEAN:
            report.track_number = fragments[report.fragment].track_number
    return track_count


@kernel
def _can_share_track(
    reports: Reports, fragment: Fragment, other: Fragment, limits: TrackerLimits
) -> bool:
    if _are_concurrent(reports, fragment, other):
        return False
    start = reports[min(fragment.last_row, other.last_row)]
    end = reports[max(fragment.first_row, other.first_row)]
    is_short = min(fragment.report_count, other.report_count) <= limits.max_spike_points
    # A short fragment joins a track even across a jump, where `drop_unreachable_runs` drops it.
    return (
        is_short
        or compute_elapsed_s(start, end) > limits.split_gap_s
        or not is_position_jump(start, end, limits)
    )
