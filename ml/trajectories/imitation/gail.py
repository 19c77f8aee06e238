"""Generative adversarial imitation learning (GAIL), with PPO as the policy optimiser."""

import math
from collections.abc import Callable

import torch
from torch.nn.functional import softplus

from ml.trajectories.imitation.cloning import build_demonstrations
from ml.trajectories.imitation.policy import ImitationPolicy, RolloutState
from ml.trajectories.network import Layers, apply_network
from ml.trajectories.optimization import apply_gradients, initialize_layers, to_arrays, to_tensor
from ml.trajectories.routes import MeanRoutes
from ml.trajectories.tracks import ResampledTracks
from warehouse.core.jit import Ints

ROLLOUT_COUNT, ROLLOUT_LENGTH = 256, 10
ACTION_STD = 0.3
"""The standard deviation of the exploration noise, in `ACTION_UNITS`."""
DISCOUNT, PPO_CLIP, PPO_EPOCHS = 0.9, 0.2, 4
DISCRIMINATOR_STEPS, CHECKPOINT_COUNT = 4, 5


def train_gail_policy(
    initial_policy: ImitationPolicy,
    tracks: ResampledTracks,
    rows: Ints,
    round_count: int,
    compute_validation_error: Callable[[ImitationPolicy], float],
) -> ImitationPolicy:
    """Fine-tune `initial_policy` against a discriminator of the demonstrations at `rows`.

    Adversarial training does not converge, so the checkpoint of least validation error is returned.
    """
    routes = initial_policy.routes
    expert_observations, expert_actions = build_demonstrations(tracks, rows, routes)
    actor = [
        to_tensor(array).requires_grad_(index > 1)
        for index, array in enumerate(initial_policy.layers)
    ]
    expert_inputs = torch.cat([expert_observations, _add_noise(expert_actions).asinh()], dim=1)
    discriminator = initialize_layers(expert_inputs, 64, 64, 1)
    actor_optimizer = torch.optim.Adam(actor[2:], 3e-4)
    discriminator_optimizer = torch.optim.Adam(discriminator[2:], 1e-3)

    checkpoints, checkpoint_interval = [], math.ceil(round_count / CHECKPOINT_COUNT)
    for remaining_rounds in reversed(range(round_count)):
        start_rows = rows[torch.randint(len(rows), (ROLLOUT_COUNT,)).numpy()]
        observations, actions = _collect_rollouts(
            actor, routes, RolloutState.from_tracks(tracks, start_rows)
        )
        for _ in range(DISCRIMINATOR_STEPS):
            indices = torch.randint(len(rows), (ROLLOUT_COUNT * ROLLOUT_LENGTH,))
            # Expert actions get the same noise, or the noise alone would identify the policy.
            expert_logits = _compute_expert_logits(
                discriminator, expert_observations[indices], _add_noise(expert_actions[indices])
            )
            expert_loss = softplus(-expert_logits).mean()
            policy_logits = _compute_expert_logits(discriminator, observations, actions)
            apply_gradients(discriminator_optimizer, expert_loss + softplus(policy_logits).mean())
        with torch.no_grad():
            rewards = softplus(_compute_expert_logits(discriminator, observations, actions))
            advantages = _compute_advantages(rewards)
            old_log_densities = _compute_log_densities(actor, observations, actions)
        for _ in range(PPO_EPOCHS):
            ratios = (
                _compute_log_densities(actor, observations, actions) - old_log_densities
            ).exp()
            clipped_ratios = ratios.clip(1 - PPO_CLIP, 1 + PPO_CLIP)
            objective = torch.minimum(ratios * advantages, clipped_ratios * advantages).mean()
            apply_gradients(actor_optimizer, -objective)
        if remaining_rounds % checkpoint_interval == 0:
            checkpoints.append(ImitationPolicy(to_arrays(actor), routes))
    return min(checkpoints, key=compute_validation_error)


def _compute_expert_logits(
    discriminator: Layers, observations: torch.Tensor, actions: torch.Tensor
) -> torch.Tensor:
    """Return the log odds that each of `actions` is from a real flight."""
    inputs = torch.cat([observations, actions.asinh()], dim=-1)
    logits: torch.Tensor = apply_network(discriminator, inputs)[..., 0]
    return logits


def _compute_log_densities(
    actor: Layers, observations: torch.Tensor, actions: torch.Tensor
) -> torch.Tensor:
    """Return the Gaussian log density of `actions` under `actor`, up to a constant."""
    z_scores: torch.Tensor = (actions - apply_network(actor, observations)) / ACTION_STD
    return -(z_scores**2).sum(dim=-1) / 2


@torch.no_grad()
def _collect_rollouts(
    actor: Layers, routes: MeanRoutes, state: RolloutState
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the observations and sampled actions that follow `state`, by step and flight."""
    observations, actions = [], []
    for _ in range(ROLLOUT_LENGTH):
        observations.append(to_tensor(state.compute_observations(routes)))
        actions.append(_add_noise(apply_network(actor, observations[-1])))
        state = state.apply_actions(actions[-1].numpy())
    return torch.stack(observations), torch.stack(actions)


def _add_noise(actions: torch.Tensor) -> torch.Tensor:
    return actions + ACTION_STD * torch.randn(actions.shape)


def _compute_advantages(rewards: torch.Tensor) -> torch.Tensor:
    """Return the discounted returns, standardised across the flights at each step."""
    returns = rewards.clone()
    for step in range(len(returns) - 2, -1, -1):
        returns[step] += DISCOUNT * returns[step + 1]
    return (returns - returns.mean(dim=1, keepdim=True)) / (returns.std(dim=1, keepdim=True) + 1e-6)
