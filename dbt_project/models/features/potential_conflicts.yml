models:
  - name: potential_conflicts
    config: {tags: [dask_output]}
    description: >-
      One row per conflict predicted as the pair's second flight enters an open sector, from what
      was known then. One that was resolved keeps its row.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, first_flight_id, second_flight_id, probed_at]}
      - always:
          name: conflicts_follow_their_scenario
          arguments: {condition: "period_at + interval 5 minute <= probed_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: probed_at, description: '{{ doc("probed_at") }}'}
      - {name: first_flight_id, description: '{{ doc("first_flight_id") }}'}
      - {name: second_flight_id, description: '{{ doc("second_flight_id") }}'}
      - {name: closest_at, description: '{{ doc("predicted_closest_at") }}'}
      - {name: lateral_nm, description: '{{ doc("predicted_lateral_nm") }}'}
      - {name: lead_s, description: '{{ doc("predicted_lead_s") }}'}
      - {name: vertical_ft, description: '{{ doc("predicted_vertical_ft") }}'}
      - {name: is_detected, description: '{{ doc("is_detected") }}'}
      - name: detected_at
        description: The first such action (UTC).
      - name: routine_share
        description: >-
          The share that got an action among the sector's pairs in no conflict on that day, with the
          same whole minutes to their closest approach.
      - name: period_at
        description: >-
          The row of `scenario_variables` that describes it, which is the last to have ended.
      - {name: label_source, description: '{{ doc("label_source") }}'}
      - {name: provenance, description: '{{ doc("provenance") }}'}

unit_tests:
  - name: potential_conflicts_are_detected_by_actions_before_closest_approach
    model: potential_conflicts
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A has an action between probe and closest approach. C's actions are before and after that
      period. One of the two pairs that are not conflicts has an action.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: ref('int_entry_pairs')
        format: csv
        rows: |
          day,sector_id,first_flight_id,second_flight_id,probed_at,closest_at,lead_s,is_conflict
          2024-03-01,S,A,B,2024-03-01 10:07,2024-03-01 10:12,300,true
          2024-03-01,S,C,B,2024-03-01 10:07,2024-03-01 10:12,300,true
          2024-03-01,S,A,D,2024-03-01 10:07,2024-03-01 10:12,300,false
          2024-03-01,S,C,D,2024-03-01 10:07,2024-03-01 10:12,300,false
      - input: ref('controller_actions')
        format: csv
        rows: |
          day,flight_id,acted_at,source
          2024-03-01,A,2024-03-01 10:09,logged
          2024-03-01,C,2024-03-01 10:06,logged
          2024-03-01,C,2024-03-01 10:13,logged
      - input: ref('flights')
        format: csv
        rows: |
          flight_id
          B
    expect:
      format: csv
      rows: |
        first_flight_id,is_detected,detected_at,routine_share,period_at,label_source
        A,true,2024-03-01 10:09,0.5,2024-03-01 10:00,logged
        C,false,,0.5,2024-03-01 10:00,logged
