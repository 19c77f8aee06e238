models:
  - name: sector_occupancy
    description: >-
      One row per open sector and minute in which it is open, from the day's first visit to its
      last.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, minute_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - name: minute_at
        description: The start of the minute (UTC).
      - name: occupancy
        description: Flights in the sector at minute_at.
      - name: entry_count
        description: Entries during the minute.
      - {name: interpolated_entry_count, description: '{{ doc("interpolated_entry_count") }}'}

unit_tests:
  - name: sector_occupancy_counts_half_open_visits
    model: sector_occupancy
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The first visit is counted at 10:00 and 10:01 but not at its exit time. The second enters
      during 10:01, and the third is not an entry.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: ref('open_sector_visits')
        format: csv
        rows: |
          day,sector_id,entered_at,exited_at,is_entry
          2024-03-01,S,2024-03-01 10:00,2024-03-01 10:02,true
          2024-03-01,S,2024-03-01 10:01:30,2024-03-01 10:02:30,true
          2024-03-01,S,2024-03-01 10:04,2024-03-01 10:04:30,false
      - input: ref('sector_openings')
        format: csv
        rows: |
          open_sector_id,valid_from,valid_to
          S,1900-01-01,2200-01-01
    expect:
      format: csv
      rows: |
        minute_at,occupancy,entry_count
        2024-03-01 10:00,1,1
        2024-03-01 10:01,1,1
        2024-03-01 10:02,1,0
        2024-03-01 10:03,0,0
        2024-03-01 10:04,1,0
