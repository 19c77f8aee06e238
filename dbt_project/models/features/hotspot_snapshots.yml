models:
  - name: hotspot_snapshots
    config: {tags: [dask_output]}
    description: >-
      One row per observed hotspot and timestamp, with the 15 raw complexity metrics. Those that
      need a sector or aircraft types are null without them.
    data_tests:
      - grain:
          arguments: {columns: [hotspot_id, snapshot_at]}
    columns:
      - {name: day, description: The UTC day on which the hotspot starts.}
      - {name: hotspot_id, description: '{{ doc("hotspot_id") }}'}
      - {name: snapshot_at, description: The snapshot's timestamp (UTC).}
      - {name: sector_id, description: 'The open sector that contains the centroid, if any.'}
      - {name: unit, description: That sector's unit.}
      - {name: flight_ids, description: The flights in the hotspot.}
      - {name: flight_count, description: The number of those flights.}
      - {name: joined_flight_ids, description: Flights that have joined since its last snapshot.}
      - {name: left_flight_ids, description: Flights that have left since its last snapshot.}
      - {name: split_from_id, description: '{{ doc("split_from_id") }} On its first snapshot only.'}
      - {name: merged_into_id, description: '{{ doc("merged_into_id") }} On its last snapshot only.'}
      - {name: latitude_deg, description: Latitude of the centroid in degrees.}
      - {name: longitude_deg, description: Longitude of the centroid in degrees.}
      - {name: altitude_ft, description: Mean pressure altitude of its flights in feet.}
      - {name: boundary_wkt, description: 'The convex hull of its flights, as WKT.'}
      - name: aircraft_count
        description: Aircraft in the sector; outside the sectors, those in the hotspot.
      - {name: density_per_nm2, description: Its flights per square NM of their hull.}
      - name: mtca_count
        description: Pairs of its flights with a medium-term conflict alert (5.5 NM, 2.5 min).
      - name: ltca_count
        description: Other pairs with a long-term conflict alert (7.9 NM, 15 min).
      - name: conflict_distance_weight
        description: Over those pairs, the sum of 5.5 NM / closest distance, each at most 10.
      - name: conflict_time_weight
        description: The sum of 2.5 min / time to closest approach, each at most 10.
      - name: conflict_weight
        description: The sum of the 10-norm of those two weights, each at most 10.
      - name: lateral_edge_weight
        description: Its flights, each weighing from 0 at the sector's centre to 1 beyond its outline.
      - name: vertical_edge_weight
        description: Its flights, each weighing from 0 at the sector's mid-level to 1 at its limits.
      - {name: climbing_count, description: Its flights that are climbing.}
      - {name: descending_count, description: Its flights that are descending.}
      - name: heading_spread_deg
        description: Circular standard deviation of its flights' tracks in degrees, at most 180.
      - name: yoyo_score
        description: >-
          The mean over its flights of changes between climb, cruise and descent during their whole visit to the sector, plus 1 for entering in a climb or descent.
      - {name: category_count, description: Performance categories among its flights of known type.}
      - name: sector_complexity
        description: >-
          The other 14 metrics for all the sector's flights as one cluster: their quadratic mean,
          each as a share of a busy sector's.
      - name: interpolated_flight_count
        description: >-
          The flights whose position lies between reports over `tracks.dense_gap_s` apart.
