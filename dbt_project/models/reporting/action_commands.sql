-- One row per usable visit that the latest actions model has scored.
with predictions as (
    select * from {{ source('results', 'action_predictions') }}
    where coalesce(model_run_id, run_id) = (
        select max(run_id) from {{ source('results', 'runs') }}
        where job = 'actions' and command = 'train'
    )
)

select
    visits.day,
    flight_id,
    visits.callsign,
    sector_id,
    entered_at,
    predictions.run_id,
    predictions.command,
    predictions.is_held_out,
    {% for target in ['speed', 'vertical', 'course'] %}
        visits.{{ target }}_action,
        predictions.{{ target }}_action as predicted_{{ target }}_action,
        predictions.{{ target }}_probability,
    {% endfor %}
    visits.provenance
from predictions
inner join {{ ref('entry_exit_actions') }} as visits using (flight_id, sector_id, entered_at)
