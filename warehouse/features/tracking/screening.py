"""Drops duplicate, stale and ground reports, using no report later than the one classified."""

import math

import numpy as np

from warehouse.core.jit import Ints, kernel
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.tracking.reports import (
    DUPLICATE,
    GROUND,
    STALE,
    TAXI,
    Report,
    Reports,
    TrackerLimits,
    compute_distance_nm,
    compute_elapsed_s,
)

_APPROACH_S = 300.0
"""The period before a slow report in which a landing aircraft must have descended."""
_SPEED_BASELINE_S = 15.0
"""The minimum period over which a speed is derived from positions."""


@kernel
def screen_reports(reports: Reports, limits: TrackerLimits) -> None:
    """Order reports with equal timestamps by preference, and set the reasons of dropped ones."""
    _order_simultaneous_reports(reports)
    previous_row, second_previous_row = -1, -1
    # The first rows of the current spells of flagged fast reports, and of slow reports.
    roll_row, slow_row = -1, -1
    for row in range(len(reports)):
        report = reports[row]
        earlier_row = row - 1
        while earlier_row >= 0 and reports[earlier_row].recorded_us == report.recorded_us:
            # Distant positions at one timestamp can be two aircraft with one address.
            if compute_distance_nm(reports[earlier_row], report) <= limits.position_slack_nm:
                report.reason = DUPLICATE
                break
            earlier_row -= 1
        if report.reason == DUPLICATE:
            continue

        is_ground = math.isnan(report.altitude_ft)
        if report.on_ground and not report.groundspeed_kt >= limits.max_ground_kt:
            is_moving = _derive_speed_kt(reports, row, limits) > limits.max_taxi_kt
            roll_row = (row if roll_row < 0 else roll_row) if is_moving else -1
            is_ground |= _is_ground_flag_credible(reports, row, previous_row, roll_row, limits)
        elif report.altitude_ft < limits.max_field_elevation_ft and not (
            report.groundspeed_kt >= limits.min_airborne_kt
        ):
            is_slow = _is_slow(reports, row, limits)
            roll_row, slow_row = -1, (row if slow_row < 0 else slow_row) if is_slow else -1
            is_ground |= is_slow and _is_slow_on_ground(
                reports, row, previous_row, slow_row, limits
            )
        else:
            roll_row, slow_row = -1, -1

        if is_ground:
            report.reason = GROUND
        elif (
            report.position_age_s > limits.max_position_age_s
            or (previous_row >= 0 and _is_repeat(reports[previous_row], report, limits.max_gap_s))
            or (
                second_previous_row >= 0
                and _is_repeat(reports[second_previous_row], report, limits.max_gap_s)
            )
        ):
            report.reason = STALE
        previous_row, second_previous_row = row, previous_row


@kernel
def drop_taxi_run(reports: Reports, rows: Ints, limits: TrackerLimits) -> bool:
    """Drop the run `rows` if it adjoins a ground report, and never climbs or exceeds taxi speed.

    Returns whether it was dropped. Unlike `screen_reports`, this depends on later reports.
    """
    first_row, last_row = rows[0], rows[-1]
    field_ft = math.nan
    for row, adjacent_row in ((first_row, first_row - 1), (last_row, last_row + 1)):
        if 0 <= adjacent_row < len(reports) and reports[adjacent_row].reason == GROUND:
            adjacent = reports[adjacent_row]
            if abs(compute_elapsed_s(adjacent, reports[row])) <= limits.dense_gap_s:
                has_altitude = not math.isnan(adjacent.altitude_ft)
                field_ft = adjacent.altitude_ft if has_altitude else reports[row].altitude_ft
    for row in rows:
        report = reports[row]
        if report.groundspeed_kt > limits.max_taxi_kt or not (
            abs(report.altitude_ft - field_ft) <= limits.altitude_slack_ft
        ):
            return False
    for row in rows:
        reports[row].reason = TAXI
    return True


@kernel
def _is_repeat(earlier: Report, report: Report, max_gap_s: float) -> bool:
    """Return whether `report` repeats a position, as feeds do once the signal is lost."""
    return bool(
        earlier.latitude_deg == report.latitude_deg
        and earlier.longitude_deg == report.longitude_deg
        and compute_elapsed_s(earlier, report) <= max_gap_s
    )


@kernel
def _derive_speed_kt(reports: Reports, row: int, limits: TrackerLimits) -> float:
    """Return the lowest speed from any report of the baseline period to `row`, or NaN if none."""
    speed_kt, sample_count = math.inf, 0
    for earlier_row in range(row - 1, -1, -1):
        elapsed_s = compute_elapsed_s(reports[earlier_row], reports[row])
        if elapsed_s > limits.max_gap_s:
            break
        if elapsed_s >= _SPEED_BASELINE_S:
            distance_nm = compute_distance_nm(reports[earlier_row], reports[row])
            speed_kt = min(speed_kt, distance_nm / elapsed_s * S_PER_HOUR)
            sample_count += 1
            if sample_count == 2:
                break
    return speed_kt if speed_kt <= limits.max_speed_kt else math.nan


@kernel
def _is_ground_flag_credible(
    reports: Reports, row: int, previous_row: int, roll_row: int, limits: TrackerLimits
) -> bool:
    """Weigh the ground flag of `row` against its motion. `roll_row` is -1 at taxi speed."""
    report = reports[row]
    if report.altitude_ft >= limits.max_field_elevation_ft:
        return roll_row < 0 and bool(report.groundspeed_kt <= limits.max_taxi_kt)
    if roll_row < 0 or report.groundspeed_kt <= limits.max_taxi_kt:
        return True
    if compute_elapsed_s(reports[roll_row], report) > limits.max_runway_roll_s:
        return False
    previous = reports[previous_row]
    rate_fpm = (
        (report.altitude_ft - previous.altitude_ft)
        * S_PER_MIN
        / compute_elapsed_s(previous, report)
    )
    is_climbing_or_descending = (
        abs(rate_fpm) >= limits.level_rate_fpm
        and report.vertical_rate_fpm * math.copysign(1.0, rate_fpm) >= limits.level_rate_fpm
    )
    return not is_climbing_or_descending


@kernel
def _is_slow(reports: Reports, row: int, limits: TrackerLimits) -> bool:
    """Return whether `row`, whose speed is missing or below `min_airborne_kt`, is really slow."""
    derived_kt = _derive_speed_kt(reports, row, limits)
    if math.isnan(reports[row].groundspeed_kt):
        return derived_kt < limits.min_airborne_kt
    return not derived_kt > limits.max_ground_kt


@kernel
def _is_slow_on_ground(
    reports: Reports, row: int, previous_row: int, slow_row: int, limits: TrackerLimits
) -> bool:
    """Distinguish taxiing from hovering for `row`, which has been slow since `slow_row`."""
    report = reports[row]
    is_ground_by_default = report.altitude_ft < limits.low_ft and not math.isnan(
        report.groundspeed_kt
    )
    if previous_row < 0:
        return bool(is_ground_by_default)
    previous = reports[previous_row]
    if (
        compute_elapsed_s(previous, report) > limits.dense_gap_s
        or compute_distance_nm(previous, report) > 2 * limits.position_slack_nm
    ):
        return bool(is_ground_by_default)
    if previous.reason == GROUND:
        return True
    if compute_elapsed_s(reports[slow_row], report) > limits.max_hover_s:
        return bool(is_ground_by_default)

    # A landing follows a descent. A hover follows a climb, or level flight above taxi speed.
    has_flown = False
    for earlier_row in range(slow_row - 1, -1, -1):
        earlier = reports[earlier_row]
        if compute_elapsed_s(earlier, reports[slow_row]) > _APPROACH_S:
            break
        height_ft = earlier.altitude_ft - report.altitude_ft
        if height_ft >= limits.min_landing_descent_ft or (
            earlier.reason == GROUND and not height_ft <= -limits.min_landing_descent_ft
        ):
            return True
        has_flown |= height_ft <= -limits.min_landing_descent_ft or (
            earlier.groundspeed_kt > limits.max_taxi_kt
            and compute_elapsed_s(earlier, reports[slow_row]) > limits.max_runway_roll_s
        )
    return bool(is_ground_by_default) and not has_flown


@kernel
def _order_simultaneous_reports(reports: Reports) -> None:
    """Insertion-sort each group of reports with one timestamp, the preferred report first."""
    swapped = np.empty_like(reports[:1])
    for row in range(1, len(reports)):
        while (
            row > 0
            and reports[row].recorded_us == reports[row - 1].recorded_us
            and _is_preferred(reports[row], reports[row - 1])
        ):
            swapped[0] = reports[row]
            reports[row] = reports[row - 1]
            reports[row - 1] = swapped[0]
            row -= 1


@kernel
def _is_preferred(report: Report, other: Report) -> bool:
    """Return whether `report` outranks `other`, which has the same aircraft and timestamp.

    The lower position age wins. Ties are broken by content, so file order has no effect.
    """
    if report.position_age_s != other.position_age_s:
        return bool(report.position_age_s < other.position_age_s)
    if report.label_id != other.label_id:
        return bool(report.label_id < other.label_id)
    for value, other_value in (
        (report.altitude_ft, other.altitude_ft),
        (report.groundspeed_kt, other.groundspeed_kt),
        (report.track_deg, other.track_deg),
        (report.vertical_rate_fpm, other.vertical_rate_fpm),
        (report.latitude_deg, other.latitude_deg),
        (report.longitude_deg, other.longitude_deg),
    ):
        if math.isnan(value) != math.isnan(other_value):
            return math.isnan(other_value)
        if value < other_value or value > other_value:
            return bool(value < other_value)
    return bool(report.on_ground < other.on_ground)
