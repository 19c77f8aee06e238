"""Finds the full days, ignoring days with only a few flights next to midnight."""

from datetime import date
from typing import TYPE_CHECKING

from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

MAX_SIZE_RATIO = 10
"""The busiest day has at most this many times the rows of a full one."""
FULL_DAYS_QUERY = f"""
    select day from marts.flights where source = 'track'
    group by day qualify {MAX_SIZE_RATIO} * count(*) >= max(count(*)) over ()
    order by day
"""


def read_full_days(workspace: Workspace) -> list[date]:
    """Return the full days of tracks, in order."""
    with workspace.connect() as connection:
        return [day for (day,) in connection.execute(FULL_DAYS_QUERY).fetchall()]


def find_full_periods(timestamps: pd.Series, unit: str = "D") -> pd.Index:
    """Return the sorted starts of the full periods of length `unit` among `timestamps`."""
    row_counts = timestamps.dt.floor(unit).value_counts().sort_index()
    return row_counts.index[MAX_SIZE_RATIO * row_counts >= row_counts.max()]
