"""Conflict resolution by simulated controllers: an ordered search of single clearances."""

import math

import numpy as np

from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import kernel
from warehouse.simulation.clearances import (
    APPROACH_BELOW_FT,
    find_direct_waypoint,
    issue_clearance,
    probe_clearance,
)
from warehouse.simulation.probe import NO_FLIGHT, ProbeResult, update_path
from warehouse.simulation.routine import compute_cleared_heading_deg, compute_cleared_mach
from warehouse.simulation.state import SimulationState

SPEED, LEVEL, DIRECT, HEADING = ClearanceKind
# The order in which clearance kinds are tried, by conflict geometry.
_LEVEL_CHANGE_PRIORITY = (LEVEL, HEADING, DIRECT, SPEED)
_IN_TRAIL_PRIORITY = (SPEED, LEVEL, DIRECT, HEADING)
_WIDE_CROSSING_PRIORITY = (DIRECT, HEADING, LEVEL, SPEED)
_CLOSE_CROSSING_PRIORITY = (DIRECT, LEVEL, HEADING, SPEED)
SECOND_KIND_PROBABILITY = 0.15
"""The probability that the search starts at the second kind of the priority order."""
CANDIDATE_CHANGES = np.array(
    [
        [-0.02, 0.02, -0.03, 0.03, -0.04, np.nan],  # Mach
        [-2000, 2000, -1000, 1000, -4000, 4000],  # feet
        [1, 2, 3, 4, np.nan, np.nan],  # waypoints skipped
        [10, -10, 20, -20, 35, -35],  # degrees
    ]
)
"""Indexed by `ClearanceKind`: the changes to try, least disruptive first, padded with NaN."""


@kernel
def resolve_conflict(
    simulation: SimulationState, flight: int, conflict: ProbeResult, reason: int, now_s: float
) -> None:
    """Issue the first conflict-free candidate, or else the one that most improves the margin.

    `reason` is the index in `REASONS` to log. If no candidate improves the margin by over 1 NM,
    nothing is issued.
    """
    ownship_state, intruder_state = simulation.states[flight], simulation.states[conflict.intruder]
    pair = (flight, conflict.intruder)
    if ownship_state.vertical_rate_fpm != 0 or intruder_state.vertical_rate_fpm != 0:
        kinds, starts_with_intruder = _LEVEL_CHANGE_PRIORITY, ownship_state.vertical_rate_fpm == 0
    else:
        starts_with_intruder = (
            simulation.strips[conflict.intruder].entered_s > simulation.strips[flight].entered_s
        )
        kinds = _WIDE_CROSSING_PRIORITY if conflict.lateral_nm > 3 else _CLOSE_CROSSING_PRIORITY
        if abs(wrap_angle_deg(ownship_state.track_deg - intruder_state.track_deg)) < 30:
            kinds = _IN_TRAIL_PRIORITY
    priority_offset = int(np.random.random() < SECOND_KIND_PROBABILITY)

    best_clearance = Clearance(NO_FLIGHT, LEVEL, math.nan, now_s, math.inf)
    best_margin_nm = conflict.margin_nm + 1
    for attempt in range(len(kinds) * 2):
        kind = kinds[(priority_offset + attempt // 2) % len(kinds)]
        manoeuvring_flight = pair[(attempt + starts_with_intruder) % 2]
        for change in CANDIDATE_CHANGES[kind.value]:
            value = _compute_clearance_value(simulation, manoeuvring_flight, kind, change)
            if best_margin_nm < math.inf and not math.isnan(value):
                clearance = Clearance(
                    manoeuvring_flight, kind, value, now_s, conflict.starts_s + 90
                )
                margin_nm = probe_clearance(simulation, clearance).margin_nm
                if margin_nm > best_margin_nm:
                    best_clearance, best_margin_nm = clearance, margin_nm
        update_path(simulation, manoeuvring_flight, now_s)
        if best_margin_nm == math.inf:
            break
    if best_clearance.flight != NO_FLIGHT:
        issue_clearance(simulation, best_clearance, reason)
        simulation.strips[best_clearance.flight].routine_suspended_until_s = conflict.starts_s + 60


@kernel
def _compute_clearance_value(
    simulation: SimulationState, flight: int, kind: ClearanceKind, change: float
) -> float:
    """Return the value of a clearance of `kind` that makes `change`, or NaN if it is infeasible."""
    state, strip = simulation.states[flight], simulation.strips[flight]
    if math.isnan(change):
        return math.nan
    if kind == LEVEL:
        level_ft = 1000.0 * round(state.altitude_ft / 1000) + change
        is_reversal = change * state.vertical_rate_fpm < 0 or (change > 0 and strip.is_descending)
        is_valid_level = level_ft <= 41_000 or level_ft % 2000 == 1000
        is_in_range = APPROACH_BELOW_FT <= level_ft <= strip.max_level_ft and is_valid_level
        return level_ft if is_in_range and not is_reversal else math.nan
    if kind == SPEED:
        return compute_cleared_mach(simulation, flight, change)
    if kind == HEADING:
        return compute_cleared_heading_deg(state, change)
    return find_direct_waypoint(simulation, flight, int(change))
