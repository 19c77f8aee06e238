"""The simulated conflict probe: each flight's predicted path, and its earliest conflict."""

import math
from typing import NamedTuple

from warehouse.core.aircraft.performance import Record
from warehouse.core.conflicts import ConflictCriteria, find_pair_conflict, find_path_conflicts
from warehouse.core.geodesy import offset_position
from warehouse.core.jit import Floats, kernel
from warehouse.core.path_index import get_indexed_path, insert_path
from warehouse.core.paths import build_path
from warehouse.core.prediction.integrator import predict_flight
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE
from warehouse.core.separation import Interval
from warehouse.core.units import S_PER_HOUR
from warehouse.simulation.state import MAX_TRACKED_PAIRS, PATH_STEP_S, SimulationState

NO_FLIGHT = -1
TIME_MARGIN_NM_PER_S = 1 / 60


class ProbeResult(NamedTuple):
    """A flight's earliest conflict, and the margin of its most severe conflict."""

    intruder: int
    starts_s: float
    """The time of closest approach within the conflict's first non-diverging path step."""
    lateral_nm: float
    margin_nm: float
    """The minimum of miss distance plus `TIME_MARGIN_NM_PER_S` times time to go; inf if none."""


@kernel
def update_path(simulation: SimulationState, flight: int, now_s: float) -> None:
    """Predict the path of `flight` as cleared, in the forecast wind rather than the actual wind."""
    state, strip = simulation.states[flight], simulation.strips[flight]
    samples = simulation.samples[flight]
    simulation.states[-1] = state
    strip.first_step = int(now_s / PATH_STEP_S)
    start_s = strip.first_step * PATH_STEP_S
    first_row, end_row = predict_flight(
        simulation.states[-1], simulation.forecast, start_s, PATH_STEP_S, samples
    )
    # Extrapolate back to the previous step, so that the path also covers the next seconds.
    track = math.radians(state.track_deg)
    for step in range(first_row):
        distance_nm = (
            state.groundspeed_kt * (start_s + step * PATH_STEP_S - state.at_s) / S_PER_HOUR
        )
        east_nm, north_nm = distance_nm * math.sin(track), distance_nm * math.cos(track)
        position = offset_position(state.latitude_deg, state.longitude_deg, east_nm, north_nm)
        samples[step, LATITUDE], samples[step, LONGITUDE] = position[0], position[1]
        samples[step, ALTITUDE] = state.altitude_ft
    insert_path(simulation.path_index, flight, build_path(samples[:end_row], start_s, PATH_STEP_S))


@kernel
def get_detection_time_s(strip: Record, intruder: int) -> float:
    """Return the time at which the conflict with `intruder` is detected, or NaN if it has none."""
    for index in range(min(strip.pair_count, MAX_TRACKED_PAIRS)):
        if strip.intruders[index] == intruder:
            return strip.undetected_until_s[index]
    return math.nan


@kernel
def probe_flight(simulation: SimulationState, flight: int, now_s: float) -> ProbeResult:
    """Return the earliest conflict of `flight`, ignoring conflicts that are still undetected."""
    index, strip = simulation.path_index, simulation.strips[flight]
    criteria = ConflictCriteria(simulation.parameters.conflict_nm, simulation.minima, math.inf)
    path = get_indexed_path(index, flight)
    intruder, starts_s, lateral_nm, margin_nm = NO_FLIGHT, math.inf, math.inf, math.inf
    for conflict in find_path_conflicts(index, path, flight, criteria, (now_s, math.inf)):
        if get_detection_time_s(strip, conflict.intruder_id) > now_s:
            continue
        intruder_path = get_indexed_path(index, conflict.intruder_id)
        at_s, distance_nm = _find_onset(path, intruder_path, criteria, (now_s, conflict.end_s))
        margin_nm = min(margin_nm, distance_nm + (at_s - now_s) * TIME_MARGIN_NM_PER_S)
        if at_s < starts_s:
            intruder, starts_s, lateral_nm = conflict.intruder_id, at_s, distance_nm
    return ProbeResult(intruder, starts_s, lateral_nm, margin_nm)


@kernel
def _find_onset(
    path: Floats, intruder_path: Floats, criteria: ConflictCriteria, during_s: Interval
) -> tuple[float, float]:
    """Return a pair's `ProbeResult.starts_s` and miss distance in `during_s`, or infinities.

    Steps in which the pair is diverging outside the lateral minimum require no resolution, and are
    skipped. The pair may converge again after a turn.
    """
    from_s, end_s = during_s
    while from_s < end_s:
        remainder = find_pair_conflict(path, intruder_path, criteria, (from_s, end_s))
        if remainder.lateral_nm == math.inf:
            break
        to_s = (remainder.start_s // PATH_STEP_S + 1) * PATH_STEP_S
        from_s = max(from_s, to_s - PATH_STEP_S)
        first_step = find_pair_conflict(path, intruder_path, criteria, (from_s, to_s))
        is_separated = first_step.lateral_nm > criteria.minima.lateral_nm
        if first_step.closest_s > from_s or not is_separated:
            return first_step.closest_s, remainder.lateral_nm
        from_s = to_s
    return math.inf, math.inf
