"""Loads users' files into the raw tables. Each format converts a file to the plain layouts."""
