"""The mean route of each airport pair, and of each flow: a cluster of similarly shaped tracks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ml.trajectories.analogue_search import ALTITUDE_SCALE_FT, DISTANCE_SCALE_NM, TRACK_SCALE_DEG
from ml.trajectories.offsets import (
    ABOVE,
    AHEAD,
    MAX_SPEED_RATIO,
    MIN_SPEED_RATIO,
    RIGHT,
    STEP_S,
    compute_future_offsets,
    compute_turn_deg,
)
from ml.trajectories.tracks import (
    AIRPORT_PAIR,
    FLIGHT,
    LABEL_COUNT,
    UNKNOWN_LABEL,
    ResampledTracks,
    concatenate_tracks,
)
from warehouse.core.geodesy import MEAN_RADIUS_NM
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import ALTITUDE, GROUNDSPEED, LATITUDE, LONGITUDE, TRACK
from warehouse.settings.imitation import ImitationSettings

SHAPE_POINT_COUNT = 5
MIN_SEGMENT_STEPS = 4


@dataclass(frozen=True)
class MeanRoutes:
    """One segment per route. Its `FLIGHT` label is its index, and a flow has no `AIRPORT_PAIR`."""

    tracks: ResampledTracks
    flight_counts: Ints

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(_embed_states(self.tracks.states, self.tracks.labels[:, AIRPORT_PAIR]))

    @cached_property
    def _airport_pairs(self) -> Ints:
        return np.unique(self.tracks.labels[:, AIRPORT_PAIR])

    def find_nearest_rows(self, states: Floats, airport_pairs: Ints) -> Ints:
        """Return the row nearest to each of `states` on its pair's route, or else on any flow."""
        has_route = np.isin(airport_pairs, self._airport_pairs)
        embeddings = _embed_states(states, np.where(has_route, airport_pairs, UNKNOWN_LABEL))
        return np.asarray(self._tree.query(embeddings)[1])

    def compute_route_offsets(self, rows: Ints, speeds_kt: Floats, leads_s: Floats) -> Floats:
        """Return the offsets along the routes `leads_s` after `rows`, when flown at `speeds_kt`."""
        states = self.tracks.states
        speed_ratios = (speeds_kt / states[rows, GROUNDSPEED]).clip(
            MIN_SPEED_RATIO, MAX_SPEED_RATIO
        )
        steps = speed_ratios[:, None] * leads_s / STEP_S
        return compute_future_offsets(states, rows, self.tracks.steps_ahead[rows], steps)

    def predict_offsets(self, tracks: ResampledTracks, rows: Ints, leads_s: Floats) -> Floats:
        """Predict `leads_s` after `rows` of `tracks`, parallel to each flight's nearest route."""
        states = tracks.states[rows]
        route_rows = self.find_nearest_rows(states, tracks.labels[rows, AIRPORT_PAIR])
        offsets = self.compute_route_offsets(route_rows, states[:, GROUNDSPEED], leads_s)
        angles_rad = np.radians(self.tracks.states[route_rows, TRACK] - states[:, TRACK])
        rotations = np.exp(1j * angles_rad)[:, None]
        lateral_nm = (offsets[..., AHEAD] + 1j * offsets[..., RIGHT]) * rotations
        return np.stack([lateral_nm.real, lateral_nm.imag, offsets[..., ABOVE]], axis=-1)


def fit_mean_routes(tracks: ResampledTracks, settings: ImitationSettings) -> MeanRoutes:
    """Average the segments of `tracks`, one of which must have `MIN_SEGMENT_STEPS` steps."""
    is_start = (tracks.steps_behind == 0) & (tracks.steps_ahead >= MIN_SEGMENT_STEPS)
    groups = list(_group_segments(tracks, np.flatnonzero(is_start), settings))
    routes = [
        _average_segments(tracks, start_rows, airport_pair, route_index)
        for route_index, (airport_pair, start_rows) in enumerate(groups)
    ]
    flight_counts = np.array([len(start_rows) for _, start_rows in groups])
    return MeanRoutes(concatenate_tracks(*routes), flight_counts)


def _group_segments(
    tracks: ResampledTracks, start_rows: Ints, settings: ImitationSettings
) -> Iterator[tuple[int, Ints]]:
    """Yield the airport pair label and the `start_rows` of each flow, and then of each pair."""
    from scipy.cluster.hierarchy import fclusterdata

    flows = np.zeros(len(start_rows), np.int64)
    if len(start_rows) > 1:
        shapes_nm = _to_cartesian_nm(_resample_segments(tracks, start_rows, SHAPE_POINT_COUNT))
        threshold_nm = settings.flow_width_nm * np.sqrt(SHAPE_POINT_COUNT)
        flows = fclusterdata(
            shapes_nm.reshape(len(start_rows), -1), threshold_nm, "distance", method="average"
        )
    flow_sizes = np.bincount(flows)
    for flow in np.argsort(-flow_sizes, kind="stable"):
        if flow_sizes[flow] >= min(settings.route_min_flights, flow_sizes.max()):
            yield UNKNOWN_LABEL, start_rows[flows == flow]

    pairs, lengths = tracks.labels[start_rows, AIRPORT_PAIR], tracks.steps_ahead[start_rows]
    for pair in np.unique(pairs[pairs != UNKNOWN_LABEL]):
        # A segment that a gap has shortened does not represent the whole route.
        pair_rows = start_rows[(pairs == pair) & (lengths >= 0.8 * lengths[pairs == pair].max())]
        if len(pair_rows) >= settings.route_min_flights:
            yield pair, pair_rows


def _resample_segments(tracks: ResampledTracks, start_rows: Ints, point_count: int) -> Floats:
    """Interpolate each segment's state at `point_count` evenly spaced fractions of its duration."""
    steps = tracks.steps_ahead[start_rows, None] * np.linspace(0, 1, point_count)
    lower = tracks.states[start_rows[:, None] + np.floor(steps).astype(int)]
    upper = tracks.states[start_rows[:, None] + np.ceil(steps).astype(int)]
    differences = upper - lower
    for column in (LONGITUDE, TRACK):
        differences[..., column] = compute_turn_deg(lower[..., column], upper[..., column])
    return np.asarray(lower + (steps % 1)[..., None] * differences)


def _average_segments(
    tracks: ResampledTracks, start_rows: Ints, airport_pair: int, route_index: int
) -> ResampledTracks:
    row_count = round(tracks.steps_ahead[start_rows].mean()) + 1
    segments = _resample_segments(tracks, start_rows, row_count)
    states = segments.mean(axis=0)
    for column in (LONGITUDE, TRACK):
        reference_deg = segments[0, :, column]
        deviations_deg = compute_turn_deg(reference_deg, segments[..., column])
        states[:, column] = reference_deg + deviations_deg.mean(axis=0)
    steps, labels = np.arange(row_count), np.full((row_count, LABEL_COUNT), UNKNOWN_LABEL)
    labels[:, FLIGHT], labels[:, AIRPORT_PAIR] = route_index, airport_pair
    times_s = STEP_S * steps.astype(float)
    return ResampledTracks(
        states, times_s, steps, row_count - 1 - steps, labels, np.zeros((row_count, 2))
    )


def _to_cartesian_nm(states: Floats) -> Floats:
    latitude, longitude = np.radians(states[..., LATITUDE]), np.radians(states[..., LONGITUDE])
    x, y = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
    return MEAN_RADIUS_NM * np.stack([x, y, np.sin(latitude)], axis=-1)


def _embed_states(states: Floats, airport_pairs: Ints) -> Floats:
    """Scale `states` for a nearest-neighbour search that separates different `airport_pairs`."""
    tracks_rad = np.radians(states[:, TRACK])
    return np.column_stack(
        [
            _to_cartesian_nm(states) / DISTANCE_SCALE_NM,
            np.column_stack([np.sin(tracks_rad), np.cos(tracks_rad)]) / np.radians(TRACK_SCALE_DEG),
            states[:, ALTITUDE] / ALTITUDE_SCALE_FT,
            1000.0 * airport_pairs,
        ]
    )
