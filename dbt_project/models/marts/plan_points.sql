-- One row per usable point of a revision of a plan.
{{ config(materialized='view') }}

select
    day,
    flight_id,
    version,
    known_at,
    superseded_at,
    aircraft_type,
    sequence,
    waypoint,
    latitude_deg,
    longitude_deg,
    altitude_ft,
    over_at,
    leg_drop_reason is not null as precedes_gap,
    provenance
from {{ ref('stg_plan_points') }}
where drop_reason is null
