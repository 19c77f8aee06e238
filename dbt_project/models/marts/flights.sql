-- One row per flight: from its track, or else from its flown profile.
with plans as (
    select * from {{ ref('flight_plans') }}
),

matches as (
    select distinct
        tracked_flight_id as flight_id,
        flight_id as plan_flight_id
    from plans
)

select
    tracked.* exclude (first_latitude_deg, first_longitude_deg),
    'track' as source,
    matches.plan_flight_id
from {{ ref('int_tracked_flights') }} as tracked
left join matches using (flight_id)
union all by name
select
    day,
    flight_id,
    callsign,
    origin,
    destination,
    aircraft_type,
    starts_at as first_seen_at,
    ends_at as last_seen_at,
    point_count,
    provenance,
    'profile' as source,
    flight_id as plan_flight_id
from plans
where serves_as_track
