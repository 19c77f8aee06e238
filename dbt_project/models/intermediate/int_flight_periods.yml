models:
  - name: int_flight_periods
    description: >-
      One row per open sector, five-minute period and visit to its airspace. Part of
      `scenario_variables`, and not stored.
    columns: []

unit_tests:
  - name: flight_periods_split_visits_into_five_minutes
    model: int_flight_periods
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A crosses from W to E inside BOTH, climbs in its second period, and departed early.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {sliver_s: 0.1}
          tracks: {level_rate_fpm: 200}
          probes: {level_change_ft: 500}
    given:
      - input: ref('sector_openings')
        format: csv
        rows: |
          sector_id,open_sector_id,valid_from,valid_to
          W,BOTH,1900-01-01,2200-01-01
          E,BOTH,1900-01-01,2200-01-01
      - input: ref('sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,A,W,2024-03-01 10:03,2024-03-01 10:06
          2024-03-01,A,E,2024-03-01 10:06,2024-03-01 10:09
      - input: ref('track_points')
        format: csv
        rows: |
          day,flight_id,recorded_at,altitude_ft
          2024-03-01,A,2024-03-01 10:04,30000
          2024-03-01,A,2024-03-01 10:05,30000
          2024-03-01,A,2024-03-01 10:08,31000
      - input: ref('controller_actions')
        format: csv
        rows: |
          day,flight_id,acted_at,kind
          2024-03-01,A,2024-03-01 10:06,level
          2024-03-01,A,2024-03-01 10:07,speed
      - input: ref('flight_plans')
        format: csv
        rows: |
          day,tracked_flight_id,departure_delay_min
          2024-03-01,A,-3
    expect:
      format: csv
      rows: |
        sector_id,period_at,is_entry,changes_level,inside_s,action_count,resolution_count,delay_s
        BOTH,2024-03-01 10:00,true,false,120,0,0,0
        BOTH,2024-03-01 10:05,false,true,240,2,1,0
