sources:
  - name: results
    tables:
      - name: conflict_probabilities
        description: "One row per run and potential conflict, with its probability of detection."
        data_tests:
          - grain:
              arguments: {columns: [run_id, sector_id, first_flight_id, second_flight_id, probed_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model_run_id, data_type: integer, description: "The run that trained the model, if it is not this one."}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: first_flight_id, data_type: varchar, description: The flight that was in the sector already.}
          - {name: second_flight_id, data_type: varchar, description: The flight that entered.}
          - {name: probed_at, data_type: timestamp, description: When it entered (UTC).}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: workload, data_type: varchar, description: The state of that variable.}
          - {name: traffic_conditions, data_type: varchar, description: The state of that variable.}
          - {name: performance, data_type: varchar, description: The state of that variable.}
          - {name: unplanned_share, data_type: varchar, description: The state of that variable.}
          - {name: probability, data_type: double, description: The probability that the conflict is detected.}
          - {name: probability_low, data_type: double, description: The low end of its interval.}
          - {name: probability_high, data_type: double, description: The high end.}
          - {name: is_held_out, data_type: boolean, description: Whether the model was fitted without this row.}

      - name: networks
        description: "One row per run and network, with its records and its two demand scenarios."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: record_count, data_type: integer, description: The number of potential conflicts.}
          - {name: detected_share, data_type: double, description: The share of them that were detected.}
          - {name: routine_share, data_type: double, description: The share of pairs in no conflict that also got an action.}
          - {name: demand_variable, data_type: varchar, description: The variable that defines the two demand scenarios.}
          - {name: low_demand_up_to, data_type: double, description: Its maximum in low demand.}
          - {name: high_demand_from, data_type: double, description: Its minimum in high demand.}

      - name: network_states
        description: "One row per run, network, variable and state, with its limits and probability."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network, variable, state]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: variable, data_type: varchar, description: The network's variable.}
          - {name: state, data_type: varchar, description: The variable's state.}
          - {name: place, data_type: integer, description: "The state's index in the variable's order, from 0."}
          - {name: record_count, data_type: integer, description: The number of potential conflicts.}
          - {name: above, data_type: double, description: The state holds values above this.}
          - {name: up_to, data_type: double, description: It holds values up to this.}
          - {name: probability, data_type: double, description: The state's probability.}
          - {name: probability_low, data_type: double, description: The low end of its interval.}
          - {name: probability_high, data_type: double, description: The high end.}
          - {name: detection, data_type: double, description: The probability of detection in the state.}
          - {name: detection_low, data_type: double, description: The low end of its interval.}
          - {name: detection_high, data_type: double, description: The high end.}

      - name: network_tables
        description: "One row per run, network and entry of a conditional table."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network, variable, given, state]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: variable, data_type: varchar, description: The network's variable.}
          - {name: given, data_type: varchar, description: The states of the variable's parents.}
          - {name: state, data_type: varchar, description: The variable's state.}
          - {name: probability, data_type: double, description: "The state's probability, given those."}
          - {name: probability_low, data_type: double, description: The low end of its interval.}
          - {name: probability_high, data_type: double, description: The high end.}

      - name: network_influences
        description: "One row per run, network and variable, with its influence on detection."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network, variable]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: variable, data_type: varchar, description: The network's variable.}
          - {name: rank, data_type: integer, description: "Its rank, from 1 for the most influential."}
          - {name: information_bits, data_type: double, description: "Mutual information with detection, in bits."}
          - {name: p_value, data_type: double, description: The probability of such a difference between its states if it had no influence.}
          - {name: swing, data_type: double, description: The change in the probability of detection from its first state to its last.}
          - {name: swing_low, data_type: double, description: The low end of its interval.}
          - {name: swing_high, data_type: double, description: The high end.}
          - {name: is_influential, data_type: boolean, description: "Whether it passes the test, with Bonferroni's correction."}

      - name: network_tornadoes
        description: "One row per run, network, scope and influential parameter."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network, scope, rank]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: scope, data_type: varchar, description: "`all` parameters, or those `upstream` of detection's own table."}
          - {name: variable, data_type: varchar, description: The network's variable.}
          - {name: given, data_type: varchar, description: The states of the variable's parents.}
          - {name: state, data_type: varchar, description: The variable's state.}
          - {name: rank, data_type: integer, description: "Its rank, from 1 for the most influential."}
          - {name: parameter, data_type: double, description: The parameter's value.}
          - {name: detection, data_type: double, description: The probability of detection at that value.}
          - {name: change_if_lowered, data_type: double, description: The change in that probability with the parameter lowered.}
          - {name: change_if_lowered_low, data_type: double, description: The low end of its interval.}
          - {name: change_if_lowered_high, data_type: double, description: The high end.}
          - {name: change_if_raised, data_type: double, description: The change with the parameter raised.}
          - {name: change_if_raised_low, data_type: double, description: The low end of its interval.}
          - {name: change_if_raised_high, data_type: double, description: The high end.}

      - name: network_scenarios
        description: "One row per run, network, scenario, variable and state."
        data_tests:
          - grain:
              arguments: {columns: [run_id, network, scenario, variable, state]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: network, data_type: varchar, description: "The sector whose network it is, or `(all sectors)`."}
          - {name: scenario, data_type: varchar, description: "Low demand, high demand or undetected."}
          - {name: variable, data_type: varchar, description: The network's variable.}
          - {name: state, data_type: varchar, description: The variable's state.}
          - {name: probability, data_type: double, description: The state's probability in the scenario.}
          - {name: probability_low, data_type: double, description: The low end of its interval.}
          - {name: probability_high, data_type: double, description: The high end.}

      - name: detection_checks
        description: "One row per run, model and band of occupancy or of predicted probability."
        data_tests:
          - grain:
              arguments: {columns: [run_id, model, kind, band]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: kind, data_type: varchar, description: What the bands are of.}
          - {name: band, data_type: varchar, description: The band.}
          - {name: record_count, data_type: integer, description: The number of potential conflicts.}
          - {name: observed, data_type: double, description: The share of its held-out conflicts that were detected.}
          - {name: observed_low, data_type: double, description: The low end of its interval.}
          - {name: observed_high, data_type: double, description: The high end.}
          - {name: predicted, data_type: double, description: Their mean predicted probability.}
          - {name: predicted_low, data_type: double, description: The low end of its interval.}
          - {name: predicted_high, data_type: double, description: The high end.}
