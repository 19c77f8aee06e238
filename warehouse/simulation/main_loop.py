"""The simulation's fixed-step loop: departures, motion, position reports and control."""

import math

import numpy as np

from warehouse.core.aircraft.performance import Record
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.jit import Ints, kernel
from warehouse.core.path_index import remove_path
from warehouse.core.prediction.integrator import advance
from warehouse.core.prediction.state import Scene
from warehouse.core.units import S_PER_DAY
from warehouse.simulation.clearances import LOAD_DECAY_S, issue_clearance
from warehouse.simulation.conflict_detection import HANDOVER_DELAY_S, monitor_conflicts
from warehouse.simulation.flight_plans import UNNAMED, write_plan_point
from warehouse.simulation.routine import CLIMB_STAGES_FT, issue_routine_clearance
from warehouse.simulation.sectors import (
    LAYER_COUNT,
    OUTSIDE,
    SimulatedRegion,
    compute_distance_outside_nm,
    locate_sector,
)
from warehouse.simulation.state import (
    AIRBORNE,
    FLOWN_POINTS,
    REPORTS,
    ROUTINE,
    TICK_S,
    SimulationState,
)

NEAR_SECTORS_NM = 40.0


@kernel
def run_main_loop(
    simulation: SimulationState,
    actual_scene: Scene,
    departures: Ints,
    reports: np.ndarray,
    seed: int,
) -> None:
    """Simulate until midnight, filling `reports` and the logs of `simulation`.

    `departures` lists the flights in order of take-off. `actual_scene` has the actual weather.
    """
    np.random.seed(seed)  # numba has one generator per thread
    strips, departure_count = simulation.strips, 0
    for tick in range(int(S_PER_DAY / TICK_S) - 1):
        now_s = simulation.midnight_s + tick * TICK_S
        _advance_flights(simulation, actual_scene, reports, now_s)
        while (
            departure_count < len(departures)
            and simulation.states[departures[departure_count]].at_s < now_s + TICK_S
        ):
            flight = departures[departure_count]
            simulation.airborne[simulation.counts[AIRBORNE]] = flight
            simulation.counts[AIRBORNE] += 1
            _log_flown_point(simulation, flight, simulation.states[flight].first_point)
            level_ft = min(CLIMB_STAGES_FT[0], simulation.strips[flight].requested_level_ft)
            issue_clearance(
                simulation,
                Clearance(flight, ClearanceKind.LEVEL, level_ft, now_s, math.inf),
                ROUTINE,
            )
            departure_count += 1
        for flight in simulation.airborne[: simulation.counts[AIRBORNE]]:
            strip = strips[flight]
            if strip.probe_at_s <= now_s:
                monitor_conflicts(simulation, flight, now_s)
            if strip.routine_at_s <= now_s:
                issue_routine_clearance(simulation, flight, now_s)
        for sector in range(len(simulation.clearance_rates_per_hour)):
            simulation.clearance_rates_per_hour[sector] *= 1 - TICK_S / LOAD_DECAY_S


@kernel
def _advance_flights(
    simulation: SimulationState, actual_scene: Scene, reports: np.ndarray, now_s: float
) -> None:
    """Advance each airborne flight by one tick, remove landed flights, and write due reports.

    Each flight advances from its own state time, so reports share no common time grid.
    """
    airborne_count = 0
    for flight in simulation.airborne[: simulation.counts[AIRBORNE]]:
        state, strip = simulation.states[flight], simulation.strips[flight]
        advance(state, actual_scene, state.at_s + TICK_S)
        if _detect_manoeuvre_change(state, strip):
            _log_flown_point(
                simulation, flight, state.end_point - 1 if state.ended_s < math.inf else UNNAMED
            )
        if state.ended_s < math.inf:
            remove_path(simulation.path_index, flight)
            continue
        simulation.airborne[airborne_count] = flight
        airborne_count += 1
        _update_sector(simulation.region, state, strip, now_s)
        if strip.report_at_s > now_s:
            continue
        distance_outside_nm = compute_distance_outside_nm(
            simulation.region, state.latitude_deg, state.longitude_deg
        )
        is_near = distance_outside_nm < NEAR_SECTORS_NM
        strip.report_at_s = now_s + (TICK_S if is_near else simulation.parameters.distant_report_s)
        if distance_outside_nm <= simulation.parameters.coverage_nm:
            row = min(simulation.counts[REPORTS], len(reports) - 1)
            simulation.counts[REPORTS] += 1
            position = (
                float(flight),
                state.at_s - simulation.midnight_s,
                state.latitude_deg,
                state.longitude_deg,
            )
            motion = (state.groundspeed_kt, state.track_deg, state.vertical_rate_fpm)
            for column, value in enumerate((*position, state.altitude_ft, *motion)):
                reports[row, column] = value
    simulation.counts[AIRBORNE] = airborne_count


@kernel
def _detect_manoeuvre_change(state: Record, strip: Record) -> bool:
    """Update `strip.manoeuvre_key`, and return whether it changed or the flight ended."""
    previous_key, vertical_direction = strip.manoeuvre_key, int(np.sign(state.vertical_rate_fpm))
    strip.manoeuvre_key = 8 * state.next_point + 4 * strip.is_on_heading + vertical_direction
    return strip.manoeuvre_key != previous_key or state.ended_s < math.inf


@kernel
def _log_flown_point(simulation: SimulationState, flight: int, point: int) -> None:
    """Append the current position of `flight` to its flown profile, with the code `point`."""
    state = simulation.states[flight]
    row = min(simulation.counts[FLOWN_POINTS], len(simulation.flown_points) - 1)
    write_plan_point(
        simulation.flown_points[row], flight, point, state, np.ceil(state.at_s), state.altitude_ft
    )
    simulation.counts[FLOWN_POINTS] += 1


@kernel
def _update_sector(region: SimulatedRegion, state: Record, strip: Record, now_s: float) -> None:
    """Update `strip.sector`, and schedule the first contact if the flight entered a new column."""
    sector = locate_sector(region, state.latitude_deg, state.longitude_deg, state.altitude_ft)
    if sector != OUTSIDE and sector // LAYER_COUNT != strip.sector // LAYER_COUNT:
        strip.entered_s, strip.is_first_contact = now_s, 1
        strip.probe_at_s = min(strip.probe_at_s, now_s + HANDOVER_DELAY_S)
        strip.routine_at_s = now_s + HANDOVER_DELAY_S + 60 * np.random.random()
    strip.sector = sector
