models:
  - name: int_sector_edges
    config: {tags: [dask_input]}
    description: >-
      One row per edge of a volume's outline, holes included, and quarter-degree band of latitude
      that it touches.
    data_tests:
      - always:
          name: int_sector_edges_point_north
          arguments: {condition: "north_latitude_deg >= south_latitude_deg"}
    columns:
      - name: volume_id
        description: The prism in stg_sector_volumes.
      - name: south_latitude_deg
        description: Latitude of the edge's southern end, in degrees.
      - name: south_longitude_deg
        description: Longitude of the edge's southern end, in degrees.
      - name: north_latitude_deg
        description: Latitude of the edge's northern end, in degrees.
      - name: north_longitude_deg
        description: Longitude of the edge's northern end, in degrees.
      - name: cell_y
        description: >-
          The band: latitude times four, rounded down.
      - name: west_deg
        description: The edge's minimum longitude within the band, in degrees.
      - name: east_deg
        description: The edge's maximum longitude within the band, in degrees.

unit_tests:
  - name: sector_edges_point_north_and_cover_each_band
    model: int_sector_edges
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      A triangle 0.3° high. Its two rising edges touch bands 0 and 1, and its base only band 0.
    given:
      - input: ref('stg_sector_volumes')
        format: csv
        rows: |
          volume_id,wkt
          1,"MULTIPOLYGON (((0 0, 2 0, 1 0.3, 0 0)))"
    expect:
      format: csv
      rows: |
        south_longitude_deg,north_longitude_deg,north_latitude_deg,cell_y
        0,2,0,0
        2,1,0.3,0
        2,1,0.3,1
        0,1,0.3,0
        0,1,0.3,1
