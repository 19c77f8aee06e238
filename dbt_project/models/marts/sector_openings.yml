models:
  - name: sector_openings
    config: {tags: [dask_input]}
    description: >-
      One row per elementary sector and period in which it belongs to one open sector. Each sector's
      periods cover all time: where no configuration names it, it is open by itself.
    data_tests:
      - grain:
          arguments: {columns: [sector_id, valid_from]}
    columns:
      - {name: sector_id, description: '{{ doc("sector_id") }}'}
      - {name: open_sector_id, description: '{{ doc("open_sector_id") }}'}
      - {name: valid_from, description: '{{ doc("valid_from") }}'}
      - {name: valid_to, description: '{{ doc("valid_to") }}'}
      - name: provenance
        description: Of the configuration; null where the sector is open by itself.

unit_tests:
  - name: sector_openings_cover_all_time
    model: sector_openings
    config: {enabled: "{{ var('sectorwise_unit_tests', false) | as_bool }}"}
    description: >-
      The configuration that starts last applies where two overlap. Outside both, W is open by
      itself.
    given:
      - input: source('raw', 'configurations')
        format: csv
        rows: |
          open_sector_id,sector_id,valid_from,valid_to
          BOTH,W,2024-03-01 08:00,2024-03-01 12:00
          ALL,W,2024-03-01 10:00,2024-03-01 11:00
      - input: ref('stg_sector_volumes')
        format: csv
        rows: |
          sector_id
          W
          E
    expect:
      format: csv
      rows: |
        sector_id,open_sector_id,valid_from,valid_to
        W,W,1900-01-01,2024-03-01 08:00
        W,BOTH,2024-03-01 08:00,2024-03-01 10:00
        W,ALL,2024-03-01 10:00,2024-03-01 11:00
        W,BOTH,2024-03-01 11:00,2024-03-01 12:00
        W,W,2024-03-01 12:00,2200-01-01
        E,E,1900-01-01,2200-01-01
