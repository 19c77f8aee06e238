"""What users see: the command line and the dashboard."""
