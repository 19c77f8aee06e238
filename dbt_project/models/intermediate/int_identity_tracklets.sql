-- One row per tracklet, with its identity: a flight as seen under one address or key.
-- Only a gap in reports ends a flight: callsigns can be stale, missing or corrected in the air.
{% set dense_gap_s = setting('tracks.dense_gap_s') %}
{% set state_columns = [
    'latitude_deg', 'longitude_deg', 'altitude_ft', 'groundspeed_kt', 'track_deg',
] %}
{% set gap_bearing_deg = compute_bearing_deg('previous_', 'first_') %}
{% set is_long_gap = 'gap_s > ' ~ setting('tracks.turnaround_gap_s') %}

with tracklets as (
    select
        *,
        -- A brief callsign between two equal ones is a decoding error.
        case
            when
                lag(callsign) over track = lead(callsign) over track
                and last_report_at <= first_report_at + to_seconds({{ dense_gap_s }})
                then lag(callsign) over track
            else callsign
        end as credible_callsign
    from {{ ref('int_tracklets') }}
    window track as (partition by aircraft_id, flight_key, track_number order by first_report_at)
),

gaps as (
    select
        *,
        max(last_report_at) over previous_tracklets as previous_report_at,
        max(last_segment_ends_at) over previous_tracklets >= first_report_at as is_linked,
        {{ compute_elapsed_s('previous_report_at', 'first_report_at') }} as gap_s,
        {% for column in state_columns %}
            arg_max(last_{{ column }}, last_report_at) over previous_tracklets
                as previous_{{ column }},
        {% endfor %}
        coalesce(
            credible_callsign != arg_max(credible_callsign, last_report_at) over previous_tracklets,
            false
        ) as changes_callsign
    from tracklets
    window previous_tracklets as (
        partition by aircraft_id, flight_key, track_number order by first_report_at
        rows between unbounded preceding and 1 preceding
    )
),

classified_gaps as (
    select
        *,
        coalesce(on_ground_at > previous_report_at, false) as has_landed,
        least(first_altitude_ft, previous_altitude_ft) >= {{ setting('tracks.cruise_floor_ft') }}
        and abs(
            {{ compute_distance_nm('previous_', 'first_') }} / gap_s * 7200
            / (previous_groundspeed_kt + first_groundspeed_kt) - 1
        ) <= {{ setting('tracks.dead_reckoning_speed_share') }}
        and abs({{ wrap_deg(gap_bearing_deg ~ ' - previous_track_deg') }})
        <= {{ setting('tracks.dead_reckoning_course_deg') }} as is_dead_reckoned,
        case
            when gap_s is null or gap_s > {{ setting('tracks.max_flight_gap_s') }} then true
            when is_linked or gap_s <= {{ dense_gap_s }} then false
            when flight_key is not null and icao24 is not null then false
            when changes_callsign and gap_s > {{ setting('tracks.split_gap_s') }} then true
            when is_dead_reckoned then false
            -- With no address, the key can also name an aircraft that makes several flights.
            when flight_key is not null then {{ is_long_gap }} and (has_landed or changes_callsign)
            when has_landed or changes_callsign then true
            when gap_s > {{ setting('tracks.split_gap_s') }} then true
            else
                {{ is_long_gap }}
                and greatest(first_altitude_ft, previous_altitude_ft)
                < {{ setting('tracks.low_ft') }}
        end as starts_flight
    from gaps
),

dated_tracklets as (
    select
        *,
        strftime(
            max(first_report_at) filter (starts_flight)
                over (partition by aircraft_id, flight_key, track_number order by first_report_at),
            '-%Y%m%d-%H%M%S'
        ) as start_suffix
    from classified_gaps
)

select
    day,
    aircraft_id,
    flight_key,
    icao24,
    callsign,
    origin,
    destination,
    aircraft_type,
    provenance,
    track_run,
    first_report_at,
    last_report_at,
    first_latitude_deg,
    first_longitude_deg,
    point_count,
    smoothed_count,
    -- Aircraft that share an address can also be first seen in the same second.
    concat(
        aircraft_id,
        '.' || nullif(
            dense_rank()
                over (partition by aircraft_id, start_suffix order by flight_key, track_number),
            1
        ),
        start_suffix
    ) as identity_id
from dated_tracklets
