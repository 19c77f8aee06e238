"""A causal filter for position reports, usable where later reports must not be read."""

import numpy as np
import pyarrow as pa

from warehouse.core.arrays import to_float_array
from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.jit import Floats, kernel
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.settings.tracks import TracksSettings


def drop_position_jumps(reports: pa.Table, settings: TracksSettings) -> pa.Table:
    """Drop each report that exceeds the speed or climb limits of `settings` from its predecessor.

    `reports` is sorted by flight_id and recorded_at.
    """
    if len(reports) < 2:
        return reports
    latitudes_deg, longitudes_deg, altitudes_ft, times_s = (
        to_float_array(reports, name)
        for name in ("latitude_deg", "longitude_deg", "altitude_ft", "recorded_at")
    )
    distances_nm = _compute_step_distances_nm(latitudes_deg, longitudes_deg)
    elapsed_s, flight_ids = np.diff(times_s), reports["flight_id"].to_numpy()
    max_nm = settings.max_speed_kt * elapsed_s / S_PER_HOUR + settings.position_slack_nm
    max_ft = settings.max_vertical_rate_fpm * elapsed_s / S_PER_MIN + settings.altitude_slack_ft
    is_jump = (distances_nm > max_nm) | (np.abs(np.diff(altitudes_ft)) > max_ft)
    return reports.filter(np.append(True, ~is_jump | (flight_ids[1:] != flight_ids[:-1])))


@kernel
def _compute_step_distances_nm(latitudes_deg: Floats, longitudes_deg: Floats) -> Floats:
    distances_nm = np.empty(len(latitudes_deg) - 1)
    for row in range(len(distances_nm)):
        _, distances_nm[row] = compute_course_and_distance(
            latitudes_deg[row], longitudes_deg[row], latitudes_deg[row + 1], longitudes_deg[row + 1]
        )
    return distances_nm
