models:
  - name: attention
    description: >-
      One row per event that an analyst should review: a loss of separation, a close encounter at
      one level or of uncertain separation, a sector's worst overload, a scored hotspot, a forecast one that is likely or has
      clearances, or a flight's delay in its latest valid schedule.
    data_tests:
      - always:
          name: attention_has_subject_and_detail
          arguments: {condition: "subject is not null and detail is not null"}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: kind
        description: loss of separation, close encounter, overload, hotspot, forecast hotspot or ground delay.
      - name: happened_at
        description: When it happened or began, or an encounter's worst_at (UTC).
      - name: flight_id
        description: The main flight involved, if any.
      - name: subject
        description: The flights or the sector, as text.
      - name: detail
        description: The event's magnitude, as text.
      - name: severity
        description: Orders the rows of one kind; higher is worse. For an encounter, the negated min_separation_ratio.
      - {name: sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: hotspot_id, description: '{{ doc("hotspot_id") }}'}
      - {name: issued_at, description: The time of a forecast hotspot's forecast (UTC).}
      - {name: hotspot_number, description: Its number in that forecast.}
