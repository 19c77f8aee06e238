"""Conflict detection by simulated controllers, who miss conflicts more often under load."""

import math

import numpy as np

from warehouse.core.jit import kernel
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE
from warehouse.core.units import S_PER_HOUR
from warehouse.simulation.conflict_resolution import resolve_conflict
from warehouse.simulation.probe import (
    NO_FLIGHT,
    ProbeResult,
    get_detection_time_s,
    probe_flight,
    update_path,
)
from warehouse.simulation.sectors import LAYER_COUNT, OUTSIDE, locate_sector
from warehouse.simulation.state import (
    AIRBORNE,
    ALERT,
    CONFLICT,
    CONFLICTS,
    MAX_TRACKED_PAIRS,
    PATH_STEP_S,
    SimulationParameters,
    SimulationState,
)

PROBE_INTERVAL_S = 300.0
MONITOR_INTERVAL_S = 30.0
HANDOVER_DELAY_S = 30.0
COORDINATED_WITHIN_S = 120.0
"""A conflict this close in time is resolved even if a flight is still in another column."""
ALERT_BEFORE_S = 70.0
CLEARANCE_LOAD_WEIGHT = 0.7


@kernel
def compute_miss_probability(parameters: SimulationParameters, load: float) -> float:
    """Return a logistic function of `load` that equals `parameters.miss_chance` at a load of 1."""
    weight = parameters.miss_chance * math.exp(min(parameters.load_effect * (load - 1), 50.0))
    return weight / (weight + 1 - parameters.miss_chance)


@kernel
def compute_sector_load(simulation: SimulationState, sector: int, now_s: float) -> float:
    """Return the load of the open sector that contains the elementary `sector`.

    It is the weighted mean of the clearance rate and the occupancy, each divided by its reference
    value in `SimulationParameters`.
    """
    open_sectors = simulation.open_sectors[
        min(max(int((now_s - simulation.midnight_s) / S_PER_HOUR), 0), 23)
    ]
    clearances_per_hour = occupancy = 0.0
    lowest_sector = sector - sector % LAYER_COUNT
    for layer in range(lowest_sector, lowest_sector + LAYER_COUNT):
        if open_sectors[layer] == open_sectors[sector]:
            clearances_per_hour += simulation.clearance_rates_per_hour[layer]
            for flight in simulation.airborne[: simulation.counts[AIRBORNE]]:
                occupancy += simulation.strips[flight].sector == layer
    clearance_load = clearances_per_hour / simulation.parameters.usual_clearances_per_hour
    occupancy_load = occupancy / simulation.parameters.usual_occupancy
    return CLEARANCE_LOAD_WEIGHT * clearance_load + (1 - CLEARANCE_LOAD_WEIGHT) * occupancy_load


@kernel
def monitor_conflicts(simulation: SimulationState, flight: int, now_s: float) -> None:
    """Probe `flight`, resolve its earliest conflict if due and detected, and reschedule."""
    strip = simulation.strips[flight]
    if now_s >= strip.first_step * PATH_STEP_S + PROBE_INTERVAL_S:
        update_path(simulation, flight, now_s)
    conflict = probe_flight(simulation, flight, now_s)
    strip.probe_at_s = strip.first_step * PATH_STEP_S + PROBE_INTERVAL_S
    if conflict.intruder != NO_FLIGHT:
        next_check_s = max(now_s + MONITOR_INTERVAL_S, conflict.starts_s - strip.lead_s)
        strip.probe_at_s = min(strip.probe_at_s, next_check_s)
        step = int(conflict.starts_s / PATH_STEP_S) - strip.first_step
        sample = simulation.samples[flight, step]
        sector = locate_sector(
            simulation.region, sample[LATITUDE], sample[LONGITUDE], sample[ALTITUDE]
        )
        if _is_resolution_due(simulation, flight, conflict, sector, now_s):
            if math.isnan(get_detection_time_s(strip, conflict.intruder)):
                _sample_detection(simulation, flight, conflict, sector, now_s)
            detected_at_s = get_detection_time_s(strip, conflict.intruder)
            if detected_at_s <= now_s:
                resolve_conflict(
                    simulation, flight, conflict, CONFLICT if detected_at_s == 0 else ALERT, now_s
                )
    for pair in range(min(strip.pair_count, MAX_TRACKED_PAIRS)):
        if strip.undetected_until_s[pair] > now_s:
            strip.probe_at_s = min(strip.probe_at_s, strip.undetected_until_s[pair])


@kernel
def _is_resolution_due(
    simulation: SimulationState, flight: int, conflict: ProbeResult, sector: int, now_s: float
) -> bool:
    """Return whether `conflict`, located in `sector`, is within the controller's lead time."""
    ownship_strip, intruder_strip = simulation.strips[flight], simulation.strips[conflict.intruder]
    time_to_conflict_s = conflict.starts_s - now_s
    column = sector // LAYER_COUNT
    are_both_in_column = (
        ownship_strip.sector // LAYER_COUNT == column
        and intruder_strip.sector // LAYER_COUNT == column
    )
    is_handover_complete = (
        now_s >= max(ownship_strip.entered_s, intruder_strip.entered_s) + HANDOVER_DELAY_S
    )
    has_control = sector == OUTSIDE or (are_both_in_column and is_handover_complete)
    return time_to_conflict_s < (
        min(ownship_strip.lead_s, intruder_strip.lead_s) if has_control else COORDINATED_WITHIN_S
    )


@kernel
def _sample_detection(
    simulation: SimulationState, flight: int, conflict: ProbeResult, sector: int, now_s: float
) -> None:
    """Sample, once per pair, whether `conflict` is missed, and store the outcome in both strips.

    Conflicts inside the simulated sectors are logged. Those outside are never missed.
    """
    until_s = 0.0
    if sector != OUTSIDE:
        record = simulation.conflicts[
            min(simulation.counts[CONFLICTS], len(simulation.conflicts) - 1)
        ]
        simulation.counts[CONFLICTS] += 1
        record.flight, record.intruder, record.sector = flight, conflict.intruder, sector
        record.at_s, record.starts_s = now_s, conflict.starts_s
        record.lateral_nm = conflict.lateral_nm
        record.load = compute_sector_load(simulation, sector, now_s)
        record.miss_chance = compute_miss_probability(simulation.parameters, record.load)
        record.is_missed = np.random.random() < record.miss_chance
        if record.is_missed:
            is_loss = conflict.lateral_nm < simulation.minima.lateral_nm
            is_alerted = is_loss and np.random.random() < simulation.parameters.safety_net_share
            until_s = conflict.starts_s + (-ALERT_BEFORE_S if is_alerted else PROBE_INTERVAL_S)
    for ownship, intruder in ((flight, conflict.intruder), (conflict.intruder, flight)):
        strip = simulation.strips[ownship]
        strip.intruders[strip.pair_count % MAX_TRACKED_PAIRS] = intruder
        strip.undetected_until_s[strip.pair_count % MAX_TRACKED_PAIRS] = until_s
        strip.pair_count += 1
