"""Probing a candidate clearance against the traffic, and issuing it.

The steps of a simulated `Clearance` are epoch seconds, and only a heading uses its release.
"""

import math

from warehouse.core.clearances import Clearance, ClearanceKind, apply_clearance
from warehouse.core.jit import kernel
from warehouse.core.prediction.navigation import compute_bearing_and_distance
from warehouse.core.units import S_PER_HOUR
from warehouse.simulation.probe import ProbeResult, probe_flight, update_path
from warehouse.simulation.sectors import OUTSIDE
from warehouse.simulation.state import CLEARANCES, SimulationState

RESPONSE_DELAY_S = 8.0
"""The time between the issue of a clearance and the flight's response."""
LOAD_DECAY_S = 1800.0
APPROACH_BELOW_FT = 10_000.0
"""A flight cleared below this level descends to land with no further clearance."""


@kernel
def _apply_to_flight(simulation: SimulationState, clearance: Clearance) -> None:
    """Apply `clearance` to its flight's state. A cleared level is also the descent floor."""
    state = simulation.states[clearance.flight]
    apply_clearance(state, simulation.forecast, clearance, 0.0, 1.0)
    if clearance.kind == ClearanceKind.LEVEL:
        state.floor_ft = clearance.value if clearance.value >= APPROACH_BELOW_FT else -math.inf


@kernel
def probe_clearance(simulation: SimulationState, clearance: Clearance) -> ProbeResult:
    """Return the probe result under `clearance`, and restore the flight's state.

    The flight's path remains the one under `clearance`: the caller must commit the clearance or
    call `update_path`.
    """
    simulation.states[-2] = simulation.states[clearance.flight]
    _apply_to_flight(simulation, clearance)
    update_path(simulation, clearance.flight, clearance.issue_step)
    probe_result = probe_flight(simulation, clearance.flight, clearance.issue_step)
    simulation.states[clearance.flight] = simulation.states[-2]
    return probe_result


@kernel
def issue_clearance(simulation: SimulationState, clearance: Clearance, reason: int) -> None:
    """Commit `clearance`, and update the flight's predicted path."""
    commit_clearance(simulation, clearance, reason)
    update_path(simulation, clearance.flight, clearance.issue_step)


@kernel
def commit_clearance(simulation: SimulationState, clearance: Clearance, reason: int) -> None:
    """Apply and log `clearance`. All changes of intent call this, so the log is complete.

    The path is not updated, which saves a prediction directly after `probe_clearance`.
    """
    _apply_to_flight(simulation, clearance)
    strip = simulation.strips[clearance.flight]
    if clearance.kind == ClearanceKind.HEADING or clearance.kind == ClearanceKind.DIRECT:
        strip.is_on_heading = clearance.kind == ClearanceKind.HEADING
    if strip.sector != OUTSIDE:
        simulation.clearance_rates_per_hour[strip.sector] += S_PER_HOUR / LOAD_DECAY_S
    record = simulation.clearances[
        min(simulation.counts[CLEARANCES], len(simulation.clearances) - 1)
    ]
    simulation.counts[CLEARANCES] += 1
    record.flight, record.kind, record.value = clearance.flight, clearance.kind, clearance.value
    record.at_s = simulation.states[clearance.flight].at_s - RESPONSE_DELAY_S
    record.reason, record.sector = reason, strip.sector


@kernel
def find_direct_waypoint(simulation: SimulationState, flight: int, skip_count: int) -> float:
    """Return the waypoint row `skip_count` after the next one, as the value of a direct.

    Returns NaN if that waypoint is the destination, or the turn is not between 2 and 40 degrees.
    """
    state = simulation.states[flight]
    point = state.next_point + skip_count
    if point >= state.end_point - 1:
        return math.nan
    turn_deg = abs(compute_bearing_and_distance(state, simulation.forecast.waypoints[point])[0])
    return float(point) if 2 < turn_deg < 40 else math.nan
