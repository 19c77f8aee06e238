sources:
  - name: results
    tables:
      - name: reaction_predictions
        description: "One row per run, setting and reaction state with a neighbour, with the predicted mode and action."
        data_tests:
          - grain:
              arguments: {columns: [run_id, setting, flight_id, state_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model_run_id, data_type: integer, description: "The run that trained the model, if it is not this one."}
          - {name: setting, data_type: varchar, description: "`sector-related` or `sector-ignorant`."}
          - {name: flight_id, data_type: varchar, description: The flight.}
          - {name: state_at, data_type: timestamp, description: The time of the state (UTC).}
          - {name: probability, data_type: double, description: "The calibrated probability of a resolution within `neighbours.reaction_s`."}
          - {name: mode, data_type: varchar, description: C1 or C2 by the threshold that is best on all rows.}
          - {name: action, data_type: varchar, description: "None, speed, direct or level."}
          - {name: size, data_type: double, description: "The action's size in knots faster, degrees right or feet up."}

      - name: reaction_scores
        description: "One row per run, setting, model, set of rows, target and metric, with its interval."
        data_tests:
          - grain:
              arguments: {columns: [run_id, setting, model, rows, target, metric]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: setting, data_type: varchar, description: "`sector-related` or `sector-ignorant`."}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: rows, data_type: varchar, description: Whether balanced rows or all rows were scored.}
          - {name: target, data_type: varchar, description: "A mode, an action, or a size such as `turn_deg`."}
          - {name: metric, data_type: varchar, description: "Precision, recall or F1, plain or weighted by time; or `mae` for a size."}
          - {name: value, data_type: double, description: The value of the metric.}
          - {name: low, data_type: double, description: The low end of its 95% interval over flights.}
          - {name: high, data_type: double, description: The high end.}
