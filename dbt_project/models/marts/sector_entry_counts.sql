-- One row per open sector and counting window that overlaps the time it was open and observed.
{{ config(materialized='daily') }}

{% set window_min = setting('visits.count_window_min') %}

with minutes as (
    select * from {{ ref('sector_occupancy') }}
    where {{ in_build_day(after=1) }}
),

windows as (
    select
        {{ build_day() }} + to_minutes(range) as starts_at,
        starts_at + to_minutes({{ window_min }}) as ends_at
    from range(0, 1440, {{ setting('visits.count_step_min') }})
)

select
    windows.starts_at::date as day,
    minutes.sector_id,
    windows.starts_at,
    windows.ends_at,
    sum(minutes.entry_count)::bigint as entry_count,
    max(minutes.occupancy) as peak_occupancy,
    count(*) as open_min,
    sum(minutes.interpolated_entry_count)::bigint as interpolated_entry_count
from windows
inner join minutes
    on windows.starts_at <= minutes.minute_at and windows.ends_at > minutes.minute_at
group by all
