"""Initialisation of flight states, from the last observation or else the first waypoint."""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.atmosphere import (
    compute_isa_temperature_k,
    compute_sound_speed_kt,
    interpolate_at_altitude,
)
from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import kernel
from warehouse.core.prediction.integrator import (
    compute_groundspeed_kt,
    compute_local_sound_speed_kt,
    compute_target_mach,
)
from warehouse.core.prediction.navigation import (
    compute_bearing_and_distance,
    derive_route_fields,
    update_navigation,
)
from warehouse.core.prediction.state import Scene
from warehouse.core.units import S_PER_HOUR, S_PER_MIN

# With no plan, a level change below this fraction of the ceiling is a departure or an arrival.
MIN_CRUISE_CEILING_FRACTION = 0.7
TYPICAL_CRUISE_CEILING_FRACTION = 0.85
APPROACH_FT = 3000.0
TIMING_WINDOW_S = 300.0
"""Planned times are often rounded to the minute, so each leg is timed with this margin per side."""
MAX_WIND_FRACTION = 0.35
MAX_SLOPED_LEG_NM = 150.0
UNKNOWN_DURATION_S = 1e6
"""Added to a level-changing leg longer than `MAX_SLOPED_LEG_NM`.

Its vertical profile is unknown, so this makes the wind inferred from its timing implausible.
"""


class IntentThresholds(NamedTuple):
    """The fields of `PredictionSettings` with which kernels infer intent from an observation."""

    level_rate_fpm: float
    level_off_s: float
    keeps_level_within_ft: float
    direct_within_deg: float


def initialize_flights(states: Records, scene: Scene, thresholds: IntentThresholds) -> None:
    """Derive the route fields of `scene.waypoints`, then initialise `states` in place.

    Each state requires `at_s`, `aircraft`, `mass_kg` and its waypoint range. A state with a ground
    speed is an observation, and also requires position, altitude, track and vertical rate. Any
    other state starts at its first waypoint.
    """
    _initialize_routes(states, scene)
    initialize_states(states, scene, thresholds)


@kernel
def _initialize_routes(states: Records, scene: Scene) -> None:
    """Fill the derived fields and inferred tailwinds of each state's waypoints."""
    for state in states:
        aircraft = scene.aircraft[state.aircraft]
        route = scene.waypoints[state.first_point : state.end_point]
        derive_route_fields(route, aircraft)
        _infer_tailwinds(route, aircraft)


@kernel
def initialize_states(states: Records, scene: Scene, thresholds: IntentThresholds) -> None:
    """Initialise `states` in place, for routes whose derived fields are already filled.

    `scene` is only read, so threads can share it.
    """
    for state in states:
        aircraft = scene.aircraft[state.aircraft]
        is_observed = state.groundspeed_kt > 0
        state.next_point = state.first_point
        if not is_observed:
            _move_to_first_waypoint(state, scene.waypoints)
        else:
            if state.end_point > state.first_point:
                _select_next_waypoint(state, scene.waypoints, thresholds.direct_within_deg)
            _infer_target_level(state, aircraft, thresholds)
            if state.end_point > state.first_point:
                _resume_planned_level(state, scene.waypoints, thresholds)
        observed_kt = state.groundspeed_kt
        update_navigation(state, scene)
        _initialize_speeds(state, aircraft, observed_kt, scene.weather.is_known)
        state.navigate_at_s = -math.inf


@kernel
def _infer_tailwinds(route: Records, aircraft: Record) -> None:
    """Set each leg's `tailwind_kt` to the planned speed minus the still-air speed.

    Planned times include the forecast wind. A difference of `MAX_WIND_FRACTION` of the still-air
    speed or more is implausible, and gives zero.
    """
    still_air_s = np.zeros(len(route))
    for index in range(1, len(route)):
        start, end = route[index - 1], route[index]
        leg_nm, altitude_ft = (
            start.to_go_nm - end.to_go_nm,
            (start.altitude_ft + end.altitude_ft) / 2,
        )
        is_descent = end.altitude_ft < start.altitude_ft
        mach = interpolate_at_altitude(
            aircraft.inbound_mach if is_descent else aircraft.outbound_mach, altitude_ft
        )
        speed_kt = mach * compute_sound_speed_kt(compute_isa_temperature_k(altitude_ft))
        still_air_s[index] = still_air_s[index - 1] + leg_nm / speed_kt * S_PER_HOUR
        if start.altitude_ft != end.altitude_ft and leg_nm > MAX_SLOPED_LEG_NM:
            still_air_s[index] += UNKNOWN_DURATION_S
    window_start = window_end = 0
    for index in range(1, len(route)):
        while (
            window_start < index - 1
            and still_air_s[window_start + 1] <= still_air_s[index - 1] - TIMING_WINDOW_S
        ):
            window_start += 1
        while (
            window_end < len(route) - 1
            and still_air_s[window_end] < still_air_s[index] + TIMING_WINDOW_S
        ):
            window_end += 1
        length_nm = route[window_start].to_go_nm - route[window_end].to_go_nm
        planned_kt = (
            length_nm / (route[window_end].over_s - route[window_start].over_s) * S_PER_HOUR
        )
        still_air_kt = (
            length_nm / (still_air_s[window_end] - still_air_s[window_start]) * S_PER_HOUR
        )
        is_plausible = abs(planned_kt - still_air_kt) < MAX_WIND_FRACTION * still_air_kt
        route[index].tailwind_kt = planned_kt - still_air_kt if is_plausible else 0.0


@kernel
def _move_to_first_waypoint(state: Record, waypoints: Records) -> None:
    """Set the position, track and level of `state` from the first waypoint of its route."""
    origin = waypoints[state.first_point]
    state.latitude_deg, state.longitude_deg = origin.latitude_deg, origin.longitude_deg
    state.altitude_ft, state.track_deg = origin.altitude_ft, origin.course_deg
    state.level_ft = state.planned_ft = origin.altitude_ft
    state.next_point = min(state.first_point + 1, state.end_point - 1)


@kernel
def _select_next_waypoint(state: Record, waypoints: Records, direct_within_deg: float) -> None:
    """Set `state.next_point` to the end of the nearest leg, or to a later waypoint.

    A waypoint whose relative bearing is under `direct_within_deg` is treated as a direct.
    """
    min_deviation_nm = math.inf
    for index in range(state.first_point, state.end_point - 1):
        waypoint = waypoints[index]
        leg_nm = waypoint.to_go_nm - waypoints[index + 1].to_go_nm
        bearing_deg, distance_nm = compute_bearing_and_distance(state, waypoint)
        angle = math.radians(state.track_deg + bearing_deg + 180 - waypoint.course_deg)
        along_track_nm = distance_nm * math.cos(angle)
        deviation_nm = math.hypot(
            distance_nm * math.sin(angle), max(-along_track_nm, along_track_nm - leg_nm, 0.0)
        )
        # Penalise the course difference, to select the correct leg where a route reverses.
        deviation_nm += abs(wrap_angle_deg(waypoint.course_deg - state.track_deg)) / 30
        if deviation_nm < min_deviation_nm:
            min_deviation_nm, state.next_point = deviation_nm, index + 1
    for index in range(state.next_point, state.end_point):
        if abs(compute_bearing_and_distance(state, waypoints[index])[0]) < direct_within_deg:
            state.next_point = index
            return
    # A vectored flight rejoins its route at a later waypoint instead of turning back.
    while state.next_point < state.end_point - 1 and min_deviation_nm > 3:
        bearing_deg, distance_nm = compute_bearing_and_distance(state, waypoints[state.next_point])
        if abs(bearing_deg) < 30 or distance_nm > 6 * min_deviation_nm:
            return
        state.next_point += 1


@kernel
def _infer_target_level(state: Record, aircraft: Record, thresholds: IntentThresholds) -> None:
    """Set `state.level_ft` and `state.rate_ratio` from the observed vertical rate."""
    altitude_ft, rate_fpm = state.altitude_ft, state.vertical_rate_fpm
    if abs(rate_fpm) < thresholds.level_rate_fpm:
        state.vertical_rate_fpm = 0.0
        nearest_ft = 1000.0 * round(altitude_ft / 1000)
        if abs(nearest_ft - altitude_ft) <= 200:
            state.altitude_ft = nearest_ft
        state.level_ft = state.altitude_ft
        return
    nominal_rate_fpm = interpolate_at_altitude(
        aircraft.climb_fpm if rate_fpm > 0 else aircraft.descent_fpm, altitude_ft
    )
    # An instantaneous rate is noisy, so shrink its ratio towards 1.
    state.rate_ratio *= min(max(math.sqrt(abs(rate_fpm) / nominal_rate_fpm), 0.7), 1.4)
    level_off_kft = (altitude_ft + rate_fpm * thresholds.level_off_s / S_PER_MIN) / 1000
    rounded_kft = (
        math.ceil(level_off_kft - 0.25) if rate_fpm > 0 else math.floor(level_off_kft + 0.25)
    )
    state.level_ft = max(1000.0 * rounded_kft, min(altitude_ft, 0.0))
    is_below_cruise = altitude_ft < MIN_CRUISE_CEILING_FRACTION * aircraft.ceiling_ft
    if is_below_cruise and state.end_point == state.first_point:
        if rate_fpm > 0:
            cruise_ft = 1000.0 * round(TYPICAL_CRUISE_CEILING_FRACTION * aircraft.ceiling_ft / 1000)
            state.level_ft = max(state.level_ft, cruise_ft)
        else:
            state.level_ft = min(state.level_ft, APPROACH_FT)


@kernel
def _resume_planned_level(state: Record, waypoints: Records, thresholds: IntentThresholds) -> None:
    """Replace the inferred target level with the planned one, where the observation supports it.

    That is when the flight is moving towards the planned level, is level on a climbing leg, or is
    level more than `keeps_level_within_ft` below it. Descending legs are left unchanged.
    """
    altitude_ft, rate_fpm = state.altitude_ft, state.vertical_rate_fpm
    waypoint = waypoints[state.next_point]
    previous = waypoints[max(state.next_point - 1, state.first_point)]
    if waypoint.altitude_ft < previous.altitude_ft:
        return
    if rate_fpm == 0:
        is_far_below_plan = waypoint.level_ft - altitude_ft > thresholds.keeps_level_within_ft
        if is_far_below_plan or waypoint.altitude_ft > max(previous.altitude_ft, altitude_ft):
            state.level_ft = waypoint.level_ft
    elif (waypoint.level_ft - altitude_ft) * rate_fpm > 0:
        state.level_ft = waypoint.level_ft


@kernel
def _initialize_speeds(
    state: Record, aircraft: Record, observed_kt: float, is_wind_known: bool
) -> None:
    """Set the airspeed, Mach number and ground speed of `state`.

    The difference between `observed_kt` and the modelled ground speed is attributed to airspeed if
    `is_wind_known`. Any residual is stored as drift.
    """
    sound_speed_kt = compute_local_sound_speed_kt(state)
    state.airspeed_kt = compute_target_mach(state, aircraft) * sound_speed_kt
    east, north = math.sin(math.radians(state.track_deg)), math.cos(math.radians(state.track_deg))
    if observed_kt > 0 and is_wind_known:
        airspeed_kt = math.hypot(
            observed_kt * east - state.wind_east_kt, observed_kt * north - state.wind_north_kt
        )
        max_airspeed_kt = (
            interpolate_at_altitude(aircraft.fastest_mach, state.altitude_ft) * sound_speed_kt
        )
        ratio = min(max(airspeed_kt, 0.9 * state.airspeed_kt), max_airspeed_kt) / state.airspeed_kt
        state.speed_ratio *= ratio
        state.airspeed_kt *= ratio
    state.mach = state.airspeed_kt / sound_speed_kt
    state.groundspeed_kt = compute_groundspeed_kt(state, east, north)
    if observed_kt > 0:
        residual_kt = observed_kt - state.groundspeed_kt
        state.drift_east_kt, state.drift_north_kt = residual_kt * east, residual_kt * north
        state.groundspeed_kt = observed_kt
