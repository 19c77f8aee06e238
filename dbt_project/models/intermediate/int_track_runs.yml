models:
  - name: int_track_runs
    description: One row per day and track run, with its flight.
    data_tests:
      - grain:
          arguments: {columns: [day, track_run]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: track_run, description: '{{ doc("track_run") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: point_count, description: '{{ doc("point_count") }}'}
      - {name: duplicate_from, description: '{{ doc("duplicate_from") }}'}
      - {name: duplicate_to, description: '{{ doc("duplicate_to") }}'}
