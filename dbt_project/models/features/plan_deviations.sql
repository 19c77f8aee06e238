-- One row per entry and exit action of a flight with a plan: the planned action between the
-- points abeam entry and exit, and the flown action's deviation from it.
{{ config(materialized='daily', meta={'spills': false}) }}

{% set max_offset_nm = setting('manoeuvres.max_plan_offset_nm') %}

with actions as (
    select
        *,
        row_number() over (order by flight_id, sector_id, entered_at) as visit_number
    from {{ ref('entry_exit_actions') }}
    where {{ in_build_day() }}
),

visits as (
    {{ join_plan_in_force('actions', 'entered_at') }}
),

legs as (
    select * from ({{ select_usable_legs() }}) as legs
    semi join visits on {{ is_same_revision('legs', 'visits') }}
),

segments as (
    select
        columns('^(plan_flight_id|version|known_at|start|end)'),
        {{ compute_east_nm('start_', 'end_') }} as east_nm,
        {{ compute_north_nm('start_', 'end_') }} as north_nm,
        {{ compute_bearing_deg('start_', 'end_') }} as course_deg,
        sqrt(pow(east_nm, 2) + pow(north_nm, 2))
        / {{ compute_elapsed_s('starts_at', 'ends_at') }} * 3600 as speed_kt,
        -- Upper bounds on the offset of an abeam point from the segment's start.
        (abs(north_nm) + {{ max_offset_nm }}) / 59 as max_north_deg,
        (abs(east_nm) + {{ max_offset_nm }}) / 59
        / cos(radians(least(abs(start_latitude_deg) + max_north_deg, 90))) as max_east_deg
    from ({{ subdivide_legs('legs') }})
    where speed_kt > 0
),

{% for end in ['entry', 'exit'] %}
    {{ end }}_candidates as (
        select
            visits.visit_number,
            segments.* exclude (plan_flight_id, version, known_at),
            {{ compute_east_nm('start_', end ~ '_') }} as x_nm,
            {{ compute_north_nm('start_', end ~ '_') }} as y_nm,
            (x_nm * east_nm + y_nm * north_nm) / (pow(east_nm, 2) + pow(north_nm, 2))
                as raw_fraction,
            least(greatest(raw_fraction, 0), 1) as fraction,
            sqrt(pow(x_nm - fraction * east_nm, 2) + pow(y_nm - fraction * north_nm, 2))
                as offset_nm,
            starts_at + to_seconds(fraction * {{ compute_elapsed_s('starts_at', 'ends_at') }})
                as over_at
        from visits
        inner join segments
            on
                {{ is_same_revision('visits', 'segments') }}
                and abs({{ end }}_latitude_deg - start_latitude_deg) <= max_north_deg
                and abs({{ wrap_deg(end ~ '_longitude_deg - start_longitude_deg') }})
                <= max_east_deg
    ),

    nearest_{{ end }} as (
        select * from {{ end }}_candidates
        qualify
            row_number() over (partition by visit_number order by offset_nm, starts_at) = 1
            and offset_nm <= {{ max_offset_nm }}
    ),

    abeam_{{ end }} as (
        select
            *,
            {{ interpolate_position('over_at') }}
        from nearest_{{ end }}
    ),
{% endfor %}

planned_actions as (
    select
        visit_number,
        abeam_entry.offset_nm as entry_offset_nm,
        abeam_exit.offset_nm as exit_offset_nm,
        abeam_entry.over_at as planned_entered_at,
        abeam_exit.altitude_ft as planned_exit_altitude_ft,
        {{ compute_elapsed_s('abeam_entry.over_at', 'abeam_exit.over_at') }} as planned_duration_s,
        2 * (
            {{ compute_distance_nm('abeam_entry.', 'abeam_exit.') }} / planned_duration_s
            - abeam_entry.speed_kt / 3600
        ) * 1852 / planned_duration_s as planned_speed_rate_mps2,
        (abeam_exit.altitude_ft - abeam_entry.altitude_ft) / planned_duration_s * 60
            as planned_vertical_rate_fpm,
        {{ wrap_deg(
            compute_bearing_deg('abeam_entry.', 'abeam_exit.') ~ ' - abeam_entry.course_deg'
        ) }} as planned_course_change_deg
    from abeam_entry
    inner join abeam_exit using (visit_number)
    -- Otherwise the plan does not cover the visit, or runs the other way.
    where planned_duration_s >= {{ setting('visits.min_duration_s') }} / 2
)

select
    visits.day,
    visits.flight_id,
    visits.sector_id,
    visits.entered_at,
    planned_actions.* exclude (visit_number),
    visits.plan_flight_id,
    visits.version,
    visits.known_at,
    speed_rate_mps2 - planned_speed_rate_mps2 as unplanned_speed_rate_mps2,
    vertical_rate_fpm - planned_vertical_rate_fpm as unplanned_vertical_rate_fpm,
    {{ wrap_deg('course_change_deg - planned_course_change_deg') }} as unplanned_course_change_deg,
    {{ classify_action('unplanned_speed_rate_mps2', 'visits.speed_action_mps2') }} as speed_action,
    {{ classify_action('unplanned_vertical_rate_fpm', 'visits.vertical_action_fpm') }}
        as vertical_action,
    {{ classify_action('unplanned_course_change_deg', 'visits.course_action_deg') }}
        as course_action
from planned_actions
inner join visits using (visit_number)
