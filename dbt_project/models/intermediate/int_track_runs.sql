-- One row per day and track run, with its flight: the lookup from reports to flights.
{{ config(materialized='view') }}

select
    day,
    track_run,
    flight_id,
    duplicate_from,
    duplicate_to,
    sum(point_count)::bigint as point_count
from {{ ref('int_flight_tracklets') }}
where point_count > 0
group by all
