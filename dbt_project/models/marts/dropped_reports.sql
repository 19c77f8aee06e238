-- One row per day and reason for which the tracker dropped position reports.
{{ config(materialized='view') }}

select
    day,
    drop_reason,
    count(*) as report_count
from {{ ref('stg_track_points') }}
where drop_reason is not null
group by all
