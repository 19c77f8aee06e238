models:
  - name: demand_visits
    description: >-
      One row per requested visit to an elementary sector. The flights that first enter a
      sector on one UTC day all come from one source: the demand table if it has any, else flight
      plans, else flown tracks. Demand loaded with `--demand-mode add` counts on top of that source.
    data_tests:
      - always:
          name: demand_visits_follow_take_off
          arguments: {condition: "departs_at <= entered_at and entered_at <= exited_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: source, description: "Where the flight comes from: demand, plans or flown."}
      - {name: flight_id, description: "The flight, as its source names it."}
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - {name: entered_at, description: When the flight enters if it is not delayed (UTC).}
      - {name: exited_at, description: When it leaves (UTC).}
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: departs_at
        description: >-
          Take-off (UTC). Where the source has none, the first report or first entry is used.
      - {name: is_exempt, description: Whether the flight may not be delayed.}

unit_tests:
  - name: demand_visits_prefer_filed_plans_over_tracks
    model: demand_visits
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The day has a plan, so track T is not demand, and neither is P's regulated version. The gap of
      0.05 s between W and E is closed. The additional flight X hides no plan.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          visits: {sliver_s: 0.1}
    given:
      - input: ref('flight_plans')
        format: csv
        rows: |
          day,flight_id,version,starts_at
          2024-03-01,P,filed,2024-03-01 09:30
          2024-03-01,P,regulated,2024-03-01 09:50
      - input: ref('planned_sector_visits')
        format: csv
        rows: |
          day,flight_id,version,sector_id,entered_at,exited_at
          2024-03-01,P,filed,W,2024-03-01 10:00,2024-03-01 10:09:59.95
          2024-03-01,P,filed,E,2024-03-01 10:10,2024-03-01 10:20
          2024-03-01,P,regulated,W,2024-03-01 10:20,2024-03-01 10:30
      - input: ref('sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,T,W,2024-03-01 11:00,2024-03-01 11:10
      - input: ref('flights')
        format: csv
        rows: |
          flight_id,first_seen_at
          T,2024-03-01 10:45
      - input: source('raw', 'plan_points')
        format: csv
        rows: |
          day,flight_id,exempt
          2024-03-01,P,true
      - input: source('raw', 'demand')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at,exempt,is_additional
          2024-03-01,X,W,2024-03-01 12:00,2024-03-01 12:10,false,true
    expect:
      format: csv
      rows: |
        source,flight_id,sector_id,entered_at,exited_at,departs_at,is_exempt
        plans,P,W,2024-03-01 10:00,2024-03-01 10:10,2024-03-01 09:30,true
        plans,P,E,2024-03-01 10:10,2024-03-01 10:20,2024-03-01 09:30,true
        demand,X,W,2024-03-01 12:00,2024-03-01 12:10,2024-03-01 12:00,false
