-- One row per day and pair of track runs that are at the same position on some whole minutes.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set offset_nm = setting('tracks.duplicate_offset_nm') %}
{% set lag_s = setting('tracks.duplicate_lag_s') %}

with minute_segments as (
    select
        *,
        make_timestamp(unnest(range(
            (epoch_us(starts_at) + 59999999) // 60000000 * 60000000, epoch_us(ends_at), 60000000
        ))) as sampled_at
    from {{ ref('stg_linked_reports') }}
    where
        {{ in_build_day() }} and track_run is not null and {{ offset_nm }} > 0
        and (epoch_us(starts_at) - 1) // 60000000 != (epoch_us(ends_at) - 1) // 60000000
),

samples as (
    select
        label_id,
        track_run,
        sampled_at,
        {{ interpolate_position('sampled_at') }},
        groundspeed_kt,
        track_deg,
        vertical_rate_fpm,
        lateral_noise_nm
    from minute_segments
),

keyed_labels as (
    select label_id from {{ ref('stg_track_labels') }}
    where {{ in_build_day() }} and flight_key is not null
),

-- Two flights that the file names are never merged, so one run of a pair has no key.
search_rows as (
    select
        *,
        groundspeed_kt * {{ lag_s }} / 3600 + {{ offset_nm }} as max_lag_nm,
        least(max_lag_nm, 15) / 60 as radius_deg,
        radius_deg / greatest(cos(radians(latitude_deg)), 0.1) as width_deg,
        {{ unnest_grid_cells('latitude_deg - radius_deg', 'latitude_deg + radius_deg') }} as cell_y
    from samples
    anti join keyed_labels using (label_id)
),

search_cells as (
    select
        *,
        {{ unnest_grid_cells('longitude_deg - width_deg', 'longitude_deg + width_deg') }} as cell_x
    from search_rows
),

offsets as (
    select
        least(own.track_run, other.track_run) as track_run,
        greatest(own.track_run, other.track_run) as other_track_run,
        own.sampled_at,
        {{ compute_east_nm('own.', 'other.') }} as east_nm,
        {{ compute_north_nm('own.', 'other.') }} as north_nm,
        sqrt(east_nm * east_nm + north_nm * north_nm) as distance_nm,
        abs(east_nm * cos(radians(own.track_deg)) - north_nm * sin(radians(own.track_deg)))
            as cross_track_nm,
        own.max_lag_nm,
        own.lateral_noise_nm + other.lateral_noise_nm as noise_nm
    from search_cells as own
    inner join samples as other
        on
            own.sampled_at = other.sampled_at
            and own.cell_y = {{ get_grid_cell('other.latitude_deg') }}
            and (own.cell_x + 1440) % 1440
            = ({{ get_grid_cell('other.longitude_deg') }} + 1440) % 1440
            and own.track_run != other.track_run
            and abs(own.altitude_ft - other.altitude_ft)
            <= {{ setting('tracks.altitude_slack_ft') }}
            + coalesce(abs(own.vertical_rate_fpm), 0) * {{ lag_s }} / 60
)

select
    {{ build_day() }} as day,
    track_run,
    other_track_run,
    count(distinct sampled_at) as lagged_count,
    count(distinct sampled_at) filter (distance_nm <= {{ offset_nm }}) as exact_count
from offsets
where distance_nm <= max_lag_nm + noise_nm and cross_track_nm <= {{ offset_nm }} + noise_nm
group by all
