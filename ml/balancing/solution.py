"""The result of a balancing method, and the greedy heuristics that all methods share."""

from dataclasses import dataclass, field

import numpy as np

from ml.balancing.kernels.greedy import assign_delays_greedily
from ml.balancing.kernels.problem import BalancingProblem, count_loads
from warehouse.core.jit import Ints


@dataclass(frozen=True)
class BalancingSolution:
    """A schedule, with the bounds that its method proved."""

    delays: Ints
    lower_bound: float = 0.0
    """A lower bound on the cost of any valid schedule of the full problem."""
    min_overload: int = 0
    """A lower bound on any schedule's overload. If positive, it proves that none is valid."""
    statistics: dict[str, float] = field(default_factory=dict)
    """Method-specific metrics of the search, by name."""


def compute_gap_pct(cost: float, lower_bound: float) -> float:
    """Return the excess of `cost` over `lower_bound`, as a percentage of `cost`."""
    return 100 * max(cost - lower_bound, 0) / cost if cost > 0 else 0.0


def compute_overload_penalty(problem: BalancingProblem) -> float:
    """Return the cost of one overload during a search: four flights' maximum delay cost."""
    return 4 * max(float(problem.costs[-1]), 360.0)


def select_best_schedule(problem: BalancingProblem, *schedules: Ints) -> Ints:
    """Return the one of `schedules` with the lowest overload, and then the lowest cost."""
    return min(
        schedules,
        key=lambda delays: (problem.compute_overload(delays), problem.compute_cost(delays)),
    )


def schedule_first_served(problem: BalancingProblem) -> Ints:
    """Assign the fixed flights, then the others in take-off order, each to its first free slot."""
    is_movable = problem.min_delays < problem.max_delays
    delays = np.full(len(is_movable), -1)
    flight_order = np.argsort(is_movable, kind="stable")
    assign_delays_greedily(problem, flight_order, delays, np.zeros_like(problem.capacities))
    return delays


def repair_schedule(problem: BalancingProblem, delays: Ints) -> Ints:
    """Return `delays` after single-flight moves that lower overload or delay, until none does."""
    delays, loads = delays.copy(), count_loads(problem, delays)
    # Later take-offs are moved first, which matches the priorities of first-served allocation.
    flight_order = np.flatnonzero(problem.min_delays < problem.max_delays)[::-1].copy()
    while assign_delays_greedily(problem, flight_order, delays, loads):
        pass
    return delays
