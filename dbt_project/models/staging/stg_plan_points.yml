models:
  - name: stg_plan_points
    config: {tags: [dask_input]}
    description: One row per point of a revision of a plan, with the leg to its next usable point.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, version, "coalesce(known_at, 'epoch')", sequence]}
    columns:
      - {name: day, description: '{{ doc("plan_day") }}'}
      - {name: flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: known_at, description: '{{ doc("known_at") }}'}
      - {name: superseded_at, description: '{{ doc("superseded_at") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: initial_off_block_at, description: '{{ doc("initial_off_block_at") }}'}
      - {name: off_block_at, description: '{{ doc("off_block_at") }}'}
      - {name: sequence, description: '{{ doc("sequence") }}'}
      - {name: waypoint, description: '{{ doc("waypoint") }}'}
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: over_at, description: '{{ doc("over_at") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: drop_reason
        description: >-
          Why the point is left out and bridged (too high, spike, before take-off), or null.
      - name: next_over_at
        description: When the leg ends (UTC); null at the last point.
      - name: next_latitude_deg
        description: Latitude at the leg's end.
      - name: next_longitude_deg
        description: Longitude at the leg's end.
      - name: next_altitude_ft
        description: Altitude at the leg's end.
      - name: leg_drop_reason
        description: >-
          Why the leg is a gap (ends before it begins, too fast, too steep, too slow), or null.

unit_tests:
  - name: plan_points_bridge_bad_points_and_flag_bad_legs
    model: stg_plan_points
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      Point 1 is above the altitude limit, so point 0 leads to point 2. The leg from point 2 covers
      600 NM in 10 min, and the leg from point 4 goes back in time.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          plans: {max_altitude_ft: 55000, time_slack_s: 15, max_standstill_s: 600}
          tracks: {max_speed_kt: 800, max_vertical_rate_fpm: 10000, min_airborne_kt: 30}
    given:
      - input: source('raw', 'plan_points')
        format: csv
        rows: |
          day,flight_id,version,sequence,over_at,latitude_deg,longitude_deg,altitude_ft
          2024-03-01,A,filed,0,2024-03-01 10:00,40,0,35000
          2024-03-01,A,filed,1,2024-03-01 10:10,41,0,60000
          2024-03-01,A,filed,2,2024-03-01 10:20,42,0,35000
          2024-03-01,A,filed,3,2024-03-01 10:30,52,0,35000
          2024-03-01,A,filed,4,2024-03-01 10:40,53,0,35000
          2024-03-01,A,filed,5,2024-03-01 10:35,53.1,0,35000
    expect:
      format: csv
      rows: |
        sequence,drop_reason,next_over_at,leg_drop_reason
        0,,2024-03-01 10:20,
        1,too high,,
        2,,2024-03-01 10:30,too fast
        3,,2024-03-01 10:40,
        4,,2024-03-01 10:35,ends before it begins
        5,,,
