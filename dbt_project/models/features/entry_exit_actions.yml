models:
  - name: entry_exit_actions
    description: >-
      One row per usable visit to an open sector. The entry columns are the last report before
      entry. The actions are inferred from where and when the flight left, so a planned turn or
      the wind makes one too.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
      - always:
          name: entry_exit_actions_have_every_action_class
          arguments: {condition: "speed_action + vertical_action + course_action is not null"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - name: entry_report_at
        description: The last report at or before entry (UTC).
      - name: entry_latitude_deg
        description: Latitude in degrees at entry_report_at.
      - name: entry_longitude_deg
        description: Longitude in degrees at entry_report_at.
      - name: entry_altitude_ft
        description: Pressure altitude in feet at entry_report_at.
      - {name: entry_groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: entry_vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - {name: entry_track_deg, description: '{{ doc("track_deg") }}'}
      - {name: exited_at, description: '{{ doc("exited_at") }}'}
      - {name: duration_s, description: '{{ doc("duration_s") }}'}
      - name: exit_latitude_deg
        description: Latitude in degrees of the exit crossing.
      - name: exit_longitude_deg
        description: Longitude in degrees of the exit crossing.
      - name: exit_altitude_ft
        description: Pressure altitude in feet of the exit crossing.
      - name: speed_rate_mps2
        description: The steady acceleration, in m/s², that covers the chord in the time taken.
      - name: vertical_rate_fpm
        description: Mean vertical rate from entry to exit, in feet a minute.
      - name: course_change_deg
        description: Bearing of the chord less the entry track, in degrees; right is positive.
      - name: speed_action
        description: >-
          Inferred: 1 faster, 0 none, -1 slower.
      - name: vertical_action
        description: >-
          Inferred: 1 climb, 0 none, -1 descend.
      - name: course_action
        description: >-
          Inferred: 1 right, 0 none, -1 left.
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - {name: interpolated_s, description: '{{ doc("interpolated_s") }}'}

unit_tests:
  - name: entry_exit_actions_classify_changes
    model: entry_exit_actions
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      At 360 kt, 600 s cover 60 NM. A covers 66 NM, climbs 2,400 ft and turns right through north. B
      stays within every threshold, and C's visit is dropped.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {speed_action_mps2: 0.017, vertical_action_fpm: 20, course_action_deg: 3}
    given:
      - input: ref('int_entry_exit_states')
        format: csv
        rows: |
          day,flight_id,duration_s,chord_nm,groundspeed_kt,entry_altitude_ft,exit_altitude_ft,track_deg,chord_bearing_deg,drop_reason
          2024-03-01,A,600,66,360,30000,32400,355,5,
          2024-03-01,B,600,60,360,30000,29850,90,87,
          2024-03-01,C,600,10,360,30000,30000,90,90,holding
      - input: ref('int_tracked_flights')
        rows: []
    expect:
      format: csv
      rows: |
        flight_id,vertical_rate_fpm,course_change_deg,speed_action,vertical_action,course_action
        A,240,10,1,1,1
        B,-15,-3,0,0,0
