models:
  - name: int_track_sector_visits
    description: One row per visit to an elementary sector along one day's segments of track.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: exited_at, description: '{{ doc("exited_at") }}'}
      - {name: is_entry_seen, description: '{{ doc("is_entry_seen") }}'}
      - {name: is_exit_seen, description: '{{ doc("is_exit_seen") }}'}

unit_tests:
  - name: track_sector_visits_interpolate_crossings
    model: int_track_sector_visits
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The sector spans longitudes 1 to 2 below 30,000 ft. LEVEL flies from longitude 0 to 4 in 40
      min. CLIMB starts inside, and reaches the ceiling halfway through its segment.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {max_gap_s: 120}
          visits: {sliver_s: 0.1}
    given:
      - input: ref('stg_linked_reports')
        format: csv
        rows: |
          day,track_run,starts_at,ends_at,start_latitude_deg,end_latitude_deg,start_longitude_deg,end_longitude_deg,start_level_ft,end_level_ft,is_first,is_last
          2024-03-01,1,2024-03-01 10:00,2024-03-01 10:40,0.1,0.1,0,4,20000,20000,true,true
          2024-03-01,2,2024-03-01 10:00,2024-03-01 10:04,0.1,0.1,1.2,1.6,28000,32000,true,true
      - input: ref('int_track_runs')
        format: csv
        rows: |
          day,track_run,flight_id
          2024-03-01,1,LEVEL
          2024-03-01,2,CLIMB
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
        flight_id,sector_id,entered_at,exited_at,is_entry_seen,is_exit_seen
        LEVEL,S,2024-03-01 10:10,2024-03-01 10:20,true,true
        CLIMB,S,2024-03-01 10:00,2024-03-01 10:02,false,true
