-- One row per conflict predicted as the pair's second flight enters an open sector.
{{ config(materialized='daily', meta={'spills': false}) }}

with actions as (
    select * from {{ ref('controller_actions') }}
    where {{ in_build_day(after=1) }}
),

pairs as (
    select * from {{ ref('int_entry_pairs') }}
    where {{ in_build_day() }}
),

labelled_pairs as (
    select
        pairs.*,
        least(first_actions.acted_at, second_actions.acted_at) as next_action_at,
        coalesce(next_action_at < pairs.closest_at, false) as is_detected
    from pairs
    asof left join actions as first_actions
        on
            pairs.first_flight_id = first_actions.flight_id
            and pairs.probed_at < first_actions.acted_at
    asof left join actions as second_actions
        on
            pairs.second_flight_id = second_actions.flight_id
            and pairs.probed_at < second_actions.acted_at
),

-- Routine clearances count as detection too. Their base rate comes from the non-conflicting
-- pairs of the same sector and day, with the same whole minutes of lead time.
conflicts as (
    select
        *,
        avg(is_detected::integer) filter (not is_conflict)
            over (partition by sector_id, floor(lead_s / 60)) as routine_share
    from labelled_pairs
    qualify is_conflict
)

select
    conflicts.* exclude (is_conflict, next_action_at),
    if(conflicts.is_detected, conflicts.next_action_at, null) as detected_at,
    -- The last complete five-minute period, so that the label cannot leak into the variables.
    time_bucket(interval 5 minute, conflicts.probed_at) - interval 5 minute as period_at,
    (
        select coalesce(max(source), 'inferred') from actions
        where {{ in_build_day() }}
    ) as label_source,
    flights.provenance
from conflicts
inner join {{ ref('flights') }} as flights on conflicts.second_flight_id = flights.flight_id
