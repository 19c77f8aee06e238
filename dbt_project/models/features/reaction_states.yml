models:
  - name: reaction_states
    description: >-
      One row per flight and 5 seconds in the days and sectors that `sectorwise reactions` chose.
      The columns up to `label_source` are labels. The others are features, and use nothing from
      after `state_at`.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, state_at]}
      - always:
          name: reaction_states_in_a_sector_are_neighbours_anywhere
          arguments: {condition: "sector_mode in ('C0', mode)"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - name: state_at
        description: The timestamp (UTC). The state is extrapolated to it from its last report.
      - name: mode
        description: >-
          C0 with no neighbour; C1 with one, and a resolution within `neighbours.reaction_s`; or
          else C2. This is the sector-ignorant setting.
      - name: sector_mode
        description: The mode among the flights of the same open sector, the sector-related setting.
      - name: action
        description: That resolution (speed, direct or level), or none. Direct includes headings.
      - name: action_size
        description: Its knots faster or degrees right as flown, or its feet up.
      - name: next_action_s
        description: Seconds until the flight's next resolution.
      - name: last_action_s
        description: Seconds since its last one.
      - name: label_source
        description: Whether the day's actions are `logged` clearances or `inferred` manoeuvres.
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: latitude_deg, description: '{{ doc("latitude_deg") }}'}
      - {name: longitude_deg, description: '{{ doc("longitude_deg") }}'}
      - {name: track_deg, description: '{{ doc("track_deg") }}'}
      - {name: altitude_ft, description: '{{ doc("altitude_ft") }}'}
      - {name: groundspeed_kt, description: '{{ doc("groundspeed_kt") }}'}
      - {name: vertical_rate_fpm, description: '{{ doc("vertical_rate_fpm") }}'}
      - {name: to_cleared_ft, description: Feet up to the last logged level.}
      - {name: to_planned_ft, description: Feet up to the top of the plan in force.}
      - {name: since_level_s, description: Seconds since the last logged level.}
      - {name: since_speed_s, description: Seconds since the last logged speed.}
      - {name: since_course_s, description: Seconds since the last logged heading or direct.}
      - {name: in_sector_s, description: Seconds since the first report in this open sector.}
      - {name: exit_turn_deg, description: 'The turn to the predicted exit fix, right positive.'}
      - name: exit_nm
        description: >-
          The distance to the exit fix, where the route ahead (or else the present track) leaves
          the open sector at the present level.
      - {name: destination_turn_deg, description: The turn to the last point of the plan.}
      - {name: destination_nm, description: The distance to it.}
      - {name: waypoint_turn_deg, description: The turn to the next point of the plan.}
      - {name: waypoint_nm, description: The distance to it.}
      - {name: second_waypoint_turn_deg, description: The turn to the point after that.}
      - {name: second_waypoint_nm, description: The distance to it.}
      - {name: third_waypoint_turn_deg, description: The turn to the third point ahead.}
      - {name: third_waypoint_nm, description: The distance to it.}
      - {name: neighbour_count, description: Flights that meet the neighbour rules.}
      - name: neighbours
        description: The three most urgent. The reactions page of the docs lists their fields.
      - {name: sector_neighbour_count, description: Neighbours in the same open sector.}
      - {name: sector_neighbours, description: The three most urgent of those.}
