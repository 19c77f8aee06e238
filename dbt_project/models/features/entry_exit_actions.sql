-- One row per usable visit to an open sector: the last report before entry, and the action
-- inferred from where and when the flight left.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

with visits as (
    select * from {{ ref('int_entry_exit_states') }}
    where {{ in_build_day() }} and drop_reason is null
),

flights as (
    select * from {{ ref('int_tracked_flights') }}
    where {{ in_build_day(before=1) }}
),

rates as (
    select
        *,
        2 * (chord_nm / duration_s - groundspeed_kt / 3600) * 1852 / duration_s as speed_rate_mps2,
        (exit_altitude_ft - entry_altitude_ft) / duration_s * 60 as climb_fpm,
        {{ wrap_deg('chord_bearing_deg - track_deg') }} as course_change_deg
    from visits
)

select
    rates.day,
    rates.flight_id,
    rates.sector_id,
    rates.entered_at,
    flights.callsign,
    flights.origin,
    flights.destination,
    flights.aircraft_type,
    rates.entry_report_at,
    rates.latitude_deg as entry_latitude_deg,
    rates.longitude_deg as entry_longitude_deg,
    rates.altitude_ft as entry_altitude_ft,
    rates.groundspeed_kt as entry_groundspeed_kt,
    rates.vertical_rate_fpm as entry_vertical_rate_fpm,
    rates.track_deg as entry_track_deg,
    rates.exited_at,
    rates.duration_s,
    rates.exit_latitude_deg,
    rates.exit_longitude_deg,
    rates.exit_altitude_ft,
    rates.speed_rate_mps2,
    rates.climb_fpm as vertical_rate_fpm,
    rates.course_change_deg,
    {{ classify_action('speed_rate_mps2', 'visits.speed_action_mps2') }} as speed_action,
    {{ classify_action('climb_fpm', 'visits.vertical_action_fpm') }} as vertical_action,
    {{ classify_action('course_change_deg', 'visits.course_action_deg') }} as course_action,
    flights.provenance,
    rates.interpolated_s
from rates
left join flights using (flight_id)
