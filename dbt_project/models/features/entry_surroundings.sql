-- One row per usable visit: the sector and the traffic around the flight as it entered.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set neighbour_nm = setting('visits.neighbour_nm') %}

with entries as (
    select * from {{ ref('entry_exit_actions') }}
    where {{ in_build_day() }}
),

-- Each flight's last report of each minute. A minute is known only once it is over.
traffic as (
    select
        flight_id,
        date_trunc('minute', starts_at) + interval 1 minute as known_at,
        arg_max(start_latitude_deg, starts_at) as latitude_deg,
        arg_max(start_longitude_deg, starts_at) as longitude_deg,
        arg_max(start_altitude_ft, starts_at) as altitude_ft,
        arg_max(track_deg, starts_at) as track_deg
    from {{ ref('int_track_segments') }}
    where
        {{ in_build_day(before=1) }}
        and starts_at >= {{ build_day() }} - interval 1 minute
        and (is_last or epoch_us(starts_at) // 60000000 != epoch_us(ends_at) // 60000000)
    group by flight_id, known_at
),

bands as (
    select
        *,
        date_trunc('minute', entered_at) as known_at,
        -- Upper bound on a neighbour's difference in longitude.
        {{ neighbour_nm }} / 60
        / cos(radians(least(abs(entry_latitude_deg) + {{ neighbour_nm }} / 59, 90))) as radius_deg,
        floor(entry_latitude_deg * 60 / {{ neighbour_nm }}) + unnest([-1, 0, 1]) as band
    from entries
),

-- One row per whole degree of longitude in the search radius, at most 360 near a pole.
search_cells as (
    select
        *,
        floor(entry_longitude_deg - least(radius_deg, 180))::integer as west_deg,
        floor(entry_longitude_deg + least(radius_deg, 180))::integer as east_deg,
        (unnest(generate_series(west_deg, least(east_deg, west_deg + 359))) + 360) % 360 as meridian
    from bands
),

neighbours as (
    select
        search_cells.flight_id,
        search_cells.sector_id,
        search_cells.entered_at,
        {{ compute_distance_nm('entry_', 'traffic.') }} as distance_nm,
        traffic.altitude_ft - entry_altitude_ft as above_ft,
        abs({{ wrap_deg('traffic.track_deg - entry_track_deg') }}) as crossing_deg,
        {{ wrap_deg(compute_bearing_deg('entry_', 'traffic.') ~ ' - entry_track_deg') }}
            as relative_deg
    from search_cells
    inner join traffic
        on
            search_cells.known_at = traffic.known_at
            and search_cells.band = floor(traffic.latitude_deg * 60 / {{ neighbour_nm }})
            and search_cells.meridian = (floor(traffic.longitude_deg)::bigint + 360) % 360
            and abs(traffic.altitude_ft - search_cells.entry_altitude_ft) < 2500
    where distance_nm < {{ neighbour_nm }} and search_cells.flight_id != traffic.flight_id
),

neighbour_summaries as (
    select
        flight_id,
        sector_id,
        entered_at,
        count(*) filter (abs(above_ft) < 500) as same_level_count,
        count(*) filter (above_ft >= 500) as above_count,
        count(*) filter (above_ft <= -500) as below_count,
        count(*) filter (abs(above_ft) < 500 and abs(relative_deg) < 90 and crossing_deg > 20)
            as crossing_count,
        min(distance_nm) filter (abs(above_ft) < 500) as nearest_nm,
        arg_min(relative_deg, (distance_nm, relative_deg)) filter (abs(above_ft) < 500)
            as nearest_bearing_deg
    from neighbours
    group by all
),

vertical_limits as (
    select
        openings.open_sector_id as sector_id,
        greatest(openings.valid_from, volumes.valid_from) as valid_from,
        least(openings.valid_to, volumes.valid_to) as valid_to,
        min(volumes.floor_ft) as floor_ft,
        max(volumes.ceiling_ft) as ceiling_ft
    from {{ ref('sector_openings') }} as openings
    inner join {{ ref('stg_sector_volumes') }} as volumes using (sector_id)
    group by all
)

select
    entries.day,
    entries.flight_id,
    entries.sector_id,
    entries.entered_at,
    entries.entry_altitude_ft - min(vertical_limits.floor_ft) as above_floor_ft,
    least(max(vertical_limits.ceiling_ft) - entries.entry_altitude_ft, 20000) as below_ceiling_ft,
    {% for count in ['same_level_count', 'above_count', 'below_count', 'crossing_count'] %}
        coalesce(any_value(neighbour_summaries.{{ count }}), 0) as {{ count }},
    {% endfor %}
    any_value(neighbour_summaries.nearest_nm) as nearest_nm,
    any_value(neighbour_summaries.nearest_bearing_deg) as nearest_bearing_deg
from entries
left join neighbour_summaries using (flight_id, sector_id, entered_at)
left join vertical_limits
    on
        entries.sector_id = vertical_limits.sector_id
        and entries.entered_at >= vertical_limits.valid_from
        and entries.entered_at < vertical_limits.valid_to
group by entries.day, entries.flight_id, entries.sector_id, entries.entered_at, entry_altitude_ft
