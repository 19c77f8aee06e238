models:
  - name: sector_safety_rates
    description: >-
      One row per open sector and UTC hour with tracked traffic: its encounters and losses of
      separation per flight hour. An encounter counts at its worst_at, once in each sector that
      holds one of its flights. For a longer period, divide the summed counts by the summed hours.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, hour_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: hour_at, description: The start of the hour (UTC).}
      - {name: flight_hours, description: The time that tracked flights spent in the sector in the hour.}
      - {name: encounter_count, description: "Encounters of any status, except duplicate tracks of one aircraft."}
      - {name: loss_count, description: Encounters whose separation_status is loss.}
      - {name: uncertain_count, description: Encounters whose separation_status is uncertain.}
      - {name: not_assessed_count, description: Encounters to which no minima apply.}
      - {name: min_separation_ratio, description: The smallest min_separation_ratio of the encounters.}
      - {name: encounters_per_flight_hour, description: encounter_count divided by flight_hours.}
      - name: losses_per_flight_hour
        description: loss_count divided by flight_hours. Null if there are encounters and none is assessed.
      - {name: uncertain_per_flight_hour, description: uncertain_count divided by flight_hours.}
