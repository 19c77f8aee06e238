-- One row per requested visit to an elementary sector, from the preferred source of its day.
{{ config(materialized='daily', meta={'margin_days': 2}) }}

-- Demand is the filed plan, because the other versions already include delays.
with plans as (
    select * from {{ ref('flight_plans') }}
    where {{ in_build_day(before=2, after=1) }}
    qualify row_number() over (
        partition by flight_id order by list_position(['filed', 'regulated', 'flown'], version)
    ) = 1
),

exempt_plans as (
    select distinct flight_id from {{ source('raw', 'plan_points') }}
    where exempt and {{ in_build_day(before=2, after=1) }}
),

path_visits as (
    select
        'plans' as source,
        visits.* exclude (version),
        plans.starts_at as departs_at,
        plans.provenance
    from {{ ref('planned_sector_visits') }} as visits
    inner join plans using (flight_id, version)
    where {{ in_build_day(before=2, after=1, day='visits.day') }}
    union all by name
    select
        'flown' as source,
        visits.*,
        flights.first_seen_at as departs_at,
        flights.provenance
    from {{ ref('sector_visits') }} as visits
    inner join {{ ref('flights') }} as flights using (flight_id)
    where {{ in_build_day(before=2, after=1, day='visits.day') }}
),

visits as (
    select
        columns('^(source|flight_id|sector_id|entered_at|departs_at|provenance)$'),
        -- Close a sliver between two sectors or a coverage gap within one: neither is an entry.
        case
            when
                {{ compute_elapsed_s('exited_at', 'lead(entered_at) over route') }}
                between 0 and {{ setting('visits.sliver_s') }}
                or {{ is_same_visit_after_gap('lead') }}
                then lead(entered_at) over route
            else exited_at
        end as exited_at,
        source = 'plans' and flight_id in (select exempt_plans.flight_id from exempt_plans)
            as exempt,
        false as is_additional
    from path_visits
    window route as (partition by source, flight_id order by entered_at, sector_id)
    union all by name
    select
        'demand' as source,
        flight_id,
        sector_id,
        entered_at,
        exited_at,
        departs_at,
        exempt,
        is_additional,
        provenance
    from {{ source('raw', 'demand') }}
    where {{ in_build_day(before=2, after=1) }}
),

candidates as (
    select
        * exclude (departs_at, exempt),
        least(min(departs_at) over flight, min(entered_at) over flight) as departs_at,
        bool_or(exempt) over flight as is_exempt,
        (min(entered_at) over flight)::date as first_day,
        case when not is_additional then list_position(['demand', 'plans', 'flown'], source) end
            as preference
    from visits
    window flight as (partition by source, flight_id)
)

select
    entered_at::date as day,
    * exclude (preference, first_day, is_additional)
from candidates
-- The sources name flights differently, so mixing them within a day would count flights twice.
-- Additional demand counts on top, in place of any flight with its id.
qualify
    is_additional
    or preference = min(preference) over (partition by first_day)
    and not bool_or(is_additional) over (partition by flight_id, first_day)
