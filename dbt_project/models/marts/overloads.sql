-- One row per scenario, open sector and window in which demand is above capacity.
{{ config(materialized='view') }}

select
    *,
    demand - capacity as overload
from {{ ref('sector_demand') }}
where demand > capacity
