models:
  - name: action_commands
    description: One row per usable visit that the latest actions model has scored.
    data_tests:
      - grain:
          arguments: {columns: [flight_id, sector_id, entered_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: callsign, description: '{{ doc("callsign") }}'}
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: entered_at, description: '{{ doc("entered_at") }}'}
      - {name: run_id, description: '{{ doc("run_id") }}'}
      - name: command
        description: The prediction in ICAO phraseology.
      - name: is_held_out
        description: Whether the model that scored the visit had not seen its flight.
      - name: speed_action
        description: >-
          The speed action inferred from the track: -1, 0 or 1.
      - name: predicted_speed_action
        description: The speed action predicted at entry.
      - name: speed_probability
        description: The model's probability for its prediction.
      - name: vertical_action
        description: >-
          The vertical action inferred from the track: -1, 0 or 1.
      - name: predicted_vertical_action
        description: The vertical action predicted at entry.
      - name: vertical_probability
        description: The model's probability for its prediction.
      - name: course_action
        description: >-
          The course action inferred from the track: -1, 0 or 1.
      - name: predicted_course_action
        description: The course action predicted at entry.
      - name: course_probability
        description: The model's probability for its prediction.
      - {name: provenance, description: '{{ doc("provenance") }}'}
