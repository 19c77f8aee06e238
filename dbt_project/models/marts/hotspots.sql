-- One row per observed hotspot.
{{ config(materialized='view') }}

with snapshots as (
    select
        *,
        count(sector_id) over (partition by day, hotspot_id, sector_id) as sector_snapshot_count
    from {{ ref('hotspot_snapshots') }}
)

select
    day,
    hotspot_id,
    min(snapshot_at) as started_at,
    max(snapshot_at) as ended_at,
    {{ compute_elapsed_s('started_at', 'ended_at') }} as duration_s,
    first(sector_id order by sector_snapshot_count desc, sector_id asc) as sector_id,
    list_sort(list_distinct(flatten(list(flight_ids)))) as flight_ids,
    list_unique(flatten(list(flight_ids)))::bigint as flight_count,
    max(snapshots.flight_count) as peak_flight_count,
    max(mtca_count)::integer as peak_mtca_count,
    max(split_from_id) as split_from_id,
    max(merged_into_id) as merged_into_id,
    round(avg(latitude_deg), 5) as latitude_deg,
    round(degrees(atan2(avg(sin(radians(longitude_deg))), avg(cos(radians(longitude_deg))))), 5)
        as longitude_deg,
    round(avg(altitude_ft)) as altitude_ft,
    sum(interpolated_flight_count) / sum(snapshots.flight_count) as interpolated_share
from snapshots
group by day, hotspot_id
