models:
  - name: int_tracked_flights
    config: {tags: [dask_input]}
    description: >-
      One row per flight in the tracks, with the most frequent value of each label.
    data_tests:
      - grain:
          arguments: {columns: [flight_id]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: icao24, description: '{{ doc("icao24") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: destination, description: '{{ doc("destination") }}'}
      - {name: aircraft_type, description: '{{ doc("aircraft_type") }}'}
      - name: first_seen_at
        description: The flight's first clean report (UTC).
      - name: last_seen_at
        description: The flight's last clean report (UTC).
      - {name: point_count, description: '{{ doc("point_count") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - {name: first_latitude_deg, description: '{{ doc("first_latitude_deg") }}'}
      - {name: first_longitude_deg, description: '{{ doc("first_longitude_deg") }}'}

unit_tests:
  - name: tracked_flights_take_most_frequent_non_null_label
    model: int_tracked_flights
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      AB1 has 6 + 6 reports against TYPO's 10. Null callsigns do not count.
    given:
      - input: ref('int_flight_tracklets')
        format: csv
        rows: |
          flight_id,callsign,point_count
          F,AB1,6
          F,TYPO,10
          F,,50
          F,AB1,6
    expect:
      format: csv
      rows: |
        flight_id,callsign,point_count
        F,AB1,72
