"""Greedy assignment: each flight in turn takes its shortest delay that overloads no row."""

import numpy as np

from ml.balancing.kernels.problem import (
    BalancingProblem,
    add_flight_load,
    get_row_range,
    scan_delays,
)
from warehouse.core.jit import Floats, Ints, kernel


@kernel
def assign_delays_greedily(
    problem: BalancingProblem, flight_order: Ints, delays: Ints, loads: Ints
) -> int:
    """Give each flight of `flight_order` the shortest of the delays that add the least overload.

    Update `delays` and `loads` in place, and return the number of delays that changed. A flight
    whose delay is -1 is not yet in `loads`; any other is removed first, so it can only improve.
    """
    full_row_price = problem.costs[-1] + 1
    prices, priced_costs = np.zeros(len(loads)), np.empty(len(problem.costs))
    for row in range(len(loads)):
        prices[row] = full_row_price * (loads[row] >= problem.capacities[row])
    changed_count = 0
    for flight in flight_order:
        old_delay = delays[flight]
        if old_delay >= 0:
            add_flight_load(problem, flight, old_delay, loads, -1)
            _update_row_prices(problem, flight, old_delay, loads, prices)
        stop_delay = scan_delays(problem, flight, prices, 0.0, priced_costs)
        best_delay = problem.min_delays[flight]
        for delay in range(best_delay + 1, stop_delay):
            if priced_costs[delay] < priced_costs[best_delay]:
                best_delay = delay
        # A flight that re-enters a sector within one window counts twice there, which the prices
        # do not reflect. If the exact overload is higher than the priced one, try every delay.
        min_overload = _count_added_overload(problem, flight, best_delay, loads)
        if (
            min_overload * full_row_price
            > priced_costs[best_delay] - problem.costs[best_delay] + 0.5
        ):
            for delay in range(problem.min_delays[flight], problem.max_delays[flight] + 1):
                overload = _count_added_overload(problem, flight, delay, loads)
                if overload < min_overload or (overload == min_overload and delay < best_delay):
                    best_delay, min_overload = delay, overload
        delays[flight] = best_delay
        add_flight_load(problem, flight, best_delay, loads, 1)
        _update_row_prices(problem, flight, best_delay, loads, prices)
        changed_count += best_delay != old_delay
    return changed_count


@kernel
def _update_row_prices(
    problem: BalancingProblem, flight: int, delay: int, loads: Ints, prices: Floats
) -> None:
    """Price each row that `flight` uses at `delay`: above any delay's cost if full, else zero."""
    for index in range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1]):
        start_row, stop_row = get_row_range(problem.usages[index], delay, delay)
        for row in range(start_row, stop_row):
            prices[row] = (problem.costs[-1] + 1) * (loads[row] >= problem.capacities[row])


@kernel
def _count_added_overload(problem: BalancingProblem, flight: int, delay: int, loads: Ints) -> int:
    """Return the overload that `flight` at `delay` would add to `loads`, which are restored."""
    overload = 0
    for index in range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1]):
        start_row, stop_row = get_row_range(problem.usages[index], delay, delay)
        for row in range(start_row, stop_row):
            loads[row] += 1
            overload += loads[row] > problem.capacities[row]
    add_flight_load(problem, flight, delay, loads, -1)
    return overload
