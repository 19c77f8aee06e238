models:
  - name: int_duplicate_identities
    description: >-
      One row per identity that is another's aircraft, with the period that others already cover.
    data_tests:
      - grain:
          arguments: {columns: [identity_id]}
    columns:
      - {name: identity_id, description: '{{ doc("identity_id") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: duplicate_from, description: '{{ doc("duplicate_from") }}'}
      - {name: duplicate_to, description: '{{ doc("duplicate_to") }}'}
