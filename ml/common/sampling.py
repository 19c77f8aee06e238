"""Bounds the rows that a job reads from a long history, keeping days whole."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import ibis
    import pandas as pd

SCORING_BATCH_ROWS = 500_000
MIN_DAY_COUNT = 5
"""Enough for folds by day."""


def sample_days(rows: ibis.Table, max_rows: int) -> ibis.Table:
    """Return all `rows`, or about `max_rows` of them from evenly spaced days, for training."""
    row_counts = _count_rows_by_day(rows)
    if row_counts.sum() <= max_rows:
        return rows
    day_count = max(int(max_rows / row_counts.mean()), MIN_DAY_COUNT)
    indices = np.unique(np.linspace(0, len(row_counts) - 1, day_count).round().astype(int))
    return rows.filter(rows.day.isin(row_counts.index[indices].date))


def take_first_days(
    rows: ibis.Table, max_rows: int = SCORING_BATCH_ROWS
) -> tuple[ibis.Table, bool]:
    """Return the earliest days of `rows` that hold about `max_rows`, and whether any remain."""
    row_counts = _count_rows_by_day(rows)
    remaining_days = row_counts.index[1:][row_counts.cumsum().iloc[1:] > max_rows]
    return (
        (rows.filter(rows.day < remaining_days[0].date()), True)
        if len(remaining_days)
        else (rows, False)
    )


def _count_rows_by_day(rows: ibis.Table) -> pd.Series:
    row_counts = rows.group_by("day").aggregate(size=rows.count()).order_by("day").to_pandas()
    return row_counts.astype({"day": "datetime64[s]"}).set_index("day")["size"]
