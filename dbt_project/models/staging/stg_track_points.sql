-- One row per position report, with the reason for dropping it if there is one.
{{ config(materialized='view') }}

with duplicate_runs as (
    select distinct
        day,
        track_run,
        duplicate_from,
        duplicate_to
    from {{ ref('int_flight_tracklets') }}
    where duplicate_from is not null
)

select
    labels.* exclude (aircraft_key, flight_key, provenance, label_id, report_count),
    labels.provenance::varchar as provenance,
    starts_at as recorded_at,
    start_latitude_deg as latitude_deg,
    start_longitude_deg as longitude_deg,
    start_altitude_ft as altitude_ft,
    {% for column in ['groundspeed_kt', 'track_deg', 'vertical_rate_fpm'] %}
        if(lacks_{{ column }}, null, {{ column }}) as {{ column }},
    {% endfor %}
    if({{ is_duplicate_report() }}, 'duplicate_identity', drop_reason) as drop_reason,
    is_smoothed
from {{ ref('stg_linked_reports') }}
inner join {{ ref('stg_track_labels') }} as labels using (day, label_id)
left join duplicate_runs using (day, track_run)
