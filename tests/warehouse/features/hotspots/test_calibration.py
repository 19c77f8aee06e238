"""The calibration of raw metrics to a complexity."""

import numpy as np
from pytest import approx
from scipy import stats
from sklearn.decomposition import PCA

from warehouse.features.hotspots.calibration import (
    ComplexityCalibration,
    SnapshotMetrics,
    compute_complexity_pct,
    compute_contributions_pct,
    fit_scale,
    rank_columns,
)


def generate_metrics(row_count, seed=0):
    """Return `row_count` rows of correlated, skewed, discrete, constant and missing metrics."""
    rng = np.random.default_rng(seed)
    load = rng.gamma(2, size=row_count)
    columns = [load * rng.lognormal(size=row_count), load + rng.normal(size=row_count)]
    columns += [
        rng.poisson(load),
        rng.random(row_count),
        np.ones(row_count),
        np.full(row_count, np.nan),
    ]
    return np.column_stack(columns)


def test_rank_columns_interpolates_knots_and_averages_ties():
    knots, values = np.array([[0.0, 0, 0, 2, 6]]), np.array([[-1, 0, 1, 2, 5, 7, np.nan]]).T.copy()
    assert rank_columns(knots, values)[:, 0] == approx([0, 0.25, 0.625, 0.75, 0.9375, 1, 0.5])


def test_held_out_scores_are_uniform():
    scores = compute_complexity_pct(
        fit_scale(generate_metrics(5000)), generate_metrics(5000, seed=1)
    )
    assert stats.kstest(scores / 100, "uniform").statistic < 0.035


def test_scores_match_scipy_and_scikit_learn_reference():
    metrics = generate_metrics(4000)
    ranks = stats.rankdata(metrics[:, :4], axis=0) / 4000
    pca = PCA().fit(ranks)
    components = pca.transform(ranks) * np.sign(pca.components_.sum(axis=1))
    combined = np.sqrt((stats.rankdata(components, axis=0) ** 2).mean(axis=1))
    scale = fit_scale(metrics)
    assert scale.variances == approx(pca.explained_variance_, rel=0.02)
    assert abs(compute_complexity_pct(scale, metrics) - stats.rankdata(combined) / 40).mean() < 1


def test_outlier_metric_has_only_nonzero_contribution():
    metrics = generate_metrics(4000)
    snapshot = np.median(metrics, axis=0, keepdims=True)
    snapshot[0, 3] = 0.99
    (contributions,) = compute_contributions_pct(fit_scale(metrics), snapshot)
    assert contributions[3] > 10
    assert np.delete(contributions, 3) == approx(0, abs=1e-6)


def test_sparse_sectors_fall_back_to_wider_scale(tmp_path):
    sectors = np.repeat(
        np.array(["busy", "quiet", "sparse", "isolated", None]), [600, 600, 50, 50, 50]
    )
    units = np.repeat(np.array(["U", "V", None]), [1250, 50, 50])
    reference = SnapshotMetrics(generate_metrics(1350), sectors, units)
    reference.metrics[:600] *= 10
    ComplexityCalibration.fit(reference, min_snapshots=300).save_npz(tmp_path / "stored.npz")
    calibration = ComplexityCalibration.load_npz(tmp_path / "stored.npz")
    assert list(dict.fromkeys(map(calibration.select_scale_name, sectors, units, strict=True))) == [
        "sector busy", "sector quiet", "unit U", "all sectors", "all airspace",
    ]  # fmt: skip
    scores = calibration.score_snapshots(reference)
    assert (scores[:600].mean(), scores[600:1200].mean()) == approx((50, 50), abs=1)


def test_constant_metrics_score_50():
    assert compute_complexity_pct(fit_scale(np.ones((2, 15))), np.ones((1, 15))) == approx([50])
