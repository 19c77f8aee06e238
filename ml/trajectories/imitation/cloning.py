"""Behaviour cloning: supervised regression of flown actions on observations."""

import torch
from torch.nn.functional import smooth_l1_loss

from ml.trajectories.imitation.policy import ImitationPolicy, RolloutState, infer_actions
from ml.trajectories.network import Layers, apply_network
from ml.trajectories.optimization import initialize_layers, minimize_loss, to_arrays, to_tensor
from ml.trajectories.routes import MeanRoutes
from ml.trajectories.tracks import ResampledTracks
from warehouse.core.jit import Ints


def train_cloned_policy(
    tracks: ResampledTracks, rows: Ints, routes: MeanRoutes, step_count: int
) -> ImitationPolicy:
    """Fit the conditional median of the actions flown after `rows`, in `step_count` steps."""
    observations, actions = build_demonstrations(tracks, rows, routes)
    layers = initialize_layers(observations, 64, 64, actions.shape[1])

    def compute_loss(layers: Layers, indices: torch.Tensor) -> torch.Tensor:
        predicted = apply_network(layers, observations[indices])
        return smooth_l1_loss(predicted, actions[indices], beta=0.2)

    minimize_loss(layers, compute_loss, len(rows), step_count, 5e-3)
    return ImitationPolicy(to_arrays(layers), routes)


def build_demonstrations(
    tracks: ResampledTracks, rows: Ints, routes: MeanRoutes
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the observations at `rows` of `tracks`, and the actions flown after them."""
    observations = RolloutState.from_tracks(tracks, rows).compute_observations(routes)
    return to_tensor(observations), to_tensor(infer_actions(tracks, rows))
