-- One row per prism of an elementary sector and period in which it is in force.
with volumes as (
    select
        * exclude (valid_from, valid_to),
        {{ bound_validity_period() }}
    from {{ source('raw', 'sector_volumes') }}
),

periods as (
    {{ split_timeline('volumes', 'sector_id') }}
),

valid_volumes as (
    select distinct
        volumes.sector_id,
        volumes.unit,
        volumes.fl_min,
        volumes.fl_max,
        periods.valid_from,
        periods.valid_to,
        volumes.wkt,
        volumes.provenance
    from periods
    inner join volumes
        on
            periods.sector_id = volumes.sector_id
            and periods.valid_from >= volumes.valid_from
            and periods.valid_to <= volumes.valid_to
    -- A new cycle supersedes an older one that was never given an end.
    qualify rank() over (
        partition by periods.sector_id, periods.valid_from
        order by volumes.valid_from desc, volumes.valid_to asc
    ) = 1
)

select
    row_number() over (order by sector_id, valid_from, fl_min, fl_max, wkt, unit) as volume_id,
    *,
    100 * fl_min as floor_ft,
    if(fl_max = 999, 1e6, 100 * fl_max) as ceiling_ft
from valid_volumes
