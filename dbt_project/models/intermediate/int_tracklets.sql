-- One row per tracklet: an aircraft's contiguous airborne reports with one label_id, within a day.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

with labels as (
    select
        * exclude (aircraft_key, provenance, report_count),
        provenance::varchar as provenance
    from {{ ref('stg_track_labels') }}
    where {{ in_build_day(before=1) }}
),

tracklets as (
    select
        day,
        label_id,
        track_run,
        track_number,
        min(starts_at) as first_report_at,
        max(starts_at) as last_report_at,
        max(ends_at) as last_segment_ends_at,
        {% for column in ['latitude_deg', 'longitude_deg', 'altitude_ft'] %}
            arg_min(start_{{ column }}, starts_at) as first_{{ column }},
            arg_max(start_{{ column }}, starts_at) as last_{{ column }},
        {% endfor %}
        arg_min(groundspeed_kt, starts_at) as first_groundspeed_kt,
        arg_max(groundspeed_kt, starts_at) as last_groundspeed_kt,
        arg_max(track_deg, starts_at) as last_track_deg,
        count(*) as point_count,
        count(*) filter (is_smoothed) as smoothed_count
    from {{ ref('stg_linked_reports') }}
    where {{ in_build_day() }} and track_run is not null
    group by all
),

ground_reports as (
    select
        labels.aircraft_id,
        starts_at as on_ground_at
    from {{ ref('stg_linked_reports') }}
    inner join labels using (day, label_id)
    where
        starts_at >= {{ build_day() }} - to_seconds({{ setting('tracks.split_gap_s') }})
        and starts_at < {{ build_day() }} + 1
        and drop_reason in ('ground', 'taxi')
)

select
    labels.* exclude (label_id),
    tracklets.* exclude (day, label_id),
    ground_reports.on_ground_at
from tracklets
inner join labels using (day, label_id)
asof left join ground_reports
    on
        labels.aircraft_id = ground_reports.aircraft_id
        and tracklets.first_report_at > ground_reports.on_ground_at
