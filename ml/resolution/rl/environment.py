"""The Gymnasium environment `ml.resolution:HotspotResolution-v0`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ml.resolution.case import ResolutionCase
from ml.resolution.dataset_file import SPLITS
from ml.resolution.rl.episode import (
    ACTION_KIND_NAMES,
    ACTION_SHAPE,
    OBSERVATION_SIZE,
    ResolutionEpisode,
    compute_action_masks,
)
from warehouse.errors import SectorwiseError


class HotspotResolutionEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Each episode is one forecast hotspot, from `cases` or else a `split` of the `workspace`.

    `agent` is `multi` or the one kind of clearance that is allowed. The environments in a process
    share their dataset.
    """

    def __init__(
        self,
        workspace: Path | str | None = None,
        agent: str = "multi",
        split: str = "training",
        cases: Sequence[ResolutionCase] | None = None,
    ) -> None:
        if agent not in ("multi", *ACTION_KIND_NAMES):
            raise SectorwiseError(
                f"agent must be multi or one of {', '.join(ACTION_KIND_NAMES)}, not {agent!r}."
            )
        if split not in SPLITS:
            raise SectorwiseError(f"split must be training or test, not {split!r}.")
        if cases is None:
            from ml.resolution.dataset import load_dataset
            from warehouse.store.workspace import Workspace

            cases = getattr(load_dataset(Workspace(workspace)), split)
        self.cases, self.agent = cases, agent
        self.observation_space = spaces.Box(-1, 1, (OBSERVATION_SIZE,), np.float32)
        self.action_space = spaces.MultiDiscrete(list(ACTION_SHAPE))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start an episode on the case at index `options["scenario"]`, or on a random one."""
        super().reset(seed=seed)
        index = (options or {}).get("scenario", int(self.np_random.integers(len(self.cases))))
        self.episode = ResolutionEpisode(self.cases[index], self.np_random)
        return self.episode.observation, {"scenario": index}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Apply `action`, which is an aircraft, a type and a choice. A masked action waits."""
        aircraft, action_type, choice = indices = np.asarray(action).tolist()
        if not all(0 <= index < size for index, size in zip(indices, ACTION_SHAPE, strict=True)):
            raise ValueError(f"{action} is outside the action space, {self.action_space}.")
        is_allowed = self.agent in ("multi", ACTION_KIND_NAMES[action_type - 1])
        result = self.episode.apply_action(aircraft, action_type if is_allowed else 0, choice)
        trial = self.episode.trial
        info = {
            "is_success": trial.is_solved,
            "added_mtcas": trial.added_mtca_count,
            "added_hotspots": trial.added_hotspot_count,
            "clearance_count": len(self.episode.clearances),
        }
        return self.episode.observation, *result, info

    def valid_actions(self) -> np.ndarray:
        """Return the mask by aircraft, type and choice: the actions that issue, and one wait."""
        return np.asarray(compute_action_masks(self.episode.observation[None], self.agent)[0])
