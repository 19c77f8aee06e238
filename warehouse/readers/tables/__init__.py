"""Readers that present CSV, Parquet, JSON, workbooks and GIS files as tables."""
