"""The tracker: screening, association, altitude checks, smoothing and linking of reports."""
