models:
  - name: overloads
    description: One row per scenario, open sector and window in which demand is above capacity.
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: scenario, description: '{{ doc("scenario") }}'}
      - {name: measure, description: '{{ doc("measure") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: window_min, description: '{{ doc("window_min") }}'}
      - {name: step_min, description: '{{ doc("step_min") }}'}
      - {name: starts_at, description: '{{ doc("window_starts_at") }}'}
      - {name: ends_at, description: '{{ doc("window_ends_at") }}'}
      - {name: demand, description: Flights that count in the window.}
      - {name: capacity, description: '{{ doc("capacity") }}'}
      - {name: capacity_provenance, description: '{{ doc("provenance") }}'}
      - {name: overload, description: Flights above capacity.}
