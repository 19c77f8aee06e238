models:
  - name: stg_track_points
    description: >-
      One row per loaded position report, with the reason for dropping it if there is one.
    data_tests:
      - always:
          name: stg_track_points_clean_reports_have_a_position
          arguments: {condition: "drop_reason is not null or latitude_deg + longitude_deg + altitude_ft is not null"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: aircraft_id, description: '{{ doc("aircraft_id") }}'}
      - {name: icao24, description: '{{ doc("icao24") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - name: recorded_at
        description: When the position was measured (UTC).
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: drop_reason
        description: '{{ doc("report_drop_reason") }}'
      - {name: is_smoothed, description: '{{ doc("is_smoothed") }}'}
