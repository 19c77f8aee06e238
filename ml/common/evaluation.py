"""Confidence intervals for metrics whose rows are correlated within groups, such as flights."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

INTERVAL_QUANTILES = (0.025, 0.975)

type ResamplingMethod = Literal["multinomial", "poisson"]


class ConfidenceInterval(NamedTuple):
    """The bounds of a 95% interval, each with the shape of one value of the statistic."""

    low: np.ndarray
    high: np.ndarray


def bootstrap_by_group(
    values: np.ndarray,
    groups: np.ndarray,
    statistic: Callable[[np.ndarray], np.ndarray],
    *,
    seed: int,
    resample_count: int = 1000,
    method: ResamplingMethod = "multinomial",
) -> ConfidenceInterval:
    """Return the 95% percentile interval of a `statistic` of sums, by resampling whole groups.

    Args:
        values: Additive quantities, with one entry per row on the last axis.
        groups: The group label of each row.
        statistic: Maps the sums of `values` to a metric. In its argument and its result, the last
            axis has one entry per resample.
        seed: Seeds the resampling.
        resample_count: The number of resamples.
        method: `multinomial` draws as many groups as there are, with replacement. `poisson` draws
            each group's multiplicity independently, which is equivalent for many groups.
    """
    labels, group_indices = np.unique(groups, return_inverse=True)
    group_count = len(labels)
    if group_count == 0:
        raise ValueError("`groups` is empty, so there is nothing to resample.")
    group_sums = np.array(
        [np.bincount(group_indices, row, group_count) for row in values.reshape(-1, len(groups))]
    )
    multiplicities = _draw_multiplicities(group_count, resample_count, method, seed)
    resampled_sums = (group_sums @ multiplicities).reshape(*values.shape[:-1], resample_count)
    return ConfidenceInterval(*np.quantile(statistic(resampled_sums), INTERVAL_QUANTILES, axis=-1))


def _draw_multiplicities(
    group_count: int, resample_count: int, method: ResamplingMethod, seed: int
) -> np.ndarray:
    """Return how often each group (row) occurs in each resample (column)."""
    rng = np.random.default_rng(seed)
    if method == "poisson":
        return rng.poisson(size=(group_count, resample_count)).astype(float)
    draws = rng.integers(group_count, size=(resample_count, group_count))
    return np.array([np.bincount(draw, minlength=group_count) for draw in draws], float).T
