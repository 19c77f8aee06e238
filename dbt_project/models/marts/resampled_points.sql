-- One row per flight and timestamp of a grid that all flights share.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set step_us = 1000000 * setting('tracks.resample_step_s') %}

with segments as (
    select
        *,
        (epoch_us(starts_at) + {{ step_us - 1 }}) // {{ step_us }} * {{ step_us }} as first_us,
        epoch_us(ends_at) + is_last::integer as until_us
    from {{ ref('int_track_segments') }}
    where
        {{ in_build_day(before=1) }}
        and starts_at >= {{ build_day() }} - to_seconds({{ setting('tracks.max_gap_s') }})
),

samples as (
    select
        *,
        make_timestamp(unnest(range(first_us, until_us, {{ step_us }}))) as sampled_at
    from segments
    where first_us < until_us
)

select
    sampled_at::date as day,
    flight_id,
    sampled_at,
    {{ interpolate_position('sampled_at') }},
    groundspeed_kt,
    track_deg,
    vertical_rate_fpm,
    is_interpolated and sampled_at > starts_at as is_interpolated
from samples
