-- One row per clearance of each option that `resolve` last offered for a forecast hotspot.
with hotspots as (
    select * from {{ source('results', 'resolutions') }}
    qualify run_id = max(run_id) over (partition by issued_at, hotspot_number)
)

select
    run_id,
    issued_at,
    hotspot_number,
    option_rank,
    clearances.callsign,
    clearances.issue_at,
    clearances.phrase,
    clearances.release_at,
    clearances.release_phrase,
    hotspots.sector_id,
    hotspots.starts_at,
    resolution_options.works_share
from hotspots
inner join {{ source('results', 'resolution_options') }} as resolution_options
    using (run_id, issued_at, hotspot_number)
inner join {{ source('results', 'resolution_clearances') }} as clearances
    using (run_id, issued_at, hotspot_number, option_rank)
