models:
  - name: int_track_segments
    description: >-
      One row per clean report, with the straight segment to the flight's next one. Before a gap
      or a jump, and at a flight's end, the segment has no length.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, starts_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: track_run, description: '{{ doc("track_run") }}'}
      - {name: starts_at, description: '{{ doc("segment_starts_at") }}'}
      - {name: ends_at, description: '{{ doc("segment_ends_at") }}'}
      - {name: start_latitude_deg, description: '{{ doc("segment_start_latitude_deg") }}'}
      - {name: start_longitude_deg, description: '{{ doc("segment_start_longitude_deg") }}'}
      - {name: start_altitude_ft, description: '{{ doc("segment_start_altitude_ft") }}'}
      - {name: end_latitude_deg, description: '{{ doc("segment_end_latitude_deg") }}'}
      - {name: end_longitude_deg, description: '{{ doc("segment_end_longitude_deg") }}'}
      - {name: end_altitude_ft, description: '{{ doc("segment_end_altitude_ft") }}'}
      - {name: start_level_ft, description: '{{ doc("segment_start_level_ft") }}'}
      - {name: end_level_ft, description: '{{ doc("segment_end_level_ft") }}'}
      - {name: is_first, description: '{{ doc("segment_is_first") }}'}
      - {name: is_last, description: '{{ doc("segment_is_last") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - {name: lateral_noise_nm, description: '{{ doc("segment_lateral_noise_nm") }}'}
      - {name: vertical_noise_ft, description: '{{ doc("segment_vertical_noise_ft") }}'}
      - {name: lateral_interpolation_nm, description: '{{ doc("segment_lateral_interpolation_nm") }}'}
      - {name: vertical_interpolation_ft, description: '{{ doc("segment_vertical_interpolation_ft") }}'}
      - {name: is_interpolated, description: '{{ doc("segment_is_interpolated") }}'}
      - {name: is_smoothed, description: '{{ doc("is_smoothed") }}'}
