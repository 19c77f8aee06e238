-- One row per visit to an elementary sector of each version of a plan, as last revised.
{{ config(materialized='daily', meta={'margin_days': 0}) }}

with points as (
    select
        flight_id,
        version,
        sequence,
        leg_drop_reason,
        columns('^(next_)?(over_at|latitude_deg|longitude_deg)$'),
        {{ snap_to_level_ft('altitude_ft') }} as altitude_ft,
        {{ snap_to_level_ft('next_altitude_ft') }} as next_altitude_ft,
        -- A path is a run of usable legs. Across a dropped leg, time may go backwards.
        hash(flight_id, version, count(leg_drop_reason) over plan) as path_id
    from {{ ref('stg_plan_points') }}
    where {{ in_build_day() }} and drop_reason is null and superseded_at is null
    window plan as (partition by flight_id, version order by sequence)
),

legs as (
    select * from points
    where leg_drop_reason is null and next_over_at > over_at
),

paths as (
    select
        path_id,
        flight_id,
        version,
        min(over_at) as path_starts_at,
        max(next_over_at) as path_ends_at
    from legs
    group by all
),

sector_bounds as (
    select
        min(south_latitude_deg) as south_deg,
        max(north_latitude_deg) as north_deg,
        min(least(south_longitude_deg, north_longitude_deg)) as west_deg,
        max(greatest(south_longitude_deg, north_longitude_deg)) as east_deg
    from {{ ref('int_sector_edges') }}
),

segments as materialized (
    select
        path_id,
        starts_at,
        ends_at,
        columns('^(start|end)_'),
        starts_at = path_starts_at as is_first,
        ends_at = path_ends_at as is_last
    from ({{ subdivide_legs('legs') }})
    inner join paths using (path_id)
    cross join sector_bounds
    -- Bounding-box filter: most of a continent's plans are far from one centre's sectors.
    where
        greatest(start_latitude_deg, end_latitude_deg) >= south_deg
        and least(start_latitude_deg, end_latitude_deg) <= north_deg
        and (
            greatest(start_longitude_deg, end_longitude_deg) >= west_deg
            and least(start_longitude_deg, end_longitude_deg) <= east_deg
            or abs(end_longitude_deg - start_longitude_deg) > 180
        )
)

select
    {{ build_day() }} as day,
    paths.flight_id,
    paths.version,
    visits.* exclude (path_id),
    {{ compute_elapsed_s('entered_at', 'exited_at') }} as duration_s
from ({{ find_sector_visits('segments') }}) as visits
inner join paths using (path_id)
where duration_s > {{ setting('visits.sliver_s') }}
