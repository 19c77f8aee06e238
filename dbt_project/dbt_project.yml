name: sectorwise
require-dbt-version: ">=1.12.0"

on-run-start: "{{ sectorwise.create_plan_matching_macro() }}; {{ sectorwise.comment_on_sources() }}"
on-run-end: "{{ sectorwise.drop_obsolete_models(results) }}"

models:
  sectorwise:
    +materialized: table
    +post-hook: "{{ sectorwise.record_digests() }}"
    staging:
      +schema: staging
    intermediate:
      +schema: intermediate
    marts:
      +schema: marts
    features:
      +schema: features
    reporting:
      +schema: reporting
      +materialized: view
