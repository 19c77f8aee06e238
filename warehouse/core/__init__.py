"""Array code that dbt models, the simulator and jobs share. It imports no storage code."""
