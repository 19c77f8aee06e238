-- One row per run of resampling steps over which a flight's level, course or speed changes
-- monotonically, around the build day.
{{ config(materialized='ephemeral') }}

{% set step_s = setting('tracks.resample_step_s') %}
{% set step = 'to_seconds(' ~ step_s ~ ')' %}
{% set kinds = [
    ('level', 'altitude_ft', 'level_rate_fpm', 'level_change_ft'),
    ('course', 'track_deg', 'course_rate_deg_per_min', 'course_change_deg'),
    ('speed', 'groundspeed_kt', 'speed_rate_kt_per_min', 'speed_change_kt'),
] %}

with steps as materialized (
    select
        flight_id,
        sampled_at,
        altitude_ft,
        track_deg,
        groundspeed_kt,
        lead(sampled_at) over track = sampled_at + {{ step }}
        and lag(sampled_at) over track = sampled_at - {{ step }} as is_contiguous,
        lead(altitude_ft) over track - altitude_ft as level_step,
        {{ wrap_deg('lead(track_deg) over track - track_deg') }} as course_step,
        lead(groundspeed_kt) over track - groundspeed_kt as speed_step,
        {% for kind, _, rate, _ in kinds %}
            sign({{ kind }}_step)
            * (abs({{ kind }}_step) * 60 / {{ step_s }} >= {{ setting('manoeuvres.' ~ rate) }})::int
                as {{ kind }}_sign,
        {% endfor %}
        -- Ground speed also changes during and just after a climb, and with the wind in a turn.
        level_sign != 0 or course_sign != 0
        or abs(altitude_ft - lag(altitude_ft) over track) * 60 / {{ step_s }}
        >= {{ setting('manoeuvres.level_rate_fpm') }} as is_unsteady
    from {{ ref('resampled_points') }}
    -- No manoeuvre outlasts the two-hour margin.
    where
        sampled_at between {{ build_day() }} - interval 2 hours
        and {{ build_day() }} + interval 26 hours
        -- A long chord shows neither the onset nor the rate of a manoeuvre.
        and is_interpolated is not true
    window track as (partition by flight_id order by sampled_at)
    qualify lead(sampled_at) over track = sampled_at + {{ step }}
),

changing_steps as (
    {% for kind, column, _, change in kinds %}
        select
            flight_id,
            '{{ kind }}' as kind,
            {{ kind }}_sign as direction,
            sampled_at,
            is_contiguous,
            {{ column }} as value,
            {{ kind }}_step as change,
            {{ setting('manoeuvres.' ~ change) }} as min_change,
            is_unsteady and kind = 'speed' as is_side_effect,
            -- Constant along consecutive steps.
            epoch(sampled_at) - {{ step_s }}
            * row_number() over (partition by flight_id, direction order by sampled_at) as run_key
        from steps
        where direction != 0
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select
    flight_id,
    kind,
    direction,
    min_change,
    min(sampled_at) as first_step_at,
    max(sampled_at) + {{ step }} as ended_at,
    arg_min(value, sampled_at) as from_value,
    -- Integer addition is associative, so the sum is deterministic.
    sum((change * 1e6)::bigint) / 1e6 as total_change
from changing_steps
group by flight_id, kind, direction, min_change, run_key
having
    abs(total_change) >= min_change
    and arg_min(coalesce(is_contiguous, false), sampled_at)
    and not bool_or(is_side_effect)
