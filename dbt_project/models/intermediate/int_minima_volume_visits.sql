-- One row per sector visit and volume of `separation.volumes` that names the sector.
-- Without such volumes it is empty, so a change of sectors does not repeat the encounter search.
{{ config(materialized='daily', meta={'spills': false, 'margin_days': 0}) }}

{# While the project is parsed, a setting is a placeholder. #}
{% set volumes = setting('separation.volumes') %}

with patterns as (
    select
        null::varchar as volume_name,
        null::varchar as sector_pattern
    {% for name, volume in (volumes | dictsort if volumes is mapping else []) %}
        {% for pattern in volume.sectors %}
            union all
            select
                {{ quote_literal(name) }} as volume_name,
                {{ quote_literal(pattern) }} as sector_pattern
        {% endfor %}
    {% endfor %}
)

select distinct
    visits.day,
    visits.flight_id,
    patterns.volume_name,
    visits.entered_at,
    visits.exited_at
from {{ ref('sector_visits') }} as visits
inner join patterns on visits.sector_id glob patterns.sector_pattern
where {{ in_build_day() }}
