models:
  - name: unknown_sectors
    description: >-
      One row per sector that a capacity or configuration names but no sector or demand does. Such
      a capacity limits nothing, so a misspelt name hides an overload.
    data_tests:
      - grain:
          arguments: {columns: [kind, sector_id]}
    columns:
      - name: kind
        description: capacities or configurations.
      - name: sector_id
        description: The name as it was loaded.

unit_tests:
  - name: unknown_sectors_list_undefined_names
    model: unknown_sectors
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      BOTH is an open sector and D is in the demand table, so both are known.
    given:
      - input: source('raw', 'sector_volumes')
        format: csv
        rows: |
          sector_id
          W
      - input: source('raw', 'demand')
        format: csv
        rows: |
          sector_id
          D
      - input: source('raw', 'configurations')
        format: csv
        rows: |
          open_sector_id,sector_id
          BOTH,W
          BOTH,X
      - input: source('raw', 'capacities')
        format: csv
        rows: |
          sector_id
          BOTH
          D
          Y
    expect:
      format: csv
      rows: |
        kind,sector_id
        configurations,X
        capacities,Y
