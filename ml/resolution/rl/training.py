"""Trains one agent with PPO, with progress logging and resumable checkpoints."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv

from ml.resolution.case import ResolutionCase
from ml.resolution.rl.environment import HotspotResolutionEnv
from ml.resolution.rl.networks import NETWORK_CLASSES, get_weights_path
from ml.resolution.rl.policies import AttentionPolicy, LstmPolicy
from warehouse.settings.resolution import ResolutionSettings

ENVIRONMENT_COUNT = 64
CHECKPOINT_INTERVAL_S = 10

log = logging.getLogger(__name__)


class AgentTrainingConfig(NamedTuple):
    """Which agent to train, with which network design, for how many environment steps."""

    agent: str
    design: str
    step_count: int
    seed: int

    @property
    def name(self) -> str:
        """The agent's `player` value in the result tables."""
        return self.agent if self.design == "attention" else f"{self.agent} (LSTM)"


class TrainedAgent(NamedTuple):
    """A trained network with its learning curve."""

    config: AgentTrainingConfig
    network: torch.nn.Module
    curve: list[dict[str, Any]]
    """For each update: step_count, and the mean_return and solved_share of its episodes."""


def list_training_configs(settings: ResolutionSettings, seed: int) -> list[AgentTrainingConfig]:
    """List the agents to train. The first, `multi` if it is included, proposes for `resolve`."""
    multi_steps, single_kind_steps = settings.training_steps, (settings.training_steps + 1) // 2
    configs = [
        AgentTrainingConfig(
            agent, settings.design, multi_steps if agent == "multi" else single_kind_steps, seed
        )
        for agent in sorted(set(settings.agents), key=lambda name: (name != "multi", name))
    ]
    if settings.compares_designs:
        configs += [
            AgentTrainingConfig("multi", design, multi_steps, seed)
            for design in NETWORK_CLASSES
            if design != settings.design
        ]
    return configs


def train_agent(
    cases: Sequence[ResolutionCase], config: AgentTrainingConfig, checkpoint_directory: Path
) -> TrainedAgent:
    """Train on `cases`, resuming from the agent's checkpoint in `checkpoint_directory`, if any."""
    torch.set_num_threads(1)  # the networks are too small to gain from more threads
    create_environment = partial(HotspotResolutionEnv, agent=config.agent, cases=cases)
    algorithm: Any = PPO if config.design == "attention" else RecurrentPPO
    model = algorithm(
        AttentionPolicy if config.design == "attention" else LstmPolicy,
        DummyVecEnv([create_environment] * ENVIRONMENT_COUNT),
        batch_size=256,
        clip_range=0.2,
        policy_kwargs={"agent": config.agent},
        seed=config.seed,
        device="cpu",
        **_select_hyperparameters(config, cases[0].config.settings.preset),
    )
    model.set_logger(Logger(None, []))
    checkpoint_path = get_weights_path(checkpoint_directory, config.agent, config.design)
    callback = _CheckpointCallback(config, checkpoint_path)
    callback.restore_checkpoint(model)
    if model.num_timesteps < config.step_count:
        model.learn(config.step_count - model.num_timesteps, callback, reset_num_timesteps=False)
    return TrainedAgent(config, model.policy.network, callback.curve)


def _select_hyperparameters(config: AgentTrainingConfig, preset: str) -> dict[str, Any]:
    """Return PPO's keyword arguments for `preset`."""
    if preset == "paper":
        return {
            "n_steps": (16_384 if config.agent == "multi" else 8192) // ENVIRONMENT_COUNT,
            "learning_rate": LinearSchedule(3e-4, 0, 1),
            "ent_coef": 0.05,
            "n_epochs": 10,
            "gamma": 0.99,
            "gae_lambda": 0.95,
        }
    return {
        "n_steps": (2048 if config.step_count > 20_000 else 512) // ENVIRONMENT_COUNT,
        "learning_rate": LinearSchedule(4e-3 if config.design == "attention" else 1e-3, 0, 1),
        "ent_coef": 0.01,
        "n_epochs": 4,
        "gamma": 0.97,
        "gae_lambda": 0.9,
    }


class _CheckpointCallback(BaseCallback):
    """Records the learning curve, and periodically writes a checkpoint to `path`."""

    def __init__(self, config: AgentTrainingConfig, path: Path) -> None:
        super().__init__()
        self.config, self.path, self.last_saved_s = config, path, time.monotonic()
        self.curve: list[dict[str, Any]] = []
        self.running_returns = np.zeros(ENVIRONMENT_COUNT)
        self.finished_episodes: list[tuple[float, bool]] = []

    def restore_checkpoint(self, model: Any) -> None:
        """Load the checkpoint into `model` if one exists, and reseed it for the remaining steps."""
        if self.path.exists():
            checkpoint = torch.load(self.path, weights_only=True)
            model.policy.network.load_state_dict(checkpoint["network"])
            model.policy.optimizer.load_state_dict(checkpoint["optimizer"])
            model.num_timesteps, self.curve = checkpoint["step_count"], checkpoint["curve"]
            model.set_random_seed(self.config.seed + model.num_timesteps)
            log.info("Agent %s resumes at step %s.", self.config.name, f"{model.num_timesteps:,}")

    def save_checkpoint(self) -> None:
        """Write the checkpoint atomically, and log the progress."""
        policy: Any = self.model.policy
        checkpoint = {
            "network": policy.network.state_dict(),
            "optimizer": policy.optimizer.state_dict(),
            "step_count": self.num_timesteps,
            "curve": self.curve,
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(checkpoint, temporary_path := self.path.with_suffix(".draft"))
        temporary_path.replace(self.path)
        self.last_saved_s = time.monotonic()
        if self.curve:
            config, point = self.config, self.curve[-1]
            progress = min(self.num_timesteps / config.step_count, 1)
            log.info(
                f"Agent {config.name}: {progress:.0%} of {config.step_count:,} steps, solving "
                f"{point['solved_share']:.0%}, mean return {point['mean_return']:.2f}."
            )

    def _on_step(self) -> bool:
        self.running_returns += self.locals["rewards"]
        for index in np.flatnonzero(self.locals["dones"]):
            is_success = self.locals["infos"][index]["is_success"]
            self.finished_episodes.append((self.running_returns[index], is_success))
            self.running_returns[index] = 0
        return True

    def _on_rollout_end(self) -> None:
        if self.finished_episodes:
            mean_return, solved_share = np.mean(self.finished_episodes, axis=0).tolist()
            point = {"mean_return": mean_return, "solved_share": solved_share}
            self.curve.append({"step_count": self.num_timesteps, **point})
            self.finished_episodes.clear()

    def _on_rollout_start(self) -> None:
        if time.monotonic() - self.last_saved_s >= CHECKPOINT_INTERVAL_S:
            self.save_checkpoint()

    def _on_training_end(self) -> None:
        self.save_checkpoint()
