"""Precision, recall and F1, both plain and weighted by the time to the nearest true action."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ml.common.evaluation import bootstrap_by_group
from ml.reactions.targets import ACTION_NAMES

ROW_WEIGHTINGS = ("balanced", "all")
"""The values of the `rows` column in `results.reaction_scores`."""
METRIC_NAMES = (
    *("precision", "recall", "f1"),
    *("weighted_precision", "weighted_recall", "weighted_f1"),
)
RESAMPLE_COUNT = 300


def compute_row_weights(is_reaction: np.ndarray, weighting: str) -> np.ndarray:
    """Return each row's weight under `weighting`, one of `ROW_WEIGHTINGS`.

    `balanced` gives mode C2 the total weight of C1, which equals averaging over every subsample
    of C2 of that size.
    """
    is_balanced = weighting == "balanced"
    c2_weight = is_reaction.sum() / max((~is_reaction).sum(), 1) if is_balanced else 1.0
    return np.where(is_reaction, 1.0, c2_weight)


def find_best_threshold(scores: np.ndarray, is_reaction: np.ndarray, weights: np.ndarray) -> float:
    """Return the threshold for which `scores >= threshold` has the highest weighted F1."""
    order = np.argsort(-scores, kind="stable")
    true_positives = (weights * is_reaction)[order].cumsum()
    predicted_positives = weights[order].cumsum()
    is_last_of_tie = np.diff(scores[order], append=-np.inf) != 0
    f1 = 2 * true_positives / (predicted_positives + true_positives[-1])
    return float(scores[order[np.where(is_last_of_tie, f1, -1).argmax()]])


def score_actions(
    labels: pd.DataFrame,
    predicted_actions: np.ndarray,
    weighting: str,
    c0_state_count: int,
    tolerance_s: float,
    *,
    include_kinds: bool = True,
) -> Iterator[dict[str, object]]:
    """Yield each class's metrics for `predicted_actions`, with 95% intervals over flights.

    The classes are the modes C1 and C2 and, if `include_kinds`, the actions. The `c0_state_count`
    states with no neighbour are correct by definition, and add only true positives of `none`.
    """
    true_actions = labels["action"].to_numpy()
    is_reaction = true_actions > 0
    if weighting == "balanced" and (is_reaction.all() or not is_reaction.any()):
        return  # A single mode cannot be balanced.
    flight_indices, flight_ids = pd.factorize(labels["flight_id"])
    flight_count = len(flight_ids)
    to_action_s = np.fmin(labels["next_action_s"].to_numpy(), labels["last_action_s"].to_numpy())
    error_costs = _compute_error_costs(true_actions, predicted_actions, to_action_s, tolerance_s)
    weights = compute_row_weights(is_reaction, weighting)
    class_masks = {
        "C1": (is_reaction, predicted_actions > 0),
        "C2": (~is_reaction, predicted_actions == 0),
    }
    if include_kinds:
        for code, name in enumerate(ACTION_NAMES):
            class_masks[name] = (true_actions == code, predicted_actions == code)

    counts_by_target = {}
    for target, (is_true, is_predicted) in class_masks.items():
        if not is_true.any():
            continue
        rows = np.flatnonzero(is_true | is_predicted)
        outcomes = _count_outcomes(is_true[rows], is_predicted[rows], error_costs[rows])
        row_counts = outcomes * weights[rows]
        counts = np.array([np.bincount(flight_indices[rows], c, flight_count) for c in row_counts])
        if target == "none":
            c0_weight = c0_state_count if weighting == "all" else is_reaction.sum()
            counts[0] += c0_weight / flight_count
        counts_by_target[target] = counts

    flight_counts = np.stack(list(counts_by_target.values()), axis=1)
    values = _compute_metrics(flight_counts.sum(axis=-1))
    interval = bootstrap_by_group(
        flight_counts,
        np.arange(flight_count),
        _compute_metrics,
        seed=0,
        resample_count=RESAMPLE_COUNT,
        method="poisson",
    )
    for target_index, target in enumerate(counts_by_target):
        for metric_index, metric in enumerate(METRIC_NAMES):
            value, low, high = (array[metric_index, target_index] for array in (values, *interval))
            yield {"target": target, "metric": metric, "value": value, "low": low, "high": high}


def _compute_error_costs(
    true_actions: np.ndarray,
    predicted_actions: np.ndarray,
    to_action_s: np.ndarray,
    tolerance_s: float,
) -> np.ndarray:
    """Return the cost of an error in each row. `to_action_s` is NaN if a flight has no action.

    A false positive costs little near a true action, and a false negative little far from one.
    """
    proximity = np.nan_to_num(np.exp(-0.5 * (to_action_s / tolerance_s) ** 2))
    c1_costs = np.where(predicted_actions == 0, proximity, 1.0)
    return np.where(true_actions == 0, 1 - proximity, c1_costs)


def _count_outcomes(
    is_true: np.ndarray, is_predicted: np.ndarray, error_costs: np.ndarray
) -> np.ndarray:
    """Return each row's TP, FP, credit for the FP, FN and cost of the FN, for one class."""
    is_false_positive, is_false_negative = is_predicted & ~is_true, is_true & ~is_predicted
    return np.stack(
        [
            is_true & is_predicted,
            is_false_positive,
            is_false_positive * (1 - error_costs),
            is_false_negative,
            is_false_negative * error_costs,
        ]
    )


def _compute_metrics(outcome_sums: np.ndarray) -> np.ndarray:
    """Return `METRIC_NAMES` on the first axis, from sums of the results of `_count_outcomes`."""
    true_positives, false_positives, false_positive_credit, false_negatives, false_negative_cost = (
        outcome_sums
    )
    metrics = []
    for credit, cost in (
        (true_positives, false_negatives),
        (true_positives + false_positive_credit, false_negative_cost),
    ):
        precision = _compute_ratio(credit, true_positives + false_positives)
        recall = _compute_ratio(credit, credit + cost)
        metrics += [precision, recall, _compute_ratio(2 * precision * recall, precision + recall)]
    return np.array(metrics)


def _compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return `numerator / denominator`, or 0 where both are 0."""
    return numerator / np.maximum(denominator, 1e-12)
