-- One row per sector and five-minute period during or just before which it is open, with
-- aggregates over the hour that ends with the period.
{{ config(materialized='ephemeral') }}

with open_periods as (
    select distinct
        open_sector_id as sector_id,
        unnest(range(
            greatest(
                time_bucket(interval 5 minute, valid_from) - interval 5 minute, {{ build_day() }}
            ),
            least(valid_to, {{ build_day() }} + 1),
            interval 5 minute
        )) as period_at
    from {{ ref('sector_openings') }}
    where valid_from < {{ build_day() }} + 1 + interval 5 minute and valid_to > {{ build_day() }}
),

trailing_periods as (
    select
        * exclude (period_at),
        unnest(range(period_at, period_at + interval 1 hour, interval 5 minute)) as period_at
    from {{ ref('int_flight_periods') }}
),

hours as (
    select
        sector_id,
        period_at,
        round(sum(inside_s) / 3600, 4) as occupancy,
        count(distinct flight_id) as flight_count,
        count(*) filter (is_entry) as entry_count,
        median(round(altitude_ft / 100)) filter (is_entry) as entry_level_fl,
        quantile_cont(groundspeed_kt, [0.25, 0.75]) filter (is_entry) as speed_quartiles_kt,
        median(abs(vertical_rate_fpm)) filter (is_entry) as entry_vertical_rate_fpm,
        count(distinct flight_id) filter (changes_level) / flight_count as level_change_share,
        median(delay_s) filter (is_entry) as median_delay_s,
        avg(is_regulated::integer) filter (is_entry) as regulated_share,
        avg((delay_s > {{ setting('probes.delayed_above_s') }})::integer)
        filter (is_entry) as delayed_share,
        sum(action_count)::bigint as action_count,
        sum(resolution_count)::bigint as resolution_count
    from trailing_periods
    semi join open_periods using (sector_id, period_at)
    group by sector_id, period_at
),

capacities as (
    select
        * exclude (valid_from, valid_to),
        {{ bound_validity_period() }}
    from {{ source('raw', 'capacities') }}
    qualify scenario = 'default' or count(distinct scenario) over () = 1
),

hourly_capacities as (
    select
        hours.sector_id,
        hours.period_at,
        -- The lowest valid capacity among those whose window_min is closest to 60.
        min((abs(window_min - 60), max_entries * 60 / window_min))[2] as capacity_per_hour
    from hours
    inner join capacities
        on
            hours.sector_id = capacities.sector_id
            and hours.period_at >= capacities.valid_from
            and hours.period_at < capacities.valid_to
    where capacities.max_entries > 0
    group by all
)

select
    hours.* exclude (speed_quartiles_kt),
    speed_quartiles_kt[2] - speed_quartiles_kt[1] as entry_speed_spread_kt,
    entry_count / capacity_per_hour as entry_share,
    entry_share - least(entry_share, 1) as above_capacity_share,
    resolution_count / flight_count as action_mix,
    -- Monitoring is workload too: ten flight-minutes count as one action.
    action_count + resolution_count + occupancy * 60 / 10 as workload
from hours
left join hourly_capacities using (sector_id, period_at)
