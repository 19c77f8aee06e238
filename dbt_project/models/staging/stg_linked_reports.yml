models:
  - name: stg_linked_reports
    config: {tags: [dask_input]}
    description: >-
      One row per loaded position report: why it is dropped, or else its straight segment to the
      aircraft's next clean one. `stg_track_points` and `track_points` are easier to query.
    data_tests:
      - always:
          name: stg_linked_reports_are_dropped_or_in_a_run
          arguments: {condition: "(drop_reason is null) != (track_run is null)"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: label_id, description: '{{ doc("label_id") }}'}
      - {name: track_run, description: '{{ doc("track_run") }}'}
      - name: drop_reason
        description: '{{ doc("report_drop_reason") }}'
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
      - name: lacks_groundspeed_kt
        description: Whether the report gave no ground speed, so that any here is inferred.
      - name: lacks_track_deg
        description: Whether the report gave no track, so that any here is inferred.
      - name: lacks_vertical_rate_fpm
        description: Whether the report gave no vertical rate, so that any here is inferred.
      - {name: lateral_noise_nm, description: '{{ doc("segment_lateral_noise_nm") }}'}
      - {name: vertical_noise_ft, description: '{{ doc("segment_vertical_noise_ft") }}'}
      - {name: lateral_interpolation_nm, description: '{{ doc("segment_lateral_interpolation_nm") }}'}
      - {name: vertical_interpolation_ft, description: '{{ doc("segment_vertical_interpolation_ft") }}'}
      - {name: is_interpolated, description: '{{ doc("segment_is_interpolated") }}'}
      - {name: is_smoothed, description: '{{ doc("is_smoothed") }}'}
      - {name: track_number, description: '{{ doc("track_number") }}'}
