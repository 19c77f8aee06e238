models:
  - name: vertical_rates
    config: {tags: [dask_output]}
    description: >-
      One row per day, aircraft type and altitude band (prediction.rate_band_ft), with the rates at
      which flights crossed at least half of the band. The trajectory predictor flies these.
    data_tests:
      - grain:
          arguments: {columns: [day, "coalesce(aircraft_type, '')", altitude_ft, provenance]}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - name: aircraft_type
        description: The ICAO type designator, or ZZZZ for the flights that have none.
      - name: altitude_ft
        description: The middle of the band, in feet.
      - name: climb_count
        description: Flights that climbed through the band.
      - name: climb_fpm
        description: Their median rate in feet a minute, level-offs left out.
      - name: descent_count
        description: Flights that descended through the band.
      - name: descent_fpm
        description: Their median rate in feet a minute, as a positive number.
      - {name: provenance, description: '{{ doc("provenance") }}'}

unit_tests:
  - name: vertical_rates_take_median_per_band
    model: vertical_rates
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A and B climb at 1,500 and 3,000 ft/min. C covers under half of the band, and D reports level
      flight.
    overrides:
      macros:
        build_day: date '2024-03-01'
        read_settings:
          prediction: {rate_band_ft: 4000, level_rate_fpm: 300}
    given:
      - input: ref('int_track_segments')
        format: csv
        rows: |
          day,flight_id,starts_at,ends_at,start_altitude_ft,end_altitude_ft,vertical_rate_fpm
          2024-03-01,A,2024-03-01 10:00,2024-03-01 10:02,20000,23000,1500
          2024-03-01,B,2024-03-01 10:00,2024-03-01 10:01,20000,23000,3000
          2024-03-01,C,2024-03-01 10:00,2024-03-01 10:01,20000,21000,1000
          2024-03-01,D,2024-03-01 10:00,2024-03-01 10:01,20000,23000,0
      - input: ref('int_tracked_flights')
        format: csv
        rows: |
          flight_id,aircraft_type
          A,A320
          B,A320
          C,A320
          D,A320
    expect:
      format: csv
      rows: |
        aircraft_type,altitude_ft,climb_count,climb_fpm,descent_count
        A320,22000,2,2250,0
