"""The report record, drop reasons, limits and geometry that all stages of the tracker share.

A report is one record of a structured array, because numba passes a record by pointer but counts
references for every array in a tuple.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG
from warehouse.core.units import S_PER_HOUR
from warehouse.settings.tracks import TracksSettings

DROP_REASONS = ("duplicate", "ground", "stale", "clock_offset", "spike", "taxi")
"""The first four depend on earlier reports only, which as-of queries rely on."""
CLEAN, DUPLICATE, GROUND, STALE, CLOCK_OFFSET, SPIKE, TAXI = range(7)
NULL_CALLSIGN_LABEL_ID = 1 << 62
"""`stg_track_labels` gives a `label_id` of at least this to labels with no callsign."""

REPORT_DTYPE = np.dtype(
    [
        ("label_id", np.int64),
        ("recorded_us", np.int64),
        ("position_age_s", np.float64),
        ("latitude_deg", np.float64),
        ("longitude_deg", np.float64),
        ("altitude_ft", np.float64),
        ("groundspeed_kt", np.float64),
        ("track_deg", np.float64),
        ("vertical_rate_fpm", np.float64),
        # The reported velocity in NM/s, or NaN.
        ("east_speed", np.float32),
        ("north_speed", np.float32),
        ("nm_per_longitude_deg", np.float32),
        ("fragment", np.int32),
        ("track_number", np.int16),
        ("reason", np.int8),
        ("on_ground", np.bool_),
        ("has_flight_key", np.bool_),
    ],
    align=True,
)
type Report = Any
"""One record of `REPORT_DTYPE`. A missing value is NaN."""
type Reports = NDArray[Any]
"""The reports of one aircraft address, sorted by time."""

_SINE_STEPS_PER_DEG = 10
_SINES = np.sin(np.radians(np.arange(451 * _SINE_STEPS_PER_DEG) / _SINE_STEPS_PER_DEG))

_LIMIT_NAMES = (
    "max_position_age_s",
    "min_airborne_kt",
    "max_ground_kt",
    "max_taxi_kt",
    "max_runway_roll_s",
    "max_hover_s",
    "min_landing_descent_ft",
    "low_ft",
    "max_field_elevation_ft",
    "cruise_floor_ft",
    "min_cruise_kt",
    "max_speed_kt",
    "position_slack_nm",
    "max_prediction_s",
    "max_clock_offset_s",
    "max_vertical_rate_fpm",
    "altitude_slack_ft",
    "max_reversal_fpm",
    "max_spike_points",
    "min_shared_address_s",
    "min_jitter_nm",
    "max_gap_s",
    "dense_gap_s",
    "split_gap_s",
    "level_snap_ft",
    "level_rate_fpm",
)
type TrackerLimits = Any
"""A record of the `TracksSettings` fields in `_LIMIT_NAMES`, as floats."""


def build_tracker_limits(settings: TracksSettings) -> TrackerLimits:
    """Convert `settings` to the record that the kernels take."""
    values = tuple(getattr(settings, name) for name in _LIMIT_NAMES)
    return np.array([values], [(name, np.float64) for name in _LIMIT_NAMES])[0]


@kernel
def initialize_report(report: Report) -> None:
    """Set the fields of `report` that are not loaded. Trigonometry is tabulated to 0.1°."""
    report.reason, report.fragment, report.track_number = CLEAN, -1, 0
    colatitude_deg = min(max(90 - abs(report.latitude_deg), 0.0), 90.0)
    report.nm_per_longitude_deg = (
        NM_PER_DEG * _SINES[int(colatitude_deg * _SINE_STEPS_PER_DEG + 0.5)]
    )
    report.east_speed = report.north_speed = math.nan
    if 0 <= report.track_deg <= 360:
        index = int(report.track_deg * _SINE_STEPS_PER_DEG + 0.5)
        speed = report.groundspeed_kt * (1 / S_PER_HOUR)
        report.east_speed = speed * _SINES[index]
        report.north_speed = speed * _SINES[index + 90 * _SINE_STEPS_PER_DEG]


@kernel
def compute_elapsed_s(start: Report, end: Report) -> float:
    """Return the time from `start` to `end`."""
    return float((end.recorded_us - start.recorded_us) * 1e-6)


@kernel
def compute_displacement_nm(start: Report, end: Report) -> tuple[float, float]:
    """Return the east and north offsets of `end` from `start`, in a local plane."""
    east_deg = end.longitude_deg - start.longitude_deg
    if abs(east_deg) > 180:
        east_deg -= math.copysign(360.0, east_deg)
    return (
        east_deg * 0.5 * (start.nm_per_longitude_deg + end.nm_per_longitude_deg),
        (end.latitude_deg - start.latitude_deg) * NM_PER_DEG,
    )


@kernel
def compute_norm(east: float, north: float) -> float:
    """Return the length of a vector. `math.hypot` is several times slower."""
    return math.sqrt(east * east + north * north)


@kernel
def compute_distance_nm(start: Report, end: Report) -> float:
    """Return the distance between two reports, in a local plane."""
    return compute_norm(*compute_displacement_nm(start, end))


@kernel
def is_reachable(start: Report, end: Report, max_speed_kt: float, slack_nm: float) -> bool:
    """Return whether the step between two reports is within `max_speed_kt` and `slack_nm`."""
    max_nm = max_speed_kt * abs(compute_elapsed_s(start, end)) * (1 / S_PER_HOUR) + slack_nm
    if compute_distance_nm(start, end) <= max_nm:
        return True
    # The local plane overestimates distances near a pole.
    _, distance_nm = compute_course_and_distance(
        start.latitude_deg, start.longitude_deg, end.latitude_deg, end.longitude_deg
    )
    return distance_nm <= max_nm


@kernel
def have_different_labels(label_id: int, other_label_id: int) -> bool:
    """Return whether two labels both have a callsign, and differ."""
    return label_id != other_label_id and max(label_id, other_label_id) < NULL_CALLSIGN_LABEL_ID


@kernel
def argsort_stably(keys: Floats) -> Ints:
    """Return the indices that sort `keys`, with ties in order. All stages share one compilation."""
    return np.argsort(keys, kind="mergesort")
