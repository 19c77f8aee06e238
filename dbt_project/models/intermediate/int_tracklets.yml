models:
  - name: int_tracklets
    description: >-
      One row per tracklet: an aircraft's contiguous airborne reports with the same labels, within
      a day.
    data_tests:
      - always:
          name: int_tracklets_are_within_their_day
          arguments: {condition: "first_report_at::date = day and last_report_at::date = day"}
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
      - name: first_altitude_ft
        description: Altitude in feet at first_report_at.
      - name: last_altitude_ft
        description: Altitude in feet at last_report_at.
      - name: on_ground_at
        description: When the aircraft last reported from the ground, if shortly before (UTC).
      - {name: point_count, description: '{{ doc("point_count") }}'}
      - {name: flight_key, description: '{{ doc("flight_key") }}'}
      - {name: track_number, description: '{{ doc("track_number") }}'}
      - name: last_segment_ends_at
        description: The end of the last report's segment (UTC).
      - {name: first_latitude_deg, description: '{{ doc("first_latitude_deg") }}'}
      - {name: first_longitude_deg, description: '{{ doc("first_longitude_deg") }}'}
      - name: last_latitude_deg
        description: Latitude in degrees of the last report.
      - name: last_longitude_deg
        description: Longitude in degrees of the last report.
      - name: first_groundspeed_kt
        description: The first known ground speed in knots.
      - name: last_groundspeed_kt
        description: The last known ground speed in knots.
      - name: last_track_deg
        description: The last known track in degrees.
      - {name: smoothed_count, description: '{{ doc("smoothed_count") }}'}

unit_tests:
  - name: tracklets_split_at_label_changes
    model: int_tracklets
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      One track run under two labels, after a ground report.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {split_gap_s: 1800}
    given:
      - input: ref('stg_track_labels')
        format: csv
        rows: |
          day,label_id,aircraft_id,callsign
          2024-03-01,1,a,AB1
          2024-03-01,2,a,AB2
      - input: ref('stg_linked_reports')
        format: csv
        rows: |
          day,label_id,track_run,starts_at,start_altitude_ft,drop_reason
          2024-03-01,1,,2024-03-01 09:55,0,ground
          2024-03-01,1,7,2024-03-01 10:00,1000,
          2024-03-01,1,7,2024-03-01 10:01,3000,
          2024-03-01,2,7,2024-03-01 10:02,5000,
    expect:
      format: csv
      rows: |
        callsign,first_report_at,last_report_at,last_altitude_ft,point_count,on_ground_at
        AB1,2024-03-01 10:00,2024-03-01 10:01,3000,2,2024-03-01 09:55
        AB2,2024-03-01 10:02,2024-03-01 10:02,5000,1,2024-03-01 09:55
