sources:
  - name: results
    tables:
      - name: schedules
        description: "One row per run, with its totals, its bound and whether it meets every capacity."
        data_tests:
          - grain:
              arguments: {columns: [run_id]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: method, data_type: varchar, description: The method that made it.}
          - {name: scenario, data_type: varchar, description: The named set of capacities.}
          - {name: cuts, data_type: varchar, description: The capacity cuts of a what-if.}
          - {name: case_id, data_type: varchar, description: Shared by the runs of one problem.}
          - {name: period_starts_at, data_type: timestamp, description: Start of the period balanced (UTC).}
          - {name: period_ends_at, data_type: timestamp, description: "Its end (UTC), exclusive."}
          - {name: present_at, data_type: timestamp, description: The present time of a re-run (UTC).}
          - {name: is_valid, data_type: boolean, constraints: [{type: not_null}], description: Whether every capacity is met.}
          - {name: flight_count, data_type: integer, description: The number of flights.}
          - {name: delayed_count, data_type: integer, description: The number of flights that wait.}
          - {name: total_delay_min, data_type: integer, description: Their delay in minutes.}
          - {name: max_delay_min, data_type: integer, description: The longest delay in minutes.}
          - {name: fairness, data_type: double, description: "A delay costs its minutes to the power 1 + fairness."}
          - {name: cost, data_type: double, description: The sum of those costs.}
          - {name: lower_bound, data_type: double, description: No valid schedule costs less.}
          - {name: gap_pct, data_type: double, description: By what percentage of its cost it may exceed the best.}
          - {name: overload_before, data_type: integer, description: "Flights above capacity with no delay, over all windows."}
          - {name: overload_after, data_type: integer, description: The same under the schedule.}
          - {name: least_overload, data_type: integer, description: The overload that is proved to be unavoidable.}
          - {name: replay_overload, data_type: double, description: The mean overload with simulated errors in take-off times.}
          - {name: time_limit_s, data_type: double, description: Seconds allowed for the search.}
          - {name: search_s, data_type: double, description: Seconds that it took.}

      - name: ground_delays
        description: "One row per run and flight, with its slot and the window that held it."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: flight_id, data_type: varchar, constraints: [{type: not_null}], description: The flight.}
          - {name: delay_min, data_type: integer, constraints: [{type: not_null}], description: The ground delay in minutes.}
          - {name: departs_at, data_type: timestamp, description: The take-off time with no delay (UTC).}
          - {name: new_departs_at, data_type: timestamp, description: The take-off time with it (UTC).}
          - {name: status, data_type: varchar, description: "Open, exempt or frozen."}
          - {name: held_by_sector_id, data_type: varchar, description: The open sector that is the main cause.}
          - {name: held_by_measure, data_type: varchar, description: "Its full limit: `entries` or `occupancy`."}
          - {name: held_by_starts_at, data_type: timestamp, description: Start of its full window (UTC).}
          - {name: held_by_ends_at, data_type: timestamp, description: End of that window (UTC).}

      - name: balanced_visits
        description: "One row per run and visit to an elementary sector, at its new times."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id, sector_id, entered_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: flight_id, data_type: varchar, description: The flight.}
          - {name: sector_id, data_type: varchar, description: The elementary sector.}
          - {name: entered_at, data_type: timestamp, description: When the flight enters (UTC).}
          - {name: exited_at, data_type: timestamp, description: When it leaves (UTC).}

      - name: balanced_loads
        description: "One row per run and used capacity window, with its loads before and after."
        data_tests:
          - grain:
              arguments: {columns: [run_id, sector_id, measure, window_min, step_min, starts_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: measure, data_type: varchar, description: "What is limited: `entries` or `occupancy`."}
          - {name: window_min, data_type: integer, description: The window's length in minutes.}
          - {name: step_min, data_type: integer, description: Minutes between the starts of successive windows.}
          - {name: starts_at, data_type: timestamp, description: Start of the window (UTC).}
          - {name: ends_at, data_type: timestamp, description: "End of the window (UTC), exclusive."}
          - {name: capacity, data_type: integer, description: The maximum number of flights.}
          - {name: load_before, data_type: integer, description: Flights with no delay.}
          - {name: load_after, data_type: integer, description: Flights under the schedule.}
          - {name: overload, data_type: integer, description: By how many that exceeds the capacity.}
          - {name: is_in_period, data_type: boolean, description: Whether the window lies in the period balanced.}

      - name: delay_causes
        description: "One row per run, delayed flight and full window that excludes earlier slots."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id, sector_id, measure, starts_at, ends_at, first_delay_min]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: flight_id, data_type: varchar, description: The flight.}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: measure, data_type: varchar, description: "What is limited: `entries` or `occupancy`."}
          - {name: starts_at, data_type: timestamp, description: Start of the window (UTC).}
          - {name: ends_at, data_type: timestamp, description: "End of the window (UTC), exclusive."}
          - {name: first_delay_min, data_type: integer, description: "The shortest delay that the window rules out, in minutes."}
          - {name: last_delay_min, data_type: integer, description: The longest.}
          - {name: is_main, data_type: boolean, description: Whether it is the flight's main cause.}
