-- One row per day, open sector and reason for which no action is inferred from visits.
{{ config(materialized='view') }}

select
    day,
    sector_id,
    drop_reason,
    count(*) as visit_count
from {{ ref('int_entry_exit_states') }}
where drop_reason is not null
group by all
