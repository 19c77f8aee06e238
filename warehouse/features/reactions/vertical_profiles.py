"""The extrapolated altitude of a sighting: a constant vertical rate, and then level flight."""

import math
from typing import NamedTuple

from warehouse.core.aircraft.performance import Record
from warehouse.core.jit import kernel
from warehouse.core.separation import (
    EMPTY_INTERVAL,
    Interval,
    SeparationMinima,
    compute_vertical_limit_ft,
    find_vertical_loss,
)
from warehouse.core.units import S_PER_MIN
from warehouse.features.reactions.rules import NeighbourRules


class LevelOffProfile(NamedTuple):
    """An altitude that changes at `rate_ft_s` until `level_off_s` after the sighting."""

    altitude_ft: float
    rate_ft_s: float
    level_off_s: float


@kernel
def predict_profile(sighting: Record, rules: NeighbourRules) -> LevelOffProfile:
    """Extrapolate the vertical rate to the logged level, or else for `rules.climb_s`."""
    if not abs(sighting.vertical_rate_fpm) >= rules.level_rate_fpm:
        return LevelOffProfile(sighting.altitude_ft, 0.0, 0.0)
    rate_ft_s = sighting.vertical_rate_fpm / S_PER_MIN
    remaining_s = (sighting.cleared_ft - sighting.altitude_ft) / rate_ft_s
    # A flight beyond its logged level by more than the tolerance has an unlogged clearance.
    is_logged = remaining_s * abs(rate_ft_s) > -rules.minima.level_tolerance_ft
    level_off_s = max(remaining_s, 0.0) if is_logged else rules.climb_s
    return LevelOffProfile(sighting.altitude_ft, rate_ft_s, level_off_s)


@kernel
def compute_profile_altitude_ft(profile: LevelOffProfile, at_s: float) -> float:
    """Return the altitude of `profile` at `at_s` seconds after the sighting."""
    return profile.altitude_ft + profile.rate_ft_s * min(at_s, profile.level_off_s)


@kernel
def is_altitude_range_near(
    profile_a: LevelOffProfile, profile_b: LevelOffProfile, minima: SeparationMinima
) -> bool:
    """Return whether the profiles' altitude ranges come within the vertical minimum."""
    gap_ft = profile_b.altitude_ft - profile_a.altitude_ft
    change_a_ft = profile_a.rate_ft_s * profile_a.level_off_s
    change_b_ft = profile_b.rate_ft_s * profile_b.level_off_s
    min_gap_ft = gap_ft + min(change_b_ft, 0.0) - max(change_a_ft, 0.0)
    max_gap_ft = gap_ft + max(change_b_ft, 0.0) - min(change_a_ft, 0.0)
    max_altitude_ft = max(
        profile_a.altitude_ft + max(change_a_ft, 0.0), profile_b.altitude_ft + max(change_b_ft, 0.0)
    )
    return max(min_gap_ft, -max_gap_ft) < compute_vertical_limit_ft(max_altitude_ft, minima)


@kernel
def find_profile_loss(
    profile_a: LevelOffProfile,
    profile_b: LevelOffProfile,
    during_s: Interval,
    minima: SeparationMinima,
) -> Interval:
    """Return the first and last time in `during_s` at which the vertical minimum is infringed."""
    start_s, end_s = EMPTY_INTERVAL
    from_s, level_offs_s = during_s[0], (profile_a.level_off_s, profile_b.level_off_s)
    for breakpoint_s in (min(level_offs_s), max(level_offs_s), math.inf):
        to_s = min(breakpoint_s, during_s[1])
        if from_s < to_s:
            loss_s = find_vertical_loss(
                compute_profile_altitude_ft(profile_a, from_s),
                profile_a.rate_ft_s if from_s < profile_a.level_off_s else 0.0,
                compute_profile_altitude_ft(profile_b, from_s),
                profile_b.rate_ft_s if from_s < profile_b.level_off_s else 0.0,
                (0.0, to_s - from_s),
                minima,
            )
            start_s, end_s = min(start_s, from_s + loss_s[0]), max(end_s, from_s + loss_s[1])
            from_s = to_s
    return start_s, end_s
