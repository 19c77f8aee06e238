"""Finds analogues: earlier flights that passed nearby in a similar state."""

import math

import numpy as np

from ml.trajectories.tracks import DESTINATION, FLIGHT, UNKNOWN_LABEL, ResampledTracks
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, TRACK, VERTICAL_RATE
from warehouse.core.units import S_PER_HOUR
from warehouse.settings.imitation import ImitationSettings

# Each of these differences adds about one unit to the dissimilarity of two states.
DISTANCE_SCALE_NM, TRACK_SCALE_DEG, ALTITUDE_SCALE_FT, AGE_SCALE_S = 15.0, 8.0, 10_000.0, 1800.0
AGE_CAP_S = 4.0 * S_PER_HOUR
"""Older analogues all count as this old: last week's is as informative as this morning's."""
MIN_AGE_S, MAX_TRACK_GAP_DEG = 120.0, 60.0
BAND_DEG, BAND_KEY_STRIDE = 0.25, 1000.0
"""The sort key of a state is its latitude band times the stride, plus its longitude."""
_TIME, _FLIGHT, _DESTINATION = range(VERTICAL_RATE + 1, VERTICAL_RATE + 4)


def find_analogues(tracks: ResampledTracks, rows: Ints, settings: ImitationSettings) -> Ints:
    """Return, for each of `rows`, itself and then a row of each of the most similar flights.

    If there are fewer than `settings.analogues`, the result is padded with the row itself.
    """
    library_rows = np.flatnonzero(tracks.steps_behind % 2 == 0)
    latitudes_deg, longitudes_deg = tracks.states[library_rows, :2].T
    keys = BAND_KEY_STRIDE * np.floor(latitudes_deg / BAND_DEG) + longitudes_deg
    order = np.argsort(keys, kind="stable")
    library_rows = library_rows[order]
    flights = np.unique(tracks.labels[:, FLIGHT], return_inverse=True)[1]
    records = np.column_stack(
        [tracks.states, tracks.times_s, flights, tracks.labels[:, DESTINATION]]
    )
    analogue_rows = np.repeat(rows[:, None], settings.analogues + 1, axis=1)
    _search_library(
        records[library_rows],
        keys[order],
        library_rows,
        records[rows],
        settings.analogue_within_nm,
        analogue_rows,
    )
    return analogue_rows


@kernel
def _search_library(
    library: Floats,
    keys: Floats,
    library_rows: Ints,
    queries: Floats,
    radius_nm: float,
    output: Ints,
) -> None:
    """Write each query's analogues to `output[query, 1:]`. `library` is sorted by `keys`."""
    flight_count = int(library[:, _FLIGHT].max()) + 1
    best_costs, best_rows = np.full(flight_count, np.inf), np.zeros(flight_count, np.int64)
    visited_flights, radius_deg = np.empty(flight_count, np.int64), radius_nm / 60
    for query_index, query in enumerate(queries):
        visited_count, cos_latitude = 0, max(math.cos(math.radians(query[LATITUDE])), 0.01)
        first_band = math.floor((query[LATITUDE] - radius_deg) / BAND_DEG)
        last_band = math.floor((query[LATITUDE] + radius_deg) / BAND_DEG)
        half_width_deg = min(radius_deg / cos_latitude, 180.0)
        for band in range(first_band, last_band + 1):
            key = BAND_KEY_STRIDE * band + query[LONGITUDE]
            start = np.searchsorted(keys, key - half_width_deg)
            for entry in range(start, np.searchsorted(keys, key + half_width_deg)):
                age_s = query[_TIME] - library[entry, _TIME]
                track_gap_deg = abs(library[entry, TRACK] - query[TRACK])
                track_gap_deg = min(track_gap_deg, 360 - track_gap_deg)
                if (
                    track_gap_deg > MAX_TRACK_GAP_DEG
                    or age_s < MIN_AGE_S
                    or library[entry, _FLIGHT] == query[_FLIGHT]
                ):
                    continue
                distance_nm = 60 * math.hypot(
                    library[entry, LATITUDE] - query[LATITUDE],
                    (library[entry, LONGITUDE] - query[LONGITUDE]) * cos_latitude,
                )
                if distance_nm > radius_nm:
                    continue
                cost = math.sqrt(
                    (distance_nm / DISTANCE_SCALE_NM) ** 2
                    + (track_gap_deg / TRACK_SCALE_DEG) ** 2
                    + ((library[entry, ALTITUDE] - query[ALTITUDE]) / ALTITUDE_SCALE_FT) ** 2
                )
                cost += math.log1p(min(age_s, AGE_CAP_S) / AGE_SCALE_S) / 2
                cost -= library[entry, _DESTINATION] == query[_DESTINATION] != UNKNOWN_LABEL
                flight = int(library[entry, _FLIGHT])
                if best_costs[flight] == np.inf:
                    visited_flights[visited_count] = flight
                    visited_count += 1
                if cost < best_costs[flight]:
                    best_costs[flight], best_rows[flight] = cost, library_rows[entry]
        flights = visited_flights[:visited_count]
        for rank, index in enumerate(np.argsort(best_costs[flights])[: output.shape[1] - 1]):
            output[query_index, rank + 1] = best_rows[flights[index]]
        best_costs[flights] = np.inf
