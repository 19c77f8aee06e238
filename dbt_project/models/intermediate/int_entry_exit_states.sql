-- One row per visit to an open sector: its entry and exit states, and the drop_reason if no
-- action can be inferred from them.
{{ config(materialized='daily', meta={'spills': false}) }}

{% set endpoint_columns = [
    'starts_at', 'start_latitude_deg', 'start_longitude_deg', 'start_altitude_ft',
    'ends_at', 'end_latitude_deg', 'end_longitude_deg', 'end_altitude_ft',
] %}

with visits as (
    select
        *,
        row_number() over (order by flight_id, sector_id, entered_at) as visit_number
    from {{ ref('open_sector_visits') }}
    where {{ in_build_day() }}
),

segments as (
    select * exclude (day) from {{ ref('int_track_segments') }}
    where
        {{ in_build_day(before=1, after=1) }}
        and starts_at >= {{ build_day() }} - to_seconds({{ setting('tracks.max_gap_s') }})
        and starts_at < {{ build_day() }} + 1 + to_seconds({{ setting('visits.max_duration_s') }})
),

visit_paths as (
    select
        visits.visit_number,
        count(*) filter (starts_at >= entered_at) as point_count,
        {% for column in endpoint_columns %}
            any_value({{ column }}) filter (starts_at <= entered_at) as first_{{ column }},
            any_value({{ column }}) filter (ends_at >= exited_at) as last_{{ column }},
        {% endfor %}
        {% for column in ['groundspeed_kt', 'track_deg', 'vertical_rate_fpm'] %}
            any_value({{ column }}) filter (starts_at <= entered_at) as {{ column }},
        {% endfor %}
        -- Integrate the reported speed, because position noise would lengthen the path.
        -- Whole milliseconds keep the sum exact. DuckDB's epoch_ms rounds, so truncate here.
        sum(
            groundspeed_kt::bigint
            * (
                epoch_us(least(ends_at, exited_at)) // 1000
                - epoch_us(greatest(starts_at, entered_at)) // 1000
            )
        ) / 3.6e6 as path_nm,
        -- A holding pattern covers every direction: set one bit per 30° of track.
        bit_count(bit_or(1 << floor(track_deg / 30)::integer))::integer * 30 as compass_span_deg
    from visits
    inner join segments
        on
            visits.flight_id = segments.flight_id
            and visits.entered_at < segments.ends_at
            and visits.exited_at > segments.starts_at
    group by all
),

crossings as (
    select
        columns(lambda name: not regexp_matches(name, '^(first_|last_|visit_number$)')),
        {{ interpolate_position('entered_at', 'entry_', segment_prefix='first_') }},
        first_starts_at as entry_report_at,
        first_start_latitude_deg as latitude_deg,
        first_start_longitude_deg as longitude_deg,
        first_start_altitude_ft as altitude_ft,
        {{ interpolate_position('exited_at', 'exit_', segment_prefix='last_') }}
    from visits
    inner join visit_paths using (visit_number)
)

select
    * exclude (compass_span_deg, is_entry, is_entry_interpolated, is_entry_seen, is_exit_seen),
    {{ compute_distance_nm('entry_', 'exit_') }} as chord_nm,
    {{ compute_bearing_deg('entry_', 'exit_') }} as chord_bearing_deg,
    case
        when not (is_entry_seen and is_exit_seen) then 'cut short'
        when
            point_count < {{ setting('visits.min_points') }}
            and duration_s < {{ setting('visits.min_sparse_duration_s') }}
            then 'too few points'
        when groundspeed_kt is null or track_deg is null then 'no entry state'
        when compass_span_deg > {{ setting('visits.holding_turn_deg') }} then 'holding'
        when
            duration_s not between {{ setting('visits.min_duration_s') }}
            and {{ setting('visits.max_duration_s') }}
            then 'outlier in time'
        when path_nm > {{ setting('visits.max_detour') }} * chord_nm then 'outlier in length'
    end as drop_reason
from crossings
