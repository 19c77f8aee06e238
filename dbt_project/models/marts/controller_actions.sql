-- One row per action on a flight: the logged clearances of a day that has some, and otherwise
-- the manoeuvres inferred from tracks.
{{ config(materialized='daily', meta={'looks_ahead': false}) }}

with logged_actions as (
    select
        flight_id,
        issued_at as acted_at,
        if(kind in ('heading', 'direct'), 'course', kind) as kind,
        'logged' as source,
        level_ft,
        speed_kt,
        mach,
        heading_deg,
        waypoint,
        is_cancellation,
        provenance
    from {{ ref('clearances') }}
    where {{ in_build_day() }} and drop_reason is null
),

manoeuvres as (
    select * from {{ ref('manoeuvres') }}
    where {{ in_build_day() }} and not is_planned and not exists (select 1 from logged_actions)
),

actions as (
    select * from logged_actions
    union all by name
    select
        flight_id,
        started_at as acted_at,
        kind,
        'inferred' as source,
        reached_altitude_ft as level_ft,
        reached_track_deg as heading_deg,
        false as is_cancellation,
        if(flights.provenance = 'simulated', 'simulated', 'inferred') as provenance
    from manoeuvres
    inner join {{ ref('flights') }} as flights using (flight_id)
),

visits as (
    select * from {{ ref('open_sector_visits') }}
    where {{ in_build_day(before=1) }}
)

select
    {{ build_day() }} as day,
    actions.*,
    (
        -- Where sectors overlap, the one that the flight entered last.
        select arg_max(visits.sector_id, (visits.entered_at, visits.sector_id)) from visits
        where
            visits.flight_id = actions.flight_id
            and visits.entered_at <= actions.acted_at
            and visits.exited_at > actions.acted_at
    ) as sector_id
from actions
