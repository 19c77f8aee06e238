models:
  - name: int_flight_tracklets
    config: {tags: [dask_input]}
    description: One row per tracklet, with the flight that it belongs to.
    data_tests:
      - grain:
          arguments: {columns: [day, track_run, first_report_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: aircraft_id, description: '{{ doc("aircraft_id") }}'}
      - {name: icao24, description: '{{ doc("icao24") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - {name: track_run, description: '{{ doc("track_run") }}'}
      - name: first_report_at
        description: The tracklet's first report (UTC).
      - name: last_report_at
        description: The tracklet's last report (UTC).
      - {name: point_count, description: Clean reports that no other identity duplicates.}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: first_latitude_deg, description: '{{ doc("first_latitude_deg") }}'}
      - {name: first_longitude_deg, description: '{{ doc("first_longitude_deg") }}'}
      - {name: smoothed_count, description: '{{ doc("smoothed_count") }}'}
      - {name: duplicate_from, description: '{{ doc("duplicate_from") }}'}
      - {name: duplicate_to, description: '{{ doc("duplicate_to") }}'}
