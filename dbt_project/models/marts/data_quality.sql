-- One row per day, grid cell and layer with position reports: their sampling, coverage and drops.
{{ config(materialized='daily', meta={'spills': false}) }}

-- Durations are integers, so that their sums do not depend on the order of rows.
with segments as (
    select
        day,
        start_latitude_deg as latitude_deg,
        start_longitude_deg as longitude_deg,
        start_altitude_ft as altitude_ft,
        epoch_us(ends_at) - epoch_us(starts_at) as segment_us,
        is_interpolated,
        segment_us / 1e6 <= {{ setting('separation.max_report_interval_s') }}
        and lateral_noise_nm + lateral_interpolation_nm
        <= {{ setting('quality.precise_lateral_nm') }}
        and vertical_noise_ft + vertical_interpolation_ft
        <= {{ setting('quality.precise_vertical_ft') }} as is_precise
    from {{ ref('int_track_segments') }}
    where {{ in_build_day() }} and not is_last
),

-- A gap lasts from a report without a segment to the next report of the same flight.
gaps as (
    select
        day,
        start_latitude_deg as latitude_deg,
        start_longitude_deg as longitude_deg,
        start_altitude_ft as altitude_ft,
        epoch_us(lead(starts_at) over (partition by flight_id order by starts_at, is_first))
        - epoch_us(starts_at) as gap_us
    from {{ ref('int_track_segments') }}
    where {{ in_build_day(after=1) }} and (is_first or is_last)
    qualify is_last and gap_us is not null
),

observations as (
    select
        day,
        latitude_deg,
        longitude_deg,
        altitude_ft,
        drop_reason is not null as is_dropped
    from {{ ref('stg_track_points') }}
    where {{ in_build_day() }}
    union all by name
    select * from segments
    union all by name
    select * from gaps
)

{% set cell_deg = setting('quality.cell_deg') %}

select
    day,
    round(floor(latitude_deg / {{ cell_deg }}) * {{ cell_deg }}, 6) as south_deg,
    round(floor(longitude_deg / {{ cell_deg }}) * {{ cell_deg }}, 6) as west_deg,
    case
        when altitude_ft is null then 'unknown'
        when altitude_ft < {{ setting('separation.floor_ft') }} then 'low'
        when altitude_ft < {{ setting('separation.terminal_ceiling_ft') }} then 'terminal'
        else 'en route'
    end as layer,
    count(is_dropped) as report_count,
    count(*) filter (is_dropped) as dropped_count,
    count(segment_us) as segment_count,
    coalesce(sum(segment_us), 0) / 1e6 as tracked_s,
    sum(if(is_interpolated, segment_us, 0)) / 1e6 as interpolated_s,
    sum(if(is_precise, segment_us, 0)) / 1e6 as precise_s,
    coalesce(sum(gap_us), 0) / 1e6 as gap_s,
    tracked_s / nullif(segment_count, 0) as mean_interval_s,
    tracked_s / nullif(tracked_s + gap_s, 0) as coverage_share,
    interpolated_s / nullif(tracked_s, 0) as interpolated_share,
    precise_s / nullif(tracked_s, 0) as precise_share,
    dropped_count / nullif(report_count, 0) as dropped_share
from observations
group by day, south_deg, west_deg, layer
