"""Runs a batch of episodes in lockstep, with a network or with random valid actions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ml.resolution.case import ResolutionCase
from ml.resolution.rl.episode import ACTION_SHAPE, ResolutionEpisode, compute_action_masks

if TYPE_CHECKING:
    from torch.nn import Module


def run_episodes(
    cases: Sequence[ResolutionCase], network: Module | None, episode_count: int, seed: int
) -> list[list[ResolutionEpisode]]:
    """Run `episode_count` episodes on each of `cases`, and return them by case.

    A network's first episode on a case is greedy, and the others sample. If `network` is None,
    actions are uniform over those that are valid for the multi agent.
    """
    rng = np.random.default_rng(seed)
    by_case = [[ResolutionEpisode(case, rng) for _ in range(episode_count)] for case in cases]
    episodes = [episode for case_episodes in by_case for episode in case_episodes]
    is_sampled = (np.arange(len(episodes)) % episode_count > 0) | (network is None)
    active_indices, hidden_state = np.arange(len(episodes)), None
    while len(active_indices):
        observations = np.stack([episodes[index].observation for index in active_indices])
        logits, hidden_state = _compute_logits(network, observations, hidden_state)
        # The Gumbel-max trick: the argmax of logits plus Gumbel noise is a sample from them.
        noise = rng.gumbel(size=logits.shape) * is_sampled[active_indices, None]
        actions = np.column_stack(np.unravel_index((logits + noise).argmax(1), ACTION_SHAPE))
        steps = [
            episodes[index].apply_action(*action)
            for index, action in zip(active_indices, actions.tolist(), strict=True)
        ]
        is_active = [not (step.is_terminated or step.is_truncated) for step in steps]
        active_indices = active_indices[is_active]
        hidden_state = hidden_state and tuple(tensor[:, is_active] for tensor in hidden_state)
    return by_case


def _compute_logits(
    network: Module | None, observations: np.ndarray, hidden_state: Any
) -> tuple[np.ndarray, Any]:
    """Return the logits of the flattened actions, and the network's next `hidden_state`."""
    if network is None:
        is_valid = compute_action_masks(observations, "multi").reshape(len(observations), -1)
        return np.where(is_valid, 0.0, -np.inf), None
    import torch

    with torch.no_grad():
        log_probabilities, _, hidden_state = network(torch.from_numpy(observations), hidden_state)
    return log_probabilities.numpy(), hidden_state
