-- One row per balancing run and open sector that was overloaded or held a flight.
with loads as (
    select
        run_id,
        sector_id,
        sum(greatest(load_before - capacity, 0))::bigint as overload_before,
        sum(overload)::bigint as overload_after
    from {{ source('results', 'balanced_loads') }}
    where is_in_period or overload > 0
    group by all
),

delays as (
    select
        run_id,
        held_by_sector_id as sector_id,
        count(*) as held_count,
        sum(delay_min)::bigint as total_delay_min
    from {{ source('results', 'ground_delays') }}
    where held_by_sector_id is not null
    group by all
)

select
    run_id,
    sector_id,
    coalesce(loads.overload_before, 0) as overload_before,
    coalesce(loads.overload_after, 0) as overload_after,
    coalesce(delays.held_count, 0) as held_count,
    coalesce(delays.total_delay_min, 0) as total_delay_min
from loads
full join delays using (run_id, sector_id)
where loads.overload_before + loads.overload_after > 0 or delays.held_count > 0
