"""Runs a balancing method. Every method gets the same time limit and the same lower bound."""

import pkgutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from ml.balancing.bound import LagrangianRelaxation, compute_min_overload, solve_relaxation
from ml.balancing.deadline import SearchDeadline
from ml.balancing.kernels.annealing import RowPenalties, StageParameters, anneal_stage
from ml.balancing.kernels.options import list_option_rows
from ml.balancing.kernels.problem import UNLIMITED_CAPACITY, USAGE_DTYPE, BalancingProblem
from ml.balancing.methods import METHOD_SOLVERS
from ml.balancing.reduction import encode_keys, reduce_problem
from ml.balancing.solution import (
    BalancingSolution,
    compute_gap_pct,
    compute_overload_penalty,
    schedule_first_served,
)
from warehouse.settings.balancing import BalancingSettings

OVERLOAD_BOUND_TIME_FRACTION = 0.15
COST_BOUND_TIME_FRACTION = 0.4


@dataclass(frozen=True)
class SearchContext:
    """The settings, deadline and bounds that every method receives."""

    settings: BalancingSettings
    deadline: SearchDeadline
    relaxation: LagrangianRelaxation
    model_directory: Path | None = None
    """The directory that `train balancing` wrote, for the `neural` method."""
    min_overload: int = 0
    """A lower bound on any schedule's overload."""

    def tighten_bounds(
        self, problem: BalancingProblem, solution: BalancingSolution
    ) -> BalancingSolution:
        """Return `solution` with the higher of its bounds and this context's."""
        relaxation_bound = problem.round_bound(self.relaxation.lower_bound)
        return replace(
            solution,
            lower_bound=max(solution.lower_bound, relaxation_bound),
            min_overload=max(solution.min_overload, self.min_overload),
        )

    def is_target_reached(self, problem: BalancingProblem, solution: BalancingSolution) -> bool:
        """Return whether `solution` is valid and proved to be within `target_gap_pct`."""
        lower_bound = self.tighten_bounds(problem, solution).lower_bound
        gap_pct = compute_gap_pct(problem.compute_cost(solution.delays), lower_bound)
        is_within_gap = gap_pct <= self.settings.target_gap_pct
        return is_within_gap and not problem.compute_overload(solution.delays)


def start_search(
    problem: BalancingProblem, settings: BalancingSettings, model_directory: Path | None = None
) -> SearchContext:
    """Start the time limit, and compute the lower bounds on the overload and cost of `problem`."""
    _compile_kernels()
    deadline, min_overload = SearchDeadline(settings.time_limit_s), 0
    if problem.compute_overload(schedule_first_served(problem)):
        overload_deadline = deadline.allocate_fraction(OVERLOAD_BOUND_TIME_FRACTION)
        min_overload = compute_min_overload(problem, overload_deadline)
    cost_deadline = deadline.allocate_fraction(COST_BOUND_TIME_FRACTION)
    relaxation = solve_relaxation(problem, compute_overload_penalty(problem), cost_deadline)
    return SearchContext(settings, deadline, relaxation, model_directory, min_overload)


def solve_problem(
    problem: BalancingProblem, settings: BalancingSettings, model_directory: Path | None = None
) -> BalancingSolution:
    """Return the best schedule that `settings.method` finds in its time limit, with its bounds."""
    problem, fixed_overload = _absorb_fixed_overload(problem)
    if not problem.compute_overload(problem.min_delays):
        min_cost = problem.compute_cost(problem.min_delays)
        return BalancingSolution(problem.min_delays, min_cost, fixed_overload)
    # The import precedes `start_search`, so that it does not count against the time limit.
    solver = pkgutil.resolve_name(METHOD_SOLVERS[settings.method])
    context = start_search(problem, settings, model_directory)
    solution = context.tighten_bounds(problem, solver(problem, context))
    return replace(solution, min_overload=solution.min_overload + fixed_overload)


def _absorb_fixed_overload(problem: BalancingProblem) -> tuple[BalancingProblem, int]:
    """Return `problem` with capacities raised to the fixed flights' loads, and the total raise."""
    fixed_keys = encode_keys(problem, problem.min_delays)[problem.min_delays == problem.max_delays]
    _, rows = list_option_rows(problem, fixed_keys, problem.capacities < UNLIMITED_CAPACITY)
    capacities = np.maximum(
        problem.capacities, np.bincount(rows, minlength=len(problem.capacities))
    )
    return problem._replace(capacities=capacities), int((capacities - problem.capacities).sum())


@cache
def _compile_kernels() -> None:
    """Solve a one-flight problem, so that JIT compilation does not count against the time limit."""
    zeros, ones = np.zeros(1, np.int64), np.ones(1)
    problem = BalancingProblem(
        np.zeros(2, np.int64), np.zeros(0, USAGE_DTYPE), zeros, zeros, ones, zeros, ones, ones
    )
    solve_relaxation(problem, 1.0, SearchDeadline(60))
    options = reduce_problem(problem, schedule_first_served(problem)).options
    parameters = StageParameters(*np.ones(9).tolist())
    anneal_stage(options, RowPenalties(ones, ones, ones), zeros[:0], parameters, 1, 0)
