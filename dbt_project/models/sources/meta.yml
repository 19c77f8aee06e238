sources:
  - name: meta
    description: Build state.
    tables:
      - name: reaction_choices
        description: One row per day and sector that `sectorwise reactions` selected.
        columns:
          - {name: day, data_type: date, constraints: [{type: not_null}], description: The selected day (UTC).}
          - {name: sector_id, data_type: varchar, description: The selected sector; null for all sectors.}
