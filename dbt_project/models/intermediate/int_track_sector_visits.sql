-- One row per visit to an elementary sector along one day's segments of track.
{{ config(materialized='daily', meta={'margin_days': 0}) }}

with segments as not materialized (
    select
        track_run as path_id,
        starts_at,
        ends_at,
        columns('^(start|end)_.*_deg$'),
        -- Snapped, or altitude noise would move a flight in and out of a sector at its floor.
        start_level_ft as start_altitude_ft,
        end_level_ft as end_altitude_ft,
        is_first,
        is_last,
        starts_at < {{ build_day() }} + to_seconds({{ setting('tracks.max_gap_s') }})
        or ends_at >= {{ build_day() }} + 1 as is_near_midnight
    from {{ ref('stg_linked_reports') }}
    where {{ in_build_day() }} and track_run is not null
)

select
    runs.day,
    runs.flight_id,
    visits.* exclude (path_id)
from ({{ find_sector_visits('segments', may_be_clipped='is_near_midnight') }}) as visits
inner join {{ ref('int_track_runs') }} as runs on visits.path_id = runs.track_run
where {{ in_build_day() }}
