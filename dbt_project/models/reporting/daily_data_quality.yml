models:
  - name: daily_data_quality
    description: >-
      One row per day with position reports: their quality, and the analyses that they support.
      `quality.sufficient_share` and `quality.partial_share` turn a share into yes, partly or no.
    data_tests:
      - grain:
          arguments: {columns: [day]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: report_count, description: "Loaded position reports, including dropped ones."}
      - {name: dropped_count, description: Reports dropped for any reason.}
      - {name: segment_count, description: Segments between consecutive reports of a flight.}
      - {name: tracked_s, description: The total duration of the segments.}
      - {name: mean_interval_s, description: The mean duration of a segment.}
      - {name: coverage_share, description: The share of flight time that is outside gaps.}
      - {name: interpolated_share, description: The share of tracked_s in segments longer than `tracks.dense_gap_s`.}
      - name: precise_share
        description: The share of the tracked time above `separation.floor_ft` that is fit to judge separation.
      - {name: dropped_share, description: dropped_count as a share of report_count.}
      - {name: supports_counts, description: "Whether coverage_share suffices for counts and visits: yes, partly or no."}
      - {name: supports_manoeuvres, description: Whether interpolated_share is small enough to detect and time manoeuvres.}
      - {name: supports_separation, description: Whether precise_share suffices to find losses of separation.}
