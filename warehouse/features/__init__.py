"""The kernels that dbt Python models call."""
