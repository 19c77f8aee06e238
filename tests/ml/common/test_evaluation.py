"""The group bootstrap, compared with SciPy's and with the normal approximation."""

import numpy as np
import pytest
from scipy import stats

from ml.common.evaluation import bootstrap_by_group

METHODS = ("multinomial", "poisson")


def compute_ratio(sums):
    return sums[0] / sums[1]


@pytest.mark.parametrize("method", METHODS)
def test_ratio_interval_matches_scipy_on_group_sums(method):
    rng = np.random.default_rng(1)
    groups = rng.integers(200, size=3000)
    values = rng.exponential(size=(2, 3000)) * rng.uniform(0.5, 2, size=(2, 200))[:, groups]
    expected = stats.bootstrap(
        [np.bincount(groups, row) for row in values],
        lambda numerators, denominators, axis: numerators.sum(axis) / denominators.sum(axis),
        paired=True,
        method="percentile",
        rng=2,
    ).confidence_interval

    interval = bootstrap_by_group(
        values, groups, compute_ratio, seed=3, resample_count=9999, method=method
    )

    assert interval == pytest.approx(expected, abs=0.03 * (expected.high - expected.low))


@pytest.mark.parametrize("method", METHODS)
def test_duplicated_rows_do_not_narrow_interval(method):
    group_means = np.random.default_rng(1).normal(size=400)
    groups = np.repeat([f"flight-{index}" for index in range(400)], 25)
    values = np.stack([np.repeat(group_means, 25), np.ones(len(groups))])

    low, high = bootstrap_by_group(
        values, groups, compute_ratio, seed=0, resample_count=4000, method=method
    )

    assert high - low == pytest.approx(2 * 1.96 * stats.sem(group_means), rel=0.06)


def test_array_statistic_gets_one_interval_per_element():
    values = np.random.default_rng(1).uniform(1, 2, size=(2, 3, 60))
    groups = np.arange(60) // 3

    intervals = bootstrap_by_group(values, groups, compute_ratio, seed=5)

    for index in range(3):
        expected = bootstrap_by_group(values[:, index], groups, compute_ratio, seed=5)
        assert (intervals.low[index], intervals.high[index]) == pytest.approx(expected)


def test_empty_groups_are_rejected():
    with pytest.raises(ValueError, match="`groups` is empty"):
        bootstrap_by_group(np.empty((2, 0)), np.empty(0), compute_ratio, seed=0)
