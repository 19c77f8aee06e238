{# Wrap `angle_deg` to [-180, 180). #}
{% macro wrap_deg(angle_deg) -%}
    (({{ angle_deg }}) - 360 * floor((({{ angle_deg }}) + 180) / 360))
{%- endmacro %}


{#
    Compute the distance on WGS84 by Gauss's mid-latitude formulae, which are accurate to 0.1% and
    0.1° up to 400 NM outside the polar regions. In this file, `a` and `b` are the prefixes of two
    pairs of latitude_deg and longitude_deg columns, such as `start_` or `flights.`.
#}
{% macro compute_distance_nm(a, b) -%}
    sqrt(pow({{ compute_east_nm(a, b) }}, 2) + pow({{ compute_north_nm(a, b) }}, 2))
{%- endmacro %}

{# Compute the initial bearing from `a` to `b`, in [0, 360). #}
{% macro compute_bearing_deg(a, b) -%}
    ((
        degrees(atan2({{ compute_east_nm(a, b) }}, {{ compute_north_nm(a, b) }}))
        - {{ _compute_longitude_change_deg(a, b) }} * sin({{ _compute_mid_latitude_rad(a, b) }}) / 2 + 360
    ) % 360)
{%- endmacro %}

{# Compute the eastward offset of `b` from `a`. #}
{% macro compute_east_nm(a, b) -%}
    ({{ _compute_longitude_change_deg(a, b) }} * cos({{ _compute_mid_latitude_rad(a, b) }})
        * (60.2085 - 0.1010 * cos(2 * {{ _compute_mid_latitude_rad(a, b) }})))
{%- endmacro %}

{# Compute the northward offset of `b` from `a`. #}
{% macro compute_north_nm(a, b) -%}
    (({{ b }}latitude_deg - {{ a }}latitude_deg) * (60.0070 - 0.3023 * cos(2 * {{ _compute_mid_latitude_rad(a, b) }})))
{%- endmacro %}

{% macro _compute_mid_latitude_rad(a, b) -%}
    radians(({{ a }}latitude_deg + {{ b }}latitude_deg) / 2)
{%- endmacro %}

{% macro _compute_longitude_change_deg(a, b) -%}
    {{ wrap_deg(b ~ 'longitude_deg - ' ~ a ~ 'longitude_deg') }}
{%- endmacro %}


{# Return the index of the quarter-degree grid cell for a latitude or longitude. #}
{% macro get_grid_cell(angle_deg) -%}
    floor(({{ angle_deg }}) * 4)::integer
{%- endmacro %}

{# Produce one row per grid cell between two latitudes or two longitudes, inclusive. #}
{% macro unnest_grid_cells(a_deg, b_deg) -%}
    unnest(generate_series(
        {{ get_grid_cell('least(' ~ a_deg ~ ', ' ~ b_deg ~ ')') }},
        {{ get_grid_cell('greatest(' ~ a_deg ~ ', ' ~ b_deg ~ ')') }}
    ))
{%- endmacro %}


{#
    Interpolate latitude_deg, longitude_deg and altitude_ft on a segment at `timestamp`.
    `prefix` precedes the three output names, and `segment_prefix` the segment's column names.
#}
{% macro interpolate_position(timestamp, prefix='', segment_prefix='') -%}
    {%- set start, end = segment_prefix ~ 'start_', segment_prefix ~ 'end_' -%}
    {%- set fraction -%}
        (epoch_us({{ timestamp }}) - epoch_us({{ segment_prefix }}starts_at))
        / greatest(epoch_us({{ segment_prefix }}ends_at) - epoch_us({{ segment_prefix }}starts_at), 1)
    {%- endset -%}
    {{ start }}latitude_deg + ({{ end }}latitude_deg - {{ start }}latitude_deg) * {{ fraction }} as {{ prefix }}latitude_deg,
    {{ wrap_deg(start ~ 'longitude_deg + ' ~ _compute_longitude_change_deg(start, end) ~ ' * ' ~ fraction) }}
        as {{ prefix }}longitude_deg,
    {{ start }}altitude_ft + ({{ end }}altitude_ft - {{ start }}altitude_ft) * {{ fraction }} as {{ prefix }}altitude_ft
{%- endmacro %}


{# Compute the seconds from `earlier_at` to `later_at`. #}
{% macro compute_elapsed_s(earlier_at, later_at) -%}
    ((epoch_us({{ later_at }}) - epoch_us({{ earlier_at }})) / 1e6)
{%- endmacro %}
