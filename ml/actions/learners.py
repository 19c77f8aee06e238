"""The four models: the majority baseline, the paper's forest and XGBoost, and the context model.

The path of `Learner` and its attribute names are stored in `predictor.skops`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from xgboost import XGBClassifier, XGBRegressor

from ml.actions.inputs import ContextInputs, PaperInputs
from ml.actions.targets import ActionTarget
from warehouse.settings.actions import ActionsSettings, EnsembleSize

MODEL_NAMES = ("majority", "forest", "xgboost", "context")
PAPER_MODEL_NAMES = ("forest", "xgboost")
MIN_PROBABILITY = 1e-3


@dataclass(frozen=True)
class EstimatorConfig:
    """The hyperparameters and seed that, with the training data, determine a fitted model."""

    settings: ActionsSettings
    seed: int
    tuned_sizes: Mapping[tuple[str, ActionTarget], EnsembleSize] = field(default_factory=dict)
    """By model name and target: overrides of the sizes in `settings`."""

    def fit_transformer(
        self, model_name: str, train_visits: pd.DataFrame
    ) -> PaperInputs | ContextInputs:
        """Return the feature transformer of `model_name`, fitted to `train_visits`."""
        if model_name == "context":
            return ContextInputs(train_visits, self.settings.precedent_count)
        return PaperInputs(train_visits)

    def create_estimator(self, model_name: str, target: ActionTarget) -> Any:
        """Return an unfitted estimator, single-threaded as folds and targets run in parallel."""
        is_classifier = target.task == "class"
        if model_name == "majority":
            return DummyClassifier() if is_classifier else DummyRegressor()
        forest_class = RandomForestClassifier if is_classifier else RandomForestRegressor
        if model_name == "context":
            return forest_class(
                self.settings.context_trees,
                min_samples_leaf=3,
                max_features="sqrt",
                oob_score=is_classifier,
                random_state=self.seed,
            )
        setting_name = f"{model_name}_{'classifier' if is_classifier else 'regressor'}"
        tree_count, max_depth = self.tuned_sizes.get(
            (model_name, target), getattr(self.settings, setting_name)
        )
        booster_class = XGBClassifier if is_classifier else XGBRegressor
        return (forest_class if model_name == "forest" else booster_class)(
            n_estimators=tree_count, max_depth=max_depth, n_jobs=1, random_state=self.seed
        )


class Learner:
    """An estimator fitted to one target, with temperature scaling if it has out-of-bag votes."""

    def __init__(
        self, estimator: Any, target: ActionTarget, features: pd.DataFrame, labels: pd.Series
    ) -> None:
        self.class_count = target.class_count if target.task == "class" else 0
        self.temperature = 1.0
        encoded_labels = labels.to_numpy()
        if self.class_count:
            # XGBoost requires consecutive class indices, and at least two classes.
            self.classes, encoded_labels = np.unique(encoded_labels, return_inverse=True)
            estimator = estimator if len(self.classes) > 1 else DummyClassifier()
        self.estimator = estimator.fit(features.to_numpy(float), encoded_labels)
        if hasattr(estimator, "oob_decision_function_"):
            self.temperature = _fit_temperature(estimator.oob_decision_function_, encoded_labels)

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        """Return a size per row of `features`, or a probability per row and class."""
        if not self.class_count:
            return self.estimator.predict(features.to_numpy(float))
        probabilities = np.zeros((len(features), self.class_count))
        probabilities[:, self.classes] = self.estimator.predict_proba(features.to_numpy(float))
        return softmax(_compute_logits(probabilities) / self.temperature, axis=1)


def _compute_logits(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, MIN_PROBABILITY))


def _fit_temperature(out_of_bag_votes: np.ndarray, labels: np.ndarray) -> float:
    """Return the softmax temperature that minimises the log loss of `out_of_bag_votes`."""
    logits = _compute_logits(np.nan_to_num(out_of_bag_votes))

    def compute_log_loss(temperature: float) -> float:
        return -log_softmax(logits / temperature, axis=1)[np.arange(len(labels)), labels].mean()

    return float(minimize_scalar(compute_log_loss, bounds=(0.3, 3), method="bounded").x)
