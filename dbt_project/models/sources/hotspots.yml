sources:
  - name: results
    tables:
      - name: hotspot_scores
        description: "One row per run and observed hotspot, with its complexity and what drives it."
        data_tests:
          - grain:
              arguments: {columns: [run_id, hotspot_id]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model_run_id, data_type: integer, description: "The run that trained the model, if it is not this one."}
          - {name: hotspot_id, data_type: varchar, description: The observed hotspot.}
          - {name: complexity_pct, data_type: double, description: "From 0 to 100, the share of its airspace's busy-hour snapshots that are less complex."}
          - {name: drivers, data_type: varchar, description: "The metrics that add most to the complexity, with the points that each adds."}
          - {name: calibrated_on, data_type: varchar, description: "Whose calibration it took, such as its sector's or its unit's."}

      - name: hotspot_snapshot_scores
        description: "One row per run and snapshot of an observed hotspot, with its complexity."
        data_tests:
          - grain:
              arguments: {columns: [run_id, hotspot_id, snapshot_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: model_run_id, data_type: integer, description: "The run that trained the model, if it is not this one."}
          - {name: hotspot_id, data_type: varchar, description: The observed hotspot.}
          - {name: snapshot_at, data_type: timestamp, description: The time of the snapshot (UTC).}
          - {name: complexity_pct, data_type: double, description: "From 0 to 100, the share of its airspace's busy-hour snapshots that are less complex."}
          - {name: drivers, data_type: varchar, description: "The metrics that add most to the complexity, with the points that each adds."}
          - {name: calibrated_on, data_type: varchar, description: "Whose calibration it took, such as its sector's or its unit's."}

      - name: hotspot_components
        description: "One row per run, airspace and principal component, with its share of variance."
        data_tests:
          - grain:
              arguments: {columns: [run_id, airspace, component]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: airspace, data_type: varchar, description: The sector or unit that is calibrated.}
          - {name: component, data_type: integer, description: The principal component's number.}
          - {name: variance_share, data_type: double, description: The share of variance that it explains.}

      - name: hotspot_forecasts
        description: "One row per run, time of issue and forecast hotspot."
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
          - {name: peak_mtca_count, data_type: integer, description: The most medium-term conflict alerts at one snapshot.}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: complexity_pct, data_type: double, description: "From 0 to 100, the share of its airspace's busy-hour snapshots that are less complex."}
          - {name: drivers, data_type: varchar, description: "The metrics that add most to the complexity, with the points that each adds."}
          - {name: calibrated_on, data_type: varchar, description: "Whose calibration it took, such as its sector's or its unit's."}
          - {name: probability, data_type: double, description: The share of the ensemble in which it forms.}
          - {name: is_likely, data_type: boolean, description: "Whether the probability reaches `forecast.likely_from`."}
          - {name: member, data_type: integer, description: The ensemble member that it is drawn from; 0 is the unperturbed prediction.}

      - name: hotspot_forecast_snapshots
        description: "One row per forecast hotspot and time step, with its boundary and complexity."
        data_tests:
          - grain:
              arguments: {columns: [run_id, issued_at, hotspot_number, snapshot_at]}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: snapshot_at, data_type: timestamp, description: The time of the snapshot (UTC).}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: boundary_wkt, data_type: varchar, description: "The convex hull of its flights, as WKT."}
          - {name: flight_count, data_type: integer, description: The number of flights.}
          - {name: mtca_count, data_type: integer, description: The number of medium-term conflict alerts.}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: complexity_pct, data_type: double, description: "From 0 to 100, the share of its airspace's busy-hour snapshots that are less complex."}
          - {name: drivers, data_type: varchar, description: "The metrics that add most to the complexity, with the points that each adds."}
          - {name: calibrated_on, data_type: varchar, description: "Whose calibration it took, such as its sector's or its unit's."}

      - name: hotspot_forecast_points
        description: "One row per forecast hotspot, flight and time step, from 10 minutes before it."
        data_tests:
          - always:
              name: hotspot_forecast_points_belong_to_a_run
              arguments: {condition: "run_id in (select run_id from results.runs)"}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: hotspot_number, data_type: integer, description: The hotspot's number in that forecast.}
          - {name: predicted_at, data_type: timestamp, description: The time of the predicted position (UTC).}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: aircraft_id, data_type: varchar, description: "The ICAO address, or the source's own key where it has none."}
          - {name: plan_flight_id, data_type: varchar, description: "The flight, as the plans name it."}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: track_deg, data_type: double, description: Track over the ground in degrees from true north.}

      - name: hotspot_verifications
        description: "One row per verified forecast, model, and forecast or observed hotspot."
        data_tests:
          - always:
              name: hotspot_verifications_belong_to_a_run
              arguments: {condition: "run_id in (select run_id from results.runs)"}
        columns:
          - {name: run_id, data_type: integer, constraints: [{type: not_null}], description: "The run in `results.runs` that computed the row."}
          - {name: issued_at, data_type: timestamp, description: The time of the forecast (UTC).}
          - {name: model, data_type: varchar, description: The model or baseline.}
          - {name: is_observed, data_type: boolean, description: "Whether the row is an observed hotspot, rather than a forecast one."}
          - {name: lead_min, data_type: double, description: Minutes from the forecast to the hotspot's start.}
          - {name: probability, data_type: double, description: The probability that was forecast.}
          - {name: is_matched, data_type: boolean, description: Whether it has a counterpart of the other kind.}
