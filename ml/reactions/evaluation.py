"""Cross-validates every reaction model on the same held-out flights."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.reactions.controller import LearnedController, PredictedReactions, fit_controller
from ml.reactions.dataset import ReactionDataset, split_flights
from ml.reactions.features import StateFeatures
from ml.reactions.metrics import score_actions
from ml.reactions.models import ACTION_MODEL_NAMES, MODEL_CLASS_PATHS
from ml.reactions.targets import QUANTITY_NAMES, extract_quantities
from warehouse.settings.reactions import ReactionsSettings

log = logging.getLogger(__name__)


class HeldOutReactions(NamedTuple):
    """A controller's predictions for held-out states, at both of its thresholds."""

    reactions: PredictedReactions
    """The predictions at the threshold for all rows."""
    balanced_actions: np.ndarray
    """The action codes at the threshold for balanced rows."""


def predict_held_out(controller: LearnedController, features: StateFeatures) -> HeldOutReactions:
    """Apply `controller` to `features` at both of its thresholds."""
    scores = controller.model.predict_scores(features)
    balanced_actions = controller.decide_reactions(scores, "balanced").action
    return HeldOutReactions(controller.decide_reactions(scores), balanced_actions)


def concatenate_predictions(
    batches: Sequence[HeldOutReactions], order: np.ndarray | slice = slice(None)
) -> HeldOutReactions:
    """Concatenate the rows of `batches`, and index the result by `order`."""
    columns = zip(*((*batch.reactions, batch.balanced_actions) for batch in batches), strict=True)
    *reactions, balanced_actions = (np.concatenate(column)[order] for column in columns)
    return HeldOutReactions(PredictedReactions(*reactions), balanced_actions)


def cross_validate_models(
    dataset: ReactionDataset,
    folds: np.ndarray,
    setting: str,
    settings: ReactionsSettings,
    seed: int,
    model_names: Sequence[str] = tuple(MODEL_CLASS_PATHS),
) -> tuple[dict[str, HeldOutReactions], str]:
    """Return each model's out-of-fold predictions, and the model with the best validation F1.

    `folds` gives the fold index of each row of `dataset`.
    """
    fold_predictions: dict[str, list[HeldOutReactions]] = {name: [] for name in model_names}
    f1_sums = dict.fromkeys(model_names, 0.0)
    for fold in np.unique(folds):
        log.info("Fold %d of %d, %s.", fold + 1, folds.max() + 1, setting)
        test_features = dataset.features.take_rows(np.flatnonzero(folds == fold))
        training_rows = np.flatnonzero(folds != fold)
        split = split_flights(dataset, training_rows, settings.validation_share, seed)
        for name in model_names:
            controller = fit_controller(setting, name, split, settings, seed)
            fold_predictions[name].append(predict_held_out(controller, test_features))
            f1_sums[name] += controller.parameters.validation_f1
    order = np.argsort(np.argsort(folds, kind="stable"))
    predictions = {
        name: concatenate_predictions(batches, order) for name, batches in fold_predictions.items()
    }
    return predictions, max(f1_sums, key=f1_sums.__getitem__)


def score_predictions(
    model_name: str,
    labels: pd.DataFrame,
    predictions: HeldOutReactions,
    c0_state_count: int,
    tolerance_s: float,
) -> pd.DataFrame:
    """Return the rows of `results.reaction_scores` for one model, without the `setting` column."""
    reactions, include_kinds = predictions.reactions, model_name in ACTION_MODEL_NAMES
    actions_by_weighting = {"balanced": predictions.balanced_actions, "all": reactions.action}
    rows = [
        {"rows": weighting, **row}
        for weighting, actions in actions_by_weighting.items()
        for row in score_actions(
            labels, actions, weighting, c0_state_count, tolerance_s, include_kinds=include_kinds
        )
    ]
    # A model that predicts only modes returns median quantities, which are the baseline here.
    for name, true_values, predicted_values in zip(
        QUANTITY_NAMES, extract_quantities(labels).T, reactions.quantities.T, strict=True
    ):
        if (is_known := np.isfinite(true_values)).any():
            mean_error = float(np.abs(predicted_values - true_values)[is_known].mean())
            rows.append({"rows": "all", "target": name, "metric": "mae", "value": mean_error})
    return pd.DataFrame(rows).assign(model=model_name)
