models:
  - name: int_minima_volume_visits
    description: One row per sector visit and volume of `separation.volumes` that names the sector.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, volume_name, entered_at, exited_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: The flight.}
      - {name: volume_name, description: The volume's key in `separation.volumes`.}
      - {name: entered_at, description: When the flight entered the sector (UTC).}
      - {name: exited_at, description: When it left the sector (UTC).}
