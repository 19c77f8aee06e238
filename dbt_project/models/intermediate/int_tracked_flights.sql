-- One row per flight in the tracks, with the most frequent value of each label.
{% set labels = ['callsign', 'origin', 'destination', 'aircraft_type'] %}

with tracklets as (
    select
        {% for label in labels %}
            sum(point_count) over (partition by flight_id, {{ label }}) as {{ label }}_weight,
        {% endfor %}
        *
    from {{ ref('int_flight_tracklets') }}
    where point_count > 0
)

select
    min(day) as day,
    flight_id,
    first(icao24 order by duplicate_from is not null, icao24) as icao24,
    {% for label in labels %}
        first({{ label }} order by {{ label }} is null, {{ label }}_weight desc, {{ label }} asc)
            as {{ label }},
    {% endfor %}
    min(first_report_at) as first_seen_at,
    max(last_report_at) as last_seen_at,
    arg_min(first_latitude_deg, (first_report_at, track_run)) as first_latitude_deg,
    arg_min(first_longitude_deg, (first_report_at, track_run)) as first_longitude_deg,
    sum(point_count)::bigint as point_count,
    max(provenance) as provenance
from tracklets
group by flight_id
