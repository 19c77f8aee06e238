-- One row per observed hotspot that the latest calibration has scored.
with scores as (
    select * from {{ source('results', 'hotspot_scores') }}
    where
        coalesce(model_run_id, run_id) = (
            select max(run_id) from {{ source('results', 'runs') }}
            where job = 'hotspots' and command = 'train'
        )
    -- A hotspot that later tracks have prolonged is scored again.
    qualify run_id = max(run_id) over (partition by hotspot_id)
)

select
    hotspots.day,
    hotspot_id,
    hotspots.started_at,
    hotspots.duration_s,
    hotspots.sector_id,
    hotspots.flight_count,
    scores.run_id,
    scores.complexity_pct,
    scores.drivers,
    scores.calibrated_on
from {{ ref('hotspots') }} as hotspots
inner join scores using (hotspot_id)
