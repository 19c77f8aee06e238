-- One row per close approach of two flights, with its assessment against the separation minima.
{{ config(materialized='daily', meta={'spills': false}) }}

with encounter_intervals as (
    select * from {{ ref('int_encounter_intervals') }}
    where {{ in_build_day(before=1, after=1) }}
),

visits as (
    select * from {{ ref('open_sector_visits') }}
    where {{ in_build_day(before=1, after=1) }}
),

runs as (
    {{ number_runs(
        'encounter_intervals', 'flight_a_id, flight_b_id', 'started_at', 'ended_at',
        setting('separation.encounter_gap_s')
    ) }}
),

approaches as (
    select
        flight_a_id,
        flight_b_id,
        min(started_at) as started_at,
        max(ended_at) as ended_at,
        arg_min(
            struct_pack(
                closest_at, lateral_nm, vertical_ft, latitude_deg, longitude_deg, altitude_ft
            ),
            (lateral_nm, closest_at)
        ) as closest,
        arg_min(
            struct_pack(
                min_separation_ratio, worst_at, worst_lateral_nm, worst_vertical_ft,
                lateral_minimum_nm, vertical_minimum_ft, is_minimum_assumed,
                lateral_uncertainty_nm, vertical_uncertainty_ft,
                crossing_angle_deg, closure_rate_kt, vertical_rate_a_fpm, vertical_rate_b_fpm
            ),
            (separation_status = 'not_assessed', min_separation_ratio, worst_lateral_nm, worst_at)
        ) as worst,
        arg_max(
            separation_status,
            list_position(['not_assessed', 'separated', 'uncertain', 'loss'], separation_status)
        ) as interval_status,
        min(loss_started_at) as loss_started_at,
        max(loss_ended_at) as loss_ended_at,
        -- Two aircraft converge from a distance; duplicate tracks of one aircraft never diverge.
        min(lateral_nm) < {{ setting('separation.twin_nm') }}
        and max(max_lateral_nm) < {{ setting('tracks.position_slack_nm') }}
        and max(max_vertical_ft) <= {{ setting('separation.level_tolerance_ft') }}
        and min(started_at) + to_seconds({{ setting('separation.twin_s') }}) <= max(ended_at)
            as is_same_aircraft
    from runs
    group by flight_a_id, flight_b_id, run_number
),

assessments as (
    select
        * exclude (worst),
        worst.*,
        not is_same_aircraft and interval_status != 'not_assessed' as is_assessed
    from approaches
    where started_at::date = {{ build_day() }}
),

participants as (
    select
        *,
        unnest([flight_a_id, flight_b_id]) as flight_id
    from assessments
),

-- At a boundary or in overlapping sectors, a flight is in the sector that it entered last.
flight_sectors as (
    select
        participants.flight_a_id,
        participants.flight_b_id,
        participants.started_at,
        participants.flight_id,
        arg_max(visits.sector_id, (visits.entered_at, visits.sector_id)) as sector_id
    from participants
    inner join visits
        on
            participants.flight_id = visits.flight_id
            and participants.worst_at between visits.entered_at and visits.exited_at
    group by all
),

pair_sectors as (
    select
        flight_a_id,
        flight_b_id,
        started_at,
        any_value(sector_id) filter (flight_id = flight_a_id) as sector_a_id,
        any_value(sector_id) filter (flight_id = flight_b_id) as sector_b_id
    from flight_sectors
    group by all
)

select
    started_at::date as day,
    flight_a_id,
    flight_b_id,
    started_at,
    ended_at,
    closest.*,
    is_same_aircraft,
    is_assessed and interval_status = 'loss' as is_separation_loss,
    if(is_separation_loss, loss_started_at, null) as loss_started_at,
    if(is_separation_loss, loss_ended_at, null) as loss_ended_at,
    if(is_assessed, interval_status, 'not_assessed') as separation_status,
    if(is_assessed, min_separation_ratio, null) as min_separation_ratio,
    if(is_assessed, lateral_minimum_nm, null) as lateral_minimum_nm,
    if(is_assessed, vertical_minimum_ft, null) as vertical_minimum_ft,
    is_assessed and is_minimum_assumed as is_minimum_assumed,
    worst_at,
    worst_lateral_nm,
    worst_vertical_ft,
    lateral_uncertainty_nm,
    vertical_uncertainty_ft,
    sector_a_id,
    sector_b_id,
    crossing_angle_deg,
    closure_rate_kt,
{% for flight in ['a', 'b'] %}
    vertical_rate_{{ flight }}_fpm,
    case
        when abs(vertical_rate_{{ flight }}_fpm) < {{ setting('separation.level_rate_fpm') }}
            then 'level'
        when vertical_rate_{{ flight }}_fpm > 0 then 'climb'
        else 'descent'
    end as vertical_phase_{{ flight }}{{ ',' if not loop.last }}
{% endfor %}
from assessments
left join pair_sectors using (flight_a_id, flight_b_id, started_at)
