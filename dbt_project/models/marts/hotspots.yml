models:
  - name: hotspots
    description: >-
      One row per observed hotspot: a cluster of neighbouring aircraft that persists. Its complexity
      is in `reporting.scored_hotspots`.
    data_tests:
      - grain:
          arguments: {columns: [hotspot_id]}
    columns:
      - {name: day, description: The UTC day on which the hotspot starts.}
      - {name: hotspot_id, description: '{{ doc("hotspot_id") }}'}
      - {name: started_at, description: Its first snapshot (UTC).}
      - {name: ended_at, description: Its last snapshot (UTC).}
      - {name: duration_s, description: Seconds from the first snapshot to the last.}
      - name: sector_id
        description: The open sector that contains its centroid for longest; null if none ever does.
      - {name: flight_ids, description: Every flight that is ever in it.}
      - {name: flight_count, description: The number of those flights.}
      - {name: peak_flight_count, description: The maximum number of flights in one snapshot.}
      - {name: peak_mtca_count, description: The maximum number of medium-term conflict alerts in one snapshot.}
      - {name: split_from_id, description: '{{ doc("split_from_id") }}'}
      - {name: merged_into_id, description: '{{ doc("merged_into_id") }}'}
      - {name: latitude_deg, description: Mean latitude of its centroid in degrees.}
      - {name: longitude_deg, description: Mean longitude of its centroid in degrees.}
      - {name: altitude_ft, description: Mean pressure altitude of its centroid in feet.}
      - name: interpolated_share
        description: >-
          The share of its flights' positions that lie between reports over `tracks.dense_gap_s`
          apart.

unit_tests:
  - name: hotspots_summarise_their_snapshots
    model: hotspots
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The centroid is in E for two of three snapshots. Four flights take part, at most three at
      once.
    given:
      - input: ref('hotspot_snapshots')
        format: csv
        rows: |
          day,hotspot_id,snapshot_at,sector_id,flight_ids,flight_count
          2024-03-01,H,2024-03-01 10:00,W,"[A, B]",2
          2024-03-01,H,2024-03-01 10:01,E,"[A, B, C]",3
          2024-03-01,H,2024-03-01 10:02,E,"[C, D]",2
    expect:
      format: csv
      rows: |
        hotspot_id,duration_s,sector_id,flight_count,peak_flight_count
        H,120,E,4,3
