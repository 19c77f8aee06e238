-- One row per point of a revision of a plan, with the leg to its next usable point, and the
-- reason for dropping either if there is one.
{{ config(materialized='daily') }}

{% set columns = ['over_at', 'latitude_deg', 'longitude_deg', 'altitude_ft'] %}

with raw_points as not materialized (
    select
        flight_id,
        version,
        known_at,
        callsign,
        origin,
        destination,
        aircraft_type,
        initial_off_block_at,
        off_block_at,
        sequence,
        waypoint,
        latitude_deg,
        longitude_deg,
        altitude_ft,
        over_at,
        provenance
    from {{ source('raw', 'plan_points') }}
    where {{ in_build_day(before=1, after=1) }}
),

revisions as (
    select
        flight_id,
        version,
        known_at,
        min(over_at)::date as day,
        lead(known_at) over (partition by flight_id, version order by known_at nulls first)
            as superseded_at
    from raw_points
    group by flight_id, version, known_at
    qualify day = {{ build_day() }}
),

points as (
    select
        raw_points.*,
        revisions.day,
        revisions.superseded_at
    from raw_points
    inner join revisions
        on
            raw_points.flight_id = revisions.flight_id
            and raw_points.version = revisions.version
            and raw_points.known_at is not distinct from revisions.known_at
),

flagged_points as (
    select
        *,
        {% for column in columns %}
            lag({{ column }}) over revision as previous_{{ column }},
            lead({{ column }}) over revision as next_{{ column }},
        {% endfor %}
        -- The altitude changes, and at least half of the change is then reversed.
        (altitude_ft - previous_altitude_ft) / (altitude_ft - next_altitude_ft) between 0.5 and 2
            as is_reversal,
        {{ is_too_steep('previous_', '') }} as is_steep_in,
        {{ is_too_steep('', 'next_') }} as is_steep_out,
        coalesce(
            is_reversal and is_steep_in and is_steep_out
            or {{ is_too_fast('previous_', '') }} and {{ is_too_fast('', 'next_') }}, false
        ) as is_spike
    from points
    window revision as (partition by flight_id, version, known_at order by sequence)
),

screened_points as (
    select
        columns(lambda name: not regexp_matches(name, '^(previous|next|is)_')),
        case
            when altitude_ft > {{ setting('plans.max_altitude_ft') }} then 'too high'
            when
                previous_over_at is null and altitude_ft = next_altitude_ft
                and latitude_deg = next_latitude_deg and longitude_deg = next_longitude_deg
                then 'before take-off'
            when
                -- One steep leg suffices, unless the point at its other end is the spike.
                is_spike or is_reversal and (
                    is_steep_in and not lag(is_spike) over revision
                    or is_steep_out and not lead(is_spike) over revision
                )
                then 'spike'
        end as drop_reason
    from flagged_points
    window revision as (partition by flight_id, version, known_at order by sequence)
)

select
    *,
    {% for column in columns %}
        lead({{ column }}) over revision as next_{{ column }},
    {% endfor %}
    case
        when next_over_at < over_at then 'ends before it begins'
        when {{ is_too_fast('', 'next_') }} then 'too fast'
        when {{ is_too_steep('', 'next_') }} then 'too steep'
        when
            next_over_at > over_at + to_seconds({{ setting('plans.max_standstill_s') }})
            and {{ compute_great_circle_nm('', 'next_') }} < {{ setting('tracks.min_airborne_kt') }}
            * {{ compute_elapsed_s('over_at', 'next_over_at') }} / 3600
            then 'too slow'
    end as leg_drop_reason
from screened_points
where drop_reason is null
window revision as (partition by flight_id, version, known_at order by sequence)
union all by name
select * from screened_points
where drop_reason is not null
