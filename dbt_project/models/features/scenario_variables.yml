models:
  - name: scenario_variables
    config: {tags: [dask_output]}
    description: >-
      One row per open sector and five minutes, with the variables of the conflict detection
      network. The hour is the one that ends with the period. What the data cannot give is null.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, period_at]}
      - always:
          name: scenario_shares_are_between_0_and_1
          arguments: {condition: "traffic_conditions between 0 and 1 and performance between 0 and 1"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - name: period_at
        description: Start of the five minutes (UTC).
      - name: occupancy
        description: Mean number of flights in the sector during the hour.
      - name: flight_count
        description: Flights that were in it during the hour.
      - name: entry_count
        description: Entries in the hour.
      - name: entry_share
        description: Those entries as a share of the declared hourly capacity.
      - name: above_capacity_share
        description: By how much that share exceeds 1, or else 0.
      - name: entry_level_fl
        description: Median flight level of the hour's entries.
      - name: entry_speed_spread_kt
        description: Interquartile range of their ground speeds in knots.
      - name: entry_vertical_rate_fpm
        description: Median magnitude of their vertical rates in feet a minute, level flight being 0.
      - name: level_change_share
        description: Share of the hour's flights that changed level in the sector.
      - name: median_delay_s
        description: >-
          Median delay of the hour's entries in seconds, at departure or else by their slot.
      - name: regulated_share
        description: Share of the hour's entries that had a slot.
      - name: delayed_share
        description: Share of the hour's entries that were delayed.
      - name: action_count
        description: Controller actions in the hour.
      - name: resolution_count
        description: Those of them that changed a level or a course.
      - name: action_mix
        description: Such actions per flight.
      - name: workload
        description: >-
          The hour's actions, with those that change a level or a course counted twice, and one more
          for every ten minutes that flights spent in the sector.
      - name: period_entry_count
        description: Entries in the five minutes.
      - name: instant_demand_share
        description: Those entries as a share of the day's busiest five minutes so far.
      - name: period_regulated_share
        description: Share of the period's flights that had a slot.
      - name: period_level_change_share
        description: Share of the period's flights that changed level.
      - name: speed_difference_share
        description: Share of the period's pairs of flights whose ground speeds differ.
      - name: vertical_difference_share
        description: Share of those pairs whose vertical rates differ.
      - name: unplanned_share
        description: >-
          Share of the period's flights whose planned off-block time is not the one first filed.
      - name: traffic_conditions
        description: >-
          Mean of those known of instant_demand_share, period_regulated_share and
          period_level_change_share.
      - name: performance
        description: Mean of speed_difference_share and vertical_difference_share.

unit_tests:
  - name: scenario_variables_normalise_by_the_running_peak
    model: scenario_variables
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The periods have 1, 2 and 1 entries. The first is its own peak, because the second is in its
      future. Only B and C share a period, and their speeds differ by 100 kt.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          probes: {speed_difference_kt: 50}
          tracks: {level_rate_fpm: 200}
    given:
      - input: ref('int_flight_periods')
        format: sql
        rows: |
          select
              'S' as sector_id, unnest(['A', 'B', 'C', 'D']) as flight_id,
              date '2024-03-01' + to_minutes(unnest([600, 605, 605, 610])) as period_at,
              unnest([450, 400, 500, 450]) as groundspeed_kt, 0 as vertical_rate_fpm,
              true as is_entry, false as is_regulated, false as changes_level, false as is_unplanned
      - input: ref('int_trailing_hours')
        format: sql
        rows: |
          select 'S' as sector_id, date '2024-03-01' + to_minutes(unnest([600, 605, 610])) as period_at
    expect:
      format: csv
      rows: |
        period_at,period_entry_count,instant_demand_share,performance
        2024-03-01 10:00,1,1,0
        2024-03-01 10:05,2,1,0.5
        2024-03-01 10:10,1,0.5,0
