"""Demand and capacity balancing by ground delay."""
