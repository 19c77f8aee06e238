models:
  - name: plan_points
    config: {tags: [dask_input]}
    description: >-
      One row per usable point of a revision of a plan. `superseded_at is null` selects a version's
      last revision. `int_plan_revisions` gives the revision in force at any time.
    data_tests:
      - always:
          name: plan_points_are_superseded_after_they_are_known
          arguments: {condition: "coalesce(superseded_at > known_at, true)"}
    columns:
      - {name: day, description: '{{ doc("plan_day") }}'}
      - {name: flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: known_at, description: '{{ doc("known_at") }}'}
      - {name: superseded_at, description: '{{ doc("superseded_at") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: sequence, description: '{{ doc("sequence") }}'}
      - {name: waypoint, description: '{{ doc("waypoint") }}'}
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: over_at, description: '{{ doc("over_at") }}'}
      - name: precedes_gap
        description: Whether the leg to the next point cannot have been flown.
      - {name: provenance, description: '{{ doc("provenance") }}'}
