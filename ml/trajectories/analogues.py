"""Predicts a flight from the paths of its analogues: earlier flights in a similar state.

A network weights each analogue, and the prediction is the weighted geometric median of their paths.
Only the part of a path that had been flown by the time of the prediction is used.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ml.trajectories.analogue_search import AGE_CAP_S, AGE_SCALE_S, find_analogues
from ml.trajectories.network import Layers, apply_network
from ml.trajectories.offsets import (
    ABOVE,
    AHEAD,
    MAX_SPEED_RATIO,
    MIN_SPEED_RATIO,
    RIGHT,
    STEP_S,
    compute_future_offsets,
    compute_turn_deg,
    convert_to_offsets,
    predict_dead_reckoning,
)
from ml.trajectories.tracks import UNKNOWN_LABEL, ResampledTracks
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import GROUNDSPEED, TRACK, VERTICAL_RATE
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.settings.imitation import ImitationSettings

FEATURE_LEADS_S = np.array([180.0, 600.0])
"""The network's features include each analogue's offsets at these leads."""
LATERAL_WEIGHT, VERTICAL_WEIGHT, ALIGNMENT = range(3)
"""The network's outputs, as log odds."""
WEISZFELD_ITERATIONS = 3
SMOOTHING_NM, SMOOTHING_FT = 0.5, 50.0
PREDICTION_BATCH_SIZE = 200


class AnalogueBatch(NamedTuple):
    """Arrays or tensors by case and analogue. The first and any padding are dead reckoning."""

    features: Any
    paths: Any
    """Offsets by lead, in the frame of the analogue's own track."""
    angles_rad: Any
    """The clockwise angle from the flight's track to the analogue's."""


class AnaloguePredictor(NamedTuple):
    """A committee of networks that weight analogues."""

    layers: Layers
    """The first axis of each array is the committee member."""
    settings: ImitationSettings

    def predict_offsets(self, tracks: ResampledTracks, rows: Ints, leads_s: Floats) -> Floats:
        """Predict `leads_s` after `rows` from the other flights of `tracks`, averaging members."""
        analogue_rows = find_analogues(tracks, rows, self.settings)
        offsets = np.empty((len(rows), len(leads_s), 3))
        for start in range(0, len(rows), PREDICTION_BATCH_SIZE):
            cases = slice(start, start + PREDICTION_BATCH_SIZE)
            batch = build_analogue_batch(tracks, rows[cases], analogue_rows[cases], leads_s)
            medians = [blend_analogues(member, batch) for member in zip(*self.layers, strict=True)]
            offsets[cases] = np.moveaxis(np.mean(medians, axis=0), 0, -1)
        return offsets


def blend_analogues(layers: Layers, batch: AnalogueBatch) -> tuple[Any, Any, Any]:
    """Return the three axes of the weighted median offsets of `batch`, as arrays or tensors."""
    odds = math.e ** apply_network(layers, batch.features).clip(-15, 15)[..., None]
    ahead_nm, right_nm, above_ft = (batch.paths[..., axis] for axis in (AHEAD, RIGHT, ABOVE))
    # A flight may hold its angle to an analogue, or turn onto the analogue's track.
    angles_rad = batch.angles_rad[..., None] / (1 + odds[:, :, ALIGNMENT])
    cosine, sine = 1 - angles_rad**2 / 2, angles_rad - angles_rad**3 / 6
    lateral_nm = [cosine * ahead_nm - sine * right_nm, sine * ahead_nm + cosine * right_nm]
    ahead_nm, right_nm = compute_geometric_median(
        lateral_nm, odds[:, :, LATERAL_WEIGHT], SMOOTHING_NM
    )
    (above_ft,) = compute_geometric_median([above_ft], odds[:, :, VERTICAL_WEIGHT], SMOOTHING_FT)
    return ahead_nm, right_nm, above_ft


def compute_geometric_median(
    axes: list[Any], weights: Any, smoothing: float, iteration_count: int = WEISZFELD_ITERATIONS
) -> list[Any]:
    """Return the weighted median over dimension 1, by Weiszfeld iterations from the mean."""
    median = [(axis * weights).sum(1) / weights.sum(1) for axis in axes]
    for _ in range(iteration_count):
        squared_distances = sum(
            (axis - centre[:, None]) ** 2 for axis, centre in zip(axes, median, strict=True)
        )
        scaled_weights = weights / (squared_distances + smoothing**2) ** 0.5
        median = [(axis * scaled_weights).sum(1) / scaled_weights.sum(1) for axis in axes]
    return median


def build_analogue_batch(
    tracks: ResampledTracks, rows: Ints, analogue_rows: Ints, leads_s: Floats
) -> AnalogueBatch:
    """Build the single-precision features and paths of the `analogue_rows` of each of `rows`."""
    states, case_rows = tracks.states, rows[:, None]

    def count_available_steps(candidate_rows: Ints) -> Ints:
        elapsed_steps = (tracks.times_s[case_rows] - tracks.times_s[candidate_rows]) // STEP_S
        return np.minimum(elapsed_steps.astype(np.int64), tracks.steps_ahead[candidate_rows])

    # Each analogue is shifted to its step that is nearest to abeam of the flight.
    ahead_nm = convert_to_offsets(states[rows], states[analogue_rows])[..., AHEAD]
    shifts = np.rint(-ahead_nm / states[analogue_rows, GROUNDSPEED] * (S_PER_HOUR / STEP_S))
    analogue_rows = analogue_rows + shifts.astype(np.int64).clip(
        -tracks.steps_behind[analogue_rows], count_available_steps(analogue_rows)
    )
    available_steps = count_available_steps(analogue_rows)

    speed_ratios = states[case_rows, GROUNDSPEED] / states[analogue_rows, GROUNDSPEED]
    leads_s = np.concatenate([FEATURE_LEADS_S, leads_s])
    steps = speed_ratios.clip(MIN_SPEED_RATIO, MAX_SPEED_RATIO).reshape(-1, 1) * leads_s / STEP_S
    paths = compute_future_offsets(states, analogue_rows.ravel(), available_steps.ravel(), steps)
    paths = np.where(
        (analogue_rows == case_rows)[..., None, None],
        predict_dead_reckoning(states[rows], leads_s)[:, None],
        paths.reshape(*analogue_rows.shape, len(leads_s), 3),
    )
    feature_paths, paths = np.split(paths, [len(FEATURE_LEADS_S)], axis=2)
    features = _compute_features(tracks, case_rows, analogue_rows, available_steps, feature_paths)
    angles_deg = compute_turn_deg(states[case_rows, TRACK], states[analogue_rows, TRACK])
    arrays = features, paths, np.radians(angles_deg).clip(-1, 1)
    return AnalogueBatch._make(array.astype(np.float32) for array in arrays)


def _compute_features(
    tracks: ResampledTracks,
    case_rows: Ints,
    analogue_rows: Ints,
    available_steps: Ints,
    paths: Floats,
) -> Floats:
    """Compare each analogue's state and recent turns with those of its case.

    `paths` are the analogues' offsets at `FEATURE_LEADS_S`.
    """
    states = tracks.states
    cases, analogues = states[case_rows], states[analogue_rows]
    offsets = convert_to_offsets(states[case_rows[:, 0]], analogues)
    ahead_nm, right_nm, above_ft = np.moveaxis(offsets, -1, 0)
    angle_deg = compute_turn_deg(cases[..., TRACK], analogues[..., TRACK])
    case_turns_deg, analogue_turns_deg = (
        [
            compute_turn_deg(states[tracks.get_earlier_rows(rows, lag), TRACK], states[rows, TRACK])
            for lag in (1, 6, 16)
        ]
        for rows in (case_rows, analogue_rows)
    )
    ages_s = tracks.times_s[case_rows] - tracks.times_s[analogue_rows]
    magnitudes = [
        ahead_nm,
        *(right_nm + np.radians(angle_deg) * along_nm for along_nm in (-30, 0, 30, 70)),
        angle_deg,
        analogue_turns_deg[0] - case_turns_deg[0],
        *(angle_deg - analogue_turns_deg[index] + case_turns_deg[index] for index in (1, 2)),
        case_turns_deg[1],
        above_ft / 1000,
        (analogues[..., GROUNDSPEED] - cases[..., GROUNDSPEED]) / 10,
        (analogues[..., VERTICAL_RATE] - cases[..., VERTICAL_RATE]) / 300,
        cases[..., VERTICAL_RATE] / 300,
        *np.moveaxis(paths[..., RIGHT], -1, 0),
        np.minimum(ages_s, AGE_CAP_S) / AGE_SCALE_S,
    ]
    # Signs are relative to the analogue's next turn or climb, so left and right are symmetric.
    turn_sign, climb_sign = np.sign(paths[..., -1, RIGHT]), np.sign(paths[..., -1, ABOVE])
    signed_values = [
        *(turn_sign * values for values in (right_nm, angle_deg, *case_turns_deg[:2])),
        climb_sign * above_ft / 1000,
        climb_sign * cases[..., VERTICAL_RATE] / 300,
        *np.moveaxis(paths[..., ABOVE] / 1000, -1, 0),
    ]
    labels = tracks.labels[case_rows]
    is_same_label = (tracks.labels[analogue_rows] == labels) & (labels != UNKNOWN_LABEL)
    columns = [
        *(np.log1p(np.abs(values)) for values in magnitudes),
        *map(np.arcsinh, signed_values),
        *np.moveaxis(is_same_label, -1, 0),
        np.rint(above_ft / 1000) % 2,
        np.minimum(available_steps * STEP_S / S_PER_MIN, 15),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
