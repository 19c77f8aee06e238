-- One row per sector that a capacity or configuration names but no sector or demand does.
{{ config(materialized='view') }}

with known_sectors as (
    select sector_id from {{ source('raw', 'sector_volumes') }}
    union
    select sector_id from {{ source('raw', 'demand') }}
),

configurations as (
    select * from {{ source('raw', 'configurations') }}
),

referenced_sectors as (
    select
        'configurations' as kind,
        sector_id
    from configurations
    union
    select
        'capacities' as kind,
        sector_id
    from {{ source('raw', 'capacities') }}
    where sector_id not in (select configurations.open_sector_id from configurations)
)

select * from referenced_sectors
where sector_id not in (select known_sectors.sector_id from known_sectors)
