"""Closest approach and loss of separation for two aircraft at constant velocity.

Times are relative to the moment at which the given offsets and altitudes hold. An interval is
`(start, end)`, and is empty unless `start < end`.
"""

import math
from typing import NamedTuple

from warehouse.core.jit import kernel
from warehouse.settings.separation import SeparationSettings

type Vector = tuple[float, float, float]
type Interval = tuple[float, float]

ALL_TIMES = (-math.inf, math.inf)
EMPTY_INTERVAL = (math.inf, -math.inf)
_MIN_SPEED_SQUARED = 1e-18
"""In (NM/s)². At or below this relative speed, the lateral distance is treated as constant."""


class SeparationMinima(NamedTuple):
    """The en-route separation standard: the fields of `SeparationSettings` that kernels read."""

    lateral_nm: float
    vertical_ft: float
    upper_vertical_ft: float
    upper_above_ft: float
    level_tolerance_ft: float
    floor_ft: float


def build_minima(settings: SeparationSettings) -> SeparationMinima:
    """Convert `settings` to a tuple of floats that can be passed to kernels."""
    return SeparationMinima(*(float(getattr(settings, name)) for name in SeparationMinima._fields))


@kernel
def intersect_intervals(interval_a: Interval, interval_b: Interval) -> Interval:
    """Return the intersection of two intervals, which may be empty."""
    return max(interval_a[0], interval_b[0]), min(interval_a[1], interval_b[1])


@kernel
def compute_lateral_distance_nm(offset_nm: Vector, velocity_nm_s: Vector, at_s: float) -> float:
    """Return the distance at `at_s` for the relative position `offset_nm` and `velocity_nm_s`."""
    distance_squared = _compute_dot_product(offset_nm, offset_nm) + at_s * (
        2 * _compute_dot_product(offset_nm, velocity_nm_s)
        + at_s * _compute_dot_product(velocity_nm_s, velocity_nm_s)
    )
    return math.sqrt(max(distance_squared, 0.0))


@kernel
def find_closest_approach(
    offset_nm: Vector, velocity_nm_s: Vector, during_s: Interval
) -> tuple[float, float]:
    """Return the time and the distance in NM of the lateral closest approach within `during_s`.

    `offset_nm` and `velocity_nm_s` are those of one aircraft relative to the other.
    """
    speed_squared = _compute_dot_product(velocity_nm_s, velocity_nm_s)
    closest_s = 0.0
    if speed_squared > _MIN_SPEED_SQUARED:
        closest_s = -_compute_dot_product(offset_nm, velocity_nm_s) / speed_squared
    closest_s = min(max(closest_s, during_s[0]), during_s[1])
    return closest_s, compute_lateral_distance_nm(offset_nm, velocity_nm_s, closest_s)


@kernel
def find_lateral_interval(offset_nm: Vector, velocity_nm_s: Vector, limit_nm: float) -> Interval:
    """Return the interval in which the lateral distance is less than `limit_nm`."""
    speed_squared = _compute_dot_product(velocity_nm_s, velocity_nm_s)
    excess_squared = _compute_dot_product(offset_nm, offset_nm) - limit_nm * limit_nm
    if speed_squared <= _MIN_SPEED_SQUARED:
        return ALL_TIMES if excess_squared < 0 else EMPTY_INTERVAL
    closest_s = -_compute_dot_product(offset_nm, velocity_nm_s) / speed_squared
    discriminant = closest_s * closest_s - excess_squared / speed_squared
    if discriminant <= 0:
        return EMPTY_INTERVAL
    half_duration_s = math.sqrt(discriminant)
    return closest_s - half_duration_s, closest_s + half_duration_s


@kernel
def find_altitude_interval(
    altitude_ft: float, rate_ft_s: float, min_ft: float, max_ft: float
) -> Interval:
    """Return the interval in which `min_ft < altitude_ft + rate_ft_s * time < max_ft`."""
    if rate_ft_s == 0:
        return ALL_TIMES if min_ft < altitude_ft < max_ft else EMPTY_INTERVAL
    at_min_s, at_max_s = (min_ft - altitude_ft) / rate_ft_s, (max_ft - altitude_ft) / rate_ft_s
    return min(at_min_s, at_max_s), max(at_min_s, at_max_s)


@kernel
def find_vertical_loss(
    altitude_a_ft: float,
    rate_a_ft_s: float,
    altitude_b_ft: float,
    rate_b_ft_s: float,
    during_s: Interval,
    minima: SeparationMinima,
) -> Interval:
    """Return the first and last time in `during_s` at which the vertical minimum is infringed.

    The minimum applies only while both aircraft are at or above `minima.floor_ft`.
    """
    profiles = ((altitude_a_ft, rate_a_ft_s), (altitude_b_ft, rate_b_ft_s))
    for altitude_ft, rate_ft_s in profiles:
        en_route_s = find_altitude_interval(
            altitude_ft, rate_ft_s, minima.floor_ft - 1e-6, math.inf
        )
        during_s = intersect_intervals(during_s, en_route_s)

    gap_ft, gap_rate_ft_s = altitude_b_ft - altitude_a_ft, rate_b_ft_s - rate_a_ft_s
    limit_ft = minima.vertical_ft - minima.level_tolerance_ft
    start_s, end_s = intersect_intervals(
        during_s, find_altitude_interval(gap_ft, gap_rate_ft_s, -limit_ft, limit_ft)
    )
    if start_s >= end_s:
        start_s, end_s = EMPTY_INTERVAL

    # The upper minimum applies while either aircraft exceeds `upper_above_ft` by the tolerance.
    limit_ft = minima.upper_vertical_ft - minima.level_tolerance_ft
    within_upper_limit_s = intersect_intervals(
        during_s, find_altitude_interval(gap_ft, gap_rate_ft_s, -limit_ft, limit_ft)
    )
    boundary_ft = minima.upper_above_ft + minima.level_tolerance_ft
    for altitude_ft, rate_ft_s in profiles:
        above_boundary_s = find_altitude_interval(altitude_ft, rate_ft_s, boundary_ft, math.inf)
        upper_loss_s = intersect_intervals(within_upper_limit_s, above_boundary_s)
        if upper_loss_s[0] < upper_loss_s[1]:
            start_s, end_s = min(start_s, upper_loss_s[0]), max(end_s, upper_loss_s[1])
    return start_s, end_s


@kernel
def compute_vertical_limit_ft(max_altitude_ft: float, minima: SeparationMinima) -> float:
    """Return the largest gap that can infringe `minima` for aircraft up to `max_altitude_ft`."""
    limit_ft = minima.vertical_ft
    if max_altitude_ft > minima.upper_above_ft:
        limit_ft = max(limit_ft, minima.upper_vertical_ft)
    return limit_ft - minima.level_tolerance_ft


@kernel
def snap_to_flight_level(altitude_ft: float, snap_ft: float) -> float:
    """Round `altitude_ft` to a multiple of 1,000 ft if it is within `snap_ft` of one."""
    level_ft = 1000.0 * round(altitude_ft / 1000)
    return level_ft if abs(altitude_ft - level_ft) <= snap_ft else altitude_ft


@kernel
def _compute_dot_product(left: Vector, right: Vector) -> float:
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2]
