"""Assessment of recorded encounters against their minima, given the uncertainty of the tracks.

An interval is divided into steps in which both velocities and the minima are constant. The
separation ratio and the times of an infringement are solved exactly in each step. Whether the
infringement exceeds the uncertainty, which varies along a segment, is sampled.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from warehouse.core.conflicts import interpolate_motion, subtract_vectors
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.paths import PATH_ALTITUDE, PATH_TIME, find_segment, interpolate_column
from warehouse.core.separation import (
    Interval,
    Vector,
    compute_lateral_distance_nm,
    find_altitude_interval,
    find_closest_approach,
    find_lateral_interval,
    intersect_intervals,
)
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.encounters import INTERVAL_COLUMNS, EncounterBatch, map_encounter_batches
from warehouse.features.separation_minima import (
    VISIT_ENTERED_S,
    VISIT_EXITED_S,
    AppliedMinima,
    MinimaTable,
    build_minima_table,
    combine_minima,
    find_flight_minima,
    get_flight_visits,
)
from warehouse.settings.separation import SeparationSettings

SEPARATION_STATUSES = ("not_assessed", "separated", "uncertain", "loss")
"""The names of the status codes. An encounter has the greatest code of its intervals."""
NOT_ASSESSED, SEPARATED, UNCERTAIN, LOSS = range(len(SEPARATION_STATUSES))
UNCERTAINTY_COLUMNS = (
    *("lateral_noise_nm", "lateral_interpolation_nm"),
    *("vertical_noise_ft", "vertical_interpolation_ft"),
)
ASSESSMENT_COLUMNS = (
    *("status_code", "loss_started_s", "loss_ended_s"),
    *("min_separation_ratio", "worst_s", "worst_lateral_nm", "worst_vertical_ft"),
    *("lateral_minimum_nm", "vertical_minimum_ft", "is_minimum_assumed"),
    *("lateral_uncertainty_nm", "vertical_uncertainty_ft"),
    *("crossing_angle_deg", "closure_rate_kt", "vertical_rate_a_fpm", "vertical_rate_b_fpm"),
)
SAMPLE_STEP_S = 1.0
"""The longest time between two comparisons of an infringement with the uncertainty."""
_MIN_STEP_S = 1e-6
"""A change of minima this soon after the start of a step is the rounded start itself."""
_BISECTION_COUNT = 32


class _Track(NamedTuple):
    path: Floats
    uncertainties: Floats
    """One row of `UNCERTAINTY_COLUMNS` and `is_corroborated` per segment of `path`."""
    visits: Floats


class _Segment(NamedTuple):
    """The period of a track segment, and its `UNCERTAINTY_COLUMNS`."""

    start_s: float
    end_s: float
    lateral_noise_nm: float
    lateral_interpolation_nm: float
    vertical_noise_ft: float
    vertical_interpolation_ft: float
    is_corroborated: bool
    """See `_flag_corroborated_segments`."""


class _Step(NamedTuple):
    """The motion of flight B relative to flight A, from `start_s` for `duration_s`."""

    start_s: float
    duration_s: float
    offset_nm: Vector
    velocity_nm_s: Vector
    gap_ft: float
    gap_rate_ft_s: float
    minima: AppliedMinima
    vertical_limit_ft: float
    """The vertical minimum less the level tolerance."""
    segment_a: _Segment
    segment_b: _Segment


def assess_encounters(
    columns: Mapping[str, Any],
    visits: Mapping[str, Any],
    during_s: Interval,
    settings: SeparationSettings,
) -> dict[str, Floats]:
    """Return the columns of `find_encounters` and `ASSESSMENT_COLUMNS`, for each interval.

    `columns` holds the fields of `TrackSegments` and `UNCERTAINTY_COLUMNS`, and `visits` is as in
    `build_minima_table`. The loss times bound the infringement of the applicable minima by the
    interpolated tracks, whatever the status. `columns` should include the segments within
    `settings.max_report_interval_s` of `during_s`.
    """
    table = build_minima_table(settings, visits)
    uncertainty_columns = [np.asarray(columns[name]) for name in UNCERTAINTY_COLUMNS]
    max_interval_s = float(settings.max_report_interval_s)

    def assess_batch(batch: EncounterBatch) -> Floats:
        segment_columns = [column.take(batch.segment_rows) for column in uncertainty_columns]
        segment_columns.append(_flag_corroborated_segments(batch, max_interval_s, during_s[1]))
        uncertainties = np.stack(segment_columns, 1, dtype=float)
        assessments = _assess_batch(batch, uncertainties, table, float(settings.motion_window_s))
        return np.hstack([batch.intervals, assessments])

    intervals = map_encounter_batches(assess_batch, columns, during_s, settings, max_interval_s)
    # The assessed loss times come later, and replace those of the search.
    return dict(zip((*INTERVAL_COLUMNS, *ASSESSMENT_COLUMNS), intervals.T, strict=True))


def _flag_corroborated_segments(
    batch: EncounterBatch, max_interval_s: float, end_s: float
) -> np.ndarray:
    """Return whether each segment and both adjacent ones last at most `max_interval_s`.

    Otherwise an end of the segment has no second report nearby, against which an error in its
    timestamp or identity could show. A segment that reaches `end_s` needs no successor, which may
    belong to a day that is not loaded.
    """
    times_s = batch.points[:, PATH_TIME]
    starts_segment = np.ones(len(times_s), bool)
    starts_segment[batch.point_offsets[1:] - 1] = False
    is_short = starts_segment & (np.roll(times_s, -1) - times_s <= max_interval_s)
    has_successor = np.roll(is_short, -1) | np.roll(~starts_segment & (times_s >= end_s), -1)
    return (is_short & np.roll(is_short, 1) & has_successor)[starts_segment]


@kernel
def _assess_batch(
    batch: EncounterBatch,
    uncertainties: Floats,
    table: MinimaTable,
    motion_window_s: float,
) -> Floats:
    """Return one row of `ASSESSMENT_COLUMNS` per interval of `batch`."""
    assessments = np.empty((len(batch.intervals), len(ASSESSMENT_COLUMNS)))
    for row in range(len(batch.intervals)):
        flight_a, flight_b, started_s, ended_s = batch.intervals[row, :4]
        visits_a, visits_b = get_flight_visits(table, flight_a), get_flight_visits(table, flight_b)
        paths = batch.points, batch.point_offsets
        track_a = _get_track(*paths, batch.path_ids[row, 0], uncertainties, visits_a)
        track_b = _get_track(*paths, batch.path_ids[row, 1], uncertainties, visits_b)
        values = _assess_interval(track_a, track_b, (started_s, ended_s), table, motion_window_s)
        for column in range(len(ASSESSMENT_COLUMNS)):
            assessments[row, column] = values[column]
    return assessments


@kernel
def _get_track(
    points: Floats, point_offsets: Ints, path_id: int, uncertainties: Floats, visits: Floats
) -> _Track:
    first_point, end_point = point_offsets[path_id], point_offsets[path_id + 1]
    return _Track(points[first_point:end_point], uncertainties[first_point - path_id :], visits)


@kernel
def _assess_interval(
    track_a: _Track,
    track_b: _Track,
    during_s: Interval,
    table: MinimaTable,
    motion_window_s: float,
) -> tuple[float, ...]:
    """Return the values of `ASSESSMENT_COLUMNS` for two tracks in `during_s`."""
    status, loss_started_s, loss_ended_s = NOT_ASSESSED, math.nan, math.nan
    step = worst_step = _build_step(track_a, track_b, during_s, table)
    # An assessed step precedes any other, and the lateral distance breaks ties of the ratio.
    worst_rank, worst_elapsed_s = (math.inf, math.inf, math.inf), 0.0
    while True:
        ratio, elapsed_s = _find_min_ratio(step)
        rank = (
            0.0 if step.minima.is_assessed else 1.0,
            ratio,
            _compute_distances(step, elapsed_s)[0],
        )
        if rank < worst_rank:
            worst_rank, worst_step, worst_elapsed_s = rank, step, elapsed_s
        if step.minima.is_assessed:
            loss_s = _find_infringement(step, 0.0, 0.0)
            if loss_s[0] < loss_s[1]:
                if math.isnan(loss_started_s):
                    loss_started_s = step.start_s + loss_s[0]
                loss_ended_s = step.start_s + loss_s[1]
                is_loss = status == LOSS or _is_loss_confirmed(step, loss_s)
                status = LOSS if is_loss else UNCERTAIN
            elif status < UNCERTAIN:
                status = UNCERTAIN if _is_loss_possible(step) else SEPARATED
        end_s = step.start_s + step.duration_s
        if end_s >= during_s[1] - _MIN_STEP_S:
            break
        step = _build_step(track_a, track_b, (end_s, during_s[1]), table)

    worst_s = worst_step.start_s + worst_elapsed_s
    minima = worst_step.minima
    return (
        (float(status), loss_started_s, loss_ended_s, worst_rank[1], worst_s)  # noqa: RUF005
        + _compute_distances(worst_step, worst_elapsed_s)
        + (minima.lateral_nm, minima.vertical_ft, 1.0 if minima.is_assumed else 0.0)
        + _compute_pair_uncertainty(worst_step, worst_elapsed_s)
        + _measure_geometry(track_a.path, track_b.path, worst_s, motion_window_s)
    )


@kernel
def _build_step(track_a: _Track, track_b: _Track, during_s: Interval, table: MinimaTable) -> _Step:
    """Return the step that starts `during_s`. It ends at a report or where minima may change."""
    start_s = during_s[0]
    index_a = find_segment(track_a.path, start_s + _MIN_STEP_S)
    index_b = find_segment(track_b.path, start_s + _MIN_STEP_S)
    segment_a, segment_b = _get_segment(track_a, index_a), _get_segment(track_b, index_b)
    altitude_a_ft, rate_a_ft_s = interpolate_column(track_a.path, index_a, PATH_ALTITUDE, start_s)
    altitude_b_ft, rate_b_ft_s = interpolate_column(track_b.path, index_b, PATH_ALTITUDE, start_s)
    duration_s = min(
        min(during_s[1], segment_a.end_s, segment_b.end_s) - start_s,
        _find_minima_change_s(table, track_a.visits, altitude_a_ft, rate_a_ft_s, start_s),
        _find_minima_change_s(table, track_b.visits, altitude_b_ft, rate_b_ft_s, start_s),
    )
    half_s = duration_s / 2
    middle_s = start_s + half_s
    minima = combine_minima(
        find_flight_minima(table, track_a.visits, altitude_a_ft + rate_a_ft_s * half_s, middle_s),
        find_flight_minima(table, track_b.visits, altitude_b_ft + rate_b_ft_s * half_s, middle_s),
    )
    position_a, velocity_a = interpolate_motion(track_a.path, index_a, start_s)
    position_b, velocity_b = interpolate_motion(track_b.path, index_b, start_s)
    return _Step(
        start_s,
        duration_s,
        subtract_vectors(position_b, position_a),
        subtract_vectors(velocity_b, velocity_a),
        altitude_b_ft - altitude_a_ft,
        rate_b_ft_s - rate_a_ft_s,
        minima,
        # The margin keeps a vertical distance of exactly the limit from rounding to less.
        minima.vertical_ft - table.en_route.level_tolerance_ft - 1e-8,
        segment_a,
        segment_b,
    )


@kernel
def _get_segment(track: _Track, index: int) -> _Segment:
    return _Segment(
        track.path[index, PATH_TIME],
        track.path[index + 1, PATH_TIME],
        track.uncertainties[index, 0],
        track.uncertainties[index, 1],
        track.uncertainties[index, 2],
        track.uncertainties[index, 3],
        track.uncertainties[index, 4] > 0,
    )


@kernel
def _find_minima_change_s(
    table: MinimaTable, visits: Floats, altitude_ft: float, rate_ft_s: float, at_s: float
) -> float:
    """Return the time from `at_s` until a flight crosses a boundary of the minima, or infinity."""
    change_s = math.inf
    if rate_ft_s != 0:
        for boundary_ft in table.boundaries_ft:
            elapsed_s = (boundary_ft - altitude_ft) / rate_ft_s
            if _MIN_STEP_S < elapsed_s < change_s:
                change_s = elapsed_s
    for row in range(len(visits)):
        for column in (VISIT_ENTERED_S, VISIT_EXITED_S):
            elapsed_s = visits[row, column] - at_s
            if _MIN_STEP_S < elapsed_s < change_s:
                change_s = elapsed_s
    return change_s


@kernel
def _find_min_ratio(step: _Step) -> tuple[float, float]:
    """Return the minimum separation ratio of `step`, and the elapsed time at which it occurs.

    The ratio is the greater of the two distances, each divided by its minimum. While the vertical
    minimum holds, 1 is added to the vertical term: passing at adjacent levels is routine, and must
    not rank with passing at exactly the lateral minimum.
    """
    whole_s = (0.0, step.duration_s)
    limit_ft = step.vertical_limit_ft
    infringed_s = intersect_intervals(
        whole_s, find_altitude_interval(step.gap_ft, step.gap_rate_ft_s, -limit_ft, limit_ft)
    )
    if infringed_s == whole_s:
        return _minimize_ratio(step, whole_s, 0.0)
    result = _minimize_ratio(step, whole_s, 1.0)
    if infringed_s[0] < infringed_s[1]:
        infringed_result = _minimize_ratio(step, infringed_s, 0.0)
        if infringed_result[0] <= result[0]:
            return infringed_result
    return result


@kernel
def _minimize_ratio(step: _Step, during_s: Interval, vertical_offset: float) -> tuple[float, float]:
    """Return the minimum of the greater ratio term in `during_s`, and its elapsed time."""
    lateral_s = find_closest_approach(step.offset_nm, step.velocity_nm_s, during_s)[0]
    lateral_term, vertical_term = _compute_ratio_terms(step, lateral_s, vertical_offset)
    if lateral_term >= vertical_term or step.gap_rate_ft_s == 0:
        return max(lateral_term, vertical_term), lateral_s
    vertical_s = min(max(-step.gap_ft / step.gap_rate_ft_s, during_s[0]), during_s[1])
    lateral_term, vertical_term = _compute_ratio_terms(step, vertical_s, vertical_offset)
    if vertical_term >= lateral_term:
        return vertical_term, vertical_s
    # Between the minima of the two terms, one increases and the other decreases.
    for _ in range(_BISECTION_COUNT):
        middle_s = (lateral_s + vertical_s) / 2
        lateral_term, vertical_term = _compute_ratio_terms(step, middle_s, vertical_offset)
        if lateral_term < vertical_term:
            lateral_s = middle_s
        else:
            vertical_s = middle_s
    return _compute_ratio_terms(step, vertical_s, vertical_offset)[0], vertical_s


@kernel
def _compute_ratio_terms(
    step: _Step, elapsed_s: float, vertical_offset: float
) -> tuple[float, float]:
    lateral_nm, vertical_ft = _compute_distances(step, elapsed_s)
    return (
        lateral_nm / step.minima.lateral_nm,
        vertical_offset + vertical_ft / step.minima.vertical_ft,
    )


@kernel
def _compute_distances(step: _Step, elapsed_s: float) -> tuple[float, float]:
    """Return the lateral distance in NM and the vertical distance in ft at `elapsed_s`."""
    return (
        compute_lateral_distance_nm(step.offset_nm, step.velocity_nm_s, elapsed_s),
        abs(step.gap_ft + step.gap_rate_ft_s * elapsed_s),
    )


@kernel
def _find_infringement(step: _Step, margin_nm: float, margin_ft: float) -> Interval:
    """Return the elapsed times at which both minima, increased by the margins, are infringed."""
    limit_nm, limit_ft = step.minima.lateral_nm + margin_nm, step.vertical_limit_ft + margin_ft
    both_s = intersect_intervals(
        find_lateral_interval(step.offset_nm, step.velocity_nm_s, limit_nm),
        find_altitude_interval(step.gap_ft, step.gap_rate_ft_s, -limit_ft, limit_ft),
    )
    return intersect_intervals((0.0, step.duration_s), both_s) if limit_ft > 0 else (0.0, 0.0)


@kernel
def _is_loss_confirmed(step: _Step, loss_s: Interval) -> bool:
    """Return whether corroborated reports show an infringement in `loss_s` beyond their error."""
    if not (step.segment_a.is_corroborated and step.segment_b.is_corroborated):
        return False
    sample_count = _count_samples(loss_s)
    for sample in range(sample_count + 1):
        if _is_infringed(step, loss_s[0] + (loss_s[1] - loss_s[0]) * sample / sample_count, 1.0):
            return True
    return False


@kernel
def _is_loss_possible(step: _Step) -> bool:
    """Return whether errors within the uncertainty can make the pair infringe both minima."""
    max_a_nm, max_a_ft = _compute_uncertainty(step.segment_a, 0.5)
    max_b_nm, max_b_ft = _compute_uncertainty(step.segment_b, 0.5)
    from_s, to_s = _find_infringement(step, max_a_nm + max_b_nm, max_a_ft + max_b_ft)
    if from_s < to_s:
        sample_count = _count_samples((from_s, to_s))
        for sample in range(sample_count + 1):
            if _is_infringed(step, from_s + (to_s - from_s) * sample / sample_count, -1.0):
                return True
    return False


@kernel
def _count_samples(during_s: Interval) -> int:
    """Return an even number of sampling steps, so that the middle of `during_s` is sampled."""
    return 2 * math.ceil((during_s[1] - during_s[0]) / (2 * SAMPLE_STEP_S))


@kernel
def _is_infringed(step: _Step, elapsed_s: float, uncertainty_sign: float) -> bool:
    """Return whether both minima are infringed once the signed uncertainty is added."""
    lateral_nm, vertical_ft = _compute_distances(step, elapsed_s)
    uncertainty_nm, uncertainty_ft = _compute_pair_uncertainty(step, elapsed_s)
    return (
        lateral_nm + uncertainty_sign * uncertainty_nm < step.minima.lateral_nm
        and vertical_ft + uncertainty_sign * uncertainty_ft < step.vertical_limit_ft
    )


@kernel
def _compute_pair_uncertainty(step: _Step, elapsed_s: float) -> tuple[float, float]:
    """Return the uncertainty in NM and ft of the distances, for independent errors."""
    at_s, segment_a, segment_b = step.start_s + elapsed_s, step.segment_a, step.segment_b
    fraction_a = (at_s - segment_a.start_s) / (segment_a.end_s - segment_a.start_s)
    fraction_b = (at_s - segment_b.start_s) / (segment_b.end_s - segment_b.start_s)
    a_nm, a_ft = _compute_uncertainty(segment_a, fraction_a)
    b_nm, b_ft = _compute_uncertainty(segment_b, fraction_b)
    return math.hypot(a_nm, b_nm), math.hypot(a_ft, b_ft)


@kernel
def _compute_uncertainty(segment: _Segment, fraction: float) -> tuple[float, float]:
    """Return the uncertainty in NM and ft of the position at `fraction` of `segment`."""
    weight = 4 * fraction * (1 - fraction)
    return (
        segment.lateral_noise_nm + weight * segment.lateral_interpolation_nm,
        segment.vertical_noise_ft + weight * segment.vertical_interpolation_ft,
    )


@kernel
def _measure_geometry(
    path_a: Floats, path_b: Floats, at_s: float, window_s: float
) -> tuple[float, float, float, float]:
    """Return the crossing angle, the closure rate and both vertical rates around `at_s`."""
    velocity_a, rate_a_ft_s = _compute_mean_velocity(path_a, at_s, window_s)
    velocity_b, rate_b_ft_s = _compute_mean_velocity(path_b, at_s, window_s)
    speed_a, speed_b = _compute_norm(velocity_a), _compute_norm(velocity_b)
    relative_speed = _compute_norm(subtract_vectors(velocity_b, velocity_a))
    angle_deg = math.nan
    if speed_a * speed_b > 0:
        cosine = (speed_a**2 + speed_b**2 - relative_speed**2) / (2 * speed_a * speed_b)
        angle_deg = math.degrees(math.acos(min(max(cosine, -1.0), 1.0)))
    return angle_deg, relative_speed * S_PER_HOUR, rate_a_ft_s * S_PER_MIN, rate_b_ft_s * S_PER_MIN


@kernel
def _compute_mean_velocity(path: Floats, at_s: float, window_s: float) -> tuple[Vector, float]:
    """Return the velocity in NM/s and the vertical rate in ft/s over `window_s` around `at_s`.

    Near an end of `path`, the window is shifted to lie within it.
    """
    from_s = max(min(at_s - window_s / 2, path[-1, PATH_TIME] - window_s), path[0, PATH_TIME])
    to_s = min(from_s + window_s, path[-1, PATH_TIME])
    first_segment, last_segment = find_segment(path, from_s), find_segment(path, to_s)
    x_nm, y_nm, z_nm = subtract_vectors(
        interpolate_motion(path, last_segment, to_s)[0],
        interpolate_motion(path, first_segment, from_s)[0],
    )
    climb_ft = (
        interpolate_column(path, last_segment, PATH_ALTITUDE, to_s)[0]
        - interpolate_column(path, first_segment, PATH_ALTITUDE, from_s)[0]
    )
    duration_s = to_s - from_s
    return (x_nm / duration_s, y_nm / duration_s, z_nm / duration_s), climb_ft / duration_s


@kernel
def _compute_norm(vector: Vector) -> float:
    return math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
