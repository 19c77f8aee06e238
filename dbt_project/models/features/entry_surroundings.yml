models:
  - name: entry_surroundings
    config: {tags: [dask_output]}
    description: >-
      One row per usable visit, with the sector's limits and the traffic within
      visits.neighbour_nm and 2,500 ft, as last reported before the minute of entry.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - name: above_floor_ft
        description: Feet above the open sector's lowest floor.
      - name: below_ceiling_ft
        description: Feet below its highest ceiling, at most 20,000.
      - name: same_level_count
        description: Neighbours within 500 ft.
      - name: above_count
        description: Neighbours higher than that.
      - name: below_count
        description: Neighbours lower than that.
      - name: crossing_count
        description: Neighbours ahead at the same level, on a track more than 20° different.
      - name: nearest_nm
        description: NM to the nearest neighbour at the same level, if any.
      - name: nearest_bearing_deg
        description: Its bearing from the flight's track in degrees, right positive.

unit_tests:
  - name: entry_surroundings_count_neighbours_of_the_previous_minute
    model: entry_surroundings
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A enters northbound. B is 6 NM ahead and crossing, and C is 1,000 ft above. D is 60 NM away,
      and E reports only in the minute of entry.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {neighbour_nm: 40}
    given:
      - input: ref('entry_exit_actions')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,entry_latitude_deg,entry_longitude_deg,entry_altitude_ft,entry_track_deg
          2024-03-01,A,S,2024-03-01 10:00:30,0,0,30000,0
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,start_latitude_deg,start_longitude_deg,start_altitude_ft,track_deg,is_last
          2024-03-01,A,2024-03-01 09:59:50,0,0,30000,0,true
          2024-03-01,B,2024-03-01 09:59:50,0.1,0,30000,90,true
          2024-03-01,C,2024-03-01 09:59:50,0.1,0,31000,0,true
          2024-03-01,D,2024-03-01 09:59:50,1,0,30000,0,true
          2024-03-01,E,2024-03-01 10:00:10,0.1,0,29000,0,true
      - input: ref('sector_openings')
        format: csv
        rows: |
          sector_id,open_sector_id,valid_from,valid_to
          S,S,1900-01-01,2200-01-01
      - input: ref('stg_sector_volumes')
        format: csv
        rows: |
          sector_id,floor_ft,ceiling_ft,valid_from,valid_to
          S,25000,36000,1900-01-01,2200-01-01
    expect:
      format: csv
      rows: |
        above_floor_ft,below_ceiling_ft,same_level_count,above_count,below_count,crossing_count
        5000,6000,1,1,0,1
