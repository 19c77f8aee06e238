models:
  - name: conflict_detections
    description: One row per potential conflict that the latest networks have scored.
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
      - {name: is_detected, description: '{{ doc("is_detected") }}'}
      - {name: label_source, description: '{{ doc("label_source") }}'}
      - {name: run_id, description: '{{ doc("run_id") }}'}
      - name: network
        description: The sector whose network scored it, or `(all sectors)`.
      - name: workload
        description: The state of that variable in the network.
      - name: traffic_conditions
        description: The state of that variable in the network.
      - name: performance
        description: The state of that variable in the network.
      - name: unplanned_share
        description: The state of that variable in the network.
      - name: probability
        description: The probability that it is detected.
      - name: probability_low
        description: The lower bound of that probability's interval.
      - name: probability_high
        description: The upper bound of that interval.
      - name: is_held_out
        description: Whether the network that scored it was fitted without it.
