"""The list of balancing methods, and those that use no learning."""

METHOD_SOLVERS = {
    "priced": "ml.balancing.methods.priced:solve_priced",
    "first-served": "ml.balancing.methods.first_served:solve_first_served",
    "scip": "ml.balancing.methods.scip:solve_with_scip",
    "nn-dcb": "ml.balancing.neural.nn_dcb:solve_with_nn_dcb",
    "neural": "ml.balancing.neural.solver:solve_with_networks",
}
"""By method: `(BalancingProblem, SearchContext) -> BalancingSolution`.

Each is imported on use, so that only the learned methods import torch.
"""
