-- One row per change of level, course or speed whose onset is in a track. They are inferred: a
-- track does not record whether a controller issued a clearance.
{{ config(materialized='daily', meta={'spills': false}) }}

-- Candidates come from resampled points. The reports around the first step give the onset time.
with onsets as (
    select
        candidates.*,
        max(reports.recorded_at) as started_at,
        arg_max(reports.latitude_deg, reports.recorded_at) as latitude_deg,
        arg_max(reports.longitude_deg, reports.recorded_at) as longitude_deg,
        arg_max(reports.altitude_ft, reports.recorded_at) as altitude_ft
    from {{ ref('int_manoeuvre_candidates') }} as candidates
    inner join {{ ref('track_points') }} as reports
        on
            candidates.flight_id = reports.flight_id
            and reports.recorded_at
            >= candidates.first_step_at - to_seconds({{ setting('tracks.dense_gap_s') }})
            and reports.recorded_at
            < candidates.first_step_at + to_seconds({{ setting('tracks.resample_step_s') }})
    where
        {{ in_build_day(before=1, after=1, day='reports.day') }}
        and reports.recorded_at between {{ build_day() }} - interval 3 hours
        and {{ build_day() }} + interval 27 hours
        and (recorded_at <= first_step_at or direction * case kind
            when 'level' then reports.altitude_ft - from_value
            when 'course' then {{ wrap_deg('track_deg - from_value') }}
            else groundspeed_kt - from_value
        end <= {{ setting('manoeuvres.onset_share') }} * min_change)
    group by all
),

manoeuvres as (
    select
        started_at::date as day,
        flight_id,
        kind,
        started_at,
        ended_at,
        latitude_deg,
        longitude_deg,
        altitude_ft,
        if(kind = 'level', total_change, null) as change_ft,
        if(kind = 'course', total_change, null) as change_deg,
        if(kind = 'speed', total_change, null) as change_kt,
        round((from_value + change_ft) / 100) * 100 as reached_altitude_ft,
        (round(from_value + change_deg, 3) % 360 + 360) % 360 as reached_track_deg,
        from_value + change_kt as reached_groundspeed_kt
    from onsets
    -- Where reports are further apart than the grid, two runs can begin at one report.
    qualify row_number() over (partition by flight_id, kind, started_at order by first_step_at) = 1
),

turns as (
    {{ join_plan_in_force(
        "(from manoeuvres where kind = 'course')",
        'started_at - to_seconds(' ~ setting('manoeuvres.plan_notice_s') ~ ')'
    ) }}
),

planned_turns as (
    select distinct
        turns.flight_id,
        turns.kind,
        turns.started_at
    from turns
    inner join ({{ select_usable_legs() }}) as legs on {{ is_same_revision('turns', 'legs') }}
    where
        {{ compute_distance_nm('turns.', 'legs.') }} <= {{ setting('manoeuvres.waypoint_nm') }}
        and abs({{ wrap_deg('reached_track_deg - ' ~ compute_bearing_deg('legs.', 'legs.next_')) }})
        < {{ setting('manoeuvres.course_change_deg') }}
)

select
    manoeuvres.*,
    planned_turns.flight_id is not null as is_planned
from manoeuvres
left join planned_turns using (flight_id, kind, started_at)
