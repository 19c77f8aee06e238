-- One row per clean position report.
{{ config(materialized='view') }}

select
    day,
    flight_id,
    starts_at as recorded_at,
    start_latitude_deg as latitude_deg,
    start_longitude_deg as longitude_deg,
    start_altitude_ft as altitude_ft,
    groundspeed_kt,
    track_deg,
    vertical_rate_fpm,
    is_first as follows_gap
from {{ ref('int_track_segments') }}
