-- One row per usable visit: the wind gradient ahead of it, inferred from earlier traffic.
-- A level, straight flight's ground speed changes with the wind, and by the same amount for a
-- flight going the opposite way.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set step_s = setting('tracks.resample_step_s') %}

with steps as (
    select
        *,
        groundspeed_kt - lag(groundspeed_kt) over flight as gain_kt
    from {{ ref('resampled_points') }}
    where
        sampled_at >= {{ build_day() }} - interval 4 hours and sampled_at < {{ build_day() }} + 1
        and is_interpolated is not true
    window flight as (partition by flight_id order by sampled_at)
    qualify
        sampled_at = lag(sampled_at) over flight + to_seconds({{ step_s }})
        and abs(altitude_ft - lag(altitude_ft) over flight) < 100
        and abs(track_deg - lag(track_deg) over flight) < 1.5
        and abs(gain_kt) < 10
),

cell_totals as (
    select
        floor(latitude_deg * 2) as cell_y,
        floor(longitude_deg * 1.5) as cell_x,
        round(track_deg / 30) % 6 as axis,
        round(track_deg / 30) % 12 as direction,
        -- A resampled point depends on the next report, up to `tracks.dense_gap_s` later.
        time_bucket(interval 15 minutes, sampled_at) + interval 15 minutes
        + to_seconds({{ setting('tracks.dense_gap_s') }}) as known_at,
        sum((gain_kt * 1000)::bigint) as gain_millikt,
        sum(groundspeed_kt::integer) as speed_sum_kt,
        count(*) as step_count
    from steps
    group by all
),

-- Repeat each row for every hour in which it is recent, so that the join below is on equal hours.
hourly_cell_totals as (
    select
        *,
        date_trunc('hour', known_at) + to_hours(unnest([0, 1, 2])) as hour_at
    from cell_totals
),

lookahead_samples as (
    select
        entries.*,
        ahead_nm * cos(radians(entry_track_deg)) / 60 as north_deg,
        ahead_nm * sin(radians(entry_track_deg)) / 60
        / cos(radians(entry_latitude_deg)) as east_deg,
        (round(entry_track_deg / 30) + bin_offset) % 6 as axis,
        (round(entry_track_deg / 30) + bin_offset) % 12 as direction,
        distances.weight * bin_offsets.weight as weight
    from {{ ref('entry_exit_actions') }} as entries
    cross join (values (5, 4), (20, 3), (35, 2), (50, 1)) as distances (ahead_nm, weight)
    cross join (values (11, 1), (0, 3), (1, 1)) as bin_offsets (bin_offset, weight)
    where {{ in_build_day() }}
)

select
    samples.day,
    samples.flight_id,
    samples.sector_id,
    samples.entered_at,
    -- Shrunk toward zero where there are few samples.
    coalesce(sum(weight * gain_millikt), 0) / (coalesce(sum(weight * step_count), 0) + 30)
    * 60 / {{ 1000 * step_s }} as wind_gain_kt_per_min,
    {% for name, operator in [('same', '='), ('opposite', '!=')] %}
        sum(weight * speed_sum_kt) filter (samples.direction {{ operator }} cells.direction)
        / sum(weight * step_count) filter (samples.direction {{ operator }} cells.direction)
            as {{ name }}_way_kt,
    {% endfor %}
    any_value(entry_groundspeed_kt) - same_way_kt as speed_excess_kt
from lookahead_samples as samples
left join hourly_cell_totals as cells
    on
        floor((entry_latitude_deg + north_deg) * 2) = cells.cell_y
        and floor((entry_longitude_deg + east_deg) * 1.5) = cells.cell_x
        and samples.axis = cells.axis
        and date_trunc('hour', samples.entered_at) = cells.hour_at
        and cells.known_at between samples.entered_at - interval 2 hours and samples.entered_at
group by samples.day, samples.flight_id, samples.sector_id, samples.entered_at
