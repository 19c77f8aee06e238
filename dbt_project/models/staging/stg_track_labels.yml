models:
  - name: stg_track_labels
    description: One row per day and set of labels that an aircraft's reports carry.
    data_tests:
      - grain:
          arguments: {columns: [day, label_id]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: label_id, description: '{{ doc("label_id") }}'}
      - {name: aircraft_id, description: '{{ doc("aircraft_id") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: icao24, description: '{{ doc("icao24") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: aircraft_key
        description: The source's key for the aircraft, if it has no ICAO address.
      - name: report_count
        description: Reports loaded with these labels, clean or not.
      - {name: flight_key, description: '{{ doc("flight_key") }}'}
