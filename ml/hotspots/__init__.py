"""Hotspot complexity, ensemble forecasts of hotspots, and their verification."""
