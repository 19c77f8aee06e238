"""Route following: waypoint sequencing, turns and planned levels."""

import math

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.atmosphere import GRAVITY_MPS2, interpolate_at_altitude
from warehouse.core.geodesy import compute_course_and_distance, wrap_angle_deg
from warehouse.core.jit import kernel
from warehouse.core.prediction.state import Scene
from warehouse.core.units import MPS_PER_KT, S_PER_HOUR
from warehouse.core.weather import interpolate_weather

BANK_DEG = 22.0
STANDARD_TURN_DEG_S = 3.0
NAVIGATION_INTERVAL_S = 60.0
_TURN_DEG_KT_PER_S = math.degrees(GRAVITY_MPS2 * math.tan(math.radians(BANK_DEG))) / MPS_PER_KT


@kernel
def compute_turn_rate_deg_s(speed_kt: float) -> float:
    """Return the turn rate at `speed_kt` and `BANK_DEG`, limited to a standard-rate turn."""
    return min(_TURN_DEG_KT_PER_S / max(speed_kt, 1.0), STANDARD_TURN_DEG_S)


@kernel
def compute_bearing_and_distance(state: Record, waypoint: Record) -> tuple[float, float]:
    """Return the bearing of `waypoint` in degrees right of the track, and its distance in NM."""
    course_deg, distance_nm = compute_course_and_distance(
        state.latitude_deg, state.longitude_deg, waypoint.latitude_deg, waypoint.longitude_deg
    )
    return wrap_angle_deg(course_deg - state.track_deg), distance_nm


@kernel
def derive_route_fields(route: Records, aircraft: Record) -> None:
    """Fill the derived `WAYPOINT` fields of `route` from its positions and planned altitudes."""
    limit_nm = math.inf
    for index in range(len(route) - 1, -1, -1):
        waypoint = route[index]
        waypoint.to_go_nm, waypoint.course_deg, waypoint.level_ft = 0.0, 0.0, waypoint.altitude_ft
        altitude_change_ft = waypoint.altitude_ft - route[max(index - 1, 0)].altitude_ft
        if index + 1 < len(route):
            following = route[index + 1]
            waypoint.course_deg, leg_nm = compute_course_and_distance(
                waypoint.latitude_deg,
                waypoint.longitude_deg,
                following.latitude_deg,
                following.longitude_deg,
            )
            waypoint.to_go_nm = following.to_go_nm + leg_nm
            if altitude_change_ft > 0 and following.altitude_ft > waypoint.altitude_ft:
                waypoint.level_ft = following.level_ft
        if altitude_change_ft < 0:
            # The end of a descending leg is to be crossed at or below its altitude.
            descent_nm = interpolate_at_altitude(aircraft.descent_nm, waypoint.altitude_ft)
            limit_nm = min(limit_nm, descent_nm - waypoint.to_go_nm)
        waypoint.descent_limit_nm = limit_nm


@kernel
def update_navigation(state: Record, scene: Scene) -> None:
    """Update the weather, pending turn and target level of `state`; schedule the next update."""
    state.wind_east_kt, state.wind_north_kt, state.warmer_k = interpolate_weather(
        scene.weather, state.at_s, state.altitude_ft, state.latitude_deg, state.longitude_deg
    )
    is_steady = state.vertical_rate_fpm == 0 and state.level_ft == state.altitude_ft
    state.navigate_at_s = state.at_s + NAVIGATION_INTERVAL_S * (3 if is_steady else 1)
    if state.next_point < state.end_point:
        _sequence_waypoints(state, scene.waypoints)
        _update_target_level(state, scene.waypoints)
        if not scene.weather.is_known:
            tailwind_kt = scene.waypoints[state.next_point].tailwind_kt
            track = math.radians(state.track_deg)
            state.wind_east_kt = tailwind_kt * math.sin(track)
            state.wind_north_kt = tailwind_kt * math.cos(track)
    if state.at_s < state.heading_until_s:
        state.turn_deg = wrap_angle_deg(state.heading_deg - state.track_deg)
        state.pass_within_nm = -math.inf
    for until_s in (state.heading_until_s, state.level_until_s):
        if state.at_s < until_s:
            state.navigate_at_s = min(state.navigate_at_s, until_s)


@kernel
def _sequence_waypoints(state: Record, waypoints: Records) -> None:
    """Skip waypoints that are reached or inside the turn radius, and turn towards the next one."""
    radians_per_hour = math.radians(compute_turn_rate_deg_s(state.groundspeed_kt)) * S_PER_HOUR
    turn_radius_nm = state.groundspeed_kt / radians_per_hour
    while True:
        waypoint = waypoints[state.next_point]
        state.turn_deg, state.to_next_nm = compute_bearing_and_distance(state, waypoint)
        state.beyond_next_nm = waypoint.to_go_nm
        bearing_rad = math.radians(abs(state.turn_deg))
        is_inside_turn = state.to_next_nm < 2 * turn_radius_nm * math.sin(
            min(bearing_rad, math.pi / 2)
        )
        if state.next_point == state.end_point - 1:
            state.pass_within_nm = 0.0
            if is_inside_turn:  # an instant turn is a smaller error than a full orbit
                state.track_deg, state.turn_deg = (state.track_deg + state.turn_deg) % 360, 0.0
            return
        corner_deg = abs(wrap_angle_deg(waypoint.course_deg - state.track_deg - state.turn_deg))
        anticipation_nm = turn_radius_nm * math.tan(math.radians(min(corner_deg, 90.0)) / 2)
        # Add half an integration step, so that the turn starts on time on average.
        state.pass_within_nm = anticipation_nm + state.groundspeed_kt * 5 / S_PER_HOUR
        is_abeam = (
            state.at_s <= state.heading_until_s + NAVIGATION_INTERVAL_S
            and bearing_rad > math.pi / 3
        )
        if state.to_next_nm > state.pass_within_nm and not is_inside_turn and not is_abeam:
            return
        state.next_point += 1


@kernel
def _update_target_level(state: Record, waypoints: Records) -> None:
    """Set `state.level_ft` and the descent limit from the plan, unless a level is cleared."""
    waypoint = waypoints[state.next_point]
    if state.at_s < state.level_until_s:
        state.descent_limit_nm = waypoints[state.end_point - 1].descent_limit_nm
        return
    state.descent_limit_nm = waypoint.descent_limit_nm
    previous = waypoints[max(state.next_point - 1, state.first_point)]
    if state.level_until_s > -math.inf:  # a level clearance has just expired
        is_descending = waypoint.altitude_ft < previous.altitude_ft
        state.level_ft = (
            min(state.level_ft, previous.level_ft) if is_descending else waypoint.level_ft
        )
        state.level_until_s = -math.inf
    elif waypoint.level_ft > state.planned_ft:
        state.level_ft = max(state.level_ft, waypoint.level_ft)
    if previous.altitude_ft < waypoints[max(state.next_point - 2, state.first_point)].altitude_ft:
        # Complete a planned descent whose end waypoint was sequenced early by the turn.
        state.level_ft = min(state.level_ft, max(previous.altitude_ft, waypoint.level_ft))
    state.planned_ft = waypoint.level_ft
