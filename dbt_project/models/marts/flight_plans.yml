models:
  - name: flight_plans
    config: {tags: [dask_input]}
    description: One row per flight and version of its plan, as last revised.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, version]}
      - always:
          name: flight_plans_end_after_they_start
          arguments: {condition: "ends_at >= starts_at"}
    columns:
      - {name: day, description: '{{ doc("plan_day") }}'}
      - {name: flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: known_at, description: '{{ doc("known_at") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: initial_off_block_at, description: '{{ doc("initial_off_block_at") }}'}
      - {name: off_block_at, description: '{{ doc("off_block_at") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: starts_at
        description: The time over the earliest point (UTC), which in a whole plan is take-off.
      - name: ends_at
        description: The time over the latest point (UTC).
      - name: point_count
        description: Number of usable points.
      - name: first_known_at
        description: When the version's first revision became known (UTC).
      - name: revision_count
        description: Number of revisions of this version.
      - name: delay_min
        description: >-
          Minutes by which this version is later than the filed one, by off-block times or else at
          their common first point.
      - name: regulation_delay_min
        description: The `delay_min` of the flight's regulated version, if it has one.
      - name: departure_delay_min
        description: The `delay_min` of the flight's flown version, if it has one.
      - name: is_regulated
        description: >-
          Whether the flight has a slot, that is, a regulated version with an off-block time or a
          delay. Null on a day with no regulated versions.
      - name: tracked_flight_id
        description: The flight in `marts.flights` whose track belongs to this plan, if any.
      - name: serves_as_track
        description: Whether this is a flown profile that substitutes for a missing track.

unit_tests:
  - name: flight_plans_match_tracks_one_to_one
    model: flight_plans
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      T1 overlaps LATE by 50 min and EARLY not at all, and T2 overlaps LATE by only 5 min. T3 has no
      callsign and matches by aerodromes. T4's origin differs, and T5 is beyond the margin.
    overrides:
      macros:
        read_settings:
          plans: {match_margin_min: 120, same_start_nm: 10, match_detour_nm: 60}
    given:
      - input: ref('plan_points')
        rows: []
      - input: ref('int_plan_revisions')
        format: csv
        rows: |
          plan_flight_id,version,callsign,origin,destination,starts_at,ends_at
          EARLY,filed,AB1,,,2024-03-01 08:00,2024-03-01 09:00
          LATE,filed,AB1,,,2024-03-01 10:00,2024-03-01 11:00
          ROUTE,filed,CD2,LSZH,EGLL,2024-03-01 10:00,2024-03-01 11:00
          ORIGIN,filed,EF3,LSGG,,2024-03-01 10:00,2024-03-01 11:00
          DISTANT,filed,GH4,,,2024-03-01 10:00,2024-03-01 11:00
      - input: ref('int_tracked_flights')
        format: csv
        rows: |
          flight_id,callsign,origin,destination,first_seen_at,last_seen_at
          T1,AB1,,,2024-03-01 10:00,2024-03-01 10:50
          T2,AB1,,,2024-03-01 10:55,2024-03-01 11:30
          T3,,LSZH,EGLL,2024-03-01 10:10,2024-03-01 10:40
          T4,EF3,LFPG,,2024-03-01 10:10,2024-03-01 10:40
          T5,GH4,,,2024-03-01 13:01,2024-03-01 13:30
    expect:
      format: csv
      rows: |
        flight_id,tracked_flight_id
        EARLY,
        LATE,T1
        ROUTE,T3
        ORIGIN,
        DISTANT,

  - name: flight_plans_measure_delay_from_last_filed_revision
    model: flight_plans
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A's delays come from off-block times. B has none, so its delay comes from the first point.
    overrides:
      macros:
        read_settings:
          plans: {match_margin_min: 120, same_start_nm: 10, match_detour_nm: 60}
    given:
      - input: ref('plan_points')
        rows: []
      - input: ref('int_plan_revisions')
        format: csv
        rows: |
          day,plan_flight_id,version,known_at,off_block_at,starts_at,latitude_deg,longitude_deg
          2024-03-01,A,filed,2024-03-01 06:00,2024-03-01 09:50,2024-03-01 10:00,46,8
          2024-03-01,A,filed,2024-03-01 07:00,2024-03-01 09:55,2024-03-01 10:05,46,8
          2024-03-01,A,regulated,2024-03-01 08:00,2024-03-01 10:15,2024-03-01 10:25,46,8
          2024-03-01,B,filed,,,2024-03-01 10:00,46,8
          2024-03-01,B,flown,,,2024-03-01 10:07,46,8
      - input: ref('int_tracked_flights')
        rows: []
    expect:
      format: csv
      rows: |
        flight_id,version,revision_count,delay_min,is_regulated,serves_as_track
        A,filed,2,0,true,false
        A,regulated,1,20,true,false
        B,filed,1,0,false,false
        B,flown,1,7,false,true
