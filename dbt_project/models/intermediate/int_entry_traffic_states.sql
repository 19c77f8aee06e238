-- One row per entry into an open sector and flight in that sector, including the entrant: the
-- flight's last report, plan and cleared level as of the entry time.
{{ config(materialized='daily', meta={'spills': false}) }}

{% set max_gap_s = setting('tracks.max_gap_s') %}

with visits as (
    select * from {{ ref('open_sector_visits') }}
    where {{ in_build_day(before=1) }} and exited_at > {{ build_day() }}
),

-- Join within 15-minute buckets, so that the cost is not quadratic in a sector's daily visits.
visit_buckets as (
    select
        *,
        unnest(generate_series(
            time_bucket(interval 15 minute, entered_at), exited_at, interval 15 minute
        )) as bucket_at
    from visits
),

occupants as (
    select
        entries.sector_id,
        entries.entered_at as probed_at,
        entries.flight_id as entrant_id,
        visit_buckets.flight_id
    from visits as entries
    inner join visit_buckets
        on
            entries.sector_id = visit_buckets.sector_id
            and time_bucket(interval 15 minute, entries.entered_at) = visit_buckets.bucket_at
            and entries.entered_at between visit_buckets.entered_at and visit_buckets.exited_at
            and (
                entries.entered_at > visit_buckets.entered_at
                or entries.flight_id >= visit_buckets.flight_id
            )
    where entries.is_entry and entries.day = {{ build_day() }}
),

reports as (
    select
        flight_id,
        starts_at,
        ends_at,
        start_latitude_deg as latitude_deg,
        start_longitude_deg as longitude_deg,
        start_altitude_ft as altitude_ft,
        groundspeed_kt,
        track_deg,
        vertical_rate_fpm
    from {{ ref('int_track_segments') }}
    where {{ in_build_day(before=1) }} and ends_at > {{ build_day() }}
),

reported_states as (
    select
        * exclude (starts_at, ends_at),
        starts_at as recorded_at
    from (
        {{ join_segment_at('occupants', 'reports', 'flight_id', 'probed_at', max_gap_s) }}
    )
    where groundspeed_kt > 0 and track_deg is not null and vertical_rate_fpm is not null
),

-- An inferred level is known only once it is reached, so using it would leak the future.
levels as (
    select
        *,
        lead(acted_at, 1, {{ get_max_timestamp() }})
            over (partition by flight_id order by acted_at, level_ft) as replaced_at
    from {{ ref('controller_actions') }}
    where {{ in_build_day(before=1) }} and kind = 'level' and source = 'logged'
),

states_with_plans as (
    {{ join_plan_in_force('reported_states', 'probed_at', join_type='left') }}
)

select
    {{ build_day() }} as day,
    states.* exclude (plan_flight_id, known_at),
    if(states.version is not null, coalesce(states.known_at, {{ get_min_timestamp() }}), null)
        as known_at,
    -- A flight that is moving away from its logged level has a clearance that the log lacks.
    case
        when
            levels.acted_at > states.probed_at - interval 1 minute
            or states.vertical_rate_fpm * sign(states.altitude_ft - levels.level_ft)
            < {{ setting('tracks.level_rate_fpm') }}
            then levels.level_ft
    end as cleared_ft
from states_with_plans as states
left join levels
    on
        states.flight_id = levels.flight_id
        and states.probed_at >= levels.acted_at
        and states.probed_at < levels.replaced_at
