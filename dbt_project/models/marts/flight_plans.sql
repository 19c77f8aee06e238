-- One row per flight and version of its plan, as last revised, with its delays and its track.
with plans as (
    select
        * exclude (valid_from, valid_to, is_final),
        min(known_at) over versions as first_known_at,
        count(*) over versions as revision_count
    from {{ ref('int_plan_revisions') }}
    window versions as (partition by plan_flight_id, version)
    qualify row_number() over (versions order by known_at desc nulls last) = 1
),

plan_delays as (
    select
        plans.*,
        coalesce(
            {{ compute_elapsed_s('filed.off_block_at', 'plans.off_block_at') }},
            case
                when
                    {{ compute_distance_nm('filed.', 'plans.') }}
                    <= {{ setting('plans.same_start_nm') }}
                    then {{ compute_elapsed_s('filed.starts_at', 'plans.starts_at') }}
            end
        ) / 60 as delay_min
    from plans
    left join plans as filed
        on plans.plan_flight_id = filed.plan_flight_id and filed.version = 'filed'
),

-- The version whose times are closest to those actually flown.
plans_to_match as (
    select * from plans
    qualify row_number() over (
        partition by plan_flight_id
        order by list_position(['flown', 'regulated', 'filed'], version)
    ) = 1
),

legs as (
    select
        {{ normalize_callsign('plans_to_match.callsign') }} as callsign,
        points.day,
        points.latitude_deg,
        points.longitude_deg,
        lead(points.latitude_deg) over route as next_latitude_deg,
        lead(points.longitude_deg) over route as next_longitude_deg
    from {{ ref('plan_points') }} as points
    inner join plans_to_match
        on
            points.flight_id = plans_to_match.plan_flight_id
            and points.version = plans_to_match.version
            and points.known_at is not distinct from plans_to_match.known_at
    window route as (partition by points.flight_id order by points.sequence)
),

-- An aircraft can transmit another's callsign, so a track that begins on the route is preferred.
tracks_on_route as (
    select distinct
        flights.flight_id,
        1 as priority
    from {{ ref('int_tracked_flights') }} as flights
    cross join (values (-1), (0), (1)) as offsets (offset_days)
    inner join legs
        on
            {{ normalize_callsign('flights.callsign') }} = legs.callsign
            and flights.day + offsets.offset_days = legs.day
    where
        {{ compute_distance_nm('legs.', 'flights.first_') }}
        + {{ compute_distance_nm('flights.first_', 'legs.next_') }}
        - {{ compute_distance_nm('legs.', 'legs.next_') }} <= {{ setting('plans.match_detour_nm') }}
),

tracks as (
    select
        flights.*,
        flights.flight_id as track_id,
        coalesce(tracks_on_route.priority, 0) as priority
    from {{ ref('int_tracked_flights') }} as flights
    left join tracks_on_route using (flight_id)
),

matches as (
    select
        plan_flight_id,
        track_id as tracked_flight_id
    from
        intermediate.match_plans(
            'plans_to_match', 'tracks', {{ 60 * setting('plans.match_margin_min') }}
        )
),

tracked_days as (
    select distinct day from tracks
)

select
    plan_delays.day,
    plan_delays.plan_flight_id as flight_id,
    plan_delays.* exclude (day, plan_flight_id, latitude_deg, longitude_deg),
    max(delay_min) filter (version = 'regulated') over flight as regulation_delay_min,
    max(delay_min) filter (version = 'flown') over flight as departure_delay_min,
    -- A so6 M2 file lists every flight, so a regulated version alone does not show a slot.
    coalesce(
        bool_or(off_block_at is not null or delay_min > 0)
        filter (version = 'regulated') over flight,
        if(bool_or(version = 'regulated') over (partition by day), false, null)
    ) as is_regulated,
    matches.tracked_flight_id,
    version = 'flown' and matches.tracked_flight_id is null
    -- With no callsign, a profile may duplicate one of that day's tracks.
    and (callsign is not null or day not in (select day from tracked_days)) as serves_as_track
from plan_delays
left join matches using (plan_flight_id)
window flight as (partition by plan_flight_id)
