"""Lagrangian prices for the capacities, and the lower bounds that they prove.

For any non-negative prices, the sum of each flight's minimum priced cost, less the price of all
capacity, is at most the cost of any valid schedule. The prices are optimised on a reduced problem,
but the sum is always over every delay of every flight, so the bound holds for the full problem.
"""

import math
from dataclasses import dataclass

import numpy as np

from ml.balancing.deadline import SearchDeadline
from ml.balancing.kernels.options import list_option_rows, price_flights
from ml.balancing.kernels.problem import UNLIMITED_CAPACITY, BalancingProblem
from ml.balancing.kernels.relaxation import run_primal_dual_steps
from ml.balancing.reduction import EPSILON_PRICE, encode_keys, merge_keys, reduce_problem
from warehouse.core.jit import Floats, Ints

MAX_ROUNDS = 60
STEPS_PER_ROUND = 150
MAX_OPTIONS = 16
CONVERGENCE_TOLERANCE = 3e-4
"""The prices have converged when three rounds raise the bound by less than this fraction."""


@dataclass(frozen=True)
class LagrangianRelaxation:
    """A lower bound, with the row prices that prove it and a fractional schedule."""

    lower_bound: float
    prices: Floats
    keys: Ints
    shares: Floats
    """The share of its flight that each of `keys` has in the fractional schedule."""

    @property
    def price_scale(self) -> float:
        """The mean of the non-zero prices, with a floor."""
        return _compute_price_scale(self.prices)

    def round_schedule(self, problem: BalancingProblem) -> Ints:
        """Return each flight's delay with the largest share."""
        flights, delays = np.divmod(self.keys, len(problem.costs))
        order = np.lexsort((-self.shares, flights))
        return delays[order[np.diff(flights[order], prepend=-1) > 0]]


def compute_min_overload(problem: BalancingProblem, deadline: SearchDeadline) -> int:
    """Return a lower bound on any schedule's overload, from the relaxation with zero costs."""
    zero_cost_problem = problem._replace(costs=np.zeros_like(problem.costs))
    max_price = 16.0
    relaxation = solve_relaxation(zero_cost_problem, max_price, deadline)
    return math.ceil(relaxation.lower_bound / max_price - 1e-4)


def solve_relaxation(
    problem: BalancingProblem, max_price: float, deadline: SearchDeadline
) -> LagrangianRelaxation:
    """Optimise prices of at most `max_price`, which is therefore the cost of one overload."""
    is_limited = problem.capacities < UNLIMITED_CAPACITY
    row_count = len(is_limited)
    prices, is_active = np.zeros(row_count), np.zeros(row_count, np.bool_)
    keys, shares = encode_keys(problem, problem.min_delays), np.ones(len(problem.min_delays))
    best_prices, bounds, margin = prices, [0.0], 8.0
    while True:
        # Only rows that have been overloaded get a price, which keeps the reduced problem small.
        row_offsets, rows = list_option_rows(problem, keys, is_limited)
        loads = np.bincount(rows, np.repeat(shares, np.diff(row_offsets)), row_count)
        is_active |= loads > problem.capacities + (-0.5 if len(bounds) <= 3 else 1e-3)
        trial_prices = prices + EPSILON_PRICE * is_active
        min_costs, candidate_keys = price_flights(problem, trial_prices, margin, MAX_OPTIONS)
        bound = float(min_costs.sum() - (trial_prices * problem.capacities).sum())
        best_prices = prices if bound >= bounds[-1] else best_prices
        bounds.append(max(bound, bounds[-1]))
        has_converged = len(bounds) > 8 and bounds[-1] <= bounds[-4] * (1 + CONVERGENCE_TOLERANCE)
        if has_converged or len(bounds) > MAX_ROUNDS or not deadline.remaining_s:
            return LagrangianRelaxation(bounds[-1], best_prices, keys, shares)

        reduced = reduce_problem(problem, merge_keys(keys, candidate_keys), is_active)
        option_shares, reduced_prices = reduced.to_option_shares(keys, shares), prices[reduced.rows]
        # The reduced problem may be infeasible, so a round raises a price by at most `margin`.
        price_caps = np.minimum(reduced_prices + margin, max_price)
        price_scale = _compute_price_scale(prices)
        run_primal_dual_steps(
            reduced.options,
            option_shares,
            reduced_prices,
            price_caps,
            0.7 * price_scale,
            STEPS_PER_ROUND,
        )
        keys, shares = reduced.to_key_shares(option_shares)
        prices = np.zeros(row_count)
        prices[reduced.rows] = reduced_prices

        capped_count = np.sum((reduced_prices >= price_caps) & (price_caps < max_price))
        if capped_count > 0.02 * np.count_nonzero(prices):
            margin *= 1.5
        elif capped_count <= 0.002 * np.count_nonzero(prices):
            margin = max(0.7 * margin, 0.6 * price_scale)


def _compute_price_scale(prices: Floats) -> float:
    """Return the mean of the non-zero `prices`, and at least 3 (minutes of delay)."""
    return max(float(prices.sum()) / max(int(np.count_nonzero(prices)), 1), 3.0)
