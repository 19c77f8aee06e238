-- One row per day, kind of record and reason for which plans or clearances were not used.
{{ config(materialized='view') }}

with records as (
    select
        day,
        version || if(drop_reason is null, ' leg', ' point') as record,
        coalesce(drop_reason, leg_drop_reason) as drop_reason
    from {{ ref('stg_plan_points') }}
    union all
    select
        day,
        'clearance' as record,
        drop_reason
    from {{ ref('clearances') }}
)

select
    *,
    count(*) as record_count
from records
where drop_reason is not null
group by all
