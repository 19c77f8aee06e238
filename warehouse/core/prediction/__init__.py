"""The point-mass trajectory predictor."""
