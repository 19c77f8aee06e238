"""The `scip` method: the integer program, warm-started from first served. Exact on small cases."""

import numpy as np

from ml.balancing.integer_program import IntegerProgram
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.reduction import encode_keys, find_candidate_keys, merge_keys, reduce_problem
from ml.balancing.search import SearchContext
from ml.balancing.solution import BalancingSolution, repair_schedule, schedule_first_served

MAX_COLUMNS = 200_000
"""A larger program is truncated to each flight's shortest delays, and then proves no bound."""


def solve_with_scip(problem: BalancingProblem, context: SearchContext) -> BalancingSolution:
    """Return SCIP's best schedule at the deadline, with its bounds unless columns were dropped."""
    initial_delays = schedule_first_served(problem)
    zero_prices = np.zeros(len(problem.capacities))
    keys = find_candidate_keys(problem, zero_prices, np.inf, len(problem.costs))
    is_truncated = len(keys) > MAX_COLUMNS
    if is_truncated:
        flights, delays = np.divmod(keys, len(problem.costs))
        extra_delays = delays - problem.min_delays[flights]
        keys = keys[extra_delays < max(np.partition(extra_delays, MAX_COLUMNS)[MAX_COLUMNS], 1)]
    reduced = reduce_problem(problem, merge_keys(keys, encode_keys(problem, initial_delays)))
    program = IntegerProgram(problem, reduced, initial_delays)
    delays = repair_schedule(
        problem, program.find_schedule(context.deadline, context.settings.seed)
    )
    statistics = {"scip_nodes": float(program.model.getNTotalNodes())}
    if is_truncated:
        return BalancingSolution(delays, statistics=statistics)
    return BalancingSolution(delays, program.lower_bound, program.min_overload, statistics)
