-- One row per event that an analyst should review, with a text summary.
with flights as (
    select
        flight_id,
        coalesce(callsign, flight_id) as name
    from {{ ref('flights') }}
),

encounters as (
    select
        encounters.day,
        if(is_separation_loss, 'loss of separation', 'close encounter') as kind,
        worst_at as happened_at,
        flight_a_id as flight_id,
        flight_a.name || ' and ' || flight_b.name as subject,
        concat_ws(
            ', ',
            case separation_status
                when 'loss' then format('lost for {:.0f} s', epoch(loss_ended_at - loss_started_at))
                when 'uncertain' then 'uncertain'
            end,
            format('{:.1f} NM and {:.0f} ft apart', worst_lateral_nm, worst_vertical_ft),
            if(is_minimum_assumed, format('{:g} NM minimum assumed', lateral_minimum_nm), null)
        ) as detail,
        -min_separation_ratio as severity,
        coalesce(sector_a_id, sector_b_id) as sector_id
    from {{ ref('encounters') }} as encounters
    inner join flights as flight_a on encounters.flight_a_id = flight_a.flight_id
    inner join flights as flight_b on encounters.flight_b_id = flight_b.flight_id
    -- Passing at an adjacent flight level is routine.
    where
        separation_status in ('loss', 'uncertain')
        -- At the first or last time of a vertical infringement, the distance is the limit itself.
        or round(worst_vertical_ft + {{ setting('separation.level_tolerance_ft') }}, 3)
        <= vertical_minimum_ft
),

overloads as (
    select
        day,
        'overload' as kind,
        first(starts_at order by overload desc, starts_at asc) as happened_at,
        sector_id,
        sector_id as subject,
        first(
            format('{} {} against {} ({})', measure, demand, capacity, scenario)
            order by overload desc, starts_at asc, scenario asc, measure asc
        ) as detail,
        max(overload) as severity
    from {{ ref('overloads') }}
    group by day, sector_id
),

hotspots as (
    select
        day,
        'hotspot' as kind,
        started_at as happened_at,
        sector_id,
        hotspot_id,
        format('{} flights in {}', flight_count, sector_id) as subject,
        format('complexity {:.0f} for {:.1f} min', complexity_pct, duration_s / 60) as detail,
        complexity_pct as severity
    from {{ ref('scored_hotspots') }}
    where sector_id is not null
),

resolutions as (
    select
        issued_at,
        hotspot_number,
        arg_max(option_count, run_id) > 0 as has_option
    from {{ source('results', 'resolutions') }}
    group by all
),

forecasts as (
    select
        starts_at::date as day,
        'forecast hotspot' as kind,
        starts_at as happened_at,
        sector_id,
        issued_at,
        hotspot_number,
        format('{} flights in {}', flight_count, sector_id) as subject,
        concat_ws(
            ', ',
            format('complexity {:.0f}', complexity_pct),
            format('seen at {}', strftime(issued_at, '%H:%M')),
            if(has_option, 'with clearances', null)
        ) as detail,
        -- Hotspots with a resolution option rank first.
        complexity_pct + if(has_option, 100, 0) as severity
    from {{ source('results', 'hotspot_forecasts') }}
    left join resolutions using (issued_at, hotspot_number)
    qualify
        run_id = max(run_id) over (partition by issued_at)
        and sector_id is not null and (is_likely or has_option)
),

valid_schedules as (
    select run_id from {{ source('results', 'schedules') }}
    where cuts is null and is_valid
),

delays as (
    select
        departs_at::date as day,
        'ground delay' as kind,
        departs_at as happened_at,
        held_by_sector_id as sector_id,
        flight_id,
        coalesce(flights.name, flight_id) as subject,
        concat(delay_min, ' min', ', held by ' || held_by_sector_id) as detail,
        delay_min as severity
    from {{ source('results', 'ground_delays') }}
    left join flights using (flight_id)
    semi join valid_schedules using (run_id)
    qualify run_id = max(run_id) over (partition by flight_id) and delay_min > 0
)

select * from encounters  -- noqa: AM07
union all by name
select * from overloads
union all by name
select * from hotspots
union all by name
select * from forecasts
union all by name
select * from delays
