models:
  - name: dropped_records
    description: >-
      One row per day, kind of record and reason for which plans or clearances were not used.
    data_tests:
      - grain:
          arguments: {columns: [day, record, drop_reason]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: record
        description: What was dropped, as in `flown leg`, `filed point` or `clearance`.
      - name: drop_reason
        description: The reason for dropping it.
      - name: record_count
        description: Number of records dropped.
