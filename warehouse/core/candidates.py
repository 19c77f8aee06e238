"""The candidate clearances for one flight: four values of each kind, each with its timing."""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record
from warehouse.core.atmosphere import interpolate_at_altitude
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.jit import Floats, kernel
from warehouse.core.prediction.state import ALTITUDE, MACH, VERTICAL_RATE
from warehouse.core.units import S_PER_MIN

CANDIDATE_KIND_COUNT = 3
"""Candidates are of the first three `ClearanceKind`s: speed, level and direct."""
CHOICE_INCREMENTS = (-2, -1, 1, 2)
"""By choice: the change in multiples of `mach_step`, or in levels of the flight's parity."""
CHOICE_COUNT = len(CHOICE_INCREMENTS)
VALUE, ISSUE_STEP, RELEASE_STEP = range(3)
"""The columns of a candidate."""
CANDIDATE_WIDTH = 3
MIN_MACH_CLEARANCE_ALTITUDE_FT = 25_000.0
SAME_PARITY_SPACING_FT = 2000.0
MIN_LEVEL_CHANGE_FT = 1500.0
RECOVERY_STEPS = 10
"""The steps that a flight is allowed for returning to its baseline after a release."""


class CandidateLimits(NamedTuple):
    """The bounds on the values and the timing of candidates."""

    step_s: float
    uses_paper_rules: bool
    """Issue at once, change speed by one `mach_step`, and continue only a climb or descent."""
    floor_ft: float
    """No clearance is issued to a flight below this altitude."""
    min_level_ft: float
    max_level_ft: float
    min_mach: float
    max_mach: float
    mach_step: float
    level_rate_fpm: float
    """The vertical rate that is assumed when timing a level clearance."""
    release_after_steps: int
    choice_offset: int = 0
    """Shifts the choices outwards by this many levels, and by this many pairs of waypoints."""


class CandidateTiming(NamedTuple):
    """Steps of the flight's path."""

    earliest_step: int
    """The first step at which a clearance may be issued."""
    start_step: int
    """With `end_step`, the period that the flight spends in the hotspot or conflict."""
    end_step: int


@kernel
def generate_candidates(
    path: Floats,
    aircraft: Record,
    waypoint_indices: tuple[int, int, int],
    timing: CandidateTiming,
    limits: CandidateLimits,
) -> Floats:
    """Return the candidates by kind, choice and column. An unavailable one is NaN.

    `waypoint_indices` are the rows of `Scene.waypoints` for the flight's next waypoint, the one at
    its entry to the hotspot's sector, and its last.
    """
    candidates = np.full((CANDIDATE_KIND_COUNT, CHOICE_COUNT, CANDIDATE_WIDTH), np.nan)
    step = timing.earliest_step
    while step < timing.start_step and not path[step, ALTITUDE] >= limits.floor_ft:
        step += 1
    if step >= timing.start_step or (limits.uses_paper_rules and step > timing.earliest_step):
        return candidates
    timing = CandidateTiming(step, timing.start_step, timing.end_step)
    release_step = limit_release_step(
        float(timing.end_step + limits.release_after_steps), len(path)
    )
    speeds, levels = candidates[ClearanceKind.SPEED.value], candidates[ClearanceKind.LEVEL.value]
    _fill_speed_candidates(speeds, path, aircraft, timing, release_step, limits)
    _fill_level_candidates(levels, path, aircraft, timing, release_step, limits)
    _fill_direct_candidates(candidates[ClearanceKind.DIRECT.value], waypoint_indices, step, limits)
    return candidates


def list_candidate_clearances(flight: int, candidates: Floats) -> list[Clearance]:
    """Return the distinct available `candidates` as clearances, by kind and then by choice."""
    clearances = (
        Clearance(flight, kind, *candidate)
        for kind, choices in enumerate(candidates.tolist())
        for candidate in choices
        if not math.isnan(candidate[VALUE])
    )
    return list(dict.fromkeys(clearances))


@kernel
def limit_release_step(release_step: float, step_count: int) -> float:
    """Return `release_step`, or infinity if the recovery would run past `step_count` steps."""
    return release_step if release_step + RECOVERY_STEPS < step_count else math.inf


@kernel
def _fill_speed_candidates(
    candidates: Floats,
    path: Floats,
    aircraft: Record,
    timing: CandidateTiming,
    release_step: float,
    limits: CandidateLimits,
) -> None:
    """Write Mach numbers within the envelope, issued at the first step of level cruise."""
    step = timing.earliest_step
    while step < timing.start_step and not (
        path[step, VERTICAL_RATE] == 0 and path[step, ALTITUDE] >= MIN_MACH_CLEARANCE_ALTITUDE_FT
    ):
        step += 1
    if step >= timing.start_step or (limits.uses_paper_rules and step > timing.earliest_step):
        return
    current_hundredths, altitude_ft = np.rint(100 * path[step, MACH]), path[step, ALTITUDE]
    min_mach = max(interpolate_at_altitude(aircraft.slowest_mach, altitude_ft), limits.min_mach)
    max_mach = min(interpolate_at_altitude(aircraft.fastest_mach, altitude_ft), aircraft.max_mach)
    max_mach = min(max_mach, limits.max_mach)
    for choice, increment in enumerate(CHOICE_INCREMENTS):
        multiple = math.copysign(1.0, increment) if limits.uses_paper_rules else float(increment)
        hundredths = current_hundredths + np.rint(100 * limits.mach_step * multiple)
        hundredths = min(max(hundredths, np.ceil(100 * min_mach)), np.floor(100 * max_mach))
        if (hundredths - current_hundredths) * increment > 0:
            _write_candidate(candidates[choice], hundredths / 100, step, release_step)


@kernel
def _fill_level_candidates(
    candidates: Floats,
    path: Floats,
    aircraft: Record,
    timing: CandidateTiming,
    release_step: float,
    limits: CandidateLimits,
) -> None:
    """Write levels of the flight's parity, within `limits` and the type's ceiling."""
    step = timing.earliest_step
    for choice, increment in enumerate(CHOICE_INCREMENTS):
        level_count = increment + (1 if increment > 0 else -1) * limits.choice_offset
        level_ft = _compute_level_ft(path, timing.start_step, level_count)
        if not limits.min_level_ft <= level_ft <= min(limits.max_level_ft, aircraft.ceiling_ft):
            continue
        if not limits.uses_paper_rules:
            issue_step = _find_level_issue_step(path, level_ft, timing, limits)
            _write_candidate(candidates[choice], level_ft, issue_step, release_step)
        elif (level_ft - path[step, ALTITUDE]) * path[step, VERTICAL_RATE] > 0:
            _write_candidate(candidates[choice], level_ft, step, release_step)


@kernel
def _fill_direct_candidates(
    candidates: Floats,
    waypoint_indices: tuple[int, int, int],
    issue_step: int,
    limits: CandidateLimits,
) -> None:
    """Write waypoints from the sector entry onwards, excluding the next one and the last."""
    next_index, entry_index, last_index = waypoint_indices
    for choice in range(CHOICE_COUNT):
        index = entry_index
        if not limits.uses_paper_rules:
            skipped_count = choice + 2 * limits.choice_offset
            index = min(max(entry_index, next_index + 1) + skipped_count, last_index - 1)
        if next_index < index < last_index:
            _write_candidate(candidates[choice], float(index), issue_step, math.inf)


@kernel
def _write_candidate(row: Floats, value: float, issue_step: int, release_step: float) -> None:
    row[VALUE], row[ISSUE_STEP], row[RELEASE_STEP] = value, issue_step, release_step


@kernel
def _compute_level_ft(path: Floats, start_step: int, level_count: int) -> float:
    """Return the level that is a signed `level_count` from the altitude at `start_step`.

    Levels have the parity of the level segment of `path` that is nearest in time.
    """
    altitude_ft = reference_ft = path[start_step, ALTITUDE]
    min_step_distance = len(path)
    for step in range(len(path)):
        if path[step, VERTICAL_RATE] == 0 and abs(step - start_step) < min_step_distance:
            reference_ft, min_step_distance = path[step, ALTITUDE], abs(step - start_step)
    reference_ft, sign = 1000 * np.rint(reference_ft / 1000), math.copysign(1.0, level_count)
    first_level_index = np.ceil(
        (sign * (altitude_ft - reference_ft) + MIN_LEVEL_CHANGE_FT) / SAME_PARITY_SPACING_FT
    )
    return reference_ft + sign * (first_level_index + abs(level_count) - 1) * SAME_PARITY_SPACING_FT


@kernel
def _find_level_issue_step(
    path: Floats, level_ft: float, timing: CandidateTiming, limits: CandidateLimits
) -> int:
    """Return the last step from which `level_ft` is reached a minute before `timing.start_step`.

    Steps at which a climbing flight has already passed through `level_ft` are excluded.
    """
    start_step = timing.start_step
    for step in range(start_step - 1, timing.earliest_step, -1):
        available_min = (start_step - step) * limits.step_s / S_PER_MIN - 1
        has_climbed_through = path[step, VERTICAL_RATE] > 0 and (
            level_ft < path[step, ALTITUDE] and level_ft < path[start_step, ALTITUDE]
        )
        is_reachable = abs(path[step, ALTITUDE] - level_ft) <= available_min * limits.level_rate_fpm
        if is_reachable and not has_climbed_through:
            return step
    return timing.earliest_step
