-- One row per elementary sector and period in which it belongs to one open sector.
with configurations as (
    select
        * exclude (valid_from, valid_to),
        {{ bound_validity_period() }}
    from {{ source('raw', 'configurations') }}
),

sector_periods as (
    select
        sector_id,
        valid_from,
        valid_to
    from configurations
    union all
    select
        sector_id,
        null as valid_from,
        null as valid_to
    from {{ ref('stg_sector_volumes') }}
),

periods as (
    select * from ({{ split_timeline('sector_periods', 'sector_id') }})
    where valid_from is not null
),

assignments as (
    select
        periods.*,
        -- Where no configuration names it, a sector is open by itself.
        coalesce(configurations.open_sector_id, periods.sector_id) as open_sector_id,
        configurations.provenance
    from periods
    left join configurations
        on
            periods.sector_id = configurations.sector_id
            and periods.valid_from >= configurations.valid_from
            and periods.valid_to <= configurations.valid_to
    -- Of overlapping configurations, the one that began last applies.
    qualify row_number() over (
        partition by periods.sector_id, periods.valid_from
        order by configurations.valid_from desc, configurations.valid_to asc
    ) = 1
)

select
    sector_id,
    open_sector_id,
    min(valid_from) as valid_from,
    max(valid_to) as valid_to,
    min(provenance) as provenance
from ({{ number_runs('assignments', 'sector_id, open_sector_id', 'valid_from', 'valid_to', 0) }})
group by sector_id, open_sector_id, run_number
