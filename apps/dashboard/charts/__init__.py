"""Altair charts that pages share."""
