-- One row per open sector and five-minute period during or just before which it is open, if it had
-- traffic within the hour. Every variable is known when the period ends.
{{ config(materialized='daily') }}

with flights as (
    select * from {{ ref('int_flight_periods') }}
),

periods as (
    select
        sector_id,
        period_at,
        count(*) filter (is_entry) as period_entry_count,
        avg(is_regulated::integer) as period_regulated_share,
        avg(changes_level::integer) as period_level_change_share,
        avg(is_unplanned::integer) as unplanned_share,
        -- Relative to the running maximum, because the day's maximum would leak the future.
        period_entry_count / greatest(
            max(period_entry_count) over (partition by sector_id order by period_at), 1
        ) as instant_demand_share
    from flights
    where period_at >= {{ build_day() }}
    group by sector_id, period_at
),

pairs as (
    select
        sector_id,
        period_at,
        avg((
            abs(a.groundspeed_kt - b.groundspeed_kt) > {{ setting('probes.speed_difference_kt') }}
        )::integer) as speed_difference_share,
        avg((
            abs(a.vertical_rate_fpm - b.vertical_rate_fpm) >= {{ setting('tracks.level_rate_fpm') }}
        )::integer) as vertical_difference_share
    from flights as a
    inner join flights as b using (sector_id, period_at)
    where a.flight_id < b.flight_id
    group by all
),

variables as (
    select
        period_at::date as day,
        hours.*,
        coalesce(periods.period_entry_count, 0) as period_entry_count,
        periods.period_regulated_share,
        periods.unplanned_share,
        coalesce(periods.period_level_change_share, 0) as period_level_change_share,
        coalesce(pairs.speed_difference_share, 0) as speed_difference_share,
        coalesce(pairs.vertical_difference_share, 0) as vertical_difference_share,
        coalesce(periods.instant_demand_share, 0) as instant_demand_share
    from {{ ref('int_trailing_hours') }} as hours
    left join periods using (sector_id, period_at)
    left join pairs using (sector_id, period_at)
)

select
    *,
    list_avg([instant_demand_share, period_regulated_share, period_level_change_share])
        as traffic_conditions,
    (speed_difference_share + vertical_difference_share) / 2 as performance
from variables
