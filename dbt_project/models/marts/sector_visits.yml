models:
  - name: sector_visits
    description: >-
      One row per visit of a flight to an elementary sector, as flown. A re-entry is a new row, and
      so is the part after a gap in coverage. A flight with no track is followed along its flown
      profile.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
      - always:
          name: sector_visits_ends_after_it_starts
          arguments: {condition: "exited_at > entered_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: exited_at, description: '{{ doc("exited_at") }}'}
      - {name: is_entry_seen, description: '{{ doc("is_entry_seen") }}'}
      - {name: is_exit_seen, description: '{{ doc("is_exit_seen") }}'}
      - {name: duration_s, description: '{{ doc("duration_s") }}'}
      - {name: interpolated_s, description: '{{ doc("interpolated_s") }}'}
      - {name: is_entry_interpolated, description: '{{ doc("is_entry_interpolated") }}'}

unit_tests:
  - name: sector_visits_merge_across_midnight_and_drop_slivers
    model: sector_visits
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A's two daily parts are one visit, and its re-entry is the next day's. B's visit lasts 0.05 s. Only
      P's flown version substitutes for a track.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {sliver_s: 0.1, jitter_s: 120, jitter_share: 0.25}
    given:
      - input: ref('int_flight_tracklets')
        rows: []
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,ends_at,is_interpolated
          2024-03-01,A,2024-03-01 23:48,2024-03-01 23:53,true
      - input: ref('int_track_sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at,is_entry_seen,is_exit_seen
          2024-03-01,A,S,2024-03-01 23:50,2024-03-02 00:00:05,true,false
          2024-03-02,A,S,2024-03-02 00:00:05,2024-03-02 00:10,false,true
          2024-03-02,A,S,2024-03-02 00:20,2024-03-02 00:25,true,true
          2024-03-01,B,S,2024-03-01 10:00,2024-03-01 10:00:00.05,true,true
      - input: ref('flight_plans')
        format: csv
        rows: |
          day,flight_id,version,serves_as_track
          2024-03-01,P,filed,false
          2024-03-01,P,flown,true
      - input: ref('planned_sector_visits')
        format: csv
        rows: |
          day,flight_id,version,sector_id,entered_at,exited_at,is_entry_seen,is_exit_seen
          2024-03-01,P,filed,S,2024-03-01 09:00,2024-03-01 09:05,true,true
          2024-03-01,P,flown,S,2024-03-01 09:30,2024-03-01 09:32,true,true
    expect:
      format: csv
      rows: |
        day,flight_id,duration_s,is_entry_seen,is_exit_seen,interpolated_s
        2024-03-01,A,1200,true,true,180
        2024-03-01,P,120,true,true,0
