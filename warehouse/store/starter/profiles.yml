sectorwise:
  target: local
  outputs:
    local:
      type: duckdb
      # Beside this file, wherever the workspace is moved and wherever dbt is run from.
      path: "{{ env_var('SECTORWISE_DBT_FOLDER', flags.PROFILES_DIR) }}/sectorwise.duckdb"
      threads: 1
      config_options:
        autoinstall_known_extensions: false
      settings:
        TimeZone: UTC
      retries:
        connect_attempts: 7
      plugins:
        - module: warehouse.store.dbt_plugin
