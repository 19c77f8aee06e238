-- One row per scenario, open sector and capacity window with nonzero demand.
{{ config(materialized='daily') }}

with capacities as (
    select
        * exclude (valid_from, valid_to),
        {{ bound_validity_period() }}
    from {{ source('raw', 'capacities') }}
),

limits as (
    select
        * exclude (max_entries, max_occupancy),
        'entries' as measure,
        max_entries as capacity
    from capacities
    where max_entries is not null
    union all
    select
        * exclude (max_entries, max_occupancy) replace (1 as window_min, 1 as step_min),
        'occupancy' as measure,
        max_occupancy as capacity
    from capacities
    where max_occupancy is not null
),

window_definitions as (
    select distinct
        sector_id,
        measure,
        window_min,
        step_min
    from limits
),

visits as (
    select
        *,
        case when lag(exited_at) over route >= entered_at then lag(sector_id) over route end
            as previous_sector_id
    from {{ ref('demand_visits') }}
    where {{ in_build_day(before=1, after=1) }}
    window route as (partition by flight_id order by entered_at, exited_at, sector_id)
),

sector_events as (
    select
        'entries' as measure,
        sector_id,
        previous_sector_id,
        entered_at as event_at
    from visits
    union all
    select
        'occupancy' as measure,
        sector_id,
        null as previous_sector_id,
        unnest(range(
            date_trunc('minute', entered_at + interval '59.999999 seconds'),
            exited_at,
            interval 1 minute
        )) as event_at
    from visits
    where 'occupancy' in (select window_definitions.measure from window_definitions)
),

open_sector_events as (
    select
        sector_events.measure,
        coalesce(current_opening.open_sector_id, sector_events.sector_id) as sector_id,
        sector_events.event_at
    from sector_events
    asof left join {{ ref('sector_openings') }} as current_opening
        on
            sector_events.sector_id = current_opening.sector_id
            and sector_events.event_at >= current_opening.valid_from
    asof left join {{ ref('sector_openings') }} as previous_opening
        on
            sector_events.previous_sector_id = previous_opening.sector_id
            and sector_events.event_at >= previous_opening.valid_from
    -- Moving within an open sector is not an entry.
    where
        coalesce(current_opening.open_sector_id, sector_events.sector_id)
        is distinct from coalesce(previous_opening.open_sector_id, sector_events.previous_sector_id)
),

window_events as (
    select
        * exclude (event_at),
        unnest(range(
            time_bucket(to_minutes(step_min), event_at, timestamp '1970-01-01'),
            event_at - to_minutes(window_min),
            -to_minutes(step_min)
        )) as starts_at
    from open_sector_events
    inner join window_definitions using (sector_id, measure)
),

windows as (
    select
        *,
        starts_at + to_minutes(window_min) as ends_at,
        count(*) as demand
    from window_events
    where starts_at::date = {{ build_day() }}
    group by all
)

select
    windows.starts_at::date as day,
    limits.scenario,
    windows.*,
    -- Of the capacities in force during a window, the lowest applies.
    floor(min(limits.capacity))::bigint as capacity,
    min(limits.provenance) as capacity_provenance
from windows
inner join limits using (sector_id, measure, window_min, step_min)
where windows.starts_at < limits.valid_to and windows.ends_at > limits.valid_from
group by all
