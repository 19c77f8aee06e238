models:
  - name: manoeuvres
    description: >-
      One row per change of level, course or speed whose onset is in a track. Inferred, as a
      track does not record whether a controller issued a clearance.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, kind, started_at]}
      - always:
          name: manoeuvres_end_after_they_start
          arguments: {condition: "ended_at >= started_at"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: kind
        description: Level, course or speed.
      - name: started_at
        description: The last report before the change (UTC).
      - name: ended_at
        description: The first resampled timestamp after it (UTC).
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - name: change_ft
        description: Height gained by a level manoeuvre; negative in a descent.
      - name: change_deg
        description: Angle of a turn, right positive.
      - name: change_kt
        description: Ground speed gained by a speed manoeuvre.
      - name: reached_altitude_ft
        description: Where a level manoeuvre ended, to 100 ft.
      - name: reached_track_deg
        description: The track after a turn.
      - name: reached_groundspeed_kt
        description: The ground speed after a speed manoeuvre.
      - name: is_planned
        description: Whether it is a turn at a point of the flight's plan onto the next leg.

unit_tests:
  - name: manoeuvres_ignore_revisions_within_the_notice_period
    model: manoeuvres
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A and B turn from north to east at a waypoint, starting with the report of 10:00:10. B's plan
      became known under three minutes earlier, so it may only record the clearance.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          tracks: {dense_gap_s: 120, resample_step_s: 30}
          manoeuvres: {onset_share: 0.15, plan_notice_s: 180, waypoint_nm: 8, course_change_deg: 3}
    given:
      - input: ref('int_manoeuvre_candidates')
        format: sql
        rows: |
          select
              unnest(['A', 'B']) as flight_id, 'course' as kind, 1 as direction, 3 as min_change,
              timestamp '2024-03-01 10:00' as first_step_at, timestamp '2024-03-01 10:01' as ended_at,
              0 as from_value, 90 as total_change
      - input: ref('track_points')
        format: csv
        rows: |
          day,flight_id,recorded_at,latitude_deg,longitude_deg,track_deg
          2024-03-01,A,2024-03-01 10:00,0,0,0
          2024-03-01,A,2024-03-01 10:00:10,0,0,0
          2024-03-01,A,2024-03-01 10:00:20,0,0,20
          2024-03-01,B,2024-03-01 10:00:10,0,0,0
      - input: ref('flights')
        format: csv
        rows: |
          flight_id,plan_flight_id
          A,PA
          B,PB
      - input: ref('int_plan_revisions')
        format: csv
        rows: |
          day,plan_flight_id,version,known_at,valid_from,valid_to
          2024-03-01,PA,filed,2024-03-01 09:00,2024-03-01 09:00,2200-01-01
          2024-03-01,PB,filed,2024-03-01 09:58,2024-03-01 09:58,2200-01-01
      - input: ref('stg_plan_points')
        format: csv
        rows: |
          day,flight_id,version,known_at,over_at,next_over_at,latitude_deg,longitude_deg,next_latitude_deg,next_longitude_deg
          2024-03-01,PA,filed,2024-03-01 09:00,2024-03-01 10:00,2024-03-01 10:10,0,0,0,1
          2024-03-01,PB,filed,2024-03-01 09:58,2024-03-01 10:00,2024-03-01 10:10,0,0,0,1
    expect:
      format: csv
      rows: |
        flight_id,started_at,reached_track_deg,is_planned
        A,2024-03-01 10:00:10,90,true
        B,2024-03-01 10:00:10,90,false
