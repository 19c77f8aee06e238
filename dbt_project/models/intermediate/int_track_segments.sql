-- One row per clean report, with the straight segment to the flight's next one.
-- Before a gap or a jump, and at a flight's end, the segment has no length.
{{ config(materialized='view') }}

select
    runs.flight_id,
    reports.* exclude (
        label_id, track_number, drop_reason,
        lacks_groundspeed_kt, lacks_track_deg, lacks_vertical_rate_fpm
    )
from {{ ref('stg_linked_reports') }} as reports
inner join {{ ref('int_track_runs') }} as runs using (day, track_run)
where not {{ is_duplicate_report() }}
