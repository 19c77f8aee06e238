-- One row per open sector, five-minute period and visit to its airspace, from an hour before the
-- day. Opening times are ignored, so that a sector that has just opened has a history.
{{ config(materialized='ephemeral') }}

{% set from_at = build_day() ~ ' - interval 1 hour' %}

with members as (
    select distinct
        open_sector_id,
        sector_id
    from {{ ref('sector_openings') }}
    where valid_from <= {{ build_day() }} + 1 and valid_to > {{ build_day() }}
),

member_visits as (
    select visits.* replace (members.open_sector_id as sector_id)
    from {{ ref('sector_visits') }} as visits
    inner join members using (sector_id)
    where {{ in_build_day(before=1) }} and visits.exited_at > {{ from_at }}
),

visits as (
    {{ merge_visits('member_visits', ['flight_id', 'sector_id']) }}
),

period_states as (
    select
        visits.sector_id,
        visits.flight_id,
        visits.entered_at,
        visits.exited_at,
        time_bucket(interval 5 minute, points.recorded_at) as period_at,
        min(points.altitude_ft) as min_altitude_ft,
        max(points.altitude_ft) as max_altitude_ft,
        arg_min(points.altitude_ft, points.recorded_at) as altitude_ft,
        arg_min(points.groundspeed_kt, points.recorded_at) as groundspeed_kt,
        arg_min(points.vertical_rate_fpm, points.recorded_at) as rate_fpm
    from visits
    inner join {{ ref('track_points') }} as points
        on
            visits.flight_id = points.flight_id
            and visits.entered_at <= points.recorded_at
            and visits.exited_at > points.recorded_at
    where {{ in_build_day(before=1, day='points.day') }} and points.recorded_at >= {{ from_at }}
    group by all
),

period_actions as (
    select
        visits.sector_id,
        visits.flight_id,
        visits.entered_at,
        time_bucket(interval 5 minute, actions.acted_at) as period_at,
        count(*) as action_count,
        count(*) filter (actions.kind != 'speed') as resolution_count
    from visits
    inner join {{ ref('controller_actions') }} as actions
        on
            visits.flight_id = actions.flight_id
            and visits.entered_at <= actions.acted_at
            and visits.exited_at > actions.acted_at
    where {{ in_build_day(before=1, day='actions.day') }}
    group by all
),

plans as (
    select
        tracked_flight_id as flight_id,
        bool_or(is_regulated) as is_regulated,
        max(coalesce(departure_delay_min, regulation_delay_min)) * 60 as signed_delay_s,
        bool_or(off_block_at != initial_off_block_at) filter (version != 'flown') as is_unplanned
    from {{ ref('flight_plans') }}
    where {{ in_build_day(before=1, after=1) }}
    group by all
)

select
    period_states.* exclude (rate_fpm),
    plans.is_regulated,
    plans.is_unplanned,
    -- 0 if early, and null if unknown.
    (plans.signed_delay_s + abs(plans.signed_delay_s)) / 2 as delay_s,
    if(abs(rate_fpm) < {{ setting('tracks.level_rate_fpm') }}, 0, rate_fpm) as vertical_rate_fpm,
    period_at = min(period_at) over same_visit and entered_at >= {{ from_at }} as is_entry,
    max_altitude_ft - min_altitude_ft >= {{ setting('probes.level_change_ft') }} as changes_level,
    {{ compute_elapsed_s(
        'greatest(entered_at, period_at)', 'least(exited_at, period_at + interval 5 minute)'
    ) }} as inside_s,
    coalesce(period_actions.action_count, 0) as action_count,
    coalesce(period_actions.resolution_count, 0) as resolution_count
from period_states
left join period_actions using (sector_id, flight_id, entered_at, period_at)
left join plans using (flight_id)
window same_visit as (partition by sector_id, flight_id, entered_at)
