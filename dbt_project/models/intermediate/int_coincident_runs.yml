models:
  - name: int_coincident_runs
    description: >-
      One row per day and pair of track runs that are at the same position on some whole minutes.
    data_tests:
      - grain:
          arguments: {columns: [day, track_run, other_track_run]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: track_run, description: '{{ doc("track_run") }}'}
      - name: other_track_run
        description: The higher track_run of the pair.
      - name: lagged_count
        description: Minutes at which they are on one path, within `tracks.duplicate_lag_s`.
      - name: exact_count
        description: Minutes at which they are within `tracks.duplicate_offset_nm`.
