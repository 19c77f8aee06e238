"""Runs dbt, locally or on Dask, and keeps the build state in the `meta` schema."""
