models:
  - name: int_entry_pairs
    description: >-
      One row per entry into an open sector and flight already there, if their predicted closest
      approach leaves time to act.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, first_flight_id, second_flight_id, probed_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: probed_at, description: '{{ doc("probed_at") }}'}
      - {name: first_flight_id, description: '{{ doc("first_flight_id") }}'}
      - {name: second_flight_id, description: '{{ doc("second_flight_id") }}'}
      - {name: closest_at, description: '{{ doc("predicted_closest_at") }}'}
      - {name: lateral_nm, description: '{{ doc("predicted_lateral_nm") }}'}
      - {name: lead_s, description: '{{ doc("predicted_lead_s") }}'}
      - {name: vertical_ft, description: '{{ doc("predicted_vertical_ft") }}'}
      - name: is_conflict
        description: >-
          Whether the pair is predicted within `probes.conflict_nm` and the vertical minimum at
          once.
