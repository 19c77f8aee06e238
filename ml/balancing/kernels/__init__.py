"""numba kernels over the arrays of a `BalancingProblem`."""
