models:
  - name: controller_actions
    description: >-
      One row per action on a flight, which is a logged clearance on a day that has some, and
      otherwise a manoeuvre inferred from its track, less the turns of its plan.
    data_tests:
      - always:
          name: controller_actions_have_a_flight_and_a_time
          arguments: {condition: "flight_id is not null and acted_at is not null"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: acted_at
        description: When the clearance was logged, or the manoeuvre began (UTC).
      - name: kind
        description: Level, speed or course. Headings and directs are both course.
      - name: source
        description: Either `logged` or `inferred`, and the same for a whole day.
      - name: level_ft
        description: The level cleared to, or reached, in feet.
      - name: speed_kt
        description: A logged speed in knots.
      - name: mach
        description: A logged Mach number.
      - name: heading_deg
        description: The heading assigned, or the track reached.
      - name: waypoint
        description: The point of a logged direct.
      - name: is_cancellation
        description: Whether it cancels an earlier clearance of its kind.
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: sector_id
        description: The open sector that the flight was in, if any.

unit_tests:
  - name: controller_actions_prefer_logged_clearances
    model: controller_actions
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The day has a usable clearance, so no manoeuvre is used. Of two overlapping sectors, the
      flight entered INNER last.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: ref('clearances')
        format: csv
        rows: |
          day,flight_id,issued_at,kind,drop_reason
          2024-03-01,F,2024-03-01 10:05,heading,
          2024-03-01,F,2024-03-01 10:06,level,unreadable value
      - input: ref('manoeuvres')
        format: csv
        rows: |
          day,flight_id,started_at,kind,is_planned
          2024-03-01,F,2024-03-01 10:07,level,false
      - input: ref('flights')
        format: csv
        rows: |
          flight_id
          F
      - input: ref('open_sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,F,OUTER,2024-03-01 10:00,2024-03-01 10:20
          2024-03-01,F,INNER,2024-03-01 10:03,2024-03-01 10:10
    expect:
      format: csv
      rows: |
        acted_at,kind,source,sector_id
        2024-03-01 10:05,course,logged,INNER

  - name: controller_actions_fall_back_to_unplanned_manoeuvres
    model: controller_actions
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The day has no clearance, and the turn is in the plan.
    overrides:
      macros:
        build_day: date '2024-03-01'
    given:
      - input: ref('clearances')
        rows: []
      - input: ref('manoeuvres')
        format: csv
        rows: |
          day,flight_id,started_at,kind,reached_altitude_ft,is_planned
          2024-03-01,F,2024-03-01 10:07,level,37000,false
          2024-03-01,F,2024-03-01 10:09,course,,true
      - input: ref('flights')
        format: csv
        rows: |
          flight_id,provenance
          F,recorded
      - input: ref('open_sector_visits')
        rows: []
    expect:
      format: csv
      rows: |
        acted_at,kind,source,level_ft,provenance
        2024-03-01 10:07,level,inferred,37000,inferred
