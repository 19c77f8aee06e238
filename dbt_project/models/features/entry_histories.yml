models:
  - name: entry_histories
    config: {tags: [dask_output]}
    description: >-
      One row per usable visit, with the flight's changes of state in the minutes before entry.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - name: last_1_min_climb_ft
        description: Feet climbed over the last 1 min before entry.
      - name: last_1_min_speed_change_kt
        description: Knots of ground speed gained over the last 1 min before entry.
      - name: last_1_min_turn_deg
        description: Degrees turned right over the last 1 min before entry.
      - name: last_1_min_overrun_nm
        description: >-
          Median NM by which the last position is ahead of where reported speeds put it, over the
          last 1 min before entry.
      - name: last_3_min_climb_ft
        description: Feet climbed over the last 3 min before entry.
      - name: last_3_min_speed_change_kt
        description: Knots of ground speed gained over the last 3 min before entry.
      - name: last_3_min_turn_deg
        description: Degrees turned right over the last 3 min before entry.
      - name: last_3_min_overrun_nm
        description: >-
          Median NM by which the last position is ahead of where reported speeds put it, over the
          last 3 min before entry.
      - name: history_s
        description: Seconds of those three minutes for which the flight had been seen.

unit_tests:
  - name: entry_histories_use_only_earlier_reports
    model: entry_histories
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The reports of 09:56 and 10:01 are outside the three minutes before the entry report.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: ref('entry_exit_actions')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,entry_report_at,entry_altitude_ft,entry_track_deg
          2024-03-01,A,S,2024-03-01 10:00:05,2024-03-01 10:00,33000,5
      - input: ref('track_points')
        format: csv
        rows: |
          day,flight_id,recorded_at,altitude_ft,track_deg
          2024-03-01,A,2024-03-01 09:56,20000,300
          2024-03-01,A,2024-03-01 09:58,30000,350
          2024-03-01,A,2024-03-01 09:59,32000,0
          2024-03-01,A,2024-03-01 10:00,33000,5
          2024-03-01,A,2024-03-01 10:01,39000,90
    expect:
      format: csv
      rows: |
        last_1_min_climb_ft,last_3_min_climb_ft,last_1_min_turn_deg,last_3_min_turn_deg,history_s
        1000,3000,5,15,120
