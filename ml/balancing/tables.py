"""The input tables of one balancing case, from which both the solvers and the checker start."""

from dataclasses import dataclass, field

import duckdb
import pandas as pd

from ml.balancing.request import BalancingPeriod


@dataclass(frozen=True)
class BalancingTables:
    """The demand, capacities and sector configurations of one case."""

    flights: pd.DataFrame
    """flight_id, departs_at, arrives_at, issued_delay_min, min_delay_min, max_delay_min.

    In take-off order. A schedule is an array of delays in the same order.
    """
    visits: pd.DataFrame
    """flight_id, sector_id, entered_at, exited_at: undelayed visits to elementary sectors."""
    capacities: pd.DataFrame
    """sector_id, window_min, step_min, max_entries, max_occupancy, valid_from, valid_to."""
    openings: pd.DataFrame
    """sector_id, open_sector_id, valid_from, valid_to, with no gap for any visited sector."""
    period: BalancingPeriod = field(default_factory=BalancingPeriod)
    """Windows that overlap it must be within capacity. Other windows' overload must not rise."""

    def open_database(self) -> duckdb.DuckDBPyConnection:
        """Return a new in-memory database with a table for each field."""
        connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        for name in ("flights", "visits", "capacities", "openings"):
            connection.from_df(getattr(self, name)).create(name)
        connection.execute(
            "create table period as select ? as starts_at, ? as ends_at",
            [self.period.starts_at, self.period.ends_at],
        )
        return connection
