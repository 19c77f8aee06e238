models:
  - name: dropped_reports
    description: One row per day and reason for which the tracker dropped position reports.
    data_tests:
      - grain:
          arguments: {columns: [day, drop_reason]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: drop_reason
        description: '{{ doc("report_drop_reason") }}'
      - name: report_count
        description: Reports dropped.
