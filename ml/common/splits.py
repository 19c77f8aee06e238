"""Train and test splits that keep each flight, and where possible each day, on one side."""

from typing import Protocol, Self

import numpy as np
import pandas as pd

from ml.common.days import find_full_periods


class Sliceable(Protocol):
    """A sequence, array or pandas index whose slices have its own type."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: slice, /) -> Self: ...


def split_by_time[Periods: Sliceable](periods: Periods, *fractions: float) -> list[Periods]:
    """Split the time-ordered `periods` into a training part, and a later part per fraction.

    A later part gets its fraction of `periods`, rounded, and at least one. It is shortened if an
    earlier part would be left empty. With fewer periods than parts, the last part has priority.
    """
    bounds = [len(periods)]
    for earlier_part_count, fraction in reversed(list(enumerate(fractions, 1))):
        end = bounds[0]
        size = max(round(fraction * len(periods)), 1)
        bounds.insert(0, max(end - size, min(earlier_part_count, end, len(periods) - 1), 0))
    return [periods[start:end] for start, end in zip([0, *bounds], bounds, strict=False)]


def assign_time_folds(flight_ids: pd.Series, timestamps: pd.Series, fold_count: int) -> np.ndarray:
    """Return each row's fold, from the earliest of `timestamps` of its flight.

    Folds are consecutive blocks of days, or of flights if there are under `fold_count` full days.
    """
    started_at = timestamps.groupby(flight_ids).transform("min")
    full_days = find_full_periods(started_at)
    if len(full_days) >= fold_count:
        day_indices = np.maximum(full_days.searchsorted(started_at, side="right") - 1, 0)
        return day_indices * fold_count // len(full_days)
    ranks = started_at.rank(method="min").to_numpy(int) - 1
    return ranks * fold_count // len(ranks)


def sample_holdout_groups(
    groups: pd.Series, is_positive: np.ndarray, fraction: float, seed: int
) -> np.ndarray:
    """Return a mask of the rows of a random `fraction` of `groups`, rounded up in each stratum.

    The two strata are the groups with an `is_positive` row, and the groups without one.
    """
    group_indices = pd.factorize(groups)[0]
    has_positive = np.bincount(group_indices, is_positive) > 0
    is_held_out, rng = np.zeros(len(has_positive), bool), np.random.default_rng(seed)
    for stratum in (np.flatnonzero(has_positive), np.flatnonzero(~has_positive)):
        is_held_out[rng.permutation(stratum)[: int(np.ceil(fraction * len(stratum)))]] = True
    return is_held_out[group_indices]
