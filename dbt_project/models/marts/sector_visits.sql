-- One row per visit of a flight to an elementary sector, as flown.
{{ config(materialized='daily') }}

with profiles as (
    select * from {{ ref('flight_plans') }}
    where {{ in_build_day(before=1, after=1) }} and serves_as_track
),

partial_visits as (
    select * from {{ ref('int_track_sector_visits') }}
    where {{ in_build_day(before=1, after=1) }}
    union all by name
    select * exclude (version, duration_s) from {{ ref('planned_sector_visits') }}
    semi join profiles using (flight_id, version)
    where {{ in_build_day(before=1, after=1) }}
),

geometric_visits as (
    {{ merge_visits('partial_visits', ['flight_id', 'sector_id']) }}
),

jittery_tracklets as (
    select * from {{ ref('int_flight_tracklets') }}
    where
        {{ in_build_day(before=1, after=1) }} and point_count > 0
        and smoothed_count >= {{ setting('visits.jitter_share') }} * point_count
),

visits as (
    select
        entered_at::date as day,
        *,
        {{ compute_elapsed_s('entered_at', 'exited_at') }} as duration_s
    from ({{ merge_boundary_jitter('geometric_visits', 'jittery_tracklets') }})
    where duration_s > {{ setting('visits.sliver_s') }}
)

{{ add_interpolated_time('visits') }}
