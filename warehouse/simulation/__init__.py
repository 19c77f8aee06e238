"""A seeded traffic simulator with known ground truth, whose output is plain input files."""
