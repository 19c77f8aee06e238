models:
  - name: int_trailing_hours
    description: >-
      One row per open sector and five minutes, for the hour that ends with them. Part of
      `scenario_variables`, and not stored.
    columns: []

unit_tests:
  - name: trailing_hours_aggregate_the_last_twelve_periods
    model: int_trailing_hours
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A entered in the period of 09:05, which is in the hour that ends with the period of 10:00 but
      not in the next. Each flight spends 180 s inside. The capacity is 2 an hour.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          probes: {delayed_above_s: 900}
    given:
      - input: ref('int_flight_periods')
        format: sql
        rows: |
          select
              'S' as sector_id, unnest(['A', 'B']) as flight_id,
              unnest(['2024-03-01 09:05', '2024-03-01 09:30'])::timestamp as period_at,
              180 as inside_s, true as is_entry, 30000 as altitude_ft, 450 as groundspeed_kt,
              0 as vertical_rate_fpm, false as changes_level, 0 as delay_s, false as is_regulated,
              1 as action_count, 0 as resolution_count
      - input: ref('sector_openings')
        format: csv
        rows: |
          open_sector_id,valid_from,valid_to
          S,2024-03-01 10:05,2024-03-01 10:10
      - input: source('raw', 'capacities')
        format: csv
        rows: |
          scenario,sector_id,window_min,max_entries
          default,S,30,1
    expect:
      format: csv
      rows: |
        period_at,entry_count,occupancy,action_count,entry_share
        2024-03-01 10:00,2,0.1,2,1
        2024-03-01 10:05,1,0.05,1,0.5
