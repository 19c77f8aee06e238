sources:
  - name: results
    tables:
      - name: mean_routes
        description: "One row per run and route or flow, with its mean path."
        data_tests:
          - grain:
              arguments: {columns: [run_id, route]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: route, data_type: varchar, constraints: [{type: not_null}], description: "The origin and destination, or the flow."}
          - {name: flight_count, data_type: bigint, constraints: [{type: not_null}], description: The number of training flights that it is the mean of.}
          - {name: path_wkt, data_type: varchar, constraints: [{type: not_null}], description: The mean path as WKT.}

      - name: trajectory_errors
        description: "One row per run, period, predictor, route and look-ahead, with mean absolute errors."
        data_tests:
          - grain:
              arguments: {columns: [run_id, period, model, route, look_ahead_min]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: period, data_type: varchar, constraints: [{type: not_null}], description: "`validation` or `held out`."}
          - {name: model, data_type: varchar, constraints: [{type: not_null}], description: The model or baseline.}
          - {name: route, data_type: varchar, constraints: [{type: not_null}], description: "The origin and destination, or the flow."}
          - {name: look_ahead_min, data_type: bigint, constraints: [{type: not_null}], description: Minutes ahead.}
          - {name: case_count, data_type: bigint, constraints: [{type: not_null}], description: The number of predictions scored.}
          - {name: horizontal_nm, data_type: double, description: "The distance from the flight, in NM."}
          - {name: along_track_nm, data_type: double, description: "Its part along the track, in NM."}
          - {name: cross_track_nm, data_type: double, description: "Its part across the track, in NM."}
          - {name: vertical_ft, data_type: double, description: "The error in altitude, in feet."}
          - {name: arrival_time_s, data_type: double, description: "The error in the time of arrival there, in seconds."}
