"""Flight plans as an operator would file them: the predictor's flight in the forecast wind."""

from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.jit import Ints, kernel
from warehouse.core.prediction.initial_state import initialize_flights
from warehouse.core.prediction.integrator import MAX_STEP_S, advance
from warehouse.core.prediction.predictor import build_intent_thresholds
from warehouse.core.prediction.state import WAYPOINT, Scene, create_states
from warehouse.core.units import S_PER_HOUR
from warehouse.core.weather import Weather
from warehouse.settings.prediction import PredictionSettings
from warehouse.simulation.airways import AirwayNetwork
from warehouse.simulation.sectors import OUTSIDE, Region, sector_at

TOP_OF_CLIMB, TOP_OF_DESCENT, UNNAMED = -1, -2, -3
PLAN_POINT = np.dtype(
    [
        ("flight", np.int64),
        ("point", np.int64),  # a row of the scene's waypoints, or one of the above
        *((name, float) for name in ("at_s", "latitude_deg", "longitude_deg", "altitude_ft")),
    ]
)
ENTRY = np.dtype([("flight", np.int64), ("sector", np.int64), ("left", np.int64), ("at_s", float)])
"""A planned move into an elementary sector, out of the sector `left`."""
_MAX_ENTRIES_PER_FLIGHT = 60


class FiledPlans(NamedTuple):
    states: Records
    """At take-off, as scheduled."""
    scene: Scene
    nodes: Ints
    """For each of the scene's waypoints, its node of the airway network."""
    points: Records
    entries: Records


def file_plans(
    services: Records, network: AirwayNetwork, region: Region, forecast: Weather, midnight_s: float
) -> FiledPlans:
    routes = network.routes[services["route"]]
    is_new = np.diff(routes, axis=1, prepend=-1) != 0
    nodes, counts = routes[is_new], is_new.sum(axis=1)
    waypoints = np.zeros(len(nodes), WAYPOINT)
    waypoints["latitude_deg"] = network.latitudes_deg[nodes]
    waypoints["longitude_deg"] = network.longitudes_deg[nodes]
    waypoints["altitude_ft"] = np.repeat(services["level_ft"], counts)
    is_airport = nodes < len(network.airports.codes)
    waypoints["altitude_ft"][is_airport] = network.airports.elevations_ft[nodes[is_airport]]

    fleet, states = Fleet(), create_states(len(services))
    states["end_point"] = counts.cumsum()
    states["first_point"] = states["end_point"] - counts
    states["at_s"] = midnight_s + services["take_off_s"]
    states["aircraft"] = [fleet.match_type(name).row for name in services["aircraft_type"]]
    states["mass_kg"] = fleet.types["typical_mass_kg"][states["aircraft"]]
    scene = Scene(waypoints, fleet.types, forecast)
    initialize_flights(states, scene, build_intent_thresholds(PredictionSettings()))

    points = np.zeros(len(nodes) + 2 * len(states), PLAN_POINT)
    entries = np.zeros(_MAX_ENTRIES_PER_FLIGHT * len(states), ENTRY)
    point_count, entry_count = _fly_plans(states.copy(), scene, region, points, entries)
    return FiledPlans(states, scene, nodes, in_order(points[:point_count]), entries[:entry_count])


def in_order(points: Records) -> Records:
    return points[np.lexsort((points["at_s"], points["flight"]))]


@kernel
def note(point: Record, flight: int, which: int, place: Record, at_s: float, ft: float) -> None:
    point.flight, point.point, point.at_s, point.altitude_ft = flight, which, at_s, ft
    point.latitude_deg, point.longitude_deg = place.latitude_deg, place.longitude_deg


@kernel
def _fly_plans(
    states: Records, scene: Scene, region: Region, points: Records, entries: Records
) -> tuple[int, int]:
    """Note when each flight passes its points and enters sectors. Returns how many of each."""
    point_count = entry_count = 0
    for flight, state in enumerate(states):
        noted, sector, top = state.first_point, OUTSIDE, TOP_OF_CLIMB
        abeam_s = state.at_s
        while noted < state.end_point:
            has_ended = state.ended_s < np.inf
            while noted < (state.end_point if has_ended else state.next_point):
                waypoint = scene.waypoints[noted]
                is_airport = noted == state.first_point or noted == state.end_point - 1
                altitude_ft = waypoint.altitude_ft if is_airport else state.altitude_ft
                note(points[point_count], flight, noted, waypoint, abeam_s, altitude_ft)
                point_count, noted, abeam_s = point_count + 1, noted + 1, abeam_s + 1
            # A corner is cut, so the time over a point is that estimated just before the turn.
            abeam_s = state.at_s + max(state.to_next_nm, 0) / state.groundspeed_kt * S_PER_HOUR
            advance(state, scene, state.at_s + MAX_STEP_S)
            if (top == TOP_OF_CLIMB and state.vertical_rate_fpm <= 0) or (
                top == TOP_OF_DESCENT and state.vertical_rate_fpm < 0
            ):
                top_ft = state.altitude_ft - state.vertical_rate_fpm * MAX_STEP_S / 60
                note(points[point_count], flight, top, state, state.at_s, top_ft)
                point_count, top = point_count + 1, top - 1
            now_in = sector_at(region, state.latitude_deg, state.longitude_deg, state.altitude_ft)
            if now_in != sector and now_in != OUTSIDE and entry_count < len(entries):
                entry = entries[entry_count]
                entry.flight, entry.sector, entry.left = flight, now_in, sector
                entry.at_s = state.at_s
                entry_count += 1
            sector = now_in
    return point_count, entry_count
