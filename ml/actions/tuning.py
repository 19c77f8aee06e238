"""The paper's grid search over the number of trees and their maximum depth."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import accuracy_score, r2_score

from ml.actions.learners import PAPER_MODEL_NAMES, EstimatorConfig, Learner
from ml.actions.targets import JOINT_TARGET, SINGLE_TARGETS, ActionTarget
from ml.common.splits import assign_time_folds

SEARCH_COLUMNS = ["model", "target", "task"]
GRID_COLUMNS = [*SEARCH_COLUMNS, "trees", "depth"]


def tune_ensemble_sizes(
    visits: pd.DataFrame, config: EstimatorConfig
) -> tuple[EstimatorConfig, pd.DataFrame]:
    """Return `config` with each paper model's best size, and every grid point's mean score."""
    folds = assign_time_folds(visits["flight_id"], visits["entered_at"], config.settings.grid_folds)
    fold_rows = Parallel(n_jobs=-1)(
        delayed(_score_grid)(visits[folds != fold], visits[folds == fold], name, target, config)
        for name in PAPER_MODEL_NAMES
        for target in (*SINGLE_TARGETS, JOINT_TARGET)
        for fold in np.unique(folds)
    )
    fold_scores = pd.DataFrame(
        [row for rows in fold_rows for row in rows], columns=[*GRID_COLUMNS, "score"]
    )
    scores = fold_scores.fillna({"score": 0}).groupby(GRID_COLUMNS, as_index=False).mean()
    best_rows = scores.loc[scores.groupby(SEARCH_COLUMNS)["score"].idxmax()]
    tuned_sizes = {
        (row.model, ActionTarget(row.target, row.task)): (int(row.trees), int(row.depth))
        for row in best_rows.itertuples()
    }
    return replace(config, tuned_sizes=tuned_sizes), scores


def _score_grid(
    train_visits: pd.DataFrame,
    test_visits: pd.DataFrame,
    model_name: str,
    target: ActionTarget,
    config: EstimatorConfig,
) -> list[tuple[Any, ...]]:
    """Score the grid with one fit per depth: a smaller ensemble is a prefix of the largest."""
    transformer = config.fit_transformer(model_name, train_visits)
    train_features = transformer.transform(train_visits)
    test_features = transformer.transform(test_visits).to_numpy(float)
    test_labels, tree_counts, rows = target.get_labels(test_visits), config.settings.grid_trees, []
    for depth in config.settings.grid_depths:
        estimator = config.create_estimator(model_name, target)
        estimator.set_params(n_estimators=max(tree_counts), max_depth=depth)
        learner = Learner(estimator, target, train_features, target.get_labels(train_visits))
        for tree_count in tree_counts:
            predictions = _predict_with_first_trees(learner.estimator, tree_count, test_features)
            if target.task == "class":
                score = accuracy_score(test_labels, learner.classes[predictions])
            else:
                score = r2_score(test_labels, predictions)
            rows.append((model_name, *target, tree_count, depth, score))
    return rows


def _predict_with_first_trees(estimator: Any, tree_count: int, features: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "get_booster"):
        return estimator.predict(features, iteration_range=(0, tree_count))
    if hasattr(estimator, "estimators_"):
        estimator = copy(estimator)
        estimator.estimators_ = estimator.estimators_[:tree_count]
    return estimator.predict(features)
