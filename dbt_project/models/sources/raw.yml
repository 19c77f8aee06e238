sources:
  - name: raw
    description: The loaded rows that are in force.
    tables:
      - name: loads
        description: One row per loaded file.
        data_tests:
          - grain:
              arguments: {columns: [load_id]}
        columns:
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file's number, in order of loading."}
          - {name: kind, data_type: varchar, description: The kind of input.}
          - {name: file, data_type: varchar, description: Its path as it was given.}
          - {name: format, data_type: varchar, description: The format that it was read as.}
          - {name: provenance, data_type: varchar, description: "Recorded, inferred, assumed or simulated."}
          - {name: loaded_at, data_type: timestamp, description: When it was loaded (UTC).}
          - {name: row_count, data_type: bigint, description: Valid rows that were new.}
          - {name: rejected_count, data_type: bigint, description: Rows rejected.}
          - {name: known_count, data_type: bigint, description: "Valid rows that equalled ones already in force; null for a load made by the first release."}

      - name: rejected_rows
        description: "One row per row that could not be loaded, with its file and reason."
        columns:
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: kind, data_type: varchar, description: The kind of input.}
          - {name: file, data_type: varchar, description: The file's path as it was given.}
          - {name: row_number, data_type: bigint, description: "The row's number among the file's data rows, or the line number of a line that could not be split."}
          - {name: reason, data_type: varchar, description: Why it was rejected.}
          - {name: content, data_type: varchar, description: Its cells as the file had them.}

      - name: track_points
        description: One row per position report.
        columns: &track_point_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The UTC day that owns the row.}
          - {name: aircraft_key, data_type: varchar, description: "The file's `flight_id`; or its key for the aircraft, if there is no ICAO address."}
          - {name: icao24, data_type: varchar, description: "The aircraft's ICAO address, in lower-case hexadecimal."}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: recorded_at, data_type: timestamp, description: When the position was measured (UTC).}
          - {name: position_age_s, data_type: double, description: Seconds by which the position was older than its row in the file.}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: groundspeed_kt, data_type: double, description: Ground speed in knots.}
          - {name: track_deg, data_type: double, description: Track over the ground in degrees from true north.}
          - {name: vertical_rate_fpm, data_type: double, description: "Vertical rate in feet a minute, climb positive."}
          - {name: on_ground, data_type: boolean, description: The report's own ground flag.}
          - {name: origin, data_type: varchar, description: ICAO code of the departure aerodrome.}
          - {name: destination, data_type: varchar, description: ICAO code of the destination aerodrome.}
          - {name: aircraft_type, data_type: varchar, description: ICAO aircraft type designator.}
          - {name: provenance, data_type: "enum('assumed', 'inferred', 'recorded', 'simulated')", constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: sector_volumes
        description: One row per prism of an elementary sector.
        columns: &sector_volume_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: sector_id, data_type: varchar, description: The elementary sector.}
          - {name: unit, data_type: varchar, description: The control unit.}
          - {name: fl_min, data_type: double, description: "The floor as a flight level, included."}
          - {name: fl_max, data_type: double, description: "The ceiling as a flight level, excluded."}
          - {name: valid_from, data_type: timestamp, description: Start of the period (UTC); null if it has none.}
          - {name: valid_to, data_type: timestamp, description: "End of the period (UTC), exclusive; null if it has none."}
          - {name: wkt, data_type: varchar, description: "The outline as WKT, in longitude and latitude."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: configurations
        description: One row per elementary sector and period in which an open sector holds it.
        columns: &configuration_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: open_sector_id, data_type: varchar, description: The open sector that holds it.}
          - {name: sector_id, data_type: varchar, description: The elementary sector.}
          - {name: valid_from, data_type: timestamp, description: Start of the period (UTC); null if it has none.}
          - {name: valid_to, data_type: timestamp, description: "End of the period (UTC), exclusive; null if it has none."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: plan_points
        description: One row per point of a version of a flight plan.
        columns: &plan_point_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The UTC day that owns the row.}
          - {name: flight_id, data_type: varchar, description: "The flight, as the plans name it."}
          - {name: version, data_type: varchar, description: "Filed, regulated or flown."}
          - {name: known_at, data_type: timestamp, description: When this revision became known (UTC).}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: origin, data_type: varchar, description: ICAO code of the departure aerodrome.}
          - {name: destination, data_type: varchar, description: ICAO code of the destination aerodrome.}
          - {name: aircraft_type, data_type: varchar, description: ICAO aircraft type designator.}
          - {name: initial_off_block_at, data_type: timestamp, description: The off-block time first filed (UTC).}
          - {name: off_block_at, data_type: timestamp, description: The version's off-block time (UTC).}
          - {name: sequence, data_type: integer, description: The point's position along the route.}
          - {name: waypoint, data_type: varchar, description: The point's name.}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: over_at, data_type: timestamp, description: When the flight is over the point (UTC).}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}
          - {name: exempt, data_type: boolean, description: Whether the flight takes no ground delay.}

      - name: demand
        description: One row per planned visit of a flight to a sector.
        columns: &demand_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The UTC day that owns the row.}
          - {name: flight_id, data_type: varchar, description: The flight.}
          - {name: sector_id, data_type: varchar, description: The elementary sector.}
          - {name: entered_at, data_type: timestamp, description: When the flight enters (UTC).}
          - {name: exited_at, data_type: timestamp, description: When it leaves (UTC).}
          - {name: departs_at, data_type: timestamp, description: The take-off time with no delay (UTC).}
          - {name: exempt, data_type: boolean, description: Whether the flight takes no ground delay.}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}
          - {name: is_additional, data_type: boolean, description: "Whether the flight counts on top of its day's other demand (`--demand-mode add`)."}

      - name: capacities
        description: "One row per scenario, sector, window length and period."
        columns: &capacity_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: scenario, data_type: varchar, description: The named set of capacities.}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: window_min, data_type: integer, description: The window's length in minutes.}
          - {name: step_min, data_type: integer, description: Minutes between the starts of successive windows.}
          - {name: max_entries, data_type: double, description: The maximum number of entries in a window.}
          - {name: max_occupancy, data_type: double, description: The maximum number of flights at once.}
          - {name: valid_from, data_type: timestamp, description: Start of the period (UTC); null if it has none.}
          - {name: valid_to, data_type: timestamp, description: "End of the period (UTC), exclusive; null if it has none."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: clearances
        description: One row per logged clearance.
        columns: &clearance_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The UTC day that owns the row.}
          - {name: issued_at, data_type: timestamp, description: When it was given (UTC).}
          - {name: callsign, data_type: varchar, description: The callsign.}
          - {name: kind, data_type: varchar, description: "Level, speed, heading or direct."}
          - {name: value, data_type: varchar, description: The value as it was logged.}
          - {name: unit, data_type: varchar, description: "The value's unit, if the log names one."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: weather
        description: "One row per position, altitude and time."
        columns: &weather_columns
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The UTC day that owns the row.}
          - {name: valid_at, data_type: timestamp, description: The time described (UTC).}
          - {name: latitude_deg, data_type: double, description: WGS84 latitude in degrees.}
          - {name: longitude_deg, data_type: double, description: WGS84 longitude in degrees.}
          - {name: altitude_ft, data_type: double, description: Pressure altitude in feet.}
          - {name: wind_east_kt, data_type: double, description: Wind toward the east in knots.}
          - {name: wind_north_kt, data_type: double, description: Wind toward the north in knots.}
          - {name: temperature_k, data_type: double, description: Air temperature in kelvin.}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}

      - name: configuration_schedules
        description: >-
          One row per row of a file of configurations in which some row recurs by weekday or time of day.
          `raw.configurations` has them expanded over the days that have traffic.
        columns:
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: open_sector_id, data_type: varchar, description: The open sector that holds it.}
          - {name: sector_id, data_type: varchar, description: The elementary sector.}
          - {name: valid_from, data_type: timestamp, description: Start of the period (UTC); null if it has none.}
          - {name: valid_to, data_type: timestamp, description: "End of the period (UTC), exclusive; null if it has none."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}
          - {name: weekdays, data_type: varchar, description: "The ISO numbers of the weekdays on which the row holds, as in 12345; null for all."}
          - {name: daily_from, data_type: time, description: The time of day from which it holds; null for midnight.}
          - {name: daily_to, data_type: time, description: "The time of day until which it holds, on the next day if that is not after `daily_from`."}
          - {name: time_zone, data_type: varchar, description: The zone of those days and times; null if the row does not recur.}

      - name: capacity_schedules
        description: >-
          One row per row of a file of capacities in which some row recurs by weekday or time of day.
          `raw.capacities` has them expanded over the days that have traffic.
        columns:
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that the row came from."}
          - {name: scenario, data_type: varchar, description: The named set of capacities.}
          - {name: sector_id, data_type: varchar, description: The open sector.}
          - {name: window_min, data_type: integer, description: The window's length in minutes.}
          - {name: step_min, data_type: integer, description: Minutes between the starts of successive windows.}
          - {name: max_entries, data_type: double, description: The maximum number of entries in a window.}
          - {name: max_occupancy, data_type: double, description: The maximum number of flights at once.}
          - {name: valid_from, data_type: timestamp, description: Start of the period (UTC); null if it has none.}
          - {name: valid_to, data_type: timestamp, description: "End of the period (UTC), exclusive; null if it has none."}
          - {name: provenance, data_type: varchar, constraints: [{type: not_null}], description: "Recorded, inferred, assumed or simulated."}
          - {name: weekdays, data_type: varchar, description: "The ISO numbers of the weekdays on which the row holds, as in 12345; null for all."}
          - {name: daily_from, data_type: time, description: The time of day from which it holds; null for midnight.}
          - {name: daily_to, data_type: time, description: "The time of day until which it holds, on the next day if that is not after `daily_from`."}
          - {name: time_zone, data_type: varchar, description: The zone of those days and times; null if the row does not recur.}

  - name: inactive
    description: >-
      The valid rows of existing loads that are not in force. `sectorwise unload` moves them back to
      `raw` when it removes what displaced them.
    tables:
      - name: track_points
        description: Rows that equal rows of an earlier load.
        columns: *track_point_columns

      - name: sector_volumes
        description: Rows whose key has another version in force.
        columns: *sector_volume_columns

      - name: configurations
        description: Rows whose key has another version in force.
        columns: *configuration_columns

      - name: plan_points
        description: Rows whose key has another version in force.
        columns: *plan_point_columns

      - name: demand
        description: Rows whose key has another version in force.
        columns: *demand_columns

      - name: capacities
        description: Rows whose key has another version in force.
        columns: *capacity_columns

      - name: clearances
        description: Rows that equal rows of an earlier load.
        columns: *clearance_columns

      - name: weather
        description: Rows whose key has another version in force.
        columns: *weather_columns

      - name: incomplete_records
        description: >-
          One row per load and flight or sector of which a row was rejected. Its version in that load
          does not replace a complete one.
        columns:
          - {name: load_id, data_type: integer, constraints: [{type: not_null}], description: "The file in `raw.loads` that had the rejected row."}
          - {name: table_name, data_type: varchar, description: The raw table that the row was meant for.}
          - {name: record_id, data_type: varchar, description: "The flight or sector; null if unreadable, which makes every version of the load incomplete."}
