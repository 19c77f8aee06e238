models:
  - name: int_entry_exit_states
    description: >-
      One row per visit to an open sector: its entry and exit states, and whether an action can
      be inferred from them.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: exited_at, description: '{{ doc("exited_at") }}'}
      - {name: duration_s, description: '{{ doc("duration_s") }}'}
      - {name: point_count, description: '{{ doc("point_count") }}'}
      - name: entry_report_at
        description: The last report at or before entry (UTC).
      - name: path_nm
        description: Distance flown in the sector, in NM.
      - name: entry_latitude_deg
        description: Latitude in degrees of the entry crossing.
      - name: entry_longitude_deg
        description: Longitude in degrees of the entry crossing.
      - name: entry_altitude_ft
        description: Pressure altitude in feet of the entry crossing.
      - name: latitude_deg
        description: Latitude in degrees at entry_report_at.
      - name: longitude_deg
        description: Longitude in degrees at entry_report_at.
      - name: altitude_ft
        description: Pressure altitude in feet at entry_report_at.
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - name: exit_latitude_deg
        description: Latitude in degrees of the exit crossing.
      - name: exit_longitude_deg
        description: Longitude in degrees of the exit crossing.
      - name: exit_altitude_ft
        description: Pressure altitude in feet of the exit crossing.
      - name: chord_nm
        description: Geodesic distance from entry to exit, in NM.
      - name: chord_bearing_deg
        description: Initial bearing of that geodesic, in degrees.
      - name: drop_reason
        description: >-
          Why no action is inferred: cut short, too few points, no entry state,
          holding, outlier in time or outlier in length.
      - {name: interpolated_s, description: '{{ doc("interpolated_s") }}'}

unit_tests:
  - name: entry_exit_states_interpolate_crossings_and_flag_visits
    model: int_entry_exit_states
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A climbs 1,000 ft a minute at 360 kt, and is in the sector for 60 s, or 6 NM. Its entry time
      has a fraction of a millisecond, which path_nm truncates. B's exit is not observed.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {max_gap_s: 120}
          visits:
            min_sparse_duration_s: 3600
            min_points: 1
            min_duration_s: 30
            max_duration_s: 3600
            holding_turn_deg: 270
            max_detour: 1.5
    given:
      - input: ref('open_sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at,duration_s,is_entry_seen,is_exit_seen
          2024-03-01,A,S,2024-03-01 10:00:30.0009,2024-03-01 10:01:30,60,true,true
          2024-03-01,B,S,2024-03-01 10:00:30,2024-03-01 10:01,30,true,false
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,ends_at,start_latitude_deg,end_latitude_deg,start_longitude_deg,end_longitude_deg,start_altitude_ft,end_altitude_ft,groundspeed_kt,track_deg
          2024-03-01,A,2024-03-01 10:00,2024-03-01 10:01,0,0.1,0,0,30000,31000,360,0
          2024-03-01,A,2024-03-01 10:01,2024-03-01 10:02,0.1,0.2,0,0,31000,32000,360,0
          2024-03-01,B,2024-03-01 10:00,2024-03-01 10:01,0,0.1,0,0,30000,30000,360,0
    expect:
      format: csv
      rows: |
        flight_id,entry_report_at,altitude_ft,exit_altitude_ft,path_nm,drop_reason
        A,2024-03-01 10:00,30000,31500,6,
        B,2024-03-01 10:00,30000,30000,3,cut short
