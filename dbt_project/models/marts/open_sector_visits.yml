models:
  - name: open_sector_visits
    description: >-
      One row per visit of a flight to an open sector, the airspace that one team is working.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
      - always:
          name: open_sector_visits_ends_after_it_starts
          arguments: {condition: "exited_at > entered_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: exited_at, description: '{{ doc("exited_at") }}'}
      - {name: is_entry_seen, description: '{{ doc("is_entry_seen") }}'}
      - {name: is_exit_seen, description: '{{ doc("is_exit_seen") }}'}
      - {name: duration_s, description: '{{ doc("duration_s") }}'}
      - name: is_entry
        description: >-
          Whether this counts as an entry. It does not when the sector opens around the flight, or
          the track resumes after a gap.
      - {name: interpolated_s, description: '{{ doc("interpolated_s") }}'}
      - {name: is_entry_interpolated, description: '{{ doc("is_entry_interpolated") }}'}

unit_tests:
  - name: open_sector_visits_count_only_crossings_as_entries
    model: open_sector_visits
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A crosses from W to E inside BOTH, which splits at 10:15. B's track resumes in W after a gap.
      C's resumes in W after it was seen in X.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {sliver_s: 0.1}
    given:
      - input: ref('int_track_segments')
        rows: []
      - input: ref('sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at,is_entry_seen,is_exit_seen
          2024-03-01,A,W,2024-03-01 10:00,2024-03-01 10:10,true,true
          2024-03-01,A,E,2024-03-01 10:10,2024-03-01 10:20,true,true
          2024-03-01,B,W,2024-03-01 09:00,2024-03-01 09:05,false,false
          2024-03-01,B,W,2024-03-01 09:10,2024-03-01 09:15,false,true
          2024-03-01,C,W,2024-03-01 09:00,2024-03-01 09:05,false,false
          2024-03-01,C,X,2024-03-01 09:20,2024-03-01 09:25,false,false
          2024-03-01,C,W,2024-03-01 09:40,2024-03-01 09:45,false,true
      - input: ref('sector_openings')
        format: csv
        rows: |
          sector_id,open_sector_id,valid_from,valid_to
          W,BOTH,2024-03-01 08:00,2024-03-01 10:15
          E,BOTH,2024-03-01 08:00,2024-03-01 10:15
          E,E,2024-03-01 10:15,2024-03-01 12:00
    expect:
      format: csv
      rows: |
        flight_id,sector_id,entered_at,exited_at,is_entry
        A,BOTH,2024-03-01 10:00,2024-03-01 10:15,true
        A,E,2024-03-01 10:15,2024-03-01 10:20,false
        B,BOTH,2024-03-01 09:00,2024-03-01 09:05,true
        B,BOTH,2024-03-01 09:10,2024-03-01 09:15,false
        C,BOTH,2024-03-01 09:00,2024-03-01 09:05,true
        C,BOTH,2024-03-01 09:40,2024-03-01 09:45,true
