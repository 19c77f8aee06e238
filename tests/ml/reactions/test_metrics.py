"""The weighted metrics against hand calculations, and the plain ones against scikit-learn."""

from math import exp

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from ml.reactions.metrics import find_best_threshold, score_actions
from ml.reactions.targets import ACTION_NAMES

NONE, SPEED, DIRECT, _ = range(4)
GAUSSIAN_25_S, GAUSSIAN_50_S = exp(-0.5), exp(-2)
CASE_COLUMNS = ["action", "predicted_action", "next_action_s", "last_action_s"]
CASES = [
    (DIRECT, DIRECT, 10, np.nan),
    (DIRECT, SPEED, 100, np.nan),  # The correct mode with the wrong kind.
    (DIRECT, NONE, 50, np.nan),  # An early false negative, with cost GAUSSIAN_50_S.
    (DIRECT, NONE, 0, np.nan),  # A false negative at the action, with cost 1.
    (NONE, DIRECT, 900, 25),  # A false positive after an action, with cost 1 - GAUSSIAN_25_S.
    (NONE, DIRECT, np.nan, np.nan),  # A false positive on a flight with no action, with cost 1.
    *[(NONE, NONE, np.nan, np.nan)] * 6,
]


def score_cases(cases, weighting="all", c0_state_count=0, flight_ids=None):
    """Return the metrics of `cases` by target and name. By default each case is one flight."""
    labels = pd.DataFrame(cases, columns=CASE_COLUMNS)
    labels["flight_id"] = labels.index if flight_ids is None else flight_ids
    predicted_actions = labels["predicted_action"].to_numpy()
    rows = score_actions(labels, predicted_actions, weighting, c0_state_count, tolerance_s=25)
    columns = ["target", "metric", "value", "low", "high"]
    return pd.DataFrame(rows, columns=columns).set_index(["target", "metric"])


def generate_cases(case_count):
    """Return random cases, of which 60% are predicted correctly and the rest at random."""
    rng = np.random.default_rng(0)
    true_actions = rng.choice(4, case_count, p=[0.7, 0.1, 0.1, 0.1])
    is_correct = rng.random(case_count) < 0.6
    predicted_actions = np.where(is_correct, true_actions, rng.integers(4, size=case_count))
    return [(*pair, 100.0, np.nan) for pair in zip(true_actions, predicted_actions, strict=True)]


@pytest.mark.parametrize(
    ("weighting", "target", "credit", "predicted_weight", "false_negative_cost"),
    [
        ("all", "C1", 2 + GAUSSIAN_25_S, 4, GAUSSIAN_50_S + 1),
        # The false negatives of C1 are the false positives of C2, and vice versa.
        ("all", "C2", 7 - GAUSSIAN_50_S, 8, 2 - GAUSSIAN_25_S),
        ("all", "direct", 1 + GAUSSIAN_25_S, 3, 1 + GAUSSIAN_50_S + 1),
        # There are eight C2 rows and four C1 rows, so each C2 row has weight 0.5.
        ("balanced", "C1", 2 + GAUSSIAN_25_S / 2, 3, GAUSSIAN_50_S + 1),
    ],
)
def test_weighted_metrics_match_hand_calculation(
    weighting, target, credit, predicted_weight, false_negative_cost
):
    precision, recall = credit / predicted_weight, credit / (credit + false_negative_cost)
    f1 = 2 * precision * recall / (precision + recall)
    values = score_cases(CASES, weighting).loc[target, "value"]
    names = ["weighted_precision", "weighted_recall", "weighted_f1"]
    assert list(values[names]) == pytest.approx([precision, recall, f1])


def test_plain_metrics_match_scikit_learn_with_c0_states():
    cases = generate_cases(400)
    true_actions, predicted_actions = np.pad(np.array(cases)[:, :2], ((0, 900), (0, 0))).T
    values = score_cases(cases, c0_state_count=900)["value"].unstack().loc[list(ACTION_NAMES)]
    expected = np.transpose(
        precision_recall_fscore_support(true_actions, predicted_actions, average=None)[:3]
    )
    assert values[["precision", "recall", "f1"]].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("repeat_count", [1, 10])
def test_recall_interval_is_binomial_in_flight_count(repeat_count):
    cases = generate_cases(1000)
    reaction_count = sum(case[0] > 0 for case in cases)
    flight_ids = np.tile(np.arange(1000), repeat_count)
    recall, low, high = score_cases(cases * repeat_count, flight_ids=flight_ids).loc["C1", "recall"]
    expected_width = 3.92 * np.sqrt(recall * (1 - recall) / reaction_count)
    assert high - low == pytest.approx(expected_width, rel=0.2)


def test_best_threshold_matches_brute_force():
    rng = np.random.default_rng(0)
    is_reaction, weights = rng.random(200) < 0.3, rng.random(200)
    scores = np.round(is_reaction + rng.normal(size=200), 1)
    expected = max(
        set(scores),
        key=lambda threshold: f1_score(is_reaction, scores >= threshold, sample_weight=weights),
    )
    assert find_best_threshold(scores, is_reaction, weights) == expected


def test_single_mode_has_no_balanced_metrics():
    assert score_cases(CASES[-3:], "balanced").empty
    assert set(score_cases(CASES[-3:], "all")["value"]) == {1}
