models:
  - name: plan_deviations
    config: {tags: [dask_output]}
    description: >-
      One row per row of `entry_exit_actions` whose flight had a plan at entry that covers the
      visit. It has the planned action between the points abeam entry and exit, and the flown
      action's deviation from it.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - name: entry_offset_nm
        description: Distance from the plan at entry.
      - name: exit_offset_nm
        description: Distance from the plan at exit.
      - name: planned_entered_at
        description: When the plan is abeam the entry point (UTC).
      - name: planned_exit_altitude_ft
        description: The plan's altitude abeam the exit point.
      - name: planned_duration_s
        description: The plan's time between the two.
      - name: planned_speed_rate_mps2
        description: The planned speed rate.
      - name: planned_vertical_rate_fpm
        description: The planned vertical rate.
      - name: planned_course_change_deg
        description: The planned course change, right positive.
      - {name: plan_flight_id, description: '{{ doc("plan_flight_id") }}'}
      - {name: version, description: '{{ doc("version") }}'}
      - {name: known_at, description: '{{ doc("known_at") }}'}
      - name: unplanned_speed_rate_mps2
        description: The flown speed rate less the planned one.
      - name: unplanned_vertical_rate_fpm
        description: The flown vertical rate less the planned one.
      - name: unplanned_course_change_deg
        description: The flown course change less the planned one.
      - name: speed_action
        description: The class of the unplanned speed rate, which is -1, 0 or 1 (faster).
      - name: vertical_action
        description: The class of the unplanned vertical rate, which is -1, 0 or 1 (climb).
      - name: course_action
        description: The class of the unplanned course change, which is -1, 0 or 1 (right).

unit_tests:
  - name: plan_deviations_subtract_the_plan_in_force
    model: plan_deviations
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A descends at 240 ft/min, as filed. The level regulated revision is known only after entry.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          plans: {max_leg_nm: 1000}
          manoeuvres: {max_plan_offset_nm: 60}
          visits:
            min_duration_s: 60
            speed_action_mps2: 0.017
            vertical_action_fpm: 20
            course_action_deg: 3
    given:
      - input: ref('entry_exit_actions')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,entry_latitude_deg,entry_longitude_deg,exit_latitude_deg,exit_longitude_deg,vertical_rate_fpm,course_change_deg
          2024-03-01,A,S,2024-03-01 10:00,0,0,1,0,-240,10
      - input: ref('flights')
        format: csv
        rows: |
          flight_id,plan_flight_id
          A,P
      - input: ref('int_plan_revisions')
        format: csv
        rows: |
          day,plan_flight_id,version,known_at,valid_from,valid_to
          2024-03-01,P,filed,2024-03-01 06:00,2024-03-01 06:00,2024-03-01 10:05
          2024-03-01,P,regulated,2024-03-01 10:05,2024-03-01 10:05,2200-01-01
      - input: ref('stg_plan_points')
        format: csv
        rows: |
          day,flight_id,version,known_at,over_at,next_over_at,latitude_deg,longitude_deg,next_latitude_deg,next_longitude_deg,altitude_ft,next_altitude_ft
          2024-03-01,P,filed,2024-03-01 06:00,2024-03-01 10:00,2024-03-01 10:10,0,0,1,0,32400,30000
          2024-03-01,P,regulated,2024-03-01 10:05,2024-03-01 10:00,2024-03-01 10:10,0,0,1,0,32400,32400
    expect:
      format: csv
      rows: |
        version,planned_duration_s,planned_vertical_rate_fpm,vertical_action,course_action
        filed,600,-240,0,1
