"""Networks fitted to synthetic records with known effects."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ml.detection.analyses import analyze_demand_scenarios, analyze_sensitivity
from ml.detection.discretization import UNKNOWN_STATE, fit_cut_points, scale_paper_cut_points
from ml.detection.fitting import fit_networks
from ml.detection.scoring import score_records
from ml.detection.structure import select_paper_structure
from ml.detection.target_table import sample_target_table
from ml.detection.variables import POOLED_NETWORK, TARGET, VARIABLES
from tests.support.detection import generate_records
from warehouse.settings.detection import DetectionSettings

SETTINGS = DetectionSettings()


def fit_default_networks(records):
    """Fit networks with the paper's structure and the default settings to `records`."""
    return fit_networks(records, select_paper_structure(records, SETTINGS), SETTINGS, 0)


def compute_influences(records):
    """Return the ranked influences of the pooled network fitted to `records`."""
    return analyze_sensitivity(fit_default_networks(records)[POOLED_NETWORK], records)[1]


def test_planted_workload_effect_ranks_first_with_negative_swing():
    leading = compute_influences(generate_records(3000)).iloc[0]
    assert (leading["variable"], leading["is_influential"]) == ("workload", True)
    assert leading["swing_high"] < 0


def test_false_positive_rate_is_within_significance_level():
    has_false_positive = [
        compute_influences(generate_records(1500, 0, seed, ["A"]))["is_influential"].any()
        for seed in range(20)
    ]
    assert sum(has_false_positive) <= 1


def test_credible_intervals_cover_true_table():
    rng, is_covered = np.random.default_rng(0), []
    for _ in range(25):
        means = expit(1 + rng.normal(0, 0.4, (4, 1)) + rng.normal(0, 0.4, 3))
        true_table = rng.beta(60 * means, 60 * (1 - means))
        totals = rng.integers(0, 300, true_table.shape)
        detected_counts = rng.binomial(totals, true_table)
        counts = np.stack([totals - detected_counts, detected_counts], -1)
        draws = sample_target_table(counts, None, 400, rng)
        low, high = np.quantile(draws[..., 1:], [0.025, 0.975], axis=-1)
        is_covered.append((low < true_table) & (true_table < high))
    assert 0.88 < np.mean(is_covered) < 0.99


def test_unobserved_top_state_extrapolates_trend():
    true_table, totals = expit(np.array([2.4, 1.8, 1.2, 0.6])), np.array([2000, 2000, 2000, 0])
    counts = np.stack([totals * (1 - true_table), totals * true_table], -1)
    table = sample_target_table(counts, None, 50, np.random.default_rng(0))[:, 0]
    assert true_table[3] < table[3] < true_table[2]


def test_duplicated_records_barely_narrow_interval():
    records = generate_records(600, sectors=["A"])
    original_width, duplicated_width = (
        fit_default_networks(rows)[POOLED_NETWORK]
        .query_marginals({})
        .eval("probability_high - probability_low")
        .iloc[-1]
        for rows in (records, pd.concat([records] * 9, ignore_index=True))
    )
    assert duplicated_width > 0.7 * original_width


def test_small_sector_uses_pooled_network_and_large_sector_keeps_its_rate():
    low_rate = generate_records(1000, sectors=["low_rate"], seed=1).assign(
        **{TARGET: np.resize([1.0, 0], 1000)}
    )
    small = generate_records(20, sectors=["small"], seed=2)
    records = pd.concat([generate_records(2000), low_rate, small], ignore_index=True)
    network_scores = score_records(fit_default_networks(records), records)
    by_sector = pd.concat(scores.rows for scores in network_scores).groupby("sector_id")
    assert by_sector["network"].first().tolist() == ["A", "B", "low_rate", POOLED_NETWORK]
    assert by_sector["probability"].mean()["low_rate"] == pytest.approx(0.5, abs=0.03)


def test_unknown_area_is_marginalized_out():
    network = fit_default_networks(generate_records(2000, sectors=["A"]))["A"]
    states = pd.DataFrame(UNKNOWN_STATE, [0], network.parents[TARGET]).assign(workload=3)
    cells, draws = network.predict_cells(states)
    expected = network.query_marginals({"workload": 3})["probability"].iloc[-1]
    assert draws[cells[0], 0] == pytest.approx(expected)


def test_high_demand_lowers_detection_through_workload():
    records = generate_records(3000)
    network = fit_default_networks(records)[POOLED_NETWORK]
    rows, _ = analyze_demand_scenarios(network, records, SETTINGS)
    probabilities = rows.set_index(["scenario", "variable", "state"])["probability"]
    assert probabilities["low demand", "occupancy", "low"] > 0.99
    base_rate = records["true_probability"].mean()
    for scenario, condition in (("low", "entry_share < 0.2"), ("high", "entry_share > 0.9")):
        expected_shift = records.query(condition)["true_probability"].mean() - base_rate
        shift = probabilities[f"{scenario} demand", TARGET, "yes"] - base_rate
        # Discretization into four states loses the tails, which attenuates the shift.
        assert 0.5 < shift / expected_shift < 1.1


def test_cut_points_separate_clusters_and_constant_gets_one_state():
    values = {"occupancy": [1] * 50 + [5] * 30 + [9] * 15 + [30] * 5, "action_mix": 0.5}
    records = pd.DataFrame(values).assign(level_change_share=[0] * 90 + [1] * 10)
    cuts = fit_cut_points(records, records.columns)
    assert [cuts.get_state_count(name) for name in records] == [4, 1, 2]
    assert cuts.assign_states(records)["occupancy"].value_counts().tolist() == [50, 30, 15, 5]


def test_workload_cut_points_are_fitted_to_squared_values():
    # The optimal cut points of uniformly distributed squares are their quartiles.
    records = pd.DataFrame({"workload": np.sqrt(np.linspace(0, 400, 2001))})
    points = fit_cut_points(records, ["workload"]).points["workload"]
    assert points == pytest.approx(np.sqrt([100, 200, 300]), abs=0.1)


def test_paper_cut_points_give_paper_workload_levels():
    records = generate_records(5).assign(
        occupancy=[3, 5, 7, 10, np.nan],
        action_count=[60, 80, 120, 120, np.nan],
        action_mix=[2, 2, 0.7, 1.2, np.nan],
    )
    states = scale_paper_cut_points(records, VARIABLES).assign_states(records)
    expected = [0, 1, 2, 3, UNKNOWN_STATE]
    assert states["occupancy"].tolist() == states["workload"].tolist() == expected
