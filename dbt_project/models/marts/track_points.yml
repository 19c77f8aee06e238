models:
  - name: track_points
    description: >-
      One row per clean position report. Speeds that a report lacks come from the step before it.
    data_tests:
      - always:
          name: track_points_are_on_their_day
          arguments: {condition: "recorded_at::date = day"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: recorded_at
        description: When the position was measured (UTC).
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - name: follows_gap
        description: Whether the track begins or resumes here.
