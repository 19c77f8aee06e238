models:
  - name: scored_hotspots
    description: One row per observed hotspot that the latest calibration has scored.
    data_tests:
      - grain:
          arguments: {columns: [hotspot_id]}
    columns:
      - {name: day, description: The UTC day on which the hotspot starts.}
      - {name: hotspot_id, description: '{{ doc("hotspot_id") }}'}
      - {name: started_at, description: Its first snapshot (UTC).}
      - {name: duration_s, description: Seconds from the first snapshot to the last.}
      - {name: sector_id, description: The open sector that contains its centroid for longest.}
      - {name: flight_count, description: The number of flights that are ever in it.}
      - {name: run_id, description: '{{ doc("run_id") }}'}
      - name: complexity_pct
        description: >-
          The mean of its snapshots' scores. A snapshot scores 90 if 90% of its airspace's
          busy-hour snapshots are less complex.
      - name: drivers
        description: The metrics that add most to the score, with the points that each adds.
      - name: calibrated_on
        description: The scope of the calibration used, such as its sector or, as a fallback, its unit.
