"""Cross-validates every model on the same folds, and scores the held-out predictions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score, r2_score

from ml.actions.learners import MODEL_NAMES, EstimatorConfig, Learner
from ml.actions.targets import (
    ACTION_NAMES,
    DURATION_TARGET,
    JOINT_TARGET,
    SINGLE_TARGETS,
    ActionTarget,
)
from warehouse.store.runs import Metric

type ModelOutputs = dict[tuple[str, ActionTarget], np.ndarray]
"""By model name and target: a size per visit, or a probability per visit and class."""

SELECTION_METRICS = {"class": "log_loss", "size": "mae"}


@dataclass(frozen=True)
class HeldOutActions:
    """Each model's outputs for `visits`, from fits that excluded the visits' flights."""

    visits: pd.DataFrame
    outputs: ModelOutputs
    importances: pd.DataFrame
    """Rows of `results.action_importances`: the means over the folds."""


def cross_validate_models(
    visits: pd.DataFrame, folds: np.ndarray, test_folds: np.ndarray, config: EstimatorConfig
) -> HeldOutActions:
    """Hold out each of `test_folds` in turn. `folds` gives the fold of each of `visits`."""
    # Processes, because scikit-learn holds the GIL for much of the time that small trees take.
    fold_results = Parallel(n_jobs=-1)(
        delayed(_evaluate_fold)(visits[folds != fold], visits[folds == fold], model_name, config)
        for model_name in MODEL_NAMES
        for fold in test_folds
    )
    fold_outputs, fold_importances = zip(*fold_results, strict=True)
    outputs = {
        key: np.concatenate([output[key] for output in fold_outputs if key in output])
        for key in dict.fromkeys(key for output in fold_outputs for key in output)
    }
    # The context model treats the actions as independent, as the 27 joint classes are sparse.
    marginals = (outputs["context", ActionTarget(name, "class")] for name in ACTION_NAMES)
    outputs["context", JOINT_TARGET] = np.einsum("ns,nv,nc->nsvc", *marginals).reshape(-1, 27)

    key_columns = ["model", "target", "feature"]
    shares = pd.DataFrame(
        [row for rows in fold_importances for row in rows], columns=[*key_columns, "share"]
    )
    importances = (shares.groupby(key_columns).sum() / len(test_folds)).reset_index()
    test_visits = pd.concat(visits[folds == fold] for fold in test_folds)
    return HeldOutActions(test_visits, outputs, importances)


def compute_metrics(
    held_out: HeldOutActions, selection: np.ndarray | slice = slice(None)
) -> Iterator[Metric]:
    """Yield each model's metrics for each target, on the visits that `selection` indexes."""
    visits = held_out.visits.iloc[selection]
    for (model_name, target), all_outputs in held_out.outputs.items():
        labels, outputs = target.get_labels(visits).to_numpy(), all_outputs[selection]
        if target.task == "size":
            scores = {"mae": np.abs(outputs - labels).mean()}
            scores |= {"r2": r2_score(labels, outputs)} if len(labels) > 1 else {}
        else:
            baseline_classes = held_out.outputs["majority", target][selection].argmax(axis=1)
            scores = _score_classifier(labels, outputs, baseline_classes, visits["flight_id"])
        for metric_name, value in scores.items():
            yield Metric(model_name, target.name, metric_name, float(value))


def compute_monthly_scores(held_out: HeldOutActions) -> pd.DataFrame:
    """Return the rows of `results.action_month_scores`."""
    months = held_out.visits["entered_at"].dt.to_period("M").dt.start_time
    scores = pd.concat(
        pd.DataFrame(compute_metrics(held_out, (months == month).to_numpy())).assign(month=month)
        for month in months.unique()
    )
    return scores[["month", "model", "target", "metric", "value"]]


def select_models(metrics: list[Metric]) -> dict[ActionTarget, str]:
    """Return, for each target, the model with the lowest held-out error, even the baseline."""
    errors = {(metric.model, metric.target, metric.metric): metric.value for metric in metrics}
    return {
        target: min(
            MODEL_NAMES,
            key=lambda name: errors.get(
                (name, target.name, SELECTION_METRICS[target.task]), np.inf
            ),
        )
        for target in (*SINGLE_TARGETS, DURATION_TARGET)
    }


def _evaluate_fold(
    train_visits: pd.DataFrame, test_visits: pd.DataFrame, model_name: str, config: EstimatorConfig
) -> tuple[ModelOutputs, list[tuple[str, str, str, float]]]:
    """Fit `model_name` to each target, and return its test outputs and feature importances."""
    extra_targets = {
        "majority": (JOINT_TARGET, DURATION_TARGET),
        "context": (DURATION_TARGET,),
    }.get(model_name, (JOINT_TARGET,))
    transformer = config.fit_transformer(model_name, train_visits)
    train_features, test_features = map(transformer.transform, (train_visits, test_visits))
    outputs, importances = {}, []
    for target in (*SINGLE_TARGETS, *extra_targets):
        labels = target.get_labels(train_visits)
        estimator = config.create_estimator(model_name, target)
        learner = Learner(estimator, target, train_features, labels)
        outputs[model_name, target] = learner.predict(test_features)
        target_name = target.name if target.task == "class" else str(labels.name)
        shares = getattr(learner.estimator, "feature_importances_", ())
        importances += [
            (model_name, target_name, feature_name, float(share))
            for feature_name, share in zip(train_features.columns, shares, strict=False)
            if share > 0
        ]
    return outputs, importances


def _score_classifier(
    labels: np.ndarray,
    probabilities: np.ndarray,
    baseline_classes: np.ndarray,
    flight_ids: pd.Series,
) -> dict[str, float]:
    predicted_classes, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
    is_correct = predicted_classes == labels
    gains = is_correct.astype(float) - (baseline_classes == labels)
    # Visits of one flight are not independent, so the standard error is clustered by flight.
    flight_residuals = np.bincount(pd.factorize(flight_ids)[0], gains - gains.mean())
    confidence_bins = np.minimum((confidences * 10).astype(int), 9)
    bin_errors = np.bincount(confidence_bins, confidences - is_correct)
    return {
        "accuracy": is_correct.mean(),
        "accuracy_gain_se": np.linalg.norm(flight_residuals) / len(labels),
        "macro_f1": f1_score(labels, predicted_classes, average="macro", zero_division=0),
        "log_loss": -np.log(probabilities[np.arange(len(labels)), labels]).mean(),
        "calibration_error": np.abs(bin_errors).sum() / len(labels),
    }
