"""Trajectory prediction learned from flown tracks."""
