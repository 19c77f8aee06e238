models:
  - name: int_manoeuvre_candidates
    description: >-
      One row per flight, kind and run of resampling steps, from first_step_at to ended_at, over
      which its level, course or speed changes monotonically. from_value, total_change and
      min_change are in feet, degrees or knots. Part of `manoeuvres`, and not stored.
    columns: []

unit_tests:
  - name: manoeuvre_candidates_need_an_observed_onset
    model: int_manoeuvre_candidates
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A climbs 1,000 ft in two steps. B is already climbing at its first point.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {resample_step_s: 60}
          manoeuvres:
            level_rate_fpm: 300
            level_change_ft: 500
            course_rate_deg_per_min: 4
            course_change_deg: 3
            speed_rate_kt_per_min: 6
            speed_change_kt: 8
    given:
      - input: ref('resampled_points')
        format: csv
        rows: |
          flight_id,sampled_at,altitude_ft,track_deg,groundspeed_kt
          A,2024-03-01 10:00,30000,90,450
          A,2024-03-01 10:01,30000,90,450
          A,2024-03-01 10:02,30500,90,450
          A,2024-03-01 10:03,31000,90,450
          A,2024-03-01 10:04,31000,90,450
          B,2024-03-01 10:00,30000,90,450
          B,2024-03-01 10:01,31000,90,450
          B,2024-03-01 10:02,31000,90,450
    expect:
      format: csv
      rows: |
        flight_id,kind,first_step_at,ended_at,from_value,total_change
        A,level,2024-03-01 10:01,2024-03-01 10:03,30000,1000
