sources:
  - name: results
    tables:
      - name: resolutions
        description: "One row per run and forecast hotspot, with why there is no option, if so."
        data_tests:
          - grain:
              arguments: {columns: [run_id, issued_at, hotspot_number]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: starts_at, data_type: timestamp, description: When the hotspot starts (UTC).}
          - {name: ends_at, data_type: timestamp, description: When it ends (UTC).}
          - {name: sector_id, data_type: varchar, description: The open sector that holds it for longest.}
          - {name: callsigns, data_type: varchar, description: The callsigns of its flights.}
          - {name: flight_count, data_type: integer, description: The number of flights.}
          - {name: complexity_pct, data_type: double, description: "From 0 to 100, the share of its airspace's busy-hour snapshots that are less complex."}
          - {name: probability, data_type: double, description: The share of the ensemble in which it forms.}
          - {name: option_count, data_type: integer, description: The number of options offered.}
          - {name: why_none, data_type: varchar, description: "Why there is none, if so."}

      - name: resolution_options
        description: "One row per checked option, with its effects and how it fares in the ensemble."
        data_tests:
          - grain:
              arguments: {columns: [run_id, issued_at, hotspot_number, option_rank]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: option_rank, data_type: integer, description: The option's rank. Rank 1 is recommended.}
          - {name: clearance_count, data_type: integer, description: The number of clearances.}
          - {name: fuel_kg, data_type: double, description: Extra fuel in kg.}
          - {name: deviation_nm, data_type: double, description: "The furthest that a flight is to the side of its own path, in NM."}
          - {name: complexity_after_pct, data_type: double, description: What the same flights score as a group once cleared.}
          - {name: removed_mtca_count, data_type: integer, description: The medium-term conflict alerts that it removes.}
          - {name: works_share, data_type: double, description: The share of the ensemble in which it dissolves the hotspot and adds no alert.}
          - {name: apart_share, data_type: double, description: The share in which it dissolves the hotspot.}
          - {name: unaided_share, data_type: double, description: The share in which there is none even without it.}

      - name: resolution_clearances
        description: "One row per clearance of an option, in a controller's words."
        data_tests:
          - grain:
              arguments: {columns: [run_id, issued_at, hotspot_number, option_rank, callsign, issue_at, phrase]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: option_rank, data_type: integer, description: The option's rank. Rank 1 is recommended.}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: kind, data_type: varchar, description: "Level, speed or direct."}
          - {name: issue_at, data_type: timestamp, description: When to issue the clearance (UTC).}
          - {name: phrase, data_type: varchar, description: The clearance in a controller's words.}
          - {name: release_at, data_type: timestamp, description: When the flight resumes its own level or speed (UTC).}
          - {name: release_phrase, data_type: varchar, description: The instruction that ends the clearance.}
          - {name: change, data_type: double, description: "The change in Mach or in feet, or the number of waypoints left out."}

      - name: resolution_points
        description: "One row per option, flight and time step. Option 0 is the path with no clearance."
        data_tests:
          - grain:
              arguments: {columns: [run_id, issued_at, hotspot_number, option_rank, flight_number, predicted_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: option_rank, data_type: integer, description: The option's rank. Rank 1 is recommended.}
          - {name: flight_number, data_type: integer, description: The flight's number in that forecast.}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: predicted_at, data_type: timestamp, description: The time of the predicted point (UTC).}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: is_in_hotspot, data_type: boolean, description: Whether the flight is then in the hotspot.}

      - name: resolution_attempts
        description: "One row per training run, agent or search, held-out scenario and try."
        data_tests:
          - grain:
              arguments: {columns: [run_id, player, scenario, attempt]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: player, data_type: varchar, description: "The agent, search or baseline."}
          - {name: scenario, data_type: integer, description: The number of the held-out scenario.}
          - {name: attempt, data_type: integer, description: "The try, from 1."}
          - {name: complexity_bin, data_type: varchar, description: The scenario's bin of complexity.}
          - {name: flight_count, data_type: integer, description: The number of flights.}
          - {name: size_class, data_type: varchar, description: Its class by number of flights.}
          - {name: is_solved, data_type: boolean, description: Whether the hotspot was dissolved.}
          - {name: added_mtca_count, data_type: integer, description: The medium-term conflict alerts added.}
          - {name: added_hotspot_count, data_type: integer, description: The hotspots added.}
          - {name: clearance_count, data_type: integer, description: The number of clearances.}
          - {name: fuel_kg, data_type: double, description: Extra fuel in kg.}
          - {name: deviation_nm, data_type: double, description: "The furthest that a flight is to the side of its own path, in NM."}
          - {name: step_count, data_type: integer, description: "An agent's steps, or a search's trials."}
          - {name: cpu_s, data_type: double, description: A search's seconds of CPU time.}

      - name: resolution_attempt_clearances
        description: One row per clearance of a try that solved its scenario.
        data_tests:
          - always:
              name: resolution_attempt_clearances_belong_to_a_run
              arguments: {condition: "run_id in (select run_id from results.runs)"}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: player, data_type: varchar, description: "The agent, search or baseline."}
          - {name: scenario, data_type: integer, description: The number of the held-out scenario.}
          - {name: attempt, data_type: integer, description: "The try, from 1."}
          - {name: kind, data_type: varchar, description: "Level, speed or direct."}
          - {name: change, data_type: double, description: "The change in Mach or in feet, or the number of waypoints left out."}

      - name: resolution_curves
        description: "One row per training run, agent and update."
        data_tests:
          - grain:
              arguments: {columns: [run_id, player, step_count]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: player, data_type: varchar, description: "The agent, search or baseline."}
          - {name: step_count, data_type: integer, description: Steps trained so far.}
          - {name: mean_return, data_type: double, description: The mean reward of recent episodes.}
          - {name: solved_share, data_type: double, description: The share of them that were solved.}
