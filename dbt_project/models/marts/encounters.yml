models:
  - name: encounters
    config: {tags: [dask_output]}
    description: >-
      One row per close approach of two flights: under 10 NM and 2,000 ft at once, solved between
      reports. Sort by min_separation_ratio for the most severe.
    data_tests:
      - grain:
          arguments: {columns: [flight_a_id, flight_b_id, started_at]}
      - always:
          name: encounters_are_closest_while_they_last
          arguments: {condition: "closest_at between started_at and ended_at"}
      - always:
          name: encounters_have_a_ratio_below_one_if_separation_is_lost
          arguments: {condition: "not is_separation_loss or min_separation_ratio < 1"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: flight_a_id
        description: The flight whose flight_id sorts first.
      - name: flight_b_id
        description: The other flight.
      - name: started_at
        description: When the pair came within the encounter limits (UTC).
      - name: ended_at
        description: When it was last within them (UTC).
      - name: closest_at
        description: When, within the limits, the lateral distance was smallest (UTC).
      - name: lateral_nm
        description: Lateral distance in NM at closest_at.
      - name: vertical_ft
        description: Vertical distance in feet at closest_at.
      - name: latitude_deg
        description: Latitude in degrees of flight A at closest_at.
      - name: longitude_deg
        description: Longitude in degrees of flight A at closest_at.
      - name: altitude_ft
        description: Pressure altitude in feet of flight A at closest_at.
      - name: loss_started_at
        description: For a loss, the first time at which both minima are infringed (UTC).
      - name: loss_ended_at
        description: The last such time (UTC).
      - name: is_separation_loss
        description: Whether separation_status is loss. The loss need not be at closest_at.
      - name: is_same_aircraft
        description: Whether the tracks never diverge, and so are treated as duplicates of one aircraft.
      - name: separation_status
        description: >-
          loss (both minima are infringed by more than the tracks' uncertainty), uncertain (the
          tracks can neither show nor exclude that), separated, or not_assessed (no minima apply,
          or is_same_aircraft).
      - name: min_separation_ratio
        description: >-
          The minimum over the encounter of the greater of lateral and vertical distance, each
          divided by its minimum; 1 is added to the vertical term while that minimum holds. Below 1,
          both minima are infringed. Null if not assessed.
      - {name: worst_at, description: "The time of min_separation_ratio (UTC)."}
      - {name: worst_lateral_nm, description: Lateral distance in NM at worst_at.}
      - {name: worst_vertical_ft, description: Vertical distance in feet at worst_at.}
      - {name: lateral_minimum_nm, description: The lateral minimum in NM that applies at worst_at.}
      - {name: vertical_minimum_ft, description: The vertical minimum in feet that applies at worst_at.}
      - {name: is_minimum_assumed, description: Whether lateral_minimum_nm is the assumed terminal default.}
      - {name: lateral_uncertainty_nm, description: About a 95% bound on the error of worst_lateral_nm.}
      - name: vertical_uncertainty_ft
        description: About a 95% bound on the error of worst_vertical_ft, beyond the level tolerance.
      - name: crossing_angle_deg
        description: The angle between the two tracks around worst_at, from 0 (same direction) to 180 (head-on).
      - name: closure_rate_kt
        description: The horizontal speed in knots of one flight relative to the other around worst_at.
      - {name: vertical_rate_a_fpm, description: Flight A's vertical rate in ft/min around worst_at.}
      - {name: vertical_rate_b_fpm, description: Flight B's vertical rate in ft/min around worst_at.}
      - {name: vertical_phase_a, description: "Flight A's phase around worst_at: climb, level or descent."}
      - {name: vertical_phase_b, description: "Flight B's phase around worst_at: climb, level or descent."}
      - {name: sector_a_id, description: "The open sector of flight A at worst_at, if any."}
      - {name: sector_b_id, description: "The open sector of flight B at worst_at, if any."}

unit_tests:
  - name: encounters_merge_intervals_and_flag_duplicate_tracks
    model: encounters
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A and B's first two intervals touch: the second is closest, and the first has the smaller ratio.
      The third follows 26 min later. C and D never diverge, so they are not assessed.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          separation:
            {encounter_gap_s: 60, twin_nm: 0.3, twin_s: 30, level_tolerance_ft: 200, level_rate_fpm: 300}
          tracks: {position_slack_nm: 1.5}
    given:
      - input: ref('int_encounter_intervals')
        format: csv
        rows: |
          day,flight_a_id,flight_b_id,started_at,ended_at,closest_at,lateral_nm,loss_started_at,max_lateral_nm,max_vertical_ft,separation_status,min_separation_ratio,worst_at,vertical_rate_a_fpm
          2024-03-01,A,B,2024-03-01 10:01,2024-03-01 10:02,2024-03-01 10:02,4,2024-03-01 10:01:50,10,0,uncertain,0.8,2024-03-01 10:02,-900
          2024-03-01,A,B,2024-03-01 10:02,2024-03-01 10:04,2024-03-01 10:03,3,2024-03-01 10:02,10,0,loss,0.85,2024-03-01 10:03,0
          2024-03-01,A,B,2024-03-01 10:30,2024-03-01 10:31,2024-03-01 10:30,4,2024-03-01 10:30,10,0,uncertain,0.8,2024-03-01 10:30,299
          2024-03-01,C,D,2024-03-01 10:00,2024-03-01 10:02,2024-03-01 10:01,0.1,2024-03-01 10:00,0.2,25,loss,0.02,2024-03-01 10:01,300
      - input: ref('open_sector_visits')
        format: csv
        rows: |
          day,flight_id,sector_id,entered_at,exited_at
          2024-03-01,A,WEST,2024-03-01 09:50,2024-03-01 10:02
          2024-03-01,A,EAST,2024-03-01 10:02,2024-03-01 10:20
          2024-03-01,B,WEST,2024-03-01 10:00,2024-03-01 10:40
    expect:
      format: csv
      rows: |
        flight_a_id,started_at,ended_at,lateral_nm,is_same_aircraft,is_separation_loss,loss_started_at,separation_status,min_separation_ratio,sector_a_id,sector_b_id,vertical_phase_a
        A,2024-03-01 10:01,2024-03-01 10:04,3,false,true,2024-03-01 10:01:50,loss,0.8,EAST,WEST,descent
        A,2024-03-01 10:30,2024-03-01 10:31,4,false,false,,uncertain,0.8,,WEST,level
        C,2024-03-01 10:00,2024-03-01 10:02,0.1,true,false,,not_assessed,,,,climb
