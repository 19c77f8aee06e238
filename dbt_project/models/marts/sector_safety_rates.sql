-- One row per open sector and hour with tracked traffic: its encounters per flight hour.
{{ config(materialized='daily', meta={'looks_ahead': false}) }}

-- A flown profile has visits but no encounters, so its time would dilute the rates.
with tracked_flights as (
    select flight_id from {{ ref('int_track_runs') }}
    where {{ in_build_day(before=1) }}
),

visit_hours as (
    select
        *,
        unnest(generate_series(date_trunc('hour', entered_at), exited_at, interval 1 hour))
            as hour_at
    from {{ ref('open_sector_visits') }}
    semi join tracked_flights using (flight_id)
    where {{ in_build_day(before=1) }}
),

-- Durations are summed as integers, so that the result does not depend on the order of rows.
exposures as (
    select
        sector_id,
        hour_at,
        sum(
            epoch_us(least(exited_at, hour_at + interval 1 hour))
            - epoch_us(greatest(entered_at, hour_at))
        ) / 3.6e9 as flight_hours
    from visit_hours
    group by sector_id, hour_at
),

sector_encounters as (
    select
        separation_status,
        min_separation_ratio,
        date_trunc('hour', worst_at) as hour_at,
        unnest(list_distinct([sector_a_id, sector_b_id])) as sector_id
    from {{ ref('encounters') }}
    where {{ in_build_day(before=1) }} and not is_same_aircraft
)

select
    hour_at::date as day,
    sector_id,
    hour_at,
    flight_hours,
    count(separation_status) as encounter_count,
    count(*) filter (separation_status = 'loss') as loss_count,
    count(*) filter (separation_status = 'uncertain') as uncertain_count,
    count(*) filter (separation_status = 'not_assessed') as not_assessed_count,
    min(min_separation_ratio) as min_separation_ratio,
    encounter_count / nullif(flight_hours, 0) as encounters_per_flight_hour,
    if(
        encounter_count > 0 and not_assessed_count = encounter_count,
        null,
        loss_count / nullif(flight_hours, 0)
    ) as losses_per_flight_hour,
    uncertain_count / nullif(flight_hours, 0) as uncertain_per_flight_hour
from exposures
left join sector_encounters using (sector_id, hour_at)
group by sector_id, hour_at, flight_hours
having flight_hours > 0 or encounter_count > 0
