-- One row per usable visit: the flight's changes of state in the minutes before entry.
{{ config(materialized='daily', meta={'spills': false, 'looks_ahead': false}) }}

{% set lookbacks_min = [1, 3] %}

with entries as (
    select * from {{ ref('entry_exit_actions') }}
    where {{ in_build_day() }}
),

reports as (
    select * from {{ ref('track_points') }}
    where {{ in_build_day(before=1) }} and recorded_at >= {{ build_day() }} - interval 1 hour
),

recent_changes as (
    select
        entries.day,
        entries.flight_id,
        entries.sector_id,
        entries.entered_at,
        {{ compute_elapsed_s('recorded_at', 'entry_report_at') }} as age_s,
        entry_altitude_ft - reports.altitude_ft as climb_ft,
        entry_groundspeed_kt - reports.groundspeed_kt as speed_change_kt,
        {{ wrap_deg('entry_track_deg - reports.track_deg') }} as turn_deg,
        -- Positions and reported speeds disagree when a position is late or the speed is stale.
        {{ compute_distance_nm('reports.', 'entry_') }}
        - (entry_groundspeed_kt + reports.groundspeed_kt) / 2 * age_s / 3600 as overrun_nm
    from entries
    inner join reports
        on
            entries.flight_id = reports.flight_id
            and entries.entry_report_at >= reports.recorded_at
            and entries.entry_report_at <= recorded_at + to_minutes({{ lookbacks_min | max }})
)

select
    day,
    flight_id,
    sector_id,
    entered_at,
    {% for minutes in lookbacks_min %}
        {% for change in ['climb_ft', 'speed_change_kt', 'turn_deg'] %}
            arg_max({{ change }}, age_s) filter (age_s <= {{ 60 * minutes }})
                as last_{{ minutes }}_min_{{ change }},
        {% endfor %}
        median(overrun_nm) filter (age_s between 1 and {{ 60 * minutes }})
            as last_{{ minutes }}_min_overrun_nm,
    {% endfor %}
    max(age_s) as history_s
from recent_changes
group by all
