"""Routine clearances, unrelated to conflicts: climbs, descents, directs and pilot requests."""

import math

import numpy as np

from warehouse.core.aircraft.performance import Record
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.jit import kernel
from warehouse.core.prediction.integrator import compute_descent_excess_nm
from warehouse.core.units import S_PER_HOUR
from warehouse.simulation.clearances import (
    commit_clearance,
    find_direct_waypoint,
    issue_clearance,
    probe_clearance,
)
from warehouse.simulation.probe import NO_FLIGHT, probe_flight, update_path
from warehouse.simulation.state import ROUTINE, SimulationState

ROUTINE_INTERVAL_S = 30.0
CRUISE_INTERVAL_NM = 25.0
ROUTINE_LOOK_AHEAD_S = 240.0
CLIMB_STAGES_FT = (16_000.0, 24_000.0, 32_000.0, math.inf)
DESCENT_STAGES_FT = (33_000.0, 25_000.0, 17_000.0, 11_000.0, 6000.0)
NEXT_STAGE_WITHIN_FT = 2000.0
VECTORING_DESCENT_EXCESS_NM = 15.0
REQUEST_KINDS = (
    ClearanceKind.LEVEL,
    ClearanceKind.SPEED,
    ClearanceKind.HEADING,
    ClearanceKind.DIRECT,
)
"""The order of `FIRST_CONTACT_PROBABILITIES` and `RATES_PER_HOUR`."""
FIRST_CONTACT_PROBABILITIES = (0.05, 0.04, 0.01, 0.3)
RATES_PER_HOUR = (0.2, 0.1, 0.05, 3.0)


@kernel
def issue_routine_clearance(simulation: SimulationState, flight: int, now_s: float) -> None:
    """Issue the routine clearance that is due for `flight`, if any, unless it causes a conflict."""
    state, strip = simulation.states[flight], simulation.strips[flight]
    strip.routine_at_s = now_s + ROUTINE_INTERVAL_S
    if strip.is_on_heading and state.at_s >= state.heading_until_s:
        issue_clearance(
            simulation,
            Clearance(flight, ClearanceKind.DIRECT, float(state.next_point), now_s, math.inf),
            ROUTINE,
        )
        return
    if now_s < strip.routine_suspended_until_s or state.floor_ft == -math.inf:
        return
    descent_excess_nm = compute_descent_excess_nm(
        state, simulation.forecast.aircraft[state.aircraft]
    )
    is_descent_due = descent_excess_nm > -strip.early_descent_nm
    strip.is_descending |= is_descent_due
    level_ft = _select_next_level_ft(state, strip, is_descent_due)
    if math.isnan(level_ft):
        is_at_cruise_level = (
            state.altitude_ft == strip.requested_level_ft and not strip.is_on_heading
        )
        if is_at_cruise_level and descent_excess_nm < -strip.early_descent_nm - CRUISE_INTERVAL_NM:
            strip.routine_at_s = now_s + CRUISE_INTERVAL_NM / state.groundspeed_kt * S_PER_HOUR
        request = _sample_request(simulation, flight, now_s)
        if not math.isnan(request.value) and not strip.is_on_heading:
            _issue_if_conflict_free(simulation, request)
    elif not _issue_if_conflict_free(
        simulation, Clearance(flight, ClearanceKind.LEVEL, level_ft, now_s, math.inf)
    ):
        strip.routine_at_s += ROUTINE_INTERVAL_S
        intermediate_ft = state.floor_ft + math.copysign(2000, level_ft - state.floor_ft)
        has_intermediate_level = abs(level_ft - state.floor_ft) > 2000
        if has_intermediate_level and _issue_if_conflict_free(
            simulation, Clearance(flight, ClearanceKind.LEVEL, intermediate_ft, now_s, math.inf)
        ):
            return
        if descent_excess_nm > VECTORING_DESCENT_EXCESS_NM and not strip.is_on_heading:
            # Vector the flight away from the traffic below, so that it can descend.
            heading_deg = compute_cleared_heading_deg(
                state, 30.0 if np.random.random() < 0.5 else -30.0
            )
            _issue_if_conflict_free(
                simulation,
                Clearance(flight, ClearanceKind.HEADING, heading_deg, now_s, now_s + 150),
            )


@kernel
def _select_next_level_ft(state: Record, strip: Record, is_descent_due: bool) -> float:
    """Return the next climb or descent stage, or NaN. `state.floor_ft` is the cleared level."""
    cleared_ft = state.floor_ft
    if is_descent_due and state.altitude_ft < cleared_ft + NEXT_STAGE_WITHIN_FT:
        for stage_ft in DESCENT_STAGES_FT:
            if stage_ft < min(cleared_ft, state.altitude_ft) - 1000:
                return stage_ft
        return DESCENT_STAGES_FT[-1]
    is_near = abs(state.altitude_ft - cleared_ft) < NEXT_STAGE_WITHIN_FT
    if is_near and not strip.is_descending and cleared_ft != strip.requested_level_ft:
        for stage_ft in CLIMB_STAGES_FT:
            if stage_ft > cleared_ft:
                return min(stage_ft, strip.requested_level_ft)
    return math.nan


@kernel
def _sample_request(simulation: SimulationState, flight: int, now_s: float) -> Clearance:
    """Sample a pilot request or controller offer. Its `value` is NaN if there is none.

    Requests are most probable on first contact.
    """
    state, strip = simulation.states[flight], simulation.strips[flight]
    is_first_contact, strip.is_first_contact = strip.is_first_contact, 0
    uniform_sample, index = np.random.random(), -1
    while uniform_sample >= 0:
        index += 1
        if index == len(REQUEST_KINDS):
            return Clearance(flight, ClearanceKind.DIRECT, math.nan, now_s, math.inf)
        probability = RATES_PER_HOUR[index] * (strip.routine_at_s - now_s) / S_PER_HOUR
        uniform_sample -= simulation.parameters.routine_factor * (
            FIRST_CONTACT_PROBABILITIES[index] if is_first_contact else probability
        )

    kind = REQUEST_KINDS[index]
    value, sign = math.nan, 1.0 if np.random.random() < 0.65 else -1.0
    is_cruising = state.altitude_ft == strip.requested_level_ft and not strip.is_descending
    if kind == ClearanceKind.DIRECT:
        value = find_direct_waypoint(simulation, flight, np.random.randint(1, 4))
    elif kind == ClearanceKind.LEVEL and is_cruising:
        if 20_000 < state.altitude_ft + sign * 2000 <= min(strip.max_level_ft, 41_000):
            strip.requested_level_ft += sign * 2000  # cleared later, as a level stage
    elif kind == ClearanceKind.SPEED and is_cruising:
        value = compute_cleared_mach(simulation, flight, -sign * 0.02)
    elif kind == ClearanceKind.HEADING and is_cruising:
        value = compute_cleared_heading_deg(state, sign * 15)
    return Clearance(flight, kind, value, now_s, now_s + 120 + 120 * np.random.random())


@kernel
def compute_cleared_mach(simulation: SimulationState, flight: int, mach_change: float) -> float:
    """Return the current Mach number plus `mach_change`, rounded to 0.01.

    Returns NaN if the flight is below FL290 or descending, or the result is outside its envelope.
    """
    state = simulation.states[flight]
    aircraft = simulation.forecast.aircraft[state.aircraft]
    mach = round((state.mach + mach_change) * 100) / 100
    is_in_envelope = aircraft.cruise_mach - 0.05 <= mach <= aircraft.max_mach - 0.01
    is_cruising = state.altitude_ft >= 29_000 and not simulation.strips[flight].is_descending
    return mach if is_in_envelope and is_cruising else math.nan


@kernel
def compute_cleared_heading_deg(state: Record, turn_deg: float) -> float:
    """Return the current track plus `turn_deg`, rounded to 5 degrees."""
    return 5.0 * round((state.track_deg + turn_deg) / 5) % 360


@kernel
def _issue_if_conflict_free(simulation: SimulationState, clearance: Clearance) -> bool:
    """Issue `clearance` unless it creates or worsens a conflict within `ROUTINE_LOOK_AHEAD_S`.

    Returns whether it was issued.
    """
    now_s = clearance.issue_step
    probe_result = probe_clearance(simulation, clearance)
    if probe_result.starts_s < now_s + ROUTINE_LOOK_AHEAD_S:
        update_path(simulation, clearance.flight, now_s)
        baseline_result = probe_flight(simulation, clearance.flight, now_s)
        if (
            probe_result.intruder != baseline_result.intruder
            or probe_result.margin_nm < baseline_result.margin_nm
        ):
            return False
        issue_clearance(simulation, clearance, ROUTINE)
    else:
        commit_clearance(simulation, clearance, ROUTINE)
    if probe_result.intruder != NO_FLIGHT:
        simulation.strips[clearance.flight].probe_at_s = now_s + ROUTINE_INTERVAL_S
    return True
