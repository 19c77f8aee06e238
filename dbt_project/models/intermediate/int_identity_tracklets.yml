models:
  - name: int_identity_tracklets
    description: One row per tracklet, with its flight as seen under one address or key.
    data_tests:
      - grain:
          arguments: {columns: [identity_id, first_report_at]}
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
      - {name: point_count, description: '{{ doc("point_count") }}'}
      - {name: identity_id, description: '{{ doc("identity_id") }}'}
      - {name: first_latitude_deg, description: '{{ doc("first_latitude_deg") }}'}
      - {name: first_longitude_deg, description: '{{ doc("first_longitude_deg") }}'}
      - {name: smoothed_count, description: '{{ doc("smoothed_count") }}'}
      - {name: flight_key, description: '{{ doc("flight_key") }}'}

unit_tests:
  - name: identity_tracklets_split_only_at_gaps
    model: int_identity_tracklets
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      Aircraft a changes callsign across 10 s and then across 5 min. Aircraft b has gaps of 15 and
      31 min at cruise level. Aircraft c has a gap of 15 min at low altitude.
    overrides:
      macros:
        read_settings:
          tracks:
            {dense_gap_s: 120, split_gap_s: 1800, turnaround_gap_s: 600, low_ft: 10000,
             max_flight_gap_s: 43200, cruise_floor_ft: 25000, dead_reckoning_speed_share: 0.2,
             dead_reckoning_course_deg: 30}
    given:
      - input: ref('int_tracklets')
        format: csv
        rows: |
          aircraft_id,callsign,first_report_at,last_report_at,first_altitude_ft,last_altitude_ft
          a,AB1,2024-03-01 10:00,2024-03-01 10:10,35000,35000
          a,AB2,2024-03-01 10:10:10,2024-03-01 10:20,35000,35000
          a,AB3,2024-03-01 10:25,2024-03-01 10:30,35000,35000
          b,CD1,2024-03-01 10:00,2024-03-01 10:10,35000,35000
          b,CD1,2024-03-01 10:25,2024-03-01 10:30,35000,35000
          b,CD1,2024-03-01 11:01,2024-03-01 11:10,35000,35000
          c,EF1,2024-03-01 10:00,2024-03-01 10:10,20000,3000
          c,EF1,2024-03-01 10:25,2024-03-01 10:30,3000,20000
    expect:
      format: csv
      rows: |
        first_report_at,identity_id
        2024-03-01 10:00,a-20240301-100000
        2024-03-01 10:10:10,a-20240301-100000
        2024-03-01 10:25,a-20240301-102500
        2024-03-01 10:00,b-20240301-100000
        2024-03-01 10:25,b-20240301-100000
        2024-03-01 11:01,b-20240301-110100
        2024-03-01 10:00,c-20240301-100000
        2024-03-01 10:25,c-20240301-102500
