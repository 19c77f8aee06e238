"""The networks as policies for Stable-Baselines3's PPO and its recurrent variant."""

from typing import Any

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor

from ml.resolution.rl.episode import ACTION_SHAPE
from ml.resolution.rl.networks import LSTM_HIDDEN_SIZE, AttentionNetwork, LstmNetwork

_ACTIONS = torch.cartesian_prod(*map(torch.arange, ACTION_SHAPE))
_STRIDES = torch.tensor([ACTION_SHAPE[1] * ACTION_SHAPE[2], ACTION_SHAPE[2], 1])


def _sample_actions(log_probabilities: Tensor, deterministic: bool) -> tuple[Tensor, Tensor]:
    """Return sampled actions, or the modes if `deterministic`, and their log probabilities."""
    indices = (
        log_probabilities.argmax(1, True)
        if deterministic
        else log_probabilities.exp().multinomial(1)
    )
    return _ACTIONS[indices[:, 0]], log_probabilities.gather(1, indices)[:, 0]


def _score_actions(log_probabilities: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the log probabilities of `actions`, and the exact entropy of each distribution."""
    indices = (actions.long() * _STRIDES).sum(1, keepdim=True)
    clamped = log_probabilities.clamp(min=-30)  # smaller exponentials are denormal, and slow
    return log_probabilities.gather(1, indices)[:, 0], -(clamped.exp() * clamped).sum(1)


class AttentionPolicy(ActorCriticPolicy):
    """`AttentionNetwork` behind PPO's policy interface."""

    def __init__(self, *spaces_and_schedule: Any, agent: str, **options: Any) -> None:
        options["net_arch"] = []
        super().__init__(*spaces_and_schedule, **options)
        self.network = AttentionNetwork(agent)
        self.optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """Return actions for the observations `obs`, the values and the log probabilities."""
        log_probabilities, values, _ = self.network(obs)
        actions, action_log_probabilities = _sample_actions(log_probabilities, deterministic)
        return actions, values, action_log_probabilities

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the values of `obs`, the log probabilities of `actions` and the entropies."""
        log_probabilities, values, _ = self.network(obs)
        return values, *_score_actions(log_probabilities, actions)

    def predict_values(self, obs: Any) -> Any:
        """Return the critic's values for the observations `obs`."""
        return self.network(obs)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self.forward(observation, deterministic)[0]


class LstmPolicy(RecurrentActorCriticPolicy):
    """`LstmNetwork` behind the recurrent policy interface. Actor and critic share the LSTM."""

    def __init__(self, *spaces_and_schedule: Any, agent: str, **options: Any) -> None:
        options |= {
            "lstm_hidden_size": LSTM_HIDDEN_SIZE,
            "shared_lstm": True,
            "enable_critic_lstm": False,
            "net_arch": [],
        }
        super().__init__(*spaces_and_schedule, **options)
        self.network = LstmNetwork(agent)
        self.lstm_actor = self.network.lstm
        self.optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)

    def forward(  # type: ignore[override]
        self,
        obs: Tensor,
        lstm_states: RNNStates,
        episode_starts: Tensor,
        deterministic: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        """Return actions for `obs`, the values, the log probabilities and the next LSTM states."""
        log_probabilities, values, state = self._run_network(obs, lstm_states.pi, episode_starts)
        actions, action_log_probabilities = _sample_actions(log_probabilities, deterministic)
        return actions, values, action_log_probabilities, RNNStates(state, state)

    def evaluate_actions(  # type: ignore[override]
        self, obs: Tensor, actions: Tensor, lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the values of `obs`, the log probabilities of `actions` and the entropies."""
        log_probabilities, values, _ = self._run_network(obs, lstm_states.pi, episode_starts)
        return values, *_score_actions(log_probabilities, actions)

    def predict_values(  # type: ignore[override]
        self, obs: Tensor, lstm_states: Any, episode_starts: Tensor
    ) -> Tensor:
        """Return the critic's values for the observations `obs`."""
        return self._run_network(obs, lstm_states, episode_starts)[1]

    def _predict(  # type: ignore[override]
        self, observation: Tensor, lstm_states: Any, episode_starts: Tensor, deterministic: bool
    ) -> tuple[Tensor, Any]:
        log_probabilities, _, state = self._run_network(observation, lstm_states, episode_starts)
        return _sample_actions(log_probabilities, deterministic)[0], state

    def _run_network(
        self, observations: Tensor, hidden_state: Any, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Any]:
        """Run the network on sequences, resetting `hidden_state` at `episode_starts`."""
        lstm_outputs, hidden_state = self._process_sequence(
            observations, hidden_state, episode_starts, self.lstm_actor
        )
        return *self.network.apply_heads(observations, lstm_outputs), hidden_state
