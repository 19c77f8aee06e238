-- One row per potential conflict that the latest networks have scored.
with scores as (
    select
        * exclude (model_run_id),
        coalesce(model_run_id, run_id) as model_run_id
    from {{ source('results', 'conflict_probabilities') }}
),

latest_scores as (
    select * from scores
    qualify model_run_id = max(model_run_id) over ()
)

select
    conflicts.day,
    conflicts.closest_at,
    conflicts.lateral_nm,
    conflicts.is_detected,
    conflicts.label_source,
    latest_scores.* exclude (model_run_id)
from {{ ref('potential_conflicts') }} as conflicts
inner join latest_scores using (sector_id, first_flight_id, second_flight_id, probed_at)
