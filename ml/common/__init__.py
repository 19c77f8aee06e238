"""Job drivers, splits, sampling and evaluation that all jobs share."""
