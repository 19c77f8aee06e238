"""Derived features of a flight and its most urgent neighbour, for predicting the action's kind."""

import numpy as np

from ml.reactions.features import StateFeatures
from warehouse.core.units import S_PER_HOUR
from warehouse.features.reactions.states import ACTION_HISTORY_KINDS

SUFFICIENT_SEPARATION_NM = 8.0
"""A miss distance that needs no action. It only sets the scale of `speed_trials_needed`."""
MIN_SPEED_GAIN_NM = 0.05


def compute_pair_features(features: StateFeatures) -> dict[str, np.ndarray]:
    """Return the pair features by name, in the column order of stored models.

    Most are differences and ratios, which trees cannot learn from a hundred speed clearances.
    """
    get_column = features.get_column

    def get_intruder_column(name: str) -> np.ndarray:
        return get_column(f"neighbour1_{name}")

    route_nm, route_s = get_intruder_column("route_nm"), get_intruder_column("route_s")
    speed_gain_nm = get_intruder_column("best_speed_nm") - route_nm
    ownship_kt, intruder_kt = get_column("groundspeed_kt"), get_intruder_column("groundspeed_kt")
    crossing_cos, distance_nm = (
        get_intruder_column("crossing_cos"),
        get_intruder_column("distance_nm"),
    )
    relative_kt2 = ownship_kt**2 + intruder_kt**2 - 2 * ownship_kt * intruder_kt * crossing_cos
    climb_fpm = np.abs(get_column("vertical_rate_fpm"))
    turns_deg = (np.abs(get_column(f"{point}_waypoint_turn_deg")) for point in ("second", "third"))
    shortfall_nm = SUFFICIENT_SEPARATION_NM - route_nm
    since_names = [f"since_{kind}_s" for kind in ACTION_HISTORY_KINDS]
    return {
        "route_nm": route_nm,
        "best_speed_nm": get_intruder_column("best_speed_nm"),
        "speed_gain_nm": speed_gain_nm,
        "slower_gain_nm": get_intruder_column("slower_nm") - route_nm,
        "faster_gain_nm": get_intruder_column("faster_nm") - route_nm,
        "shortcut_gain_nm": get_intruder_column("shortcut_nm") - route_nm,
        "shortcut_nm": get_intruder_column("shortcut_nm"),
        "closing_kt": (distance_nm - route_nm) / np.maximum(route_s, 1) * S_PER_HOUR,
        "relative_velocity_kt": np.sqrt(np.maximum(relative_kt2, 0)),
        "near_to_closest_s": route_s - get_intruder_column("route_near_s"),
        "route_s": route_s,
        "route_near_s": get_intruder_column("route_near_s"),
        "climb_fpm": climb_fpm,
        "steeper_climb_fpm": np.maximum(
            climb_fpm, np.abs(get_intruder_column("vertical_rate_fpm"))
        ),
        "gap_ft": np.abs(get_intruder_column("relative_altitude_ft")),
        "crossing_cos": crossing_cos,
        "bearing_cos": get_intruder_column("bearing_cos"),
        "distance_nm": distance_nm,
        "altitude_ft": get_column("altitude_ft"),
        "speed_trials_needed": shortfall_nm / np.maximum(speed_gain_nm, MIN_SPEED_GAIN_NM),
        "widest_direct_deg": np.fmax(*turns_deg),
        "to_planned_ft": get_column("to_planned_ft"),
        "destination_nm": get_column("destination_nm"),
        "next_route_nm": get_column("neighbour2_route_nm"),
        "since_clearance_s": np.fmin.reduce([get_column(name) for name in since_names]),
        "intruder_since_clearance_s": np.fmin.reduce(
            [get_intruder_column(name) for name in since_names]
        ),
        "relative_groundspeed_kt": get_intruder_column("relative_groundspeed_kt"),
        "from_cleared_ft": np.nan_to_num(np.abs(get_column("to_cleared_ft"))),
    }


def build_pair_matrix(features: StateFeatures) -> np.ndarray:
    """Return the pair features of `features` as the columns of a matrix."""
    return np.column_stack(list(compute_pair_features(features).values()))
