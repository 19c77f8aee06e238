models:
  - name: int_encounter_intervals
    description: >-
      One row per pair of flights and two-minute slice in which they are close. An interruption
      longer than `separation.encounter_gap_s` starts another row.
    data_tests:
      - grain:
          arguments: {columns: [flight_a_id, flight_b_id, started_at]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: flight_a_id
        description: The flight whose flight_id sorts first.
      - name: flight_b_id
        description: The other flight.
      - name: started_at
        description: When the pair came within the encounter limits (UTC).
      - name: ended_at
        description: When it was last within them (UTC).
      - name: closest_at
        description: When, within the limits, the lateral distance was smallest (UTC).
      - name: lateral_nm
        description: Lateral distance in NM at closest_at.
      - name: vertical_ft
        description: Vertical distance in feet at closest_at.
      - name: latitude_deg
        description: Latitude in degrees of flight A at closest_at.
      - name: longitude_deg
        description: Longitude in degrees of flight A at closest_at.
      - name: altitude_ft
        description: Pressure altitude in feet of flight A at closest_at.
      - name: loss_started_at
        description: The first time at which the interpolated tracks infringe both minima (UTC), if any.
      - name: loss_ended_at
        description: The last such time (UTC).
      - name: max_lateral_nm
        description: The greatest lateral distance in NM during the interval.
      - name: max_vertical_ft
        description: The greatest vertical distance in feet during the interval.
      - {name: separation_status, description: "The status of marts.encounters, for this interval alone."}
      - name: min_separation_ratio
        description: As in marts.encounters. If the interval is not assessed, it only selects worst_at.
      - {name: worst_at, description: "The time of min_separation_ratio (UTC)."}
      - {name: worst_lateral_nm, description: Lateral distance in NM at worst_at.}
      - {name: worst_vertical_ft, description: Vertical distance in feet at worst_at.}
      - {name: lateral_minimum_nm, description: The lateral minimum in NM that applies at worst_at.}
      - {name: vertical_minimum_ft, description: The vertical minimum in feet that applies at worst_at.}
      - {name: is_minimum_assumed, description: Whether lateral_minimum_nm is the assumed terminal default.}
      - {name: lateral_uncertainty_nm, description: About a 95% bound on the error of worst_lateral_nm.}
      - name: vertical_uncertainty_ft
        description: About a 95% bound on the error of worst_vertical_ft, beyond the level tolerance.
      - name: crossing_angle_deg
        description: The angle between the two tracks around worst_at, from 0 (same direction) to 180 (head-on).
      - name: closure_rate_kt
        description: The horizontal speed in knots of one flight relative to the other around worst_at.
      - {name: vertical_rate_a_fpm, description: Flight A's vertical rate in ft/min around worst_at.}
      - {name: vertical_rate_b_fpm, description: Flight B's vertical rate in ft/min around worst_at.}
