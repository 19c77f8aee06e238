models:
  - name: int_entry_traffic_states
    description: >-
      One row per entry into an open sector and flight that is then in it, the entrant included,
      with the flight's last report, plan and cleared level as of the entry time.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, probed_at, entrant_id, flight_id]}
      - always:
          name: entry_traffic_states_precede_the_probe
          arguments: {condition: "greatest(recorded_at, known_at) <= probed_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: probed_at, description: '{{ doc("probed_at") }}'}
      - {name: entrant_id, description: '{{ doc("second_flight_id") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: recorded_at
        description: When the flight last reported (UTC).
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - name: version
        description: The plan then in force, filed or regulated, if any.
      - name: known_at
        description: When that revision became known (UTC); 1900 if the source does not say.
      - name: cleared_ft
        description: The last logged level in feet, unless the flight is moving away from it.

unit_tests:
  - name: entry_traffic_states_use_only_what_is_known_at_entry
    model: int_entry_traffic_states
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A enters at 10:00 and B at 10:05, exactly when A's regulated revision becomes known. A's first
      clearance is logged by 10:05, and its second only later. B has no plan.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {max_gap_s: 120, level_rate_fpm: 200}
    given:
      - input: ref('open_sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at,is_entry
          2024-03-01,A,S,2024-03-01 10:00,2024-03-01 10:20,true
          2024-03-01,B,S,2024-03-01 10:05,2024-03-01 10:25,true
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,ends_at,start_altitude_ft,groundspeed_kt,track_deg,vertical_rate_fpm
          2024-03-01,A,2024-03-01 09:59:55,2024-03-01 10:00:05,30000,450,90,0
          2024-03-01,A,2024-03-01 10:04:55,2024-03-01 10:05:05,31000,450,90,1000
          2024-03-01,B,2024-03-01 10:04:58,2024-03-01 10:05:08,35000,450,90,0
      - input: ref('controller_actions')
        format: csv
        rows: |
          day,flight_id,acted_at,kind,source,level_ft
          2024-03-01,A,2024-03-01 10:03,level,logged,34000
          2024-03-01,A,2024-03-01 10:06,level,logged,36000
      - input: ref('flights')
        format: csv
        rows: |
          flight_id,plan_flight_id
          A,P
      - input: ref('int_plan_revisions')
        format: csv
        rows: |
          day,plan_flight_id,version,known_at,valid_from,valid_to
          2024-03-01,P,filed,,1900-01-01,2024-03-01 10:05
          2024-03-01,P,regulated,2024-03-01 10:05,2024-03-01 10:05,2200-01-01
    expect:
      format: csv
      rows: |
        entrant_id,flight_id,recorded_at,version,known_at,cleared_ft
        A,A,2024-03-01 09:59:55,filed,1900-01-01,
        B,A,2024-03-01 10:04:55,regulated,2024-03-01 10:05,34000
        B,B,2024-03-01 10:04:58,,,
