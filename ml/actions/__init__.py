"""Predicts the planning controller's actions on a flight from what is known at sector entry."""
