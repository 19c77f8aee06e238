"""Predicts when and how controllers react to conflicts."""
