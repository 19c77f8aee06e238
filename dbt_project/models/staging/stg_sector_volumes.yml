models:
  - name: stg_sector_volumes
    config: {tags: [dask_input]}
    description: >-
      One row per prism of an elementary sector and period in which it is in force. A sector is
      all its prisms together.
    data_tests:
      - grain:
          arguments: {columns: [volume_id]}
    columns:
      - name: volume_id
        description: The prism, renumbered whenever sectors change.
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - name: unit
        description: The control unit that the sector belongs to, if given.
      - name: fl_min
        description: Lowest flight level, inclusive.
      - name: fl_max
        description: Highest flight level, exclusive; 999 is unlimited.
      - {name: valid_from, description: '{{ doc("valid_from") }}'}
      - {name: valid_to, description: '{{ doc("valid_to") }}'}
      - name: wkt
        description: The outline as a multipolygon, cut at the date line.
      - {name: provenance, description: '{{ doc("provenance") }}'}
      - name: floor_ft
        description: fl_min in feet.
      - name: ceiling_ft
        description: fl_max in feet.

unit_tests:
  - name: sector_volumes_end_when_superseded
    model: stg_sector_volumes
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The January volume has no valid_to, and is replaced by the February one.
    given:
      - input: source('raw', 'sector_volumes')
        format: csv
        rows: |
          sector_id,fl_min,fl_max,valid_from,valid_to
          S,100,300,2024-01-01,
          S,200,999,2024-02-01,
    expect:
      format: csv
      rows: |
        valid_from,valid_to,floor_ft,ceiling_ft
        2024-01-01,2024-02-01,10000,30000
        2024-02-01,2200-01-01,20000,1000000
