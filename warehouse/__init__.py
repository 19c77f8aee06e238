"""The warehouse: storage, readers, settings and airspace kernels."""
