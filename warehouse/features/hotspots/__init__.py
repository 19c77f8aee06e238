"""Kernels that detect and measure hotspots in observed or predicted traffic."""
