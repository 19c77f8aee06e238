"""Finds the waypoint of a flight's plan, if any, that a predicted turn is aligned with."""

import numpy as np
import pandas as pd
from pyproj import Geod

from ml.actions.dataset import VISIT_KEY

MAX_BEARING_ERROR_DEG = 2


def find_direct_waypoints(
    visits: pd.DataFrame, turns_deg: np.ndarray, waypoints: pd.DataFrame
) -> pd.Series:
    """Return, for each visit, the waypoint best aligned with its course after `turns_deg`, or "".

    The candidates are the `waypoints` of the plan in force at entry that follow the next one.
    """
    entries = visits[[*VISIT_KEY, "entry_latitude_deg", "entry_longitude_deg"]].assign(
        course_deg=visits["entry_track_deg"] + turns_deg, visit=visits.index
    )
    pairs = entries.merge(waypoints, on="flight_id").sort_values(["visit", "sequence"])
    pairs = pairs[pairs["entered_at"].between(pairs["valid_from"], pairs["valid_to"], "left")]
    columns = ["entry_longitude_deg", "entry_latitude_deg", "longitude_deg", "latitude_deg"]
    bearing_deg = Geod(ellps="WGS84").inv(*(pairs[name].to_numpy(float) for name in columns))[0]
    pairs = pairs.assign(error_deg=np.abs((bearing_deg - pairs["course_deg"] + 180) % 360 - 180))
    ahead = pairs[pairs["error_deg"] < 90]
    # A turn towards the next waypoint follows the plan, so it is not a direct.
    is_after_next = ahead.groupby("visit").cumcount() > 0
    aligned = ahead[is_after_next & (ahead["error_deg"] <= MAX_BEARING_ERROR_DEG)]
    best_pairs = aligned.sort_values("error_deg", kind="stable").drop_duplicates("visit")
    return best_pairs.set_index("visit")["waypoint"].reindex(visits.index).fillna("")
