"""Tracks resampled at a fixed step, using only the reports up to each sample's time."""

import math
import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ml.trajectories.offsets import GEOD, STEP_S, compute_future_offsets
from warehouse.core.arrays import to_float_array
from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    SAMPLE_COLUMNS,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.units import M_PER_NM, S_PER_HOUR, S_PER_MIN
from warehouse.core.weather import Weather, interpolate_weather

FLIGHT, CALLSIGN, AIRLINE, DESTINATION, AIRPORT_PAIR = range(5)
"""The columns of `ResampledTracks.labels`: hashes of the names, or `UNKNOWN_LABEL`."""
LABEL_COUNT = 5
UNKNOWN_LABEL = -1
STATE_COLUMNS = SAMPLE_COLUMNS[: VERTICAL_RATE + 1]


class ResampledTracks(NamedTuple):
    """Concatenated gap-free track segments, with one row every `STEP_S`.

    The order of the fields is part of the stored format.
    """

    states: Floats
    """By row and `STATE_COLUMNS`."""
    times_s: Floats
    steps_behind: Ints
    """The count of earlier rows in the same segment."""
    steps_ahead: Ints
    """The count of later rows in the same segment."""
    labels: Ints
    winds_kt: Floats
    """The eastward and northward components."""

    def take_rows(self, rows: np.ndarray) -> ResampledTracks:
        """Return the tracks at `rows`, which must select whole segments."""
        return ResampledTracks._make(column[rows] for column in self)

    def get_earlier_rows(self, rows: Ints, step_count: int) -> Ints:
        """Return the rows `step_count` steps before `rows`, clamped to their segments."""
        return rows - np.minimum(self.steps_behind[rows], step_count)

    def compute_flown_offsets(self, rows: Ints, leads_s: Floats) -> Floats:
        """Return the offsets flown `leads_s` after `rows`; NaN beyond the end of a segment."""
        steps, available_steps = np.tile(leads_s / STEP_S, (len(rows), 1)), self.steps_ahead[rows]
        offsets = compute_future_offsets(self.states, rows, available_steps, steps)
        offsets[steps > available_steps[:, None]] = np.nan
        return offsets

    def fill_winds(self, weather: Weather, rows: Ints) -> None:
        """Set `winds_kt` at `rows` from `weather`, in place."""
        self.winds_kt[rows] = _interpolate_winds_kt(weather, self.times_s[rows], self.states[rows])


def concatenate_tracks(*parts: ResampledTracks) -> ResampledTracks:
    """Concatenate the rows of `parts`."""
    return ResampledTracks._make(map(np.concatenate, zip(*parts, strict=True)))


def hash_label(*names: str | None) -> int:
    """Return the CRC-32 of `names`, or `UNKNOWN_LABEL` if any is missing."""
    return zlib.crc32(" ".join(map(str, names)).encode()) if all(names) else UNKNOWN_LABEL


def resample_tracks(reports: pa.Table, max_gap_s: float) -> tuple[ResampledTracks, Ints]:
    """Resample `reports`, sorted by flight and time, and return each row's source report too.

    A row extrapolates the last report up to its time, so it uses no later one. Steps count back
    from a segment's last report, which is therefore a row. A gap over `max_gap_s` ends a segment.
    """
    times_s = to_float_array(reports, "recorded_at")
    states = np.column_stack([to_float_array(reports, name) for name in STATE_COLUMNS])
    flights = reports["flight_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    is_start = (np.diff(flights, prepend=-1) != 0) | (np.diff(times_s, prepend=0) > max_gap_s)
    _fill_missing_motion(states, times_s, is_start)
    valid_rows = np.flatnonzero(np.isfinite(states).all(axis=1) & (states[:, GROUNDSPEED] > 0))
    _, starts, report_counts = np.unique(
        is_start.cumsum()[valid_rows], return_index=True, return_counts=True
    )
    ends = starts + report_counts
    last_rows = valid_rows[ends - 1]
    durations_s = times_s[last_rows] - times_s[valid_rows[starts]]
    row_counts = (durations_s // STEP_S).astype(np.int64) + 1
    segments = np.repeat(np.arange(len(row_counts)), row_counts)
    steps_ahead = row_counts.cumsum()[segments] - 1 - np.arange(len(segments))
    grid_s = times_s[last_rows][segments] - STEP_S * steps_ahead
    source_rows = valid_rows[
        _find_latest_reports(times_s[valid_rows], starts[segments], ends[segments], grid_s)
    ]
    tracks = ResampledTracks(
        states=_extrapolate_states(states[source_rows], grid_s - times_s[source_rows]),
        times_s=grid_s,
        steps_behind=row_counts[segments] - 1 - steps_ahead,
        steps_ahead=steps_ahead,
        labels=_hash_report_labels(reports.take(last_rows))[segments],
        winds_kt=np.zeros((len(segments), 2)),
    )
    return tracks, source_rows


def _hash_report_labels(reports: pa.Table) -> Ints:
    names = ("flight_id", "callsign", "origin", "destination")
    columns = (reports[name].to_pylist() for name in names)
    labels = [
        (
            *map(hash_label, (flight_id, callsign, (callsign or "")[:3], destination)),
            hash_label(origin, destination),
        )
        for flight_id, callsign, origin, destination in zip(*columns, strict=True)
    ]
    return np.array(labels, np.int64).reshape(-1, LABEL_COUNT)


@kernel
def _fill_missing_motion(states: Floats, times_s: Floats, is_start: np.ndarray) -> None:
    """Derive a NaN groundspeed, track or vertical rate from the previous report, in place."""
    for row in range(len(states)):
        state, previous = states[row], states[row - 1]
        is_incomplete = math.isnan(state[GROUNDSPEED] + state[TRACK] + state[VERTICAL_RATE])
        if is_incomplete and not is_start[row]:
            reverse_course_deg, distance_nm = compute_course_and_distance(
                state[LATITUDE], state[LONGITUDE], previous[LATITUDE], previous[LONGITUDE]
            )
            elapsed_s = times_s[row] - times_s[row - 1]
            for column, value in (
                (GROUNDSPEED, distance_nm / elapsed_s * S_PER_HOUR),
                (TRACK, (reverse_course_deg + 180) % 360),
                (VERTICAL_RATE, (state[ALTITUDE] - previous[ALTITUDE]) / elapsed_s * S_PER_MIN),
            ):
                if math.isnan(state[column]):
                    state[column] = value


@kernel
def _find_latest_reports(times_s: Floats, starts: Ints, ends: Ints, grid_s: Floats) -> Ints:
    """Return the last index in `starts[k] : ends[k]` whose time is at most `grid_s[k]`."""
    indices = np.empty(len(grid_s), np.int64)
    for row in range(len(indices)):
        count = np.searchsorted(times_s[starts[row] : ends[row]], grid_s[row] + 1e-3)
        indices[row] = starts[row] + count - 1
    return indices


def _extrapolate_states(states: Floats, elapsed_s: Floats) -> Floats:
    distances_m = states[:, GROUNDSPEED] * elapsed_s * (M_PER_NM / S_PER_HOUR)
    states[:, LONGITUDE], states[:, LATITUDE], _ = GEOD.fwd(
        states[:, LONGITUDE], states[:, LATITUDE], states[:, TRACK], distances_m
    )
    states[:, ALTITUDE] += states[:, VERTICAL_RATE] * elapsed_s / S_PER_MIN
    return states


@kernel
def _interpolate_winds_kt(weather: Weather, times_s: Floats, states: Floats) -> Floats:
    winds_kt = np.empty((len(states), 2))
    for row, state in enumerate(states):
        winds_kt[row, 0], winds_kt[row, 1], _ = interpolate_weather(
            weather, times_s[row], state[ALTITUDE], state[LATITUDE], state[LONGITUDE]
        )
    return winds_kt
