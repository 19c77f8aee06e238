"""Converts predicted offsets to an intent, a route and a level, for the trajectory predictor.

A flight with a learned intent therefore burns fuel, is perturbed in an ensemble and follows
clearances like any other.
"""

import numpy as np

from ml.trajectories.offsets import ABOVE, AHEAD, LEADS_S, convert_to_positions
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.navigation import derive_route_fields
from warehouse.core.prediction.predictor import Flights
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, WAYPOINT

PHASES = ("descending", "level", "climbing")
INTENT_PARTS = ("route", "level")
ROUTE_LEADS_S = LEADS_S[1::2]
EXTENSION_NM = 3000.0
"""The last leg is extended by this distance, so that no flight reaches the end of its route."""
LEVEL_TOLERANCE_FT = 300.0
"""An altitude change under this between two leads counts as level flight."""


def classify_phases(flights: Flights) -> Ints:
    """Return each flight's index in `PHASES`."""
    return np.sign(flights.states["vertical_rate_fpm"]).astype(np.int64) + 1


def apply_intent(
    flights: Flights,
    flight_indices: Ints,
    origin_states: Floats,
    offsets: Floats,
    is_enabled: np.ndarray,
) -> Flights:
    """Return `flights` with a route and a level from `offsets` for each of `flight_indices`.

    `offsets` are from `origin_states`, at `ROUTE_LEADS_S`. `is_enabled[phase, intent_part]` selects
    what each flight receives. The new waypoints have no altitude, unlike filed ones.
    """
    uses_route, uses_level = is_enabled[classify_phases(flights)[flight_indices]].T
    states, scene = flights.states.copy(), flights.scene
    targets_ft = origin_states[:, ALTITUDE] + _compute_initial_climb_ft(offsets[..., ABOVE])
    levels_ft = np.maximum(1000 * np.rint(targets_ft / 1000), 0)
    states["level_ft"][flight_indices[uses_level]] = levels_ft[uses_level]

    flight_indices, offsets = flight_indices[uses_route], offsets[uses_route]
    last_legs = offsets[:, -1] - offsets[:, -2]
    last_legs[:, AHEAD] += 1e-6
    ends = offsets[:, -1] + EXTENSION_NM * last_legs / np.hypot(*last_legs[:, :2].T)[:, None]
    positions = convert_to_positions(
        origin_states[uses_route], np.concatenate([offsets, ends[:, None]], axis=1)
    )
    point_count = len(ROUTE_LEADS_S) + 1
    routes = np.zeros((len(positions), point_count), WAYPOINT)
    routes["latitude_deg"] = positions[..., LATITUDE]
    routes["longitude_deg"] = positions[..., LONGITUDE]
    routes["altitude_ft"] = routes["over_s"] = np.nan
    for route, aircraft in zip(routes, states["aircraft"][flight_indices], strict=True):
        derive_route_fields(route, scene.aircraft[aircraft])
    start_indices = len(scene.waypoints) + point_count * np.arange(len(routes))
    states["first_point"][flight_indices] = states["next_point"][flight_indices] = start_indices
    states["end_point"][flight_indices] = start_indices + point_count
    return flights._replace(
        states=states,
        scene=scene._replace(waypoints=np.concatenate([scene.waypoints, routes.ravel()])),
        plan_rows=np.append(flights.plan_rows, np.full(routes.size, NO_INDEX)),
    )


def _compute_initial_climb_ft(above_ft: Floats) -> Floats:
    """Return the altitude change up to the first level-off.

    The predictor starts a level change immediately, so a later change is left out.
    """
    climbs_ft = np.diff(above_ft, prepend=0, axis=1)
    is_continuing = climbs_ft * np.sign(climbs_ft[:, :1]) > LEVEL_TOLERANCE_FT
    return np.asarray((climbs_ft * np.logical_and.accumulate(is_continuing, axis=1)).sum(axis=1))
