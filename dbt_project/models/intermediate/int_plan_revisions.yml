models:
  - name: int_plan_revisions
    config: {tags: [dask_input]}
    description: >-
      One row per plan revision that has a usable point, with the half-open period in which it is
      in force. The plan in force is the latest known regulated revision, or else the latest known
      filed one. The periods of one flight never overlap.
    data_tests:
      - grain:
          arguments: {columns: [plan_flight_id, version], nullable_columns: [known_at]}
      - always:
          name: plan_revisions_are_known_when_in_force
          arguments: {condition: "coalesce(valid_from >= known_at, true) and coalesce(valid_to > valid_from, true)"}
    columns:
      - {name: day, description: '{{ doc("plan_day") }}'}
      - {name: plan_flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: known_at, description: '{{ doc("known_at") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: initial_off_block_at, description: '{{ doc("initial_off_block_at") }}'}
      - {name: off_block_at, description: '{{ doc("off_block_at") }}'}
      - {name: latitude_deg, description: Latitude of the first point in degrees.}
      - {name: longitude_deg, description: Longitude of the first point in degrees.}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - {name: starts_at, description: The time over the earliest point (UTC).}
      - {name: ends_at, description: The time over the latest point (UTC).}
      - {name: point_count, description: Number of usable points.}
      - name: valid_from
        description: >-
          Start of the period in force (UTC); 1900 if known_at is null. Null for a revision that
          is never in force, which is a flown profile or a filed revision known after a regulated one.
      - name: valid_to
        description: End of that period (UTC), exclusive; 2200 if no revision replaces it.
      - name: is_final
        description: >-
          Whether this is the flight's last revision in force or, if it has none, its last flown
          profile. This is hindsight, so it must not select the inputs of a prediction.

unit_tests:
  - name: plan_revisions_prefer_regulated_then_latest
    model: int_plan_revisions
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A's regulated revision ends its filed ones, including one known later. B has no known_at at
      first, and its revision of 09:00 has no usable point. C has only a flown profile.
    given:
      - input: ref('stg_plan_points')
        format: csv
        rows: |
          flight_id,version,known_at,drop_reason
          A,filed,2024-03-01 06:00,
          A,filed,2024-03-01 07:00,
          A,regulated,2024-03-01 08:00,
          A,filed,2024-03-01 08:30,
          A,regulated,2024-03-01 09:00,
          A,flown,2024-03-01 12:00,
          B,filed,,
          B,filed,2024-03-01 07:00,
          B,filed,2024-03-01 09:00,too high
          C,flown,,
    expect:
      format: csv
      rows: |
        plan_flight_id,version,known_at,valid_from,valid_to,is_final
        A,filed,2024-03-01 06:00,2024-03-01 06:00,2024-03-01 07:00,false
        A,filed,2024-03-01 07:00,2024-03-01 07:00,2024-03-01 08:00,false
        A,regulated,2024-03-01 08:00,2024-03-01 08:00,2024-03-01 09:00,false
        A,filed,2024-03-01 08:30,,,false
        A,regulated,2024-03-01 09:00,2024-03-01 09:00,2200-01-01,true
        A,flown,2024-03-01 12:00,,,false
        B,filed,,1900-01-01,2024-03-01 07:00,false
        B,filed,2024-03-01 07:00,2024-03-01 07:00,2200-01-01,true
        C,flown,,,,true
