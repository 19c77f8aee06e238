"""Generates and presolves *options*: the candidate delays of each flight, with their rows.

A *key* identifies an option as `flight * len(problem.costs) + delay`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.balancing.kernels.problem import BalancingProblem, get_row_range, scan_delays
from warehouse.core.jit import Floats, Ints, kernel

type Mask = NDArray[np.bool_]
type Indices = NDArray[np.uint32]  # Unsigned, so that numba does not test for negative indices.


class OptionMatrix(NamedTuple):
    """The sparse constraint matrix of the flights with several options and the contested rows."""

    option_offsets: Indices
    """The n-th such flight has the options from `option_offsets[n]` to `option_offsets[n + 1]`."""
    costs: Floats
    row_offsets: Indices
    rows: Indices
    """Option o counts in `rows[row_offsets[o]:row_offsets[o + 1]]`."""
    capacities: Ints
    """Each row's capacity, less the load of the flights that have a single option."""


@kernel
def price_flights(
    problem: BalancingProblem, prices: Floats, margin: float, max_options: int
) -> tuple[Floats, Ints]:
    """Return each flight's minimum priced cost, and the keys of the delays within `margin` of it.

    The margin is narrowed for a flight that would have more than `max_options` keys.
    """
    flight_count, delay_count = len(problem.min_delays), len(problem.costs)
    min_costs, priced_costs = np.empty(flight_count), np.empty(delay_count)
    keys, key_count = np.empty(flight_count * max_options, np.int64), 0
    for flight in range(flight_count):
        start_delay = problem.min_delays[flight]
        stop_delay = scan_delays(problem, flight, prices, margin, priced_costs)
        min_costs[flight] = priced_costs[start_delay:stop_delay].min()
        first_key_index, flight_margin = key_count, margin
        while True:
            key_count, option_count = first_key_index, 0
            for delay in range(start_delay, stop_delay):
                reduced_cost = priced_costs[delay] - min_costs[flight]
                if reduced_cost <= flight_margin and priced_costs[delay] < np.inf:
                    option_count += 1
                    if option_count <= max_options:
                        keys[key_count] = flight * delay_count + delay
                        key_count += 1
            if option_count <= max_options or flight_margin < 1e-3:
                break
            flight_margin *= 0.8
    return min_costs, keys[:key_count]


@kernel
def list_option_rows(problem: BalancingProblem, keys: Ints, row_mask: Mask) -> tuple[Ints, Ints]:
    """Return the rows of `row_mask` in which each of `keys` counts, as CSR offsets and indices."""
    row_offsets, rows = np.zeros(len(keys) + 1, np.int64), np.empty(0, np.int64)
    # The first pass counts the entries, and the second writes them.
    for is_writing in (False, True):
        entry_count = 0
        for option in range(len(keys)):
            flight, delay = divmod(keys[option], len(problem.costs))
            for index in range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1]):
                start_row, stop_row = get_row_range(problem.usages[index], delay, delay)
                for row in range(start_row, stop_row):
                    if row_mask[row]:
                        if is_writing:
                            rows[entry_count] = row
                        entry_count += 1
            row_offsets[option + 1] = entry_count
        if not is_writing:
            rows = np.empty(entry_count, np.int64)
    return row_offsets, rows


@kernel
def presolve_options(
    flights: Ints, row_offsets: Ints, rows: Ints, capacities: Ints
) -> tuple[Mask, Mask]:
    """Return masks of the undominated options, whose `flights` are sorted, and the contested rows.

    A row is contested if some choice of options overloads it. An option is dominated if it counts
    in every contested row of an earlier, cheaper option of its flight.
    """
    option_count, row_count = len(flights), len(capacities)
    is_retained, is_contested = np.ones(option_count, np.bool_), np.ones(row_count, np.bool_)
    option_loads, flight_max_loads = np.zeros(row_count, np.int64), np.zeros(row_count, np.int64)
    for _ in range(3):
        max_loads, start = np.zeros(row_count, np.int64), 0
        while start < option_count:
            stop = start + 1
            while stop < option_count and flights[stop] == flights[start]:
                stop += 1
            for option in range(start, stop):
                if not is_retained[option]:
                    continue
                for entry in range(row_offsets[option], row_offsets[option + 1]):
                    option_loads[rows[entry]] += 1
                for earlier in range(start, option):
                    if is_retained[earlier] and _is_covered(
                        rows, row_offsets, earlier, is_contested, option_loads
                    ):
                        is_retained[option] = False
                        break
                for entry in range(row_offsets[option], row_offsets[option + 1]):
                    row = rows[entry]
                    if is_retained[option]:
                        flight_max_loads[row] = max(flight_max_loads[row], option_loads[row])
                    option_loads[row] = 0
            for entry in range(row_offsets[start], row_offsets[stop]):
                max_loads[rows[entry]] += flight_max_loads[rows[entry]]
                flight_max_loads[rows[entry]] = 0
            start = stop
        for row in range(row_count):
            is_contested[row] = max_loads[row] > capacities[row]
    return is_retained, is_contested


@kernel
def _is_covered(
    rows: Ints, row_offsets: Ints, option: int, is_contested: Mask, loads: Ints
) -> bool:
    """Return whether `loads` is at least the load of `option` in each of its contested rows."""
    entry, is_covered = row_offsets[option], True
    while is_covered and entry < row_offsets[option + 1]:
        loads[rows[entry]] -= 1
        is_covered = loads[rows[entry]] >= 0 or not is_contested[rows[entry]]
        entry += 1
    for visited_entry in range(row_offsets[option], entry):
        loads[rows[visited_entry]] += 1
    return is_covered
