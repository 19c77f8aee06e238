"""The stored model, whose class path and attribute names are stored in `predictor.skops`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ml.actions.inputs import hash_flight_ids
from ml.actions.learners import EstimatorConfig, Learner
from ml.actions.targets import ActionTarget


class Predictor:
    """For each target, the model that `selected_models` names, fitted to `visits`."""

    def __init__(
        self,
        visits: pd.DataFrame,
        selected_models: Mapping[ActionTarget, str],
        config: EstimatorConfig,
    ) -> None:
        self.trained_flights = np.unique(hash_flight_ids(visits))
        self.inputs = {
            model_name: config.fit_transformer(model_name, visits)
            for model_name in set(selected_models.values())
        }
        features = self._compute_features(visits)
        learners = Parallel(n_jobs=-1)(
            delayed(Learner)(
                config.create_estimator(model_name, target),
                target,
                features[model_name],
                target.get_labels(visits),
            )
            for target, model_name in selected_models.items()
        )
        self.learners = [
            (*target, model_name, learner)
            for (target, model_name), learner in zip(selected_models.items(), learners, strict=True)
        ]

    def predict(self, visits: pd.DataFrame) -> dict[ActionTarget, np.ndarray]:
        """Return each target's predicted sizes or class probabilities for `visits`."""
        features = self._compute_features(visits)
        return {
            ActionTarget(target_name, task): learner.predict(features[model_name])
            for target_name, task, model_name, learner in self.learners
        }

    def is_training_flight(self, visits: pd.DataFrame) -> np.ndarray:
        """Return whether each of `visits` belongs to a flight in the training set."""
        return np.isin(hash_flight_ids(visits), self.trained_flights)

    def _compute_features(self, visits: pd.DataFrame) -> dict[str, pd.DataFrame]:
        return {name: transformer.transform(visits) for name, transformer in self.inputs.items()}
