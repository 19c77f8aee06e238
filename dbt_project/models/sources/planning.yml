sources:
  - name: results
    tables:
      - name: planning_flights
        description: "One row per run of `plan` and flight, with what the plan costs it."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: flight_id, data_type: varchar, description: "The flight as its plans name it, or with no plan, as `marts.flights` does."}
          - {name: callsign, data_type: varchar, description: "The callsign, or else the flight_id."}
          - {name: basis, data_type: varchar, description: "The source of its route: regulated, filed, flown or track."}
          - {name: action_count, data_type: integer, description: "Its actions, counting each release as another."}
          - {name: starts_at, data_type: timestamp, description: "When it is at its first point (UTC), after any delay."}
          - {name: delay_s, data_type: double, description: Seconds for which its departure is held.}
          - {name: duration_s, data_type: double, description: "Seconds from its first point to its last, as planned."}
          - {name: added_s, data_type: double, description: How many of those the plan added; negative if it saves time.}
          - {name: fuel_kg, data_type: double, description: "The fuel that it burns, as planned."}
          - {name: added_fuel_kg, data_type: double, description: How much of that the plan added.}

      - name: planning_points
        description: "One row per run, stage, flight and step. Every flight has the stage `after`, and one that was changed has `before` too."
        data_tests:
          - grain:
              arguments: {columns: [run_id, stage, flight_id, predicted_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: stage, data_type: varchar, description: Before or after planning.}
          - {name: flight_id, data_type: varchar, description: "The flight as its plans name it, or with no plan, as `marts.flights` does."}
          - {name: predicted_at, data_type: timestamp, description: The time of the sample (UTC).}
          - {name: latitude_deg, data_type: double, description: Degrees north.}
          - {name: longitude_deg, data_type: double, description: Degrees east.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: groundspeed_kt, data_type: double, description: Speed over the ground in knots.}
          - {name: track_deg, data_type: double, description: "Course over the ground, in degrees from true north."}
          - {name: vertical_rate_fpm, data_type: double, description: Feet a minute upwards.}

      - name: planning_actions
        description: "One row per run and action with its release, located where it is issued."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id, kind, issue_at, phrase]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: flight_id, data_type: varchar, description: "The flight as its plans name it, or with no plan, as `marts.flights` does."}
          - {name: callsign, data_type: varchar, description: "The callsign, or else the flight_id."}
          - {name: source, data_type: varchar, description: "`policy` for a learned reaction, or `search`."}
          - {name: kind, data_type: varchar, description: "Speed, level, direct or delay."}
          - {name: issue_at, data_type: timestamp, description: "When it is issued (UTC); for a delay, the old start."}
          - {name: phrase, data_type: varchar, description: The action as a controller would say it.}
          - {name: release_at, data_type: timestamp, description: When it ends (UTC); null if nothing has to end it.}
          - {name: release_phrase, data_type: varchar, description: The instruction that releases the clearance.}
          - {name: cause_flight_id, data_type: varchar, description: The flight that it was given to avoid.}
          - {name: cause_callsign, data_type: varchar, description: That flight's callsign.}
          - {name: cause_at, data_type: timestamp, description: "When they were to be closest (UTC), as predicted when the action was selected."}
          - {name: cause_lateral_nm, data_type: double, description: "How close, in NM."}
          - {name: probability, data_type: double, description: "For a learned reaction, the model's probability that a controller would react."}
          - {name: latitude_deg, data_type: double, description: Degrees north.}
          - {name: longitude_deg, data_type: double, description: Degrees east.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}

      - name: planning_conflicts
        description: "One row per run, stage and encounter that loses separation, located where the first flight is when the loss starts."
        data_tests:
          - grain:
              arguments: {columns: [run_id, stage, flight_a_id, flight_b_id, loss_started_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: stage, data_type: varchar, description: "`before` planning, after the learned `policy` alone, or `after` the search."}
          - {name: flight_a_id, data_type: varchar, description: The flight whose id sorts first.}
          - {name: flight_b_id, data_type: varchar, description: The other flight.}
          - {name: sector_id, data_type: varchar, description: The open sector; null outside the sectors.}
          - {name: loss_started_at, data_type: timestamp, description: The first time at which both minima are infringed (UTC).}
          - {name: loss_ended_at, data_type: timestamp, description: The last such time (UTC).}
          - {name: closest_at, data_type: timestamp, description: The encounter's closest approach (UTC).}
          - {name: lateral_nm, data_type: double, description: "The lateral distance then, in NM."}
          - {name: vertical_ft, data_type: double, description: "The vertical distance then, in feet."}
          - {name: latitude_deg, data_type: double, description: Degrees north.}
          - {name: longitude_deg, data_type: double, description: Degrees east.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: is_new, data_type: boolean, description: Whether these two flights had no loss before planning.}
