"""The `first-served` method: first planned, first served, the operational baseline."""

from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.search import SearchContext
from ml.balancing.solution import BalancingSolution, schedule_first_served


def solve_first_served(problem: BalancingProblem, context: SearchContext) -> BalancingSolution:
    """Return the greedy schedule in take-off order. `context` is unused."""
    return BalancingSolution(schedule_first_served(problem))
