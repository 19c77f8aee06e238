models:
  - name: dropped_visits
    description: >-
      One row per day, open sector and reason for which no action is inferred from visits.
    data_tests:
      - grain:
          arguments: {columns: [day, sector_id, drop_reason]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - name: drop_reason
        description: >-
          Why no action is inferred: cut short, too few points, no entry state,
          holding, outlier in time or outlier in length.
      - name: visit_count
        description: Visits dropped.
