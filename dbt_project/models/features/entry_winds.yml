models:
  - name: entry_winds
    config: {tags: [dask_output]}
    description: >-
      One row per usable visit, with the change of wind ahead of it, inferred from level traffic
      in the two hours before.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - name: wind_gain_kt_per_min
        description: Knots of ground speed that level flights gained a minute over the next 50 NM.
      - name: same_way_kt
        description: Mean ground speed in knots of those going the same way, if any.
      - name: opposite_way_kt
        description: Mean ground speed in knots of those going the opposite way, if any.
      - name: speed_excess_kt
        description: The flight's ground speed at entry less same_way_kt.

unit_tests:
  - name: entry_winds_use_only_complete_periods
    model: entry_winds
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      All flights are in the cell 5 NM ahead of A. B flew A's way and C the opposite way. D's
      15-minute period has not ended when A enters.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {resample_step_s: 30, dense_gap_s: 120}
    given:
      - input: ref('entry_exit_actions')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,entry_latitude_deg,entry_longitude_deg,entry_track_deg,entry_groundspeed_kt
          2024-03-01,A,S,2024-03-01 10:10,0.3,0.1,0,470
      - input: ref('resampled_points')
        format: csv
        rows: |
          flight_id,sampled_at,latitude_deg,longitude_deg,altitude_ft,track_deg,groundspeed_kt
          B,2024-03-01 09:30,0.4,0.1,30000,0,450
          B,2024-03-01 09:30:30,0.4,0.1,30000,0,450
          C,2024-03-01 09:30,0.4,0.1,31000,180,400
          C,2024-03-01 09:30:30,0.4,0.1,31000,180,400
          D,2024-03-01 10:05,0.4,0.1,30000,0,500
          D,2024-03-01 10:05:30,0.4,0.1,30000,0,505
    expect:
      format: csv
      rows: |
        wind_gain_kt_per_min,same_way_kt,opposite_way_kt,speed_excess_kt
        0,450,400,20
