"""The balancing problem as arrays, and the effect of one flight's delay on its constraints.

A *row* is one capacity constraint: the entries into an open sector in one window, or its occupancy
at one minute. The rows of a sector that share a window length and step are contiguous and in time
order, so a sector visit always counts in a range of rows, which shifts as the flight is delayed.
A *usage* describes that range. Rolling windows, occupancy and opening schemes all have this form,
and its size does not depend on the maximum delay.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.core.jit import Floats, Ints, kernel

UNLIMITED_CAPACITY = 1_000_000
"""The capacity of a row for which none is in force."""

# With a delay d from first_delay to last_delay, a flight counts once in each row from first_row to
# last_row for which  from_min + d <= (row - first_row) * step_min <= to_min + d.
USAGE_FIELDS = (
    "first_row", "last_row", "step_min", "from_min", "to_min", "first_delay", "last_delay",
)  # fmt: skip
USAGE_DTYPE = np.dtype([(name, np.int32) for name in USAGE_FIELDS])


class BalancingProblem(NamedTuple):
    """The choice of a delay per flight that minimises cost, with every row within its capacity.

    Flights are in take-off order. Delays are whole minutes, and a *schedule* is an array of them.
    """

    usage_offsets: Ints
    """Flight f has `usages[usage_offsets[f]:usage_offsets[f + 1]]`."""
    usages: NDArray[np.void]
    min_delays: Ints
    max_delays: Ints
    """Equal to `min_delays` for a flight that cannot be moved."""
    costs: Floats
    """The cost of each delay from zero up, strictly increasing."""
    capacities: Ints
    departs_min: Floats
    arrives_min: Floats
    """Each flight's planned take-off and last exit from a sector, in minutes since 1970."""

    def compute_cost(self, delays: Ints) -> float:
        """Return the total cost of `delays`."""
        return float(self.costs[delays].sum())

    def round_bound(self, bound: float) -> float:
        """Return `bound` less a floating-point tolerance, rounded up if all costs are integers."""
        bound = max(bound - 1e-6 - 1e-9 * bound, 0.0)
        return float(np.ceil(bound)) if np.all(self.costs % 1 == 0) else bound

    def compute_overload(self, delays: Ints) -> int:
        """Return the load above capacity under `delays`, summed over the rows."""
        return int(np.maximum(count_loads(self, delays) - self.capacities, 0).sum())


@kernel
def get_row_range(usage: np.void, first_delay: int, last_delay: int) -> tuple[int, int]:
    """Return the half-open range of rows where `usage` counts at any delay of the closed range."""
    first_delay = max(first_delay, usage["first_delay"])
    last_delay = min(last_delay, usage["last_delay"])
    if first_delay > last_delay:
        return 0, 0
    first_offset = max(0, -((-usage["from_min"] - first_delay) // usage["step_min"]))
    last_offset = (usage["to_min"] + last_delay) // usage["step_min"]
    first_row = usage["first_row"]
    return first_row + first_offset, min(first_row + last_offset, usage["last_row"]) + 1


@kernel
def get_delay_range(usage: np.void, row: int) -> tuple[int, int]:
    """Return the half-open range of delays at which `usage` counts in `row`."""
    row_offset_min = (row - usage["first_row"]) * usage["step_min"]
    return (
        max(row_offset_min - usage["to_min"], usage["first_delay"]),
        min(row_offset_min - usage["from_min"], usage["last_delay"]) + 1,
    )


@kernel
def add_flight_load(
    problem: BalancingProblem, flight: int, delay: int, loads: Ints, increment: int
) -> None:
    """Add `increment` to `loads` in each row that `flight` uses at `delay`; -1 removes it."""
    for index in range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1]):
        start_row, stop_row = get_row_range(problem.usages[index], delay, delay)
        for row in range(start_row, stop_row):
            loads[row] += increment


@kernel
def count_loads(problem: BalancingProblem, delays: Ints) -> Ints:
    """Return the load of every row under the schedule `delays`."""
    loads = np.zeros(len(problem.capacities), np.int64)
    for flight in range(len(delays)):
        add_flight_load(problem, flight, delays[flight], loads, 1)
    return loads


@kernel
def scan_delays(
    problem: BalancingProblem, flight: int, prices: Floats, margin: float, priced_costs: Floats
) -> int:
    """Fill `priced_costs` with each delay's cost plus its rows' `prices`; return the stop delay.

    Delays from the stop on cost over `margin` more than the best. A delay at which `flight` leaves
    no priced row is dominated by the previous minute, and gets infinity.
    """
    min_delay, max_delay = problem.min_delays[flight], problem.max_delays[flight]
    usages, costs = problem.usages, problem.costs
    usage_indices = range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1])
    best_cost, price_sum = np.inf, 0.0
    start, chunk_size = min_delay, 32
    # Most flights have a short best delay, so the delays are scanned in chunks that double in size.
    while start <= max_delay and costs[start] <= best_cost + margin:
        stop = min(start + chunk_size, max_delay + 1)
        # By delay: the change in `price_sum`, and whether the flight leaves a priced row.
        events = np.zeros((2, stop - start + 1))
        for index in usage_indices:
            start_row, stop_row = get_row_range(usages[index], max(start - 1, min_delay), stop - 1)
            for row in range(start_row, stop_row):
                if prices[row] > 0:
                    entry_delay, exit_delay = get_delay_range(usages[index], row)
                    if entry_delay >= start or start == min_delay:
                        events[0, max(entry_delay - start, 0)] += prices[row]
                    if exit_delay < stop:
                        events[0, exit_delay - start] -= prices[row]
                        events[1, exit_delay - start] = 1
        for delay in range(start, stop):
            price_sum += events[0, delay - start]
            is_candidate = delay == min_delay or events[1, delay - start] > 0
            priced_costs[delay] = costs[delay] + price_sum if is_candidate else np.inf
            best_cost = min(best_cost, priced_costs[delay])
        start, chunk_size = stop, 2 * chunk_size
    return start
