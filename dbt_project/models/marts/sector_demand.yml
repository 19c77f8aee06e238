models:
  - name: sector_demand
    description: >-
      One row per scenario, open sector and capacity window with nonzero demand: demand
      against capacity, before any delay. Moving within an open sector is not an entry, and neither
      is having a sector open around one.
    data_tests:
      - grain:
          arguments: {columns: [scenario, sector_id, measure, window_min, step_min, starts_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: scenario, description: '{{ doc("scenario") }}'}
      - {name: measure, description: '{{ doc("measure") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: window_min, description: '{{ doc("window_min") }}'}
      - {name: step_min, description: '{{ doc("step_min") }}'}
      - {name: starts_at, description: '{{ doc("window_starts_at") }}'}
      - {name: ends_at, description: '{{ doc("window_ends_at") }}'}
      - {name: demand, description: Flights that count in the window.}
      - {name: capacity, description: '{{ doc("capacity") }}'}
      - {name: capacity_provenance, description: '{{ doc("provenance") }}'}

unit_tests:
  - name: sector_demand_counts_entries_per_open_sector
    model: sector_demand
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A's move from W to E is within BOTH, so A enters once, at 10:10, and B at 10:40. The capacity
      falls from 10 to 8.5 at 11:00, which only the last window overlaps.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: source('raw', 'capacities')
        format: csv
        rows: |
          scenario,sector_id,window_min,step_min,max_entries,valid_from,valid_to
          default,BOTH,60,30,10,,2024-03-01 11:00
          default,BOTH,60,30,8.5,2024-03-01 11:00,
      - input: ref('demand_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,A,W,2024-03-01 10:10,2024-03-01 10:35
          2024-03-01,A,E,2024-03-01 10:35,2024-03-01 10:45
          2024-03-01,B,E,2024-03-01 10:40,2024-03-01 10:50
      - input: ref('sector_openings')
        format: csv
        rows: |
          sector_id,open_sector_id,valid_from
          W,BOTH,1900-01-01
          E,BOTH,1900-01-01
    expect:
      format: csv
      rows: |
        sector_id,measure,starts_at,demand,capacity
        BOTH,entries,2024-03-01 09:30,1,10
        BOTH,entries,2024-03-01 10:00,2,10
        BOTH,entries,2024-03-01 10:30,1,8

  - name: sector_demand_samples_occupancy_on_whole_minutes
    model: sector_demand
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A is inside at 10:01 and 10:02, and B only at 10:02.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: source('raw', 'capacities')
        format: csv
        rows: |
          scenario,sector_id,window_min,step_min,max_occupancy
          default,S,60,20,1
      - input: ref('demand_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,A,S,2024-03-01 10:00:30,2024-03-01 10:03
          2024-03-01,B,S,2024-03-01 10:02,2024-03-01 10:02:30
      - input: ref('sector_openings')
        rows: []
    expect:
      format: csv
      rows: |
        measure,starts_at,demand,capacity
        occupancy,2024-03-01 10:01,1,1
        occupancy,2024-03-01 10:02,2,1
