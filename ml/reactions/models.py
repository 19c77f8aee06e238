"""The interface of a reaction model, and the list of implementations."""

import pkgutil
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np

from ml.reactions.dataset import ReactionDataset
from ml.reactions.features import StateFeatures
from warehouse.settings.reactions import ReactionsSettings

MODEL_CLASS_PATHS = {
    "closest_time": "ml.reactions.baselines:ClosestTimeRule",
    "route_distance": "ml.reactions.baselines:RouteDistanceRule",
    "xgboost": "ml.reactions.trees:ReactionTrees",
    "encoder": "ml.reactions.neural.networks:ModeEncoder",
    "vae": "ml.reactions.neural.networks:ReactionVae",
}
"""By stored model name. Imported on use, so that one model does not load another's library."""
RULE_MODEL_NAMES = ("closest_time", "route_distance")
"""The baselines, which have no parameter but their threshold."""
ACTION_MODEL_NAMES = ("xgboost", "vae")
"""The models that predict the action as well as the mode."""


class ReactionScores(NamedTuple):
    """A model's uncalibrated output, with one row per state."""

    mode_scores: np.ndarray
    """Higher where a reaction is more probable."""
    kind_probabilities: np.ndarray | None = None
    """The probabilities of speed, direct and level, given a reaction."""
    quantities: np.ndarray | None = None
    """One column per entry of `QUANTITY_NAMES`."""


class ReactionModel(Protocol):
    """A model that scores states, before thresholds and calibration are applied."""

    @classmethod
    def fit(cls, dataset: ReactionDataset, settings: ReactionsSettings, seed: int) -> Self:
        """Return a model fitted to `dataset`."""

    def predict_scores(self, features: StateFeatures) -> ReactionScores:
        """Return the scores of each state in `features`."""

    def save_parameters(self, path_stem: Path) -> None:
        """Write the model to files whose names are `path_stem` plus a suffix."""

    @classmethod
    def load_parameters(cls, path_stem: Path) -> Self:
        """Return the model that `save_parameters` wrote to `path_stem`."""


def import_model_class(model_name: str) -> type[ReactionModel]:
    """Import and return the class of the model `model_name`."""
    return pkgutil.resolve_name(MODEL_CLASS_PATHS[model_name])
