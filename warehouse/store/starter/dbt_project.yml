# Your dbt project. SQL files in models/ can ref() any Sectorwise model.
name: workspace
profile: sectorwise

flags:
  send_anonymous_usage_stats: false
