-- One row per open sector and minute in which it is open, between the day's first and last visits.
{{ config(materialized='daily', meta={'looks_ahead': false}) }}

with visits as (
    select * from {{ ref('open_sector_visits') }}
    where {{ in_build_day(before=1) }} and exited_at > {{ build_day() }}
),

observed_period as (
    select
        greatest(date_trunc('minute', min(entered_at)), {{ build_day() }}) as starts_at,
        least(max(exited_at), {{ build_day() }} + 1) as ends_at
    from visits
    having count(*) > 0
),

openings as (
    select distinct
        open_sector_id,
        valid_from,
        valid_to
    from {{ ref('sector_openings') }}
),

minutes as (
    select unnest(range(starts_at, ends_at, interval 1 minute)) as minute_at from observed_period
),

open_minutes as (
    select distinct
        openings.open_sector_id as sector_id,
        minutes.minute_at
    from minutes
    inner join openings
        on
            minutes.minute_at + interval 1 minute > openings.valid_from
            and minutes.minute_at < openings.valid_to
),

visit_minutes as (
    select
        *,
        unnest(range(date_trunc('minute', entered_at), exited_at, interval 1 minute)) as minute_at
    from visits
)

select
    minute_at::date as day,
    sector_id,
    minute_at,
    -- Half-open, so that a flight on a border at the minute is in one sector.
    count(*) filter (entered_at <= minute_at) as occupancy,
    count(*) filter (is_entry and entered_at >= minute_at) as entry_count,
    count(*) filter (is_entry and entered_at >= minute_at and is_entry_interpolated)
        as interpolated_entry_count
from open_minutes
left join visit_minutes using (sector_id, minute_at)
group by all
