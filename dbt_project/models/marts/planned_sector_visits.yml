models:
  - name: planned_sector_visits
    description: >-
      One row per visit to an elementary sector of each version of a plan, as last revised. A visit after midnight belongs to its plan's day.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, version, sector_id, entered_at]}
      - always:
          name: planned_sector_visits_end_after_they_start
          arguments: {condition: "exited_at > entered_at"}
    columns:
      - {name: day, description: '{{ doc("plan_day") }}'}
      - {name: flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - name: entered_at
        description: When the plan enters (UTC).
      - name: exited_at
        description: When the plan leaves (UTC).
      - name: is_entry_seen
        description: Whether the plan crosses in, rather than starts inside.
      - name: is_exit_seen
        description: Whether the plan crosses out, rather than ends inside.
      - {name: duration_s, description: '{{ doc("duration_s") }}'}

unit_tests:
  - name: planned_sector_visits_use_last_revision
    model: planned_sector_visits
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The sector spans longitudes 1 to 2. Both revisions fly from longitude 0 to 4 in 40 min.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          plans: {max_leg_nm: 1000}
          tracks: {level_snap_ft: 100}
          visits: {sliver_s: 0.1}
    given:
      - input: ref('stg_plan_points')
        format: csv
        rows: |
          day,flight_id,version,superseded_at,over_at,next_over_at,latitude_deg,next_latitude_deg,longitude_deg,next_longitude_deg,altitude_ft,next_altitude_ft
          2024-03-01,A,filed,2024-03-01 07:00,2024-03-01 09:00,2024-03-01 09:40,0.1,0.1,0,4,20000,20000
          2024-03-01,A,filed,,2024-03-01 10:00,2024-03-01 10:40,0.1,0.1,0,4,20000,20000
      - input: ref('stg_sector_volumes')
        format: csv
        rows: |
          volume_id,sector_id,floor_ft,ceiling_ft,valid_from,valid_to
          1,S,0,30000,1900-01-01,2200-01-01
      - input: ref('int_sector_edges')
        format: csv
        rows: |
          volume_id,cell_y,south_latitude_deg,north_latitude_deg,south_longitude_deg,north_longitude_deg,west_deg,east_deg
          1,0,0,0.2,1,1,1,1
          1,0,0,0.2,2,2,2,2
    expect:
      format: csv
      rows: |
        flight_id,sector_id,entered_at,exited_at,duration_s
        A,S,2024-03-01 10:10,2024-03-01 10:20,600
