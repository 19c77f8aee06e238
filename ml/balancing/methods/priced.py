"""The default `priced` method: annealing around the relaxation's prices, in lengthening rounds."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from ml.balancing.annealer import run_annealing
from ml.balancing.integer_program import IntegerProgram
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.reduction import encode_keys, find_candidate_keys, merge_keys, reduce_problem
from ml.balancing.search import SearchContext
from ml.balancing.solution import (
    BalancingSolution,
    repair_schedule,
    schedule_first_served,
    select_best_schedule,
)
from warehouse.core.jit import Ints

MIN_ROUND_TIME_FRACTION = 0.15
"""No round starts with less than this fraction of the time limit left, as it could not improve."""
# SCIP runs only within these limits on movable flights, candidate delays and presolved options.
MAX_SCIP_FLIGHTS, MAX_SCIP_KEYS, MAX_SCIP_OPTIONS = 3000, 50_000, 3000
SCIP_NODE_LIMIT = 200
SCIP_TIME_FRACTION = 0.2


def solve_priced(problem: BalancingProblem, context: SearchContext) -> BalancingSolution:
    """Anneal on each thread for `settings.rounds` rounds, or until the target gap or deadline."""
    settings = context.settings
    best = BalancingSolution(schedule_first_served(problem))
    with ThreadPoolExecutor(settings.threads) as pool:
        for round_index in range(settings.rounds):
            if context.is_target_reached(problem, best):
                break
            run_with_seed = partial(
                run_annealing, problem, context, settings.sweeps * 3**round_index
            )
            seeds = [(settings.seed, round_index, thread) for thread in range(settings.threads)]
            delays = select_best_schedule(problem, best.delays, *pool.map(run_with_seed, seeds))
            best = replace(best, delays=delays)
            if round_index == 0 and not context.is_target_reached(problem, best):
                best = _close_gap_with_scip(problem, context, delays)
            min_overload = context.tighten_bounds(problem, best).min_overload
            is_overload_minimal = 0 < problem.compute_overload(best.delays) <= min_overload
            if (
                is_overload_minimal
                or context.deadline.elapsed_fraction > 1 - MIN_ROUND_TIME_FRACTION
            ):
                break
    return best


def _close_gap_with_scip(
    problem: BalancingProblem, context: SearchContext, delays: Ints
) -> BalancingSolution:
    """Improve `delays` with SCIP if `problem` is small, where the relaxation's bound is weakest.

    A delay whose reduced cost exceeds the gap is in no better schedule. Only those are excluded,
    so SCIP's bound holds for the full problem.
    """
    if np.sum(problem.min_delays < problem.max_delays) > MAX_SCIP_FLIGHTS:
        return BalancingSolution(delays)
    gap = problem.compute_cost(delays) - context.relaxation.lower_bound
    margin = np.inf if problem.compute_overload(delays) else gap + 1e-6
    keys = find_candidate_keys(problem, context.relaxation.prices, margin, len(problem.costs))
    if len(keys) > MAX_SCIP_KEYS:
        return BalancingSolution(delays)
    reduced = reduce_problem(problem, merge_keys(keys, encode_keys(problem, delays)))
    if len(reduced.flights) > MAX_SCIP_OPTIONS:
        return BalancingSolution(delays)
    program = IntegerProgram(problem, reduced, delays)
    program.model.setParam("limits/totalnodes", SCIP_NODE_LIMIT)
    deadline = context.deadline.allocate_fraction(SCIP_TIME_FRACTION)
    delays = repair_schedule(problem, program.find_schedule(deadline, context.settings.seed))
    return BalancingSolution(delays, program.lower_bound, program.min_overload)
