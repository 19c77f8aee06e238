-- One row per plan revision, with the half-open period in which it is in force.
-- This is the only definition of the plan in force: join it, rather than filter on known_at.
with revisions as (
    select
        min(day) as day,
        flight_id as plan_flight_id,
        version,
        known_at,
        {% for column in [
            'callsign', 'origin', 'destination', 'aircraft_type',
            'initial_off_block_at', 'off_block_at', 'latitude_deg', 'longitude_deg', 'provenance'
        ] %}
            arg_min({{ column }}, sequence) as {{ column }},
        {% endfor %}
        min(over_at) as starts_at,
        max(over_at) as ends_at,
        count(*) as point_count
    from {{ ref('stg_plan_points') }}
    where drop_reason is null
    group by flight_id, version, known_at
),

-- A regulated revision outranks a filed one, and a later revision outranks an earlier one.
-- A flown profile is hindsight, so it outranks neither and is never in force.
ranked_revisions as (
    select
        *,
        coalesce(known_at, {{ get_min_timestamp() }}) as known_from,
        min(known_from) over higher_ranks as outranked_at,
        version != 'flown' and coalesce(known_from < outranked_at, true) as is_ever_in_force
    from revisions
    window higher_ranks as (
        partition by plan_flight_id
        order by list_position(['regulated', 'filed', 'flown'], version), known_at desc nulls last
        rows between unbounded preceding and 1 preceding
    )
)

select
    * exclude (known_from, outranked_at, is_ever_in_force),
    if(is_ever_in_force, known_from, null) as valid_from,
    if(is_ever_in_force, coalesce(outranked_at, {{ get_max_timestamp() }}), null) as valid_to,
    outranked_at is null as is_final
from ranked_revisions
