"""Converts the tables of a case to the arrays of its `BalancingProblem`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ml.balancing.kernels.problem import (
    UNLIMITED_CAPACITY,
    USAGE_DTYPE,
    USAGE_FIELDS,
    BalancingProblem,
    count_loads,
)
from ml.balancing.tables import BalancingTables
from warehouse.core.jit import Floats
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings

MAX_ROWS = 20_000_000

# Window edges and delays are whole minutes, so times can be too: rounded down for an entry, and up
# for the first whole minute of an occupancy or an opening.
_ROW_SERIES_SQL = """
create macro epoch_min(moment_at) as epoch_us(moment_at) / 6e7;
create table time_range as
select
    floor(epoch_min(min(entered_at)))::bigint - getvariable('max_advance_min') as first_min,
    ceil(epoch_min(max(exited_at)))::bigint + getvariable('max_lag_min') as last_min
from visits;

create table limits as
select
    sector_id, measure, window_min, step_min, capacity,
    epoch_min(valid_from) as from_min, epoch_min(valid_to) as to_min
from (
    select *, 'entries' as measure, max_entries as capacity from capacities
    union all
    select * replace (1 as window_min, 1 as step_min), 'occupancy', max_occupancy from capacities
)
where capacity is not null and sector_id in (select open_sector_id from openings);

-- A series is the range of rows that share a sector, a measure, a window length and a step.
create table row_series as
select
    *,
    floor((first_min - window_min) / step_min)::bigint * step_min as origin_min,
    (last_min - origin_min) // step_min + 1 as row_count,
    sum(row_count) over (order by sector_id, measure, window_min, step_min)::bigint - row_count
        as first_row
from (select distinct sector_id, measure, window_min, step_min from limits), time_range;
"""

_ROWS_SQL = """
with windows as (
    select *, first_row + window_index as row, origin_min + window_index * step_min as starts_min
    from (select *, unnest(range(row_count)) as window_index from row_series)
)
select
    row, windows.sector_id, windows.measure, windows.window_min,
    make_timestamp(starts_min * 60000000) as starts_at,
    make_timestamp((starts_min + windows.window_min) * 60000000) as ends_at,
    min(capacity)::bigint as capacity,
    starts_min < epoch_min(period.ends_at)
        and starts_min + windows.window_min > epoch_min(period.starts_at) as is_in_period
from windows
cross join period
left join limits
    on (windows.sector_id, windows.measure, windows.window_min, windows.step_min)
        = (limits.sector_id, limits.measure, limits.window_min, limits.step_min)
    and starts_min < to_min and starts_min + windows.window_min > from_min
group by all
order by row
"""

_USAGES_SQL = """
with flight_visits as (
    select
        flights.rowid as flight,
        sector_id,
        epoch_min(entered_at) as entered_min,
        epoch_min(exited_at) as exited_min,
        case when lag(exited_at) over route >= entered_at then lag(sector_id) over route end
            as previous_id,
        epoch_us(entered_at) as entered_us
    from visits inner join flights using (flight_id)
    window route as (partition by flights.rowid order by entered_at, exited_at, sector_id)
),

open_visits as (
    select flight_visits.*, open_sector_id, valid_from, valid_to
    from flight_visits inner join openings using (sector_id)
    where epoch_min(valid_from) <= exited_min + getvariable('max_lag_min')
        and epoch_min(valid_to) > entered_min - getvariable('max_advance_min')
),

-- The delays at which crossing into the elementary sector is an entry into another open sector.
crossings as (
    select
        flight, open_visits.open_sector_id, floor(entered_min)::bigint as entry_min,
        ceil((epoch_us(greatest(open_visits.valid_from, previous.valid_from)) - entered_us) / 6e7)
            as first_delay,
        ceil((epoch_us(least(open_visits.valid_to, previous.valid_to)) - entered_us) / 6e7) - 1
            as last_delay
    from open_visits
    left join openings as previous
        on open_visits.previous_id = previous.sector_id
        and previous.valid_from < open_visits.valid_to
        and previous.valid_to > open_visits.valid_from
    where previous.open_sector_id is distinct from open_visits.open_sector_id
)

select
    flight, first_row, first_row + row_count - 1 as last_row, step_min,
    entry_min - window_min + 1 - origin_min as from_min, entry_min - origin_min as to_min,
    greatest(first_delay, -getvariable('max_advance_min')) as first_delay,
    least(last_delay, getvariable('max_lag_min')) as last_delay
from crossings
inner join row_series on open_sector_id = row_series.sector_id and measure = 'entries'
where greatest(first_delay, -getvariable('max_advance_min'))
    <= least(last_delay, getvariable('max_lag_min'))
union all
select
    flight, first_row + opens_min - origin_min,
    first_row + least(ceil(epoch_min(valid_to)) - origin_min, row_count) - 1, 1,
    ceil(entered_min) - opens_min, ceil(exited_min) - 1 - opens_min,
    -getvariable('max_advance_min'), getvariable('max_lag_min')
from (
    select open_visits.*, first_row, row_count, origin_min,
        greatest(ceil(epoch_min(valid_from)), origin_min) as opens_min
    from open_visits
    inner join row_series on open_sector_id = row_series.sector_id and measure = 'occupancy'
    where ceil(entered_min) < ceil(exited_min)
)
order by all
"""


@dataclass(frozen=True)
class BalancingFormulation:
    """A problem, with the window that each of its rows stands for."""

    problem: BalancingProblem
    rows: pa.Table
    """sector_id, measure, starts_at and ends_at of each row of `problem`."""


def formulate_problem(tables: BalancingTables, settings: BalancingSettings) -> BalancingFormulation:
    """Build the problem of `tables`, with rows that cover every delay plus the replay's noise."""
    min_delays, max_delays, issued_delays = (
        tables.flights[name].to_numpy(np.int64, copy=True)
        for name in ("min_delay_min", "max_delay_min", "issued_delay_min")
    )
    max_delay_min = int(max(max_delays.max(), issued_delays.max()))
    max_noise_min = settings.max_replay_noise_min
    with tables.open_database() as connection:
        connection.execute(f"set variable max_advance_min = {max_noise_min}")
        connection.execute(f"set variable max_lag_min = {max_delay_min + max_noise_min}")
        connection.execute(_ROW_SERIES_SQL)
        ((row_count,),) = connection.execute("select sum(row_count) from row_series").fetchall()
        if (row_count or 0) > MAX_ROWS:
            raise SectorwiseError(
                f"This demand spans {row_count:,} capacity windows, and one run takes at most "
                f"{MAX_ROWS:,}: choose a shorter period with --from and --to."
            )
        rows = connection.sql(_ROWS_SQL).to_arrow_table()
        usage_columns = connection.execute(_USAGES_SQL).fetchnumpy()

    usages = np.zeros(len(usage_columns["flight"]), USAGE_DTYPE)
    for name in USAGE_FIELDS:
        usages[name] = usage_columns[name]
    capacities = rows["capacity"].fill_null(UNLIMITED_CAPACITY).to_numpy()
    problem = BalancingProblem(
        usage_offsets=np.searchsorted(usage_columns["flight"], np.arange(len(min_delays) + 1)),
        usages=usages,
        min_delays=min_delays,
        max_delays=max_delays,
        costs=np.arange(max_delay_min + 1.0) ** (1 + settings.fairness),
        capacities=np.minimum(capacities, UNLIMITED_CAPACITY),
        departs_min=_to_epoch_minutes(tables.flights["departs_at"]),
        arrives_min=_to_epoch_minutes(tables.flights["arrives_at"]),
    )
    # A row outside the period may keep the overload that it has under the issued slots.
    outside_loads = count_loads(problem, issued_delays) * ~rows["is_in_period"].to_numpy()
    np.maximum(problem.capacities, outside_loads, out=problem.capacities)
    return BalancingFormulation(
        problem, rows.select(["sector_id", "measure", "starts_at", "ends_at"])
    )


def _to_epoch_minutes(timestamps: pd.Series) -> Floats:
    return (timestamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "m")
