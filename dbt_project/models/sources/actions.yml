sources:
  - name: results
    tables:
      - name: action_predictions
        description: "One row per run and visit, with the predicted action and its command."
        data_tests:
          - grain:
              arguments: {columns: [run_id, flight_id, sector_id, entered_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model_run_id, data_type: integer, description: "The run that trained the model, if it is not this one."}
          - {name: flight_id, data_type: varchar, description: The flight.}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: entered_at, data_type: timestamp, description: When the flight enters (UTC).}
          - {name: speed_action, data_type: smallint, description: "1 faster, -1 slower, or 0."}
          - {name: vertical_action, data_type: smallint, description: "1 climb, -1 descend, or 0."}
          - {name: course_action, data_type: smallint, description: "1 right, -1 left, or 0."}
          - {name: speed_probability, data_type: double, description: The probability of that speed action.}
          - {name: vertical_probability, data_type: double, description: The probability of that vertical action.}
          - {name: course_probability, data_type: double, description: The probability of that course action.}
          - {name: speed_rate_mps2, data_type: double, description: The predicted mean acceleration in m/s².}
          - {name: vertical_rate_fpm, data_type: double, description: The predicted mean vertical rate in feet a minute.}
          - {name: course_change_deg, data_type: double, description: "The predicted change of course in degrees, right positive."}
          - {name: duration_s, data_type: double, description: The predicted seconds from entry to exit.}
          - {name: command, data_type: varchar, description: The prediction in a controller's words.}
          - {name: is_held_out, data_type: boolean, description: Whether the model was fitted without this row.}

      - name: action_month_scores
        description: "One row per run, month, model, target and metric."
        data_tests:
          - grain:
              arguments: {columns: [run_id, month, model, target, metric]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: month, data_type: date, description: The first day of the month.}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: target, data_type: varchar, description: "What is predicted, or the group that is scored."}
          - {name: metric, data_type: varchar, description: The name of the figure.}
          - {name: value, data_type: double, description: The figure.}

      - name: action_importances
        description: "One row per run, model, target and feature."
        data_tests:
          - grain:
              arguments: {columns: [run_id, model, target, feature]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: target, data_type: varchar, description: "What is predicted, or the group that is scored."}
          - {name: feature, data_type: varchar, description: The input.}
          - {name: share, data_type: double, description: Its share of the importance.}

      - name: action_tuning
        description: "One row per tuned run, model, target, depth and number of trees."
        data_tests:
          - grain:
              arguments: {columns: [run_id, model, target, task, trees, depth]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: target, data_type: varchar, description: "What is predicted, or the group that is scored."}
          - {name: task, data_type: varchar, description: Classification or regression.}
          - {name: trees, data_type: integer, description: The number of trees.}
          - {name: depth, data_type: integer, description: Their greatest depth.}
          - {name: score, data_type: double, description: Mean accuracy or R² over the folds.}
