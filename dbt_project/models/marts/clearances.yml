models:
  - name: clearances
    description: One row per logged clearance, in standard units and with its flight.
    data_tests:
      - always:
          name: clearances_have_a_flight_or_a_reason
          arguments: {condition: "flight_id is not null or drop_reason is not null"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: issued_at
        description: When the clearance was logged (UTC).
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - name: kind
        description: Level, speed, heading or direct.
      - name: value
        description: The value as it was logged.
      - name: level_ft
        description: The cleared level or altitude in feet.
      - name: speed_kt
        description: The assigned speed, if it is in knots.
      - name: mach
        description: The assigned speed, if it is a Mach number.
      - name: heading_deg
        description: The assigned heading in degrees.
      - name: waypoint
        description: The point of a direct.
      - name: is_cancellation
        description: Whether it cancels an earlier clearance of its kind.
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: flight_id
        description: The flight in `marts.flights` with that callsign that is nearest in time.
      - name: is_in_coverage
        description: Whether it falls between the flight's first and last reports.
      - name: drop_reason
        description: >-
          Why it is not a controller action (unreadable value, unknown callsign, no flight at that
          time), or null. A callsign is unknown if no flight of that day or an adjacent day has it.

unit_tests:
  - name: clearances_convert_units_and_match_flights
    model: clearances
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The first two rows are one clearance in two formats. 3,048 m is 10,000 ft, and 463 km/h is 250
      kt.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          plans: {max_altitude_ft: 55000, clearance_margin_min: 60}
          tracks: {max_speed_kt: 800}
    given:
      - input: source('raw', 'clearances')
        format: csv
        rows: |
          day,issued_at,callsign,kind,value,unit
          2024-03-01,2024-03-01 10:01,AB1,level,FL350,
          2024-03-01,2024-03-01 10:01,AB1,level,35000,ft
          2024-03-01,2024-03-01 10:02,AB1,level,3048,m
          2024-03-01,2024-03-01 10:03,AB1,speed,463,km/h
          2024-03-01,2024-03-01 10:04,AB1,direct,dct rolsa,
          2024-03-01,2024-03-01 10:05,AB1,level,high,
          2024-03-01,2024-03-01 11:30,AB1,speed,M078,
          2024-03-01,2024-03-01 12:01,AB1,level,100,
          2024-03-01,2024-03-01 10:06,XY9,level,100,
      - input: ref('flights')
        format: csv
        rows: |
          day,flight_id,callsign,first_seen_at,last_seen_at
          2024-03-01,F,AB1,2024-03-01 10:00,2024-03-01 11:00
    expect:
      format: csv
      rows: |
        issued_at,level_ft,speed_kt,mach,waypoint,flight_id,is_in_coverage,drop_reason
        2024-03-01 10:01,35000,,,,F,true,
        2024-03-01 10:02,10000,,,,F,true,
        2024-03-01 10:03,,250,,,F,true,
        2024-03-01 10:04,,,,ROLSA,F,true,
        2024-03-01 10:05,,,,,F,true,unreadable value
        2024-03-01 11:30,,,0.78,,F,false,
        2024-03-01 12:01,10000,,,,,false,no flight at that time
        2024-03-01 10:06,10000,,,,,false,unknown callsign
