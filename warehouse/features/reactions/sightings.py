"""Sightings (flight states at timestamps), and the uncertainty of their course and speed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.geodesy import offset_position
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, kernel
from warehouse.core.units import S_PER_HOUR, S_PER_MIN

STEP_S = 5
POSITION_FIELDS = ("latitude_deg", "longitude_deg", "altitude_ft")
MOTION_FIELDS = ("at_s", *POSITION_FIELDS, "groundspeed_kt", "track_deg", "vertical_rate_fpm")
_OPTIONAL_FIELDS = (
    *("cleared_ft", "level_cleared_s", "speed_cleared_s", "course_cleared_s", "planned_ft"),
    *("entered_s", "exit_latitude_deg", "exit_longitude_deg"),
)
SIGHTING_DTYPE = np.dtype(
    [(name, np.int32) for name in ("flight", "sector", "next_point", "end_point")]
    + [(name, float) for name in (*MOTION_FIELDS, *_OPTIONAL_FIELDS)]
)
"""The state of a flight at `at_s`. Times are epoch seconds; unknown values are NaN or `NO_INDEX`.

`cleared_ft` is the last logged level, `*_cleared_s` the time of the last clearance of each kind,
and `planned_ft` the maximum altitude of the plan. The flight entered `sector` at `entered_s`. Its
remaining route is `waypoints[next_point:end_point]`.
"""


class Deviations(NamedTuple):
    """Possible changes of course and speed. Each combination of the two is one evolution."""

    course_deg: Floats
    speed_kt: Floats


NO_DEVIATIONS = Deviations(np.zeros(1), np.zeros(1))


def sightings_of(**columns: ArrayLike) -> Records:
    """Build an array of `SIGHTING_DTYPE`. The name is part of the documented API.

    `columns` must include `flight` and `MOTION_FIELDS`. Omitted fields are marked unknown.
    """
    sightings = np.empty(np.size(columns["flight"]), SIGHTING_DTYPE)
    for name in SIGHTING_DTYPE.names or ():
        default = np.nan if SIGHTING_DTYPE[name].kind == "f" else NO_INDEX
        sightings[name] = columns.get(name, default)
    return sightings


def compute_step_changes(reports: Records) -> tuple[Floats, Floats, Floats]:
    """Return the time, course change in degrees and speed change in knots of each report interval.

    Changes over more than `STEP_S` are scaled to it. `reports` are sorted by flight and time.
    """
    is_same_flight = np.diff(reports["flight"]) == 0
    step_counts = np.maximum(np.diff(reports["at_s"])[is_same_flight] / STEP_S, 1)
    turn_deg = (np.diff(reports["track_deg"])[is_same_flight] + 180) % 360 - 180
    speed_change_kt = np.diff(reports["groundspeed_kt"])[is_same_flight]
    changed_s = reports["at_s"][1:][is_same_flight]
    return changed_s, turn_deg / step_counts, speed_change_kt / step_counts


def estimate_deviations(course_deg: Floats, speed_kt: Floats, bin_count: int) -> Deviations:
    """Return zero and the medians of `bin_count` equal-count bins, sorted by absolute value."""
    quantiles = (np.arange(bin_count) + 0.5) / bin_count

    def compute_bin_medians(changes: Floats) -> Floats:
        medians = np.unique([0.0, *(np.quantile(changes, quantiles) if len(changes) else ())])
        return medians[np.argsort(np.abs(medians), kind="stable")]

    return Deviations(compute_bin_medians(course_deg), compute_bin_medians(speed_kt))


@kernel
def resample_reports(reports: Records, from_s: float, to_s: float, coast_s: float) -> Records:
    """Return a sighting of each flight every `STEP_S` in [`from_s`, `to_s`), sorted by time.

    `reports` are sorted by flight and time. Each is extrapolated for up to `coast_s`, because
    interpolation would leak the next report.
    """
    step_count = math.ceil((to_s - from_s) / STEP_S)
    step_ranges = np.empty((len(reports), 2), np.int64)
    cursors = np.zeros(step_count + 1, np.int64)
    for row in range(len(reports)):
        elapsed_s = reports[row].at_s - from_s
        end_step = min(math.floor((elapsed_s + coast_s) / STEP_S) + 1, step_count)
        if row + 1 < len(reports) and reports[row + 1].flight == reports[row].flight:
            end_step = min(end_step, math.ceil((reports[row + 1].at_s - from_s) / STEP_S))
        step_ranges[row, 0], step_ranges[row, 1] = max(math.ceil(elapsed_s / STEP_S), 0), end_step
        for step in range(step_ranges[row, 0], end_step):
            cursors[step + 1] += 1
    for step in range(step_count):
        cursors[step + 1] += cursors[step]
    sightings = np.empty(cursors[-1], reports.dtype)
    for row in range(len(reports)):
        for step in range(step_ranges[row, 0], step_ranges[row, 1]):
            sightings[cursors[step]] = reports[row]
            _extrapolate_sighting(sightings[cursors[step]], from_s + step * STEP_S)
            cursors[step] += 1
    return sightings


@kernel
def _extrapolate_sighting(sighting: Record, to_s: float) -> None:
    """Advance `sighting` to `to_s` in place, by dead reckoning."""
    elapsed_s, track_rad = to_s - sighting.at_s, math.radians(sighting.track_deg)
    distance_nm = sighting.groundspeed_kt * elapsed_s / S_PER_HOUR
    east_nm, north_nm = distance_nm * math.sin(track_rad), distance_nm * math.cos(track_rad)
    sighting.latitude_deg, sighting.longitude_deg, _ = offset_position(
        sighting.latitude_deg, sighting.longitude_deg, east_nm, north_nm
    )
    sighting.altitude_ft += sighting.vertical_rate_fpm * elapsed_s / S_PER_MIN
    sighting.at_s = to_s
