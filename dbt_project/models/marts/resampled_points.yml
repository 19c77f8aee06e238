models:
  - name: resampled_points
    description: >-
      One row per flight and timestamp of a grid that all flights share (tracks.resample_step_s).
      Positions are interpolated, but never across a gap.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sampled_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: sampled_at
        description: The timestamp on the grid (UTC).
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - name: is_interpolated
        description: Whether the point lies between reports over `tracks.dense_gap_s` apart.

unit_tests:
  - name: resampled_points_interpolate_only_within_segments
    model: resampled_points
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The first segment climbs 800 ft in 40 s. The run ends at 10:01, and resumes off the grid at
      10:05:10.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {resample_step_s: 30, max_gap_s: 120}
    given:
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,ends_at,start_altitude_ft,end_altitude_ft,is_last
          2024-03-01,F,2024-03-01 10:00:20,2024-03-01 10:01,30000,30800,false
          2024-03-01,F,2024-03-01 10:01,2024-03-01 10:01,30800,30800,true
          2024-03-01,F,2024-03-01 10:05:10,2024-03-01 10:05:10,35000,35000,true
    expect:
      format: csv
      rows: |
        sampled_at,altitude_ft
        2024-03-01 10:00:30,30200
        2024-03-01 10:01,30800
