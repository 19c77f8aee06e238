"""A sighting's progress along its planned route, and the projection of the remaining route."""

import math

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.geodesy import offset_position, wrap_angle_deg
from warehouse.core.jit import Floats, kernel
from warehouse.core.local_plane import compute_offset_nm
from warehouse.core.units import S_PER_HOUR

ROUTE_STEP_S = 30.0
DIRECT_TOLERANCE_DEG = 1.5
"""A flight whose track is within this angle of a later waypoint is flying direct to it."""
MAX_SKIPPED_WAYPOINTS = 6


@kernel
def compute_turn_and_distance(
    sighting: Record, latitude_deg: float, longitude_deg: float
) -> tuple[float, float]:
    """Return the turn in degrees (positive right) and the distance in NM to a position."""
    east_nm, north_nm = compute_offset_nm(
        sighting.latitude_deg, sighting.longitude_deg, latitude_deg, longitude_deg
    )
    convergence_deg = compute_half_convergence_deg(sighting, longitude_deg)
    course_deg = math.degrees(math.atan2(east_nm, north_nm)) - convergence_deg
    return wrap_angle_deg(course_deg - sighting.track_deg), math.sqrt(east_nm**2 + north_nm**2)


@kernel
def compute_half_convergence_deg(sighting: Record, longitude_deg: float) -> float:
    """Return the course change of a great circle from `sighting` halfway to `longitude_deg`."""
    east_deg = wrap_angle_deg(longitude_deg - sighting.longitude_deg)
    return east_deg * math.sin(math.radians(sighting.latitude_deg)) / 2


@kernel
def assign_next_points(sightings: Records, waypoints: Floats) -> None:
    """Advance each `next_point` from the start of the route to the active waypoint, in place.

    The active waypoint ends the nearest leg, unless the track points at a later one, as after a
    direct. For a flight beyond its last waypoint, `next_point` becomes `end_point`.
    """
    for row in range(len(sightings)):
        sighting = sightings[row]
        active_point = _find_nearest_leg_end(sighting, waypoints)
        sighting.next_point = active_point
        end_point = min(active_point + MAX_SKIPPED_WAYPOINTS + 1, sighting.end_point)
        for point in range(active_point, end_point):
            turn_deg, _ = compute_turn_and_distance(
                sighting, waypoints[point, 0], waypoints[point, 1]
            )
            if abs(turn_deg) < DIRECT_TOLERANCE_DEG:
                sighting.next_point = point
                break


@kernel
def skip_passed_points(sightings: Records, waypoints: Floats, coast_s: float) -> None:
    """Advance each `next_point` past the waypoints overflown in `coast_s` of extrapolation."""
    for row in range(len(sightings)):
        sighting = sightings[row]
        coast_nm = sighting.groundspeed_kt * coast_s / S_PER_HOUR
        while (
            sighting.next_point < sighting.end_point
            and 0 < _compute_overshoot_nm(sighting, waypoints[sighting.next_point]) <= coast_nm
        ):
            sighting.next_point += 1


@kernel
def project_route(
    sighting: Record, waypoints: Floats, speed_factor: float, skip_count: int, samples: Floats
) -> None:
    """Fill `samples` with latitude, longitude and the current altitude every `ROUTE_STEP_S`.

    The flight moves at `speed_factor` times its ground speed and omits its next `skip_count`
    waypoints. With no waypoint left, it continues on a great circle.
    """
    latitude_deg, longitude_deg = sighting.latitude_deg, sighting.longitude_deg
    point = max(min(sighting.next_point + skip_count, sighting.end_point - 1), sighting.next_point)
    track_rad = math.radians(sighting.track_deg)
    unit_east, unit_north = math.sin(track_rad), math.cos(track_rad)
    for step in range(len(samples)):
        samples[step, 0], samples[step, 1] = latitude_deg, longitude_deg
        samples[step, 2] = sighting.altitude_ft
        remaining_nm = speed_factor * sighting.groundspeed_kt * ROUTE_STEP_S / S_PER_HOUR
        while point < sighting.end_point:
            east_nm, north_nm = compute_offset_nm(
                latitude_deg, longitude_deg, waypoints[point, 0], waypoints[point, 1]
            )
            leg_nm = math.sqrt(east_nm * east_nm + north_nm * north_nm)
            if leg_nm > 0:
                unit_east, unit_north = east_nm / leg_nm, north_nm / leg_nm
            if leg_nm > remaining_nm:
                break
            latitude_deg, longitude_deg = waypoints[point, 0], waypoints[point, 1]
            remaining_nm, point = remaining_nm - leg_nm, point + 1
        latitude_deg, longitude_deg, turn_deg = offset_position(
            latitude_deg, longitude_deg, unit_east * remaining_nm, unit_north * remaining_nm
        )
        turn_rad = math.radians(turn_deg)
        unit_east, unit_north = unit_east + unit_north * turn_rad, unit_north - unit_east * turn_rad


@kernel
def _find_nearest_leg_end(sighting: Record, waypoints: Floats) -> int:
    """Return the waypoint that ends the leg nearest to `sighting`; `end_point` if past the last."""
    cos_latitude = math.cos(math.radians(sighting.latitude_deg))
    nearest_point, min_distance_squared = sighting.next_point, math.inf
    # In degrees of arc from the flight. NaN excludes the first waypoint, which ends no leg.
    start_x = start_y = fraction = math.nan
    for point in range(sighting.next_point, sighting.end_point):
        end_x = wrap_angle_deg(waypoints[point, 1] - sighting.longitude_deg) * cos_latitude
        end_y = waypoints[point, 0] - sighting.latitude_deg
        leg_x, leg_y = end_x - start_x, end_y - start_y
        fraction = -(start_x * leg_x + start_y * leg_y) / (leg_x**2 + leg_y**2)
        fraction = 0.0 if fraction < 0 else 1.0 if fraction > 1 else fraction
        distance_squared = (start_x + fraction * leg_x) ** 2 + (start_y + fraction * leg_y) ** 2
        if distance_squared <= min_distance_squared:
            nearest_point, min_distance_squared = point, distance_squared
        start_x, start_y = end_x, end_y
    if (
        nearest_point == sighting.end_point - 1
        and fraction == 1
        and _compute_overshoot_nm(sighting, waypoints[nearest_point]) > 0
    ):
        return sighting.end_point
    return nearest_point


@kernel
def _compute_overshoot_nm(sighting: Record, waypoint: Floats) -> float:
    """Return the distance to `waypoint` if it is behind the flight, and otherwise 0."""
    turn_deg, distance_nm = compute_turn_and_distance(sighting, waypoint[0], waypoint[1])
    return distance_nm if abs(turn_deg) > 90 else 0.0
