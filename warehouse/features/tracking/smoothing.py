"""Filters position jitter, and estimates the error bounds of a run's segments.

Both use residuals: each report's offset from the chord between its neighbours. Consecutive
residuals have the same sign in a manoeuvre, whereas white noise gives them a covariance of minus
its variance. Their negated product therefore measures noise and ignores turns.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG
from warehouse.core.units import S_PER_MIN
from warehouse.features.tracking.reports import (
    Report,
    Reports,
    TrackerLimits,
    compute_displacement_nm,
    compute_elapsed_s,
    compute_norm,
)

STEP_DTYPE = np.dtype(
    [
        ("duration_s", np.float64),
        # Chord velocities, in NM/s and ft/s.
        ("east_speed", np.float64),
        ("north_speed", np.float64),
        ("vertical_speed", np.float64),
        ("speed", np.float64),
        # The residual of the step's first report.
        ("east_residual_nm", np.float64),
        ("north_residual_nm", np.float64),
        ("vertical_residual_ft", np.float64),
        # Noise variances: one sample each, and then their local means.
        ("lateral_sample", np.float64),
        ("vertical_sample", np.float64),
        ("lateral_variance", np.float64),
        ("vertical_variance", np.float64),
        ("weight", np.float64),
        ("timing_error_nm", np.float64),
    ]
)
type Step = Any
"""One record of `STEP_DTYPE`: the step from a report to the next one of its run."""
type Steps = NDArray[Any]

_VARIANCE_DECAY = 0.85
"""The weight of a noise sample falls by this factor for each report of distance."""
_SIGMAS_PER_BOUND = 2.0
_SPEED_CHANGE_SHARE = 0.2
"""A larger relative change of speed between consecutive steps is a timestamp error."""
_TIMING_DECAY = 0.8
"""A timestamp error's bound falls by this factor for each report of distance."""
_DRIFT_NM = 0.1
"""The lateral error bound of a straight 60 s segment. It grows with duration to the power 1.5."""
_UNEVEN_CLIMB_SHARE = 0.25
"""The share of a long segment's altitude change by which its midpoint can be in error."""

_JITTER_WINDOW = 12
MIN_JITTER_COUNT = 4
"""Filtering is active while this many of the last `_JITTER_WINDOW` reports show jitter."""
_MAX_FILTER_STEP_S = 20.0
_AIDED_GAIN, _UNAIDED_GAIN = 0.15, 0.35
"""The position gains with and without a reported velocity."""
_MAX_CORRECTION_SIGMAS = 3.0


@kernel
def measure_step(step: Step, start: Report, end: Report) -> None:
    """Set the duration and chord velocity of `step`, which leads from `start` to `end`."""
    step.duration_s = compute_elapsed_s(start, end)
    east_nm, north_nm = compute_displacement_nm(start, end)
    frequency = 1 / step.duration_s
    step.east_speed, step.north_speed = east_nm * frequency, north_nm * frequency
    step.speed = compute_norm(step.east_speed, step.north_speed)
    step.vertical_speed = (end.altitude_ft - start.altitude_ft) * frequency


@kernel
def estimate_noise(steps: Steps, limits: TrackerLimits) -> int:
    """Set the residuals and noise variances of a run's `steps`.

    Returns the number of steps whose lateral noise sample exceeds `min_jitter_nm`.
    """
    lateral_sum = vertical_sum = weight = 0.0
    timing_error_nm, jitter_count = 0.0, 0
    for index in range(len(steps)):
        step = steps[index]
        step.east_residual_nm = step.north_residual_nm = step.vertical_residual_ft = math.nan
        step.lateral_sample = step.vertical_sample = math.nan
        previous = steps[max(index - 1, 0)]
        scale_s = step.duration_s * previous.duration_s / (step.duration_s + previous.duration_s)
        if index > 0 and scale_s <= limits.max_prediction_s:
            step.east_residual_nm = (previous.east_speed - step.east_speed) * scale_s
            step.north_residual_nm = (previous.north_speed - step.north_speed) * scale_s
            step.vertical_residual_ft = (previous.vertical_speed - step.vertical_speed) * scale_s
        product = (
            step.east_residual_nm * previous.east_residual_nm
            + step.north_residual_nm * previous.north_residual_nm
        )
        lateral_sum *= _VARIANCE_DECAY
        vertical_sum *= _VARIANCE_DECAY
        weight *= _VARIANCE_DECAY
        if not math.isnan(product):
            step.lateral_sample = max(-product, 0.0)
            step.vertical_sample = max(
                -step.vertical_residual_ft * previous.vertical_residual_ft, 0.0
            )
            lateral_sum += step.lateral_sample
            vertical_sum += step.vertical_sample
            weight += 1
            jitter_count += step.lateral_sample > limits.min_jitter_nm**2
        step.lateral_variance, step.vertical_variance = lateral_sum, vertical_sum
        step.weight = weight
        # A clock step shifts positions along the track without making them alternate.
        excess_speed = abs(step.speed - previous.speed) - _SPEED_CHANGE_SHARE * min(
            step.speed, previous.speed
        )
        timing_error_nm = max(
            excess_speed * min(scale_s, limits.max_prediction_s), _TIMING_DECAY * timing_error_nm
        )
        step.timing_error_nm = timing_error_nm

    lateral_sum = vertical_sum = weight = timing_error_nm = 0.0
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        step.timing_error_nm = max(step.timing_error_nm, timing_error_nm)
        timing_error_nm = _TIMING_DECAY * step.timing_error_nm
        scale = 1 / max(step.weight + weight, 1.0)
        step.lateral_variance = (step.lateral_variance + lateral_sum) * scale
        step.vertical_variance = (step.vertical_variance + vertical_sum) * scale
        if not math.isnan(step.lateral_sample):
            lateral_sum += step.lateral_sample
            vertical_sum += step.vertical_sample
            weight += 1
        lateral_sum *= _VARIANCE_DECAY
        vertical_sum *= _VARIANCE_DECAY
        weight *= _VARIANCE_DECAY
    return jitter_count


@kernel
def compute_noise_bounds(step: Step, limits: TrackerLimits) -> tuple[float, float]:
    """Return the lateral (NM) and vertical (ft) error bounds of the ends of `step`."""
    return (
        max(_SIGMAS_PER_BOUND * math.sqrt(step.lateral_variance), step.timing_error_nm),
        max(_SIGMAS_PER_BOUND * math.sqrt(step.vertical_variance) - limits.level_snap_ft, 0.0),
    )


@kernel
def compute_interpolation_bounds(
    previous: Step, step: Step, following: Step, start: Report, end: Report, limits: TrackerLimits
) -> tuple[float, float]:
    """Return the lateral (NM) and vertical (ft) error bounds of the midpoint of `step`.

    Under constant acceleration the midpoint is off the chord by a quarter of the duration times
    the difference between the chord's velocity and that at either end. Where no velocity is
    reported, the adjacent chords stand in for it.
    """
    speed_change = rate_change = 0.0
    for report, adjacent in ((start, previous), (end, following)):
        east_speed, north_speed = float(report.east_speed), float(report.north_speed)
        if math.isnan(east_speed):
            east_speed, north_speed = adjacent.east_speed, adjacent.north_speed
        speed_change = max(
            speed_change,
            (east_speed - step.east_speed) ** 2 + (north_speed - step.north_speed) ** 2,
        )
        vertical_speed = report.vertical_rate_fpm * (1 / S_PER_MIN)
        if math.isnan(vertical_speed):
            vertical_speed = adjacent.vertical_speed
        rate_change = max(rate_change, abs(vertical_speed - step.vertical_speed))
    duration_min = step.duration_s * (1 / S_PER_MIN)
    lateral_nm = (
        _DRIFT_NM * duration_min * math.sqrt(duration_min)
        + math.sqrt(speed_change) * step.duration_s / 4
    )
    change_ft = abs(end.altitude_ft - start.altitude_ft)
    if change_ft <= limits.level_snap_ft:
        return lateral_nm, 0.0
    vertical_ft = (
        _UNEVEN_CLIMB_SHARE * change_ft * min(step.duration_s / limits.dense_gap_s, 1.0)
        + rate_change * step.duration_s / 4
    )
    # A monotonic profile stays between the altitudes of the two ends.
    return lateral_nm, min(vertical_ft, change_ft / 2)


@kernel
def filter_positions(
    reports: Reports,
    rows: Ints,
    steps: Steps,
    is_smoothed: NDArray[np.bool_],
    limits: TrackerLimits,
) -> None:
    """Replace the positions of `rows` by filtered ones wherever they jitter across the track.

    This is an alpha-beta filter, aided by the reported velocity. It is causal, so that no feature
    reads a later report through a position. Along-track noise alone, which timestamp errors
    cause, does not activate it. `is_smoothed` is set for each row that is moved.
    """
    # The estimate's offset from the reported position, and its velocity.
    east_nm = north_nm = east_speed = north_speed = variance = 0.0
    history = step_count = 0
    for index in range(len(steps)):
        step, start, end = steps[index], reports[rows[index]], reports[rows[index + 1]]
        if step.duration_s > _MAX_FILTER_STEP_S:
            east_nm = north_nm = variance = 0.0
            history = step_count = 0
            continue
        step_count += 1
        if step_count == 1:
            east_speed, north_speed = step.east_speed, step.north_speed
        is_aided = not math.isnan(start.east_speed + end.east_speed)
        if is_aided:
            east_speed = 0.5 * (start.east_speed + end.east_speed)
            north_speed = 0.5 * (start.north_speed + end.north_speed)

        sample = 0.0
        if step_count > 2:
            previous = steps[index - 1]
            sample = -(
                (step.east_residual_nm * north_speed - step.north_residual_nm * east_speed)
                * (
                    previous.east_residual_nm * north_speed
                    - previous.north_residual_nm * east_speed
                )
            ) / max(east_speed**2 + north_speed**2, 1e-12)
            gain = max(1 / (step_count - 2), 1 - _VARIANCE_DECAY)
            variance += gain * (step.lateral_sample - variance)
        history = (history << 1 | (sample > limits.min_jitter_nm**2)) & ((1 << _JITTER_WINDOW) - 1)

        east_nm += (east_speed - step.east_speed) * step.duration_s
        north_nm += (north_speed - step.north_speed) * step.duration_s
        if is_aided:
            gain = max(1 / (step_count + 1), _AIDED_GAIN)
        else:
            # At first these are the gains of a least-squares line through all reports so far.
            gain = max(
                2 * (2 * step_count + 1) / ((step_count + 1) * (step_count + 2)), _UNAIDED_GAIN
            )
            speed_gain = min(gain**2 / (2 - gain), 1.0) / max(step.duration_s, 1.0)
            east_speed -= speed_gain * east_nm
            north_speed -= speed_gain * north_nm
        east_nm, north_nm = (1 - gain) * east_nm, (1 - gain) * north_nm
        if _count_bits(history) < MIN_JITTER_COUNT:
            continue
        # The limit keeps the lag in a turn within the noise.
        max_nm = _MAX_CORRECTION_SIGMAS * math.sqrt(variance)
        scale = min(max_nm / max(compute_norm(east_nm, north_nm), 1e-12), 1.0)
        east_nm, north_nm = scale * east_nm, scale * north_nm
        end.latitude_deg = min(max(end.latitude_deg + north_nm / NM_PER_DEG, -90.0), 90.0)
        end.longitude_deg = wrap_angle_deg(
            end.longitude_deg + east_nm / max(end.nm_per_longitude_deg, 1.0)
        )
        is_smoothed[rows[index + 1]] = True


@kernel
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
