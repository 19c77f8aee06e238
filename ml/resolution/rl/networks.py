"""The agents' networks: the paper's LSTM, and attention over aircraft. Both end in three heads.

The attribute names of layers, such as `own`, are the keys of stored state dicts.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ml.resolution.kernels.features import MEMBER_WIDTH, NEARBY_COUNT, NEARBY_WIDTH, PRESENCE
from ml.resolution.rl.episode import (
    ACTION_SHAPE,
    CONTEXT_OFFSET,
    NEARBY_OFFSET,
    OBSERVATION_SIZE,
    OBSERVED_MEMBER_COUNT,
    compute_action_masks,
)

EMBEDDING_SIZE, LSTM_HIDDEN_SIZE = 48, 128
MASKED_LOGIT = -1e4
"""Finite, so that the entropy of a masked action is zero and not NaN."""


class ActionHeads(nn.Module):
    """A factored distribution: the aircraft, the type given it, and the choice given both."""

    def __init__(self, input_size: int, agent: str) -> None:
        super().__init__()
        _, type_count, choice_count = ACTION_SHAPE
        self.agent, self.head_sizes = agent, [1, type_count, type_count * choice_count]
        self.logits = nn.Linear(input_size, sum(self.head_sizes))
        nn.init.normal_(self.logits.weight, std=0.01)
        nn.init.zeros_(self.logits.bias)

    def forward(self, member_embeddings: Tensor, observations: Tensor) -> Tensor:
        """Return the log probability of each joint action, flattened."""
        is_valid = torch.from_numpy(compute_action_masks(observations.numpy(), self.agent))
        aircraft_logits, type_logits, choice_logits = self.logits(member_embeddings).split(
            self.head_sizes, dim=-1
        )
        is_type_valid = is_valid.any(3)
        return (
            _apply_log_softmax(aircraft_logits[..., 0], is_type_valid.any(2))[:, :, None, None]
            + _apply_log_softmax(type_logits, is_type_valid)[..., None]
            + _apply_log_softmax(choice_logits.reshape(is_valid.shape), is_valid)
        ).flatten(1)


def _apply_log_softmax(logits: Tensor, is_valid: Tensor) -> Tensor:
    """Normalise the last dimension of `logits` over the entries that `is_valid` marks."""
    # Softmax over the first dimension is several times faster than over a short last one.
    return logits.masked_fill(~is_valid, MASKED_LOGIT).movedim(-1, 0).log_softmax(0).movedim(0, -1)


class AttentionNetwork(nn.Module):
    """Embeds every aircraft with shared weights, and attends from the members to all aircraft."""

    def __init__(self, agent: str) -> None:
        super().__init__()
        size = EMBEDDING_SIZE
        self.own, self.others = nn.Linear(MEMBER_WIDTH, size), nn.Linear(NEARBY_WIDTH, size)
        self.context = nn.Linear(OBSERVATION_SIZE - CONTEXT_OFFSET, size)
        self.query, self.mix = nn.Linear(size, size), nn.Linear(2 * size, size)
        self.heads = ActionHeads(size + MEMBER_WIDTH, agent)
        self.critic = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, 1))

    def forward(self, observations: Tensor, hidden_state: Any = None) -> tuple[Tensor, Tensor, Any]:
        """Return the log probabilities, the values, and None: it has no `hidden_state`."""
        members = observations[:, :NEARBY_OFFSET].reshape(-1, OBSERVED_MEMBER_COUNT, MEMBER_WIDTH)
        nearby = observations[:, NEARBY_OFFSET:CONTEXT_OFFSET]
        nearby, context = (
            nearby.reshape(-1, NEARBY_COUNT, NEARBY_WIDTH),
            observations[:, CONTEXT_OFFSET:],
        )
        embeddings = (self.own(members) + self.context(context)[:, None]).relu()
        keys = torch.cat([embeddings, self.others(nearby).relu()], dim=1)
        is_present = torch.cat([members[:, :, PRESENCE], nearby[:, :, 0]], dim=1) > 0
        scores = self.query(embeddings) @ keys.mT / EMBEDDING_SIZE**0.5
        attended = scores.masked_fill(~is_present[:, None], MASKED_LOGIT).softmax(-1) @ keys
        embeddings = embeddings + self.mix(torch.cat([embeddings, attended], dim=-1)).relu()
        pooled = (embeddings * is_present[:, :OBSERVED_MEMBER_COUNT, None]).mean(dim=1)
        log_probabilities = self.heads(torch.cat([embeddings, members], dim=-1), observations)
        return log_probabilities, self.critic(pooled), None


class LstmNetwork(nn.Module):
    """The paper's network: a shared body of LSTM and dense layers over the whole observation."""

    def __init__(self, agent: str) -> None:
        super().__init__()
        size = LSTM_HIDDEN_SIZE
        self.lstm = nn.LSTM(OBSERVATION_SIZE, size)
        self.body = nn.Sequential(nn.Linear(size, size), nn.Tanh())
        self.given_aircraft = nn.Sequential(
            nn.Linear(size, OBSERVED_MEMBER_COUNT * EMBEDDING_SIZE), nn.Tanh()
        )
        self.heads, self.critic = ActionHeads(EMBEDDING_SIZE, agent), nn.Linear(size, 1)

    def forward(self, observations: Tensor, hidden_state: Any = None) -> tuple[Tensor, Tensor, Any]:
        """Return the log probabilities, the values and the next `hidden_state`."""
        lstm_outputs, hidden_state = self.lstm(observations[None], hidden_state)
        return *self.apply_heads(observations, lstm_outputs[0]), hidden_state

    def apply_heads(self, observations: Tensor, lstm_outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log probabilities and the values for `lstm_outputs`."""
        latent = self.body(lstm_outputs)
        embeddings = self.given_aircraft(latent).reshape(-1, OBSERVED_MEMBER_COUNT, EMBEDDING_SIZE)
        return self.heads(embeddings, observations), self.critic(latent)


NETWORK_CLASSES = {"attention": AttentionNetwork, "lstm": LstmNetwork}
"""By the `design` setting."""


def get_weights_path(directory: Path, agent: str, design: str) -> Path:
    """Return the path in `directory` whose name encodes `agent` and `design`."""
    return directory / f"{agent}-{design}.pt"


def save_network(network: nn.Module, path: Path) -> None:
    """Write the weights of `network` to a `path` from `get_weights_path`."""
    torch.save(network.state_dict(), path)


def load_network(path: Path) -> nn.Module:
    """Load the network at a `path` from `get_weights_path`, without unpickling any code."""
    agent, design = path.stem.split("-")
    network: nn.Module = NETWORK_CLASSES[design](agent)
    network.load_state_dict(torch.load(path, weights_only=True))
    return network
