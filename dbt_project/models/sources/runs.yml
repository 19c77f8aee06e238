sources:
  - name: results
    tables:
      - name: runs
        description: "One row per run of a job, with its seed, settings and the data it saw."
        data_tests:
          - grain:
              arguments: {columns: [run_id]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run's number, in order of storing."}
          - {name: job, data_type: varchar, constraints: [{type: not_null}], description: "The job, such as `actions`."}
          - {name: command, data_type: varchar, constraints: [{type: not_null}], description: "What it did, such as `train`."}
          - {name: started_at, data_type: timestamp, constraints: [{type: not_null}], description: When it began (UTC).}
          - {name: finished_at, data_type: timestamp, constraints: [{type: not_null}], description: When it was stored (UTC).}
          - {name: seed, data_type: bigint, description: The seed that repeats it.}
          - {name: settings, data_type: varchar, description: "Its settings, as JSON."}
          - {name: data, data_type: varchar, description: "The days and row counts that it saw, as JSON."}
          - {name: inputs, data_type: varchar, description: A digest of the loads and settings behind its tables.}
          - {name: provenance, data_type: varchar, description: "Each of recorded, inferred, assumed and simulated that it rests on."}
          - {name: summary, data_type: varchar, description: "What it made, in words."}
          - {name: artifacts, data_type: varchar, description: "Its folder of model files under `artifacts/`."}

      - name: metrics
        description: One row per held-out figure of a run.
        data_tests:
          - grain:
              arguments: {columns: [run_id, model, target, metric], nullable_columns: [lead_min, subgroup]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: job, data_type: varchar, constraints: [{type: not_null}], description: "The job, such as `actions`."}
          - {name: model, data_type: varchar, constraints: [{type: not_null}], description: The model or baseline.}
          - {name: target, data_type: varchar, constraints: [{type: not_null}], description: "What is predicted, or the group that is scored."}
          - {name: metric, data_type: varchar, constraints: [{type: not_null}], description: The name of the figure.}
          - {name: value, data_type: double, description: The figure.}
          - {name: low, data_type: double, description: "The lower end of the figure's interval, if it has one."}
          - {name: high, data_type: double, description: "The upper end of the figure's interval, if it has one."}
          - {name: lead_min, data_type: double, description: "The minutes of look-ahead that the figure is for, if it is for one."}
          - {name: subgroup, data_type: varchar, description: "The subset of the held-out rows that the figure is for; null for all."}
