"""Trains the networks that weight analogues."""

import numpy as np
import torch

from ml.trajectories.analogue_search import find_analogues
from ml.trajectories.analogues import (
    AnalogueBatch,
    AnaloguePredictor,
    blend_analogues,
    build_analogue_batch,
)
from ml.trajectories.network import Layers
from ml.trajectories.offsets import ABOVE, AHEAD, RIGHT
from ml.trajectories.optimization import initialize_layers, minimize_loss, to_arrays, to_tensor
from ml.trajectories.tracks import ResampledTracks
from warehouse.core.jit import Ints
from warehouse.settings.imitation import ImitationSettings

TRAINING_LEADS_S = np.array([180.0, 360.0, 600.0])
LOSS_FT_PER_NM = 500.0
"""A vertical error of this many feet has the same loss as a lateral error of 1 NM."""


def train_analogue_predictor(
    tracks: ResampledTracks, rows: Ints, settings: ImitationSettings
) -> AnaloguePredictor:
    """Fit `settings.committee` networks that minimise the blended analogues' error at `rows`."""
    analogue_rows = find_analogues(tracks, rows, settings)
    analogues = AnalogueBatch._make(
        map(to_tensor, build_analogue_batch(tracks, rows, analogue_rows, TRAINING_LEADS_S))
    )
    flown = to_tensor(tracks.compute_flown_offsets(rows, TRAINING_LEADS_S))
    is_tracked, flown = ~flown[..., AHEAD].isnan(), flown.nan_to_num()

    def compute_loss(layers: Layers, indices: torch.Tensor) -> torch.Tensor:
        batch, targets = AnalogueBatch._make(part[indices] for part in analogues), flown[indices]
        ahead_nm, right_nm, above_ft = blend_analogues(layers, batch)
        squared_nm = (ahead_nm - targets[..., AHEAD]) ** 2 + (right_nm - targets[..., RIGHT]) ** 2
        lateral_nm, vertical_ft = (squared_nm + 1e-4).sqrt(), (above_ft - targets[..., ABOVE]).abs()
        return ((lateral_nm + vertical_ft / LOSS_FT_PER_NM) * is_tracked[indices]).mean()

    features = analogues.features.flatten(0, 1)
    committee = [initialize_layers(features, 32, 32, 3) for _ in range(settings.committee)]
    for member in committee:
        minimize_loss(member, compute_loss, len(rows), settings.weighting_steps, 1e-2)
    layers = [np.stack(arrays) for arrays in zip(*map(to_arrays, committee), strict=True)]
    return AnaloguePredictor(layers, settings)
