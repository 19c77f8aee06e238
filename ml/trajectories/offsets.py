"""Future positions as offsets in the frame of a flight's current state.

Every predictor returns `offsets[case, lead, axis]`: NM ahead along the current track, NM to the
right of it, and feet above the current altitude.
"""

import math

import numpy as np
from pyproj import Geod

from warehouse.core.geodesy import compute_course_and_distance, wrap_angle_deg
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.units import M_PER_NM, S_PER_HOUR, S_PER_MIN

STEP_S = 30.0
"""The time between the rows of a resampled track."""
LEADS_S = S_PER_MIN * np.arange(1.0, 21.0)
AHEAD, RIGHT, ABOVE = range(3)
LEVEL_OFF_S = 150.0
"""Dead reckoning holds a vertical rate for this long, as conflict alerts do by default."""
MIN_SPEED_RATIO, MAX_SPEED_RATIO = 0.7, 1.4
"""The limits on rescaling another track's time to a flight's groundspeed."""
GEOD = Geod(ellps="WGS84")


def predict_dead_reckoning(states: Floats, leads_s: Floats) -> Floats:
    """Return the offsets at `leads_s` for constant speed and course, levelling at `LEVEL_OFF_S`."""
    offsets = np.zeros((len(states), len(leads_s), 3))
    offsets[..., AHEAD] = states[:, GROUNDSPEED, None] * leads_s / S_PER_HOUR
    climb_min = np.minimum(leads_s, LEVEL_OFF_S) / S_PER_MIN
    offsets[..., ABOVE] = states[:, VERTICAL_RATE, None] * climb_min
    return offsets


def convert_to_positions(states: Floats, offsets: Floats) -> Floats:
    """Convert `offsets` from `states` to latitude, longitude and altitude, by case and lead."""
    origins = np.broadcast_to(states[:, None], (*offsets.shape[:2], states.shape[1]))
    longitudes_deg, latitudes_deg, _ = GEOD.fwd(
        origins[..., LONGITUDE],
        origins[..., LATITUDE],
        origins[..., TRACK] + np.degrees(np.arctan2(offsets[..., RIGHT], offsets[..., AHEAD])),
        np.hypot(offsets[..., AHEAD], offsets[..., RIGHT]) * M_PER_NM,
    )
    altitudes_ft = origins[..., ALTITUDE] + offsets[..., ABOVE]
    return np.stack([latitudes_deg, longitudes_deg, altitudes_ft], axis=-1)


@kernel
def convert_to_offsets(states: Floats, positions: Floats) -> Floats:
    """Convert `positions[case, lead]` to offsets from `states`: `convert_to_positions` inverted."""
    offsets = np.empty((len(states), positions.shape[1], 3))
    for case in range(len(states)):
        for lead in range(positions.shape[1]):
            position, offset = positions[case, lead], offsets[case, lead]
            offset[AHEAD], offset[RIGHT] = _compute_lateral_offset_nm(
                states[case], position[LATITUDE], position[LONGITUDE]
            )
            offset[ABOVE] = position[ALTITUDE] - states[case, ALTITUDE]
    return offsets


@kernel
def compute_future_offsets(
    states: Floats, rows: Ints, available_steps: Ints, steps: Floats
) -> Floats:
    """Interpolate the offsets of `states` at `steps[case, lead]` after each of `rows`.

    Beyond a case's `available_steps`, the track is extrapolated straight and level.
    """
    offsets = np.empty((len(rows), steps.shape[1], 3))
    for case in range(len(rows)):
        origin, last = states[rows[case]], states[rows[case] + available_steps[case]]
        longitude_gap_deg = wrap_angle_deg(last[LONGITUDE] - origin[LONGITUDE])
        convergence_deg = longitude_gap_deg * math.sin(math.radians(origin[LATITUDE]))
        turn_rad = math.radians(last[TRACK] - origin[TRACK] - convergence_deg)
        for lead in range(steps.shape[1]):
            step = min(steps[case, lead], available_steps[case])
            lower, upper = states[rows[case] + int(step)], states[rows[case] + math.ceil(step)]
            fraction, offset = step - int(step), offsets[case, lead]
            ahead_nm, right_nm = _compute_lateral_offset_nm(
                origin,
                lower[LATITUDE] + fraction * (upper[LATITUDE] - lower[LATITUDE]),
                lower[LONGITUDE] + fraction * wrap_angle_deg(upper[LONGITUDE] - lower[LONGITUDE]),
            )
            extrapolated_nm = (steps[case, lead] - step) * STEP_S * last[GROUNDSPEED] / S_PER_HOUR
            offset[AHEAD] = ahead_nm + extrapolated_nm * math.cos(turn_rad)
            offset[RIGHT] = right_nm + extrapolated_nm * math.sin(turn_rad)
            altitude_ft = lower[ALTITUDE] + fraction * (upper[ALTITUDE] - lower[ALTITUDE])
            offset[ABOVE] = altitude_ft - origin[ALTITUDE]
    return offsets


@kernel
def _compute_lateral_offset_nm(
    state: Floats, latitude_deg: float, longitude_deg: float
) -> tuple[float, float]:
    course_deg, distance_nm = compute_course_and_distance(
        state[LATITUDE], state[LONGITUDE], latitude_deg, longitude_deg
    )
    angle_rad = math.radians(course_deg - state[TRACK])
    return distance_nm * math.cos(angle_rad), distance_nm * math.sin(angle_rad)


def compute_turn_deg(from_deg: Floats, to_deg: Floats) -> Floats:
    """Return the clockwise angle from `from_deg` to `to_deg`, in [-180, 180)."""
    return (to_deg - from_deg + 180) % 360 - 180
