"""Checks a schedule against every capacity.

It deliberately shares no code with the solvers or their formulation, so that it can detect their
errors: it shifts the visits' timestamps and counts them in SQL.
"""

import pandas as pd

from ml.balancing.tables import BalancingTables

_LOADS_SQL = """
with sequenced_visits as (
    select
        *,
        lag(sector_id) over route as previous_sector_id,
        lag(exited_at) over route >= entered_at as is_handed_over
    from visits
    window route as (partition by flight_id order by entered_at, exited_at, sector_id)
),

stages as (
    select flight_id, 'planned' as stage, 0 as delay_min from flights
    union all select flight_id, 'issued', issued_delay_min from flights
        where exists (select 1 from flights where issued_delay_min > 0)
    union all select flight_id, 'after', delay_min from slots
),

delayed_visits as materialized (
    select
        stage, sector_id,
        case when is_handed_over then previous_sector_id end as previous_sector_id,
        epoch_us(entered_at) + delay_min * 60000000::bigint as entered_us,
        epoch_us(exited_at) + delay_min * 60000000::bigint as exited_us
    from sequenced_visits inner join stages using (flight_id)
),

opening_periods as (
    select sector_id, open_sector_id, epoch_us(valid_from) as from_us, epoch_us(valid_to) as to_us
    from openings
),

entries as (
    select stage, entered.open_sector_id as sector_id, entered_us
    from delayed_visits
    inner join opening_periods as entered
        on delayed_visits.sector_id = entered.sector_id
        and entered_us >= entered.from_us and entered_us < entered.to_us
    anti join opening_periods as previous
        on previous_sector_id = previous.sector_id
        and entered.open_sector_id = previous.open_sector_id
        and entered_us >= previous.from_us and entered_us < previous.to_us
),

entry_windows as (
    select
        stage, sector_id, 'entries' as measure, window_min, step_min,
        unnest(range(
            floor(entered_us / (step_min * 6e7))::bigint * step_min * 60000000,
            entered_us - window_min * 60000000::bigint,
            -step_min * 60000000::bigint
        )) as starts_us
    from entries
    inner join (
        select distinct sector_id, window_min, step_min from capacities where max_entries not null
    ) using (sector_id)
),

occupied_minutes as (
    select
        stage, open_sector_id, 'occupancy', 1, 1,
        unnest(range(
            ceil(greatest(entered_us, from_us) / 6e7)::bigint * 60000000,
            least(exited_us, to_us),
            60000000
        ))
    from delayed_visits inner join opening_periods using (sector_id)
    where open_sector_id in (select sector_id from capacities where max_occupancy not null)
        and entered_us < to_us and exited_us > from_us
),

counts as (
    select
        sector_id, measure, window_min, step_min, starts_us,
        starts_us + window_min * 60000000::bigint as ends_us,
        count(*) filter (stage = 'planned') as load_before,
        count(*) filter (stage = 'issued') as load_issued,
        count(*) filter (stage = 'after') as load_after
    from (select * from entry_windows union all select * from occupied_minutes)
    group by all
),

window_loads as (
    select
        counts.*,
        min(case
            when measure = 'occupancy' then max_occupancy
            when (counts.window_min, counts.step_min) = (capacities.window_min, capacities.step_min)
                then max_entries
        end)::bigint as capacity
    from counts inner join capacities
        on counts.sector_id = capacities.sector_id
        and starts_us < epoch_us(valid_to) and ends_us > epoch_us(valid_from)
    group by all
)

select
    sector_id, measure, window_min, step_min,
    make_timestamp(starts_us) as starts_at,
    make_timestamp(ends_us) as ends_at,
    capacity, load_before, load_after,
    starts_us < epoch_us(period.ends_at) and ends_us > epoch_us(period.starts_at) as is_in_period,
    greatest(load_after - case
        when is_in_period then capacity
        when exists (select 1 from flights where issued_delay_min > 0)
            then greatest(capacity, load_issued)
        else greatest(capacity, load_before)
    end, 0) as overload
from window_loads, period
where capacity is not null
order by sector_id, measure, window_min, step_min, starts_us
"""

_INVALID_SLOTS_SQL = """
select count(*)
from flights full join slots using (flight_id)
where (delay_min between min_delay_min and max_delay_min) is not true
"""


def check_schedule(tables: BalancingTables, slots: pd.DataFrame) -> pd.DataFrame:
    """Return every used window with its capacity, its loads before and after, and its overload.

    `slots` has `flight_id` and `delay_min`. A missing or disallowed delay is a bug in the method,
    not a property of the data, so it raises `AssertionError`.
    """
    with tables.open_database() as connection:
        connection.from_df(slots).create("slots")
        ((invalid_count,),) = connection.execute(_INVALID_SLOTS_SQL).fetchall()
        if invalid_count or len(slots) != len(tables.flights):
            raise AssertionError("The schedule does not give each flight one allowed delay.")
        return connection.execute(_LOADS_SQL).df()
