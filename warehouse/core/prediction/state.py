"""The predictor's record types, and the kernels that change a flight's intent.

The field names of `STATE` and `WAYPOINT` are part of the key of stored resolution scenarios.
"""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.atmosphere import interpolate_at_altitude
from warehouse.core.jit import kernel
from warehouse.core.weather import Weather

LATITUDE, LONGITUDE, ALTITUDE, GROUNDSPEED, TRACK, VERTICAL_RATE, MACH, FUEL = range(8)
SAMPLE_COLUMNS = (
    "latitude_deg",
    "longitude_deg",
    "altitude_ft",
    "groundspeed_kt",
    "track_deg",
    "vertical_rate_fpm",
    "mach",
    "fuel_kg",
)
SAMPLE_WIDTH = len(SAMPLE_COLUMNS)

WAYPOINT = np.dtype(
    [
        ("latitude_deg", float),
        ("longitude_deg", float),
        ("altitude_ft", float),  # as planned
        ("over_s", float),  # as planned; NaN or constant disables wind inference
        # The remaining fields are derived by `initialize_flights`.
        ("tailwind_kt", float),  # on the inbound leg, inferred from planned times
        ("to_go_nm", float),  # distance along the route to its last waypoint
        ("course_deg", float),  # of the outbound leg
        ("level_ft", float),  # target on the inbound leg; in a climb, the top of climb
        ("descent_limit_nm", float),  # maximum excess of descent distance over `to_go_nm`
    ]
)

_STATE_FIELDS: dict[str, float] = {
    # Kinematic state. Times are epoch seconds.
    "at_s": 0.0,
    "latitude_deg": 0.0,
    "longitude_deg": 0.0,
    "altitude_ft": 0.0,
    "track_deg": 0.0,
    "airspeed_kt": 0.0,
    "groundspeed_kt": 0.0,
    "vertical_rate_fpm": 0.0,
    "mach": 0.0,
    "mass_kg": 0.0,
    "fuel_kg": 0.0,  # cumulative fuel burn
    # Row of `Scene.aircraft`, and row range of `Scene.waypoints` (empty without a plan).
    "aircraft": 0,
    "first_point": 0,
    "next_point": 0,
    "end_point": 0,
    # Deviations from the model. Ensembles perturb these, `at_s` and `level_ft`.
    "speed_ratio": 1.0,
    "rate_ratio": 1.0,
    "drift_east_kt": 0.0,  # ground speed residual after wind
    "drift_north_kt": 0.0,
    # Intent and clearances.
    "level_ft": 0.0,  # target level, until the plan climbs or descends
    "level_until_s": -math.inf,  # until then, only the final descent overrides `level_ft`
    "floor_ft": -math.inf,  # lowest cleared altitude
    "cleared_mach": 0.0,
    "heading_deg": 0.0,
    "heading_until_s": -math.inf,
    # Event times, set as the events occur.
    "top_of_climb_s": math.nan,
    "top_of_descent_s": math.nan,
    "ended_s": math.inf,
    # Outputs of the last `update_navigation`, and the time of the next.
    "navigate_at_s": -math.inf,
    "turn_deg": 0.0,
    "to_next_nm": math.inf,
    "pass_within_nm": 0.0,
    "beyond_next_nm": 0.0,
    "planned_ft": math.inf,
    "descent_limit_nm": math.inf,
    "wind_east_kt": 0.0,
    "wind_north_kt": 0.0,
    "warmer_k": 0.0,  # ISA temperature deviation
}
STATE = np.dtype([(name, type(default)) for name, default in _STATE_FIELDS.items()])


class Scene(NamedTuple):
    """The data shared by all flights of a prediction. Prediction never mutates it."""

    waypoints: Records
    aircraft: Records
    weather: Weather


def create_states(count: int) -> Records:
    """Return `count` default `STATE` records, with no position, plan or clearance."""
    return np.full(count, np.array(tuple(_STATE_FIELDS.values()), STATE))


@kernel
def clear_level(state: Record, scene: Scene, level_ft: float, until_s: float) -> None:
    """Clear the flight to `level_ft`, limited to its ceiling. The plan resumes after `until_s`."""
    ceiling_ft = max(scene.aircraft[state.aircraft].ceiling_ft, state.altitude_ft)
    state.level_ft, state.level_until_s = min(level_ft, ceiling_ft), until_s
    state.navigate_at_s = -math.inf


@kernel
def clear_mach(state: Record, scene: Scene, mach: float) -> None:
    """Clear the flight to `mach`, clamped to its envelope, until the descent. Zero cancels it."""
    aircraft = scene.aircraft[state.aircraft]
    min_mach = interpolate_at_altitude(aircraft.slowest_mach, state.altitude_ft)
    state.cleared_mach = min(max(mach, min_mach), aircraft.max_mach) if mach > 0 else 0.0


@kernel
def clear_direct(state: Record, point: int) -> None:
    """Clear the flight direct to row `point` of `Scene.waypoints`, if it is on the route ahead."""
    if state.next_point <= point < state.end_point:
        state.next_point = point
        state.heading_until_s = state.navigate_at_s = -math.inf


@kernel
def clear_heading(state: Record, track_deg: float, until_s: float) -> None:
    """Clear the flight onto the ground track `track_deg`. The route resumes after `until_s`."""
    state.heading_deg, state.heading_until_s = track_deg % 360.0, until_s
    state.navigate_at_s = -math.inf
