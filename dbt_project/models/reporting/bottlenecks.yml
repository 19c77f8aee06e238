models:
  - name: bottlenecks
    description: One row per balancing run and open sector that was overloaded or held a flight.
    data_tests:
      - grain:
          arguments: {columns: [run_id, sector_id]}
    columns:
      - {name: run_id, description: '{{ doc("run_id") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: overload_before, description: "Flights above capacity with no delay, over all windows."}
      - {name: overload_after, description: "The same under the schedule: zero if it is valid."}
      - {name: held_count, description: Flights whose main cause of delay is this sector.}
      - {name: total_delay_min, description: Their delay in minutes.}
