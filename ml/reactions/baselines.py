"""Baseline rules that predict a reaction when one neighbour feature is below a threshold."""

from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from ml.reactions.dataset import ReactionDataset
from ml.reactions.features import StateFeatures
from ml.reactions.models import ReactionScores
from warehouse.features.reactions.states import MAX_NEIGHBOURS
from warehouse.settings.reactions import ReactionsSettings


class ThresholdRule:
    """A model with no parameters. The controller fits and stores its threshold."""

    feature_name: ClassVar[str]

    @classmethod
    def fit(cls, dataset: ReactionDataset, settings: ReactionsSettings, seed: int) -> Self:
        """Return the rule, which does not depend on `dataset`."""
        return cls()

    def predict_scores(self, features: StateFeatures) -> ReactionScores:
        """Score each state by the negated minimum of `feature_name` over its neighbours."""
        names = (f"neighbour{rank + 1}_{self.feature_name}" for rank in range(MAX_NEIGHBOURS))
        return ReactionScores(-np.fmin.reduce([features.get_column(name) for name in names]))

    def save_parameters(self, path_stem: Path) -> None:
        """Write no file, as the rule has no parameters."""

    @classmethod
    def load_parameters(cls, path_stem: Path) -> Self:
        """Return the rule without reading a file."""
        return cls()


class ClosestTimeRule(ThresholdRule):
    """Thresholds the time to the closest approach."""

    feature_name = "closest_s"


class RouteDistanceRule(ThresholdRule):
    """Thresholds the miss distance along the planned routes."""

    feature_name = "route_nm"
