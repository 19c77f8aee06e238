"""The numba kernels that evaluate clearances incrementally and extract agent features."""
