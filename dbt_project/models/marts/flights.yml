models:
  - name: flights
    config: {tags: [dask_input]}
    description: One row per flight, from its track or else from its flown profile.
    data_tests:
      - grain:
          arguments: {columns: [flight_id]}
      - always:
          name: flights_end_after_they_start
          arguments: {condition: "last_seen_at >= first_seen_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: flight_id
        description: '{{ doc("flight_id") }} That of a profile is its plan''s.'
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
      - name: source
        description: >-
          `track`, or `profile` for a flight known only by its flown profile. That has visits and is
          counted, but is too coarse for encounters and actions.
      - name: plan_flight_id
        description: The flight's `flight_id` in `marts.flight_plans`, if it has a plan.

unit_tests:
  - name: flights_include_profiles_without_tracks
    model: flights
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      Plan P1 is matched to track T1, and the flown profile P2 has no track.
    given:
      - input: ref('int_tracked_flights')
        format: csv
        rows: |
          flight_id
          T1
          T2
      - input: ref('flight_plans')
        format: csv
        rows: |
          flight_id,version,tracked_flight_id,serves_as_track
          P1,filed,T1,false
          P1,flown,T1,false
          P2,filed,,false
          P2,flown,,true
    expect:
      format: csv
      rows: |
        flight_id,source,plan_flight_id
        T1,track,P1
        T2,track,
        P2,profile,P2
