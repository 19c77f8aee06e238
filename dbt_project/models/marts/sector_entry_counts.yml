models:
  - name: sector_entry_counts
    description: >-
      One row per open sector and counting window (visits.count_window_min, every
      visits.count_step_min) in which it was open and observed.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, starts_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - name: starts_at
        description: Start of the window (UTC).
      - name: ends_at
        description: End of the window (UTC), exclusive.
      - name: entry_count
        description: Entries in the window.
      - name: peak_occupancy
        description: The highest occupancy of its minutes.
      - name: open_min
        description: Minutes of the window in which the sector was open and observed.
      - {name: interpolated_entry_count, description: '{{ doc("interpolated_entry_count") }}'}

unit_tests:
  - name: sector_entry_counts_sum_overlapping_windows
    model: sector_entry_counts
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      Windows last 60 min and start every 30 min, so each minute is in two.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {count_window_min: 60, count_step_min: 30}
    given:
      - input: ref('sector_occupancy')
        format: csv
        rows: |
          day,sector_id,minute_at,occupancy,entry_count
          2024-03-01,S,2024-03-01 10:29,4,2
          2024-03-01,S,2024-03-01 10:30,5,1
    expect:
      format: csv
      rows: |
        starts_at,entry_count,peak_occupancy,open_min
        2024-03-01 09:30,2,4,1
        2024-03-01 10:00,3,5,2
        2024-03-01 10:30,1,5,1
