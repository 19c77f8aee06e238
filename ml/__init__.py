"""Jobs that read features, compute, and write results back: a package per job."""
