# The app's pages, and what each reads.
exposures:
  - name: actions_page
    label: Controller actions
    description: "Controller actions: where they happen, how well they are predicted, and one flight's."
    type: dashboard
    owner: &owner {name: Sectorwise}
    depends_on:
      - ref('action_commands')
      - ref('entry_exit_actions')
      - source('results', 'action_importances')
      - source('results', 'action_month_scores')
      - source('results', 'metrics')
      - source('results', 'runs')

  - name: balancing_page
    label: Ground delay
    description: "A ground delay schedule: what it does to each sector and flight, and how good it is."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('bottlenecks')
      - source('results', 'balanced_loads')
      - source('results', 'delay_causes')
      - source('results', 'ground_delays')
      - source('results', 'runs')
      - source('results', 'schedules')

  - name: detection_page
    label: Conflict detection
    description: "Conflict detection: a Bayesian network to question, what moves it, and whether it holds."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'detection_checks')
      - source('results', 'metrics')
      - source('results', 'network_influences')
      - source('results', 'network_scenarios')
      - source('results', 'network_states')
      - source('results', 'network_tables')
      - source('results', 'network_tornadoes')
      - source('results', 'networks')
      - source('results', 'runs')

  - name: flight_page
    label: Flight
    description: "All that the warehouse knows of one flight."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('controller_actions')
      - ref('encounters')
      - ref('flights')
      - ref('open_sector_visits')
      - ref('plan_points')
      - ref('track_points')
      - source('results', 'ground_delays')

  - name: hotspot_forecast_page
    label: Hotspot forecast
    description: "A stored forecast: the next hour played on a map, and its hotspots in order."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'hotspot_forecast_points')
      - source('results', 'hotspot_forecast_snapshots')
      - source('results', 'hotspot_forecasts')
      - source('results', 'resolutions')
      - source('results', 'runs')

  - name: hotspot_patterns_page
    label: Hotspot patterns
    description: "What observed hotspots are like: their metrics, duration, places and rhythm."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('flights')
      - ref('hotspot_snapshots')
      - ref('scored_hotspots')
      - source('results', 'hotspot_components')
      - source('results', 'hotspot_snapshot_scores')
      - source('results', 'runs')

  - name: hotspot_skill_page
    label: Forecast skill
    description: "How far hotspot forecasts can be trusted, by how far ahead they look."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'hotspot_verifications')
      - source('results', 'metrics')
      - source('results', 'runs')

  - name: hotspots_page
    label: Observed hotspots
    description: "A day's observed hotspots in order of complexity, and the life of one."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('flights')
      - ref('hotspot_snapshots')
      - ref('hotspots')
      - ref('resampled_points')
      - ref('scored_hotspots')
      - source('results', 'hotspot_snapshot_scores')

  - name: overview_page
    label: Overview
    description: "The front page: what needs attention on a day."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('attention')
      - ref('flights')
      - ref('sector_demand')
      - source('raw', 'loads')

  - name: planning_page
    label: Day planning
    description: "A day before and after planning."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'metrics')
      - source('results', 'planning_actions')
      - source('results', 'planning_conflicts')
      - source('results', 'planning_flights')
      - source('results', 'planning_points')
      - source('results', 'runs')

  - name: quality_page
    label: Data quality
    description: "What was loaded, and all that was left out on the way to the tables."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('daily_data_quality')
      - ref('data_quality')
      - ref('dropped_records')
      - ref('dropped_reports')
      - ref('dropped_visits')
      - ref('unknown_sectors')
      - source('raw', 'loads')
      - source('raw', 'rejected_rows')

  - name: reactions_page
    label: Controller reactions
    description: "Controller reactions: one flight's true and predicted modes, their places, and the scores."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('flights')
      - ref('reaction_states')
      - ref('resampled_points')
      - source('results', 'reaction_predictions')
      - source('results', 'reaction_scores')
      - source('results', 'runs')

  - name: resolution_page
    label: Hotspot resolution
    description: "One forecast hotspot's options, before and after."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'resolution_clearances')
      - source('results', 'resolution_options')
      - source('results', 'resolution_points')
      - source('results', 'resolutions')
      - source('results', 'runs')

  - name: resolution_agents_page
    label: Resolution agents
    description: "The resolution agents and searches compared on held-out scenarios."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'metrics')
      - source('results', 'resolution_attempt_clearances')
      - source('results', 'resolution_attempts')
      - source('results', 'resolution_curves')
      - source('results', 'runs')

  - name: runs_page
    label: Runs
    description: "Every run of a job, and their held-out figures side by side."
    type: dashboard
    owner: *owner
    depends_on:
      - source('results', 'metrics')
      - source('results', 'runs')

  - name: sectors_page
    label: Sector load
    description: "How busy each open sector was."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('flights')
      - ref('sector_entry_counts')
      - ref('sector_occupancy')
      - ref('stg_sector_volumes')

  - name: sql_page
    label: SQL
    description: "Any read-only query, with the schema and worked examples to hand."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('flights')

  - name: traffic_page
    label: Traffic
    description: "The day's traffic on a map, at a selected time of the user's choice."
    type: dashboard
    owner: *owner
    depends_on:
      - ref('encounters')
      - ref('flights')
      - ref('open_sector_visits')
      - ref('resampled_points')
