models:
  - name: data_quality
    description: >-
      One row per day, grid cell of `quality.cell_deg` and layer with position reports: their
      sampling, coverage and dropped share. A segment or gap belongs to the row of the report that
      starts it. Counts and durations can be summed.
    data_tests:
      - grain:
          arguments: {columns: [day, south_deg, west_deg, layer]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: south_deg, description: The latitude of the cell's southern edge.}
      - {name: west_deg, description: The longitude of the cell's western edge.}
      - name: layer
        description: >-
          low (below `separation.floor_ft`), terminal (below `separation.terminal_ceiling_ft`),
          en route, or unknown for reports without an altitude.
      - {name: report_count, description: "Loaded position reports, including dropped ones."}
      - {name: dropped_count, description: Reports dropped for any of the reasons in marts.dropped_reports.}
      - {name: segment_count, description: Segments between consecutive reports of a flight.}
      - {name: tracked_s, description: The total duration of the segments.}
      - {name: interpolated_s, description: The duration of the segments longer than `tracks.dense_gap_s`.}
      - name: precise_s
        description: The duration of the segments that are short and certain enough to judge separation.
      - {name: gap_s, description: The time between consecutive reports of a flight that no segment joins.}
      - {name: mean_interval_s, description: The mean duration of a segment.}
      - {name: coverage_share, description: tracked_s as a share of tracked_s and gap_s.}
      - {name: interpolated_share, description: interpolated_s as a share of tracked_s.}
      - {name: precise_share, description: precise_s as a share of tracked_s.}
      - {name: dropped_share, description: dropped_count as a share of report_count.}
