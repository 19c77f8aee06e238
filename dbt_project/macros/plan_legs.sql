{# Compute the arc between the prefixes `a` and `b`. Plan legs can be too long for `compute_distance_nm`. #}
{% macro compute_great_circle_rad(a, b) -%}
    (2 * asin(least(1, sqrt(
        pow(sin(radians({{ b }}latitude_deg - {{ a }}latitude_deg) / 2), 2)
        + cos(radians({{ a }}latitude_deg)) * cos(radians({{ b }}latitude_deg))
        * pow(sin(radians({{ b }}longitude_deg - {{ a }}longitude_deg) / 2), 2)
    ))))
{%- endmacro %}

{# Compute the length of that arc on a sphere of the Earth's mean radius. #}
{% macro compute_great_circle_nm(a, b) -%}
    (3440.07 * {{ compute_great_circle_rad(a, b) }})
{%- endmacro %}


{#
    Subdivide the legs of the CTE `points` into segments along the great circle. Each segment has
    its point's columns, starts_at, ends_at, and the start_ and end_ positions.
#}
{% macro subdivide_legs(points) %}
    {%- set arc = compute_great_circle_rad('', 'next_') %}
    select
        * exclude (arc_rad, segment_count, segment_index),
        {{ _interpolate_leg('segment_index', 'start') }},
        {{ _interpolate_leg('(segment_index + 1)', 'end') }}
    from (
        select *, unnest(range(segment_count)) as segment_index
        from (
            select
                *,
                {{ arc }} as arc_rad,
                greatest(1, ceil({{ compute_great_circle_nm('', 'next_') }} / {{ setting('plans.max_leg_nm') }}))::integer
                    as segment_count
            from {{ points }}
        )
    )
{% endmacro %}

{# Select the time and position at which segment `segment_index` starts, named after `endpoint`. #}
{% macro _interpolate_leg(segment_index, endpoint) %}
    {%- set fraction = '(' ~ segment_index ~ ' / segment_count)' %}
    {%- set start_weight = 'sin((1 - ' ~ fraction ~ ') * arc_rad)' %}
    {%- set end_weight = 'sin(' ~ fraction ~ ' * arc_rad)' %}
    {#- The axes are rotated so that the leg starts at longitude 0. #}
    {%- set x %}({{ start_weight }} * cos(radians(latitude_deg)) + {{ end_weight }} * cos(radians(next_latitude_deg)) * cos(radians(next_longitude_deg - longitude_deg))){% endset %}
    {%- set y %}({{ end_weight }} * cos(radians(next_latitude_deg)) * sin(radians(next_longitude_deg - longitude_deg))){% endset %}
    {%- set z %}({{ start_weight }} * sin(radians(latitude_deg)) + {{ end_weight }} * sin(radians(next_latitude_deg))){% endset %}
    over_at + to_microseconds(({{ fraction }} * (epoch_us(next_over_at) - epoch_us(over_at)))::bigint) as {{ endpoint }}s_at,
    case {{ segment_index }}
        when 0 then latitude_deg
        when segment_count then next_latitude_deg
        else degrees(atan2({{ z }}, sqrt(pow({{ x }}, 2) + pow({{ y }}, 2))))
    end as {{ endpoint }}_latitude_deg,
    case {{ segment_index }}
        when 0 then longitude_deg
        when segment_count then next_longitude_deg
        else {{ wrap_deg('longitude_deg + degrees(atan2(' ~ y ~ ', ' ~ x ~ '))') }}
    end as {{ endpoint }}_longitude_deg,
    altitude_ft + {{ fraction }} * (next_altitude_ft - altitude_ft) as {{ endpoint }}_altitude_ft
{%- endmacro %}


{# Test whether the leg from `a` to `b` exceeds `tracks.max_speed_kt`. #}
{% macro is_too_fast(a, b) -%}
    ({{ compute_great_circle_nm(a, b) }} > {{ setting('tracks.max_speed_kt') }} * {{ _compute_max_leg_duration_s(a, b) }} / 3600)
{%- endmacro %}

{# Test whether the leg from `a` to `b` exceeds `tracks.max_vertical_rate_fpm`. #}
{% macro is_too_steep(a, b) -%}
    (abs({{ b }}altitude_ft - {{ a }}altitude_ft) > {{ setting('tracks.max_vertical_rate_fpm') }} * {{ _compute_max_leg_duration_s(a, b) }} / 60)
{%- endmacro %}

{# Compute an upper bound on a leg's duration. Times on whole minutes may have been rounded. #}
{% macro _compute_max_leg_duration_s(a, b) -%}
    (abs({{ compute_elapsed_s(a ~ 'over_at', b ~ 'over_at') }}) + {{ setting('plans.time_slack_s') }}
        + if(second({{ a }}over_at) = 0 and second({{ b }}over_at) = 0, 60, 0))
{%- endmacro %}
