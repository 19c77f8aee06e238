"""Numerical integration of a point-mass flight along its route.

`advance` and `predict_flight` mutate the given state. To preserve it, copy it first: in a kernel,
`scratch[0] = states[i]`.
"""

import math

import numpy as np

from warehouse.core.aircraft.performance import Record, Records, compute_fuel_flow_kg_s
from warehouse.core.atmosphere import (
    GRAVITY_MPS2,
    compute_isa_temperature_k,
    compute_sound_speed_kt,
    interpolate_at_altitude,
)
from warehouse.core.geodesy import offset_position
from warehouse.core.jit import Floats, kernel
from warehouse.core.prediction.navigation import compute_turn_rate_deg_s, update_navigation
from warehouse.core.prediction.state import (
    ALTITUDE,
    FUEL,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    MACH,
    TRACK,
    VERTICAL_RATE,
    Scene,
)
from warehouse.core.units import MPS_PER_FPM, MPS_PER_KT, S_PER_HOUR, S_PER_MIN

MAX_STEP_S = 10.0
ACCELERATION_KT_S = 0.8
MAX_DESCENT_RATE_RATIO = 1.6
"""The limit on the descent rate, relative to nominal, of a flight above its descent path."""
DRIFT_DECAY_FT = 15_000.0
"""The altitude change over which drift, the wind inferred at one level, decays by a factor e."""


@kernel
def compute_descent_excess_nm(state: Record, aircraft: Record) -> float:
    """Return the distance flown past the top of descent for the current altitude.

    The result is negative before that point.
    """
    remaining_nm = max(state.to_next_nm, 0.0) + state.beyond_next_nm
    return (
        interpolate_at_altitude(aircraft.descent_nm, state.altitude_ft)
        - remaining_nm
        - state.descent_limit_nm
    )


@kernel
def compute_target_mach(state: Record, aircraft: Record) -> float:
    """Return the cleared Mach number if one applies, or else the scheduled one for the altitude."""
    altitude_ft = state.altitude_ft
    descent_nm = interpolate_at_altitude(aircraft.descent_nm, altitude_ft)
    arrival_range_nm = descent_nm + 5 if state.vertical_rate_fpm > 0 else 2 * descent_nm + 5
    is_arriving = state.to_next_nm + state.beyond_next_nm < arrival_range_nm
    if is_arriving and state.descent_limit_nm < math.inf:
        mach = interpolate_at_altitude(aircraft.inbound_mach, altitude_ft) * state.speed_ratio
        if state.cleared_mach > 0 and state.vertical_rate_fpm < 0:
            return min(mach, state.cleared_mach)
    else:
        mach = interpolate_at_altitude(aircraft.outbound_mach, altitude_ft) * state.speed_ratio
    if state.cleared_mach > 0 and not state.top_of_descent_s < state.at_s - 600:
        return min(state.cleared_mach, interpolate_at_altitude(aircraft.fastest_mach, altitude_ft))
    return mach


@kernel
def compute_local_sound_speed_kt(state: Record) -> float:
    """Return the speed of sound at the altitude and ISA deviation of `state`."""
    return compute_sound_speed_kt(compute_isa_temperature_k(state.altitude_ft) + state.warmer_k)


@kernel
def compute_groundspeed_kt(state: Record, east: float, north: float) -> float:
    """Solve the wind triangle for a track whose unit vector is (`east`, `north`)."""
    east_kt = state.wind_east_kt + state.drift_east_kt
    north_kt = state.wind_north_kt + state.drift_north_kt
    crosswind_kt = east_kt * north - north_kt * east
    along_track_kt = math.sqrt(max(state.airspeed_kt**2 - crosswind_kt**2, 0.0))
    return max(along_track_kt + east_kt * east + north_kt * north, 0.1 * state.airspeed_kt)


@kernel
def _integrate_horizontal_motion(state: Record, step_s: float) -> None:
    """Update the position, track and ground speed of `state` over `step_s`."""
    turn_deg = 0.0
    if state.turn_deg != 0:
        max_turn_deg = compute_turn_rate_deg_s(state.groundspeed_kt) * step_s
        turn_deg = min(max(state.turn_deg, -max_turn_deg), max_turn_deg)
        state.turn_deg -= turn_deg
        if abs(turn_deg) > 0.5:  # a turn changes the bearing of the next waypoint
            state.navigate_at_s = -math.inf
    track = math.radians(state.track_deg + turn_deg / 2)
    east, north = math.sin(track), math.cos(track)
    state.groundspeed_kt = compute_groundspeed_kt(state, east, north)
    distance_nm = state.groundspeed_kt * step_s * (1 / S_PER_HOUR)
    state.latitude_deg, state.longitude_deg, convergence_deg = offset_position(
        state.latitude_deg, state.longitude_deg, east * distance_nm, north * distance_nm
    )
    state.track_deg += turn_deg + convergence_deg
    if not 0 <= state.track_deg < 360:
        state.track_deg %= 360.0
    state.to_next_nm -= distance_nm


@kernel
def _integrate_vertical_motion(state: Record, aircraft: Record, step_s: float) -> None:
    """Update the altitude and vertical rate of `state` over `step_s`.

    The flight moves towards `state.level_ft`, unless it has passed its top of descent.
    """
    altitude_ft, step_min = state.altitude_ft, step_s * (1 / S_PER_MIN)
    next_altitude_ft = state.level_ft
    excess_nm = compute_descent_excess_nm(state, aircraft)
    if next_altitude_ft == altitude_ft and not excess_nm > 0:
        state.vertical_rate_fpm = 0.0
        return
    nominal_descent_ft = interpolate_at_altitude(aircraft.descent_fpm, altitude_ft) * step_min
    next_altitude_ft = max(next_altitude_ft, altitude_ft - nominal_descent_ft * state.rate_ratio)
    if excess_nm > 0:
        layer_nm = interpolate_at_altitude(
            aircraft.descent_nm, max(altitude_ft, 500.0)
        ) - interpolate_at_altitude(aircraft.descent_nm, altitude_ft - 500)
        descent_ft = min(
            excess_nm * 500 / max(layer_nm, 0.1), nominal_descent_ft * MAX_DESCENT_RATE_RATIO
        )
        next_altitude_ft = min(next_altitude_ft, max(altitude_ft - descent_ft, state.floor_ft))
        state.level_ft = min(state.level_ft, next_altitude_ft)
    if next_altitude_ft > altitude_ft:
        mass_factor = aircraft.typical_mass_kg / state.mass_kg
        rate_fpm = (
            interpolate_at_altitude(aircraft.climb_fpm, altitude_ft)
            * state.rate_ratio
            * mass_factor
        )
        next_altitude_ft = min(next_altitude_ft, altitude_ft + rate_fpm * step_min)
        state.top_of_climb_s, state.top_of_descent_s = state.at_s + step_s, math.nan
    elif next_altitude_ft < altitude_ft and excess_nm > 0 and math.isnan(state.top_of_descent_s):
        state.top_of_descent_s = state.at_s
    state.altitude_ft = next_altitude_ft
    state.vertical_rate_fpm = (next_altitude_ft - altitude_ft) / step_min
    drift_decay = 1 - abs(next_altitude_ft - altitude_ft) * (1 / DRIFT_DECAY_FT)
    state.drift_east_kt *= drift_decay
    state.drift_north_kt *= drift_decay


@kernel
def _integrate_step(state: Record, aircraft: Record, step_s: float) -> None:
    """Advance the speed, position, altitude, mass and time of `state` by `step_s`."""
    sound_speed_kt = compute_local_sound_speed_kt(state)
    max_change_kt = ACCELERATION_KT_S * step_s
    change_kt = compute_target_mach(state, aircraft) * sound_speed_kt - state.airspeed_kt
    change_kt = min(max(change_kt, -max_change_kt), max_change_kt)
    state.airspeed_kt += change_kt
    state.mach = state.airspeed_kt / sound_speed_kt
    _integrate_horizontal_motion(state, step_s)
    _integrate_vertical_motion(state, aircraft, step_s)

    gradient = state.vertical_rate_fpm * (MPS_PER_FPM / MPS_PER_KT) / state.airspeed_kt
    specific_excess_thrust_mps2 = GRAVITY_MPS2 * gradient + change_kt * MPS_PER_KT / step_s
    flow_kg_s = compute_fuel_flow_kg_s(
        aircraft, state.mass_kg, state.mach, state.altitude_ft, specific_excess_thrust_mps2
    )
    state.fuel_kg += flow_kg_s * step_s
    state.mass_kg = max(state.mass_kg - flow_kg_s * step_s, aircraft.empty_mass_kg)
    state.at_s += step_s


@kernel
def _is_navigation_due(state: Record) -> bool:
    """Return whether the navigation interval has elapsed or the next waypoint is reached."""
    return state.at_s >= state.navigate_at_s or state.to_next_nm <= state.pass_within_nm


@kernel
def _integrate_segment(state: Record, aircraft: Record, until_s: float) -> None:
    """Integrate until `until_s`, the end of the route, or the next navigation update.

    It takes no array argument, which keeps calls cheap.
    """
    while True:
        step_s = min(until_s - state.at_s, MAX_STEP_S)
        if state.next_point == state.end_point - 1 and state.pass_within_nm == 0:
            remaining_s = max(state.to_next_nm, 0.0) / state.groundspeed_kt * S_PER_HOUR
            if remaining_s < step_s:
                _integrate_step(state, aircraft, max(remaining_s, 1e-3))
                state.ended_s = state.at_s
                return
        _integrate_step(state, aircraft, step_s)
        if _is_navigation_due(state) or not _is_flying_before(state, until_s):
            return


@kernel
def _is_flying_before(state: Record, until_s: float) -> bool:
    """Return whether the flight has not ended and its time is earlier than `until_s`."""
    return state.at_s < until_s - 1e-4 and state.ended_s == math.inf


@kernel
def advance(state: Record, scene: Scene, until_s: float) -> None:
    """Integrate `state` until `until_s`, or until the route ends, which sets `state.ended_s`."""
    while _is_flying_before(state, until_s):
        if _is_navigation_due(state):
            update_navigation(state, scene)
        _integrate_segment(state, scene.aircraft[state.aircraft], until_s)


@kernel
def predict_flight(
    state: Record, scene: Scene, start_s: float, step_s: float, samples: Floats
) -> tuple[int, int]:
    """Write the prediction for `start_s + k * step_s` into `samples[k]`, by `SAMPLE_COLUMNS`.

    Returns the half-open range of rows in which the flight is airborne. The other rows are NaN.
    """
    step_count = len(samples)
    start = end = int(min(max(np.ceil((state.at_s - start_s - 1e-4) / step_s), 0.0), step_count))
    aircraft = scene.aircraft[state.aircraft]
    while end < step_count:
        until_s = start_s + end * step_s
        # `advance` is inlined here, because passing `scene` for every sample is slow.
        while _is_flying_before(state, until_s):
            if _is_navigation_due(state):
                update_navigation(state, scene)
            _integrate_segment(state, aircraft, until_s)
        if state.ended_s < math.inf:
            break
        samples[end, LATITUDE], samples[end, LONGITUDE] = state.latitude_deg, state.longitude_deg
        samples[end, ALTITUDE], samples[end, TRACK] = state.altitude_ft, state.track_deg
        samples[end, GROUNDSPEED] = state.groundspeed_kt
        samples[end, VERTICAL_RATE] = state.vertical_rate_fpm
        samples[end, MACH], samples[end, FUEL] = state.mach, state.fuel_kg
        end += 1
    samples[:start] = math.nan
    samples[end:] = math.nan
    return start, end


@kernel
def predict_flights(
    states: Records, scene: Scene, start_s: float, step_s: float, samples: Floats
) -> None:
    """Call `predict_flight` for each of `states`, writing `samples[flight, step, column]`."""
    for flight in range(len(states)):
        predict_flight(states[flight], scene, start_s, step_s, samples[flight])
