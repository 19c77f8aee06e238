"""Finds the full rows that prevent each delayed flight from taking a shorter delay."""

import numpy as np

from ml.balancing.kernels.problem import (
    BalancingProblem,
    add_flight_load,
    count_loads,
    get_row_range,
)
from warehouse.core.jit import Ints, kernel


@kernel
def find_blocking_rows(problem: BalancingProblem, delays: Ints) -> Ints:
    """Return records of (flight, row, first delay, last delay): those delays overload that row."""
    loads = count_loads(problem, delays)
    # Record 0 is a sentinel, which gives numba the list's type.
    records, last_record_by_row = [(0, 0, 0, 0)], np.zeros(len(loads), np.int64)
    for flight in range(len(delays)):
        if delays[flight] == problem.min_delays[flight]:
            continue
        add_flight_load(problem, flight, delays[flight], loads, -1)
        for delay in range(problem.min_delays[flight], delays[flight]):
            for index in range(problem.usage_offsets[flight], problem.usage_offsets[flight + 1]):
                start_row, stop_row = get_row_range(problem.usages[index], delay, delay)
                for row in range(start_row, stop_row):
                    loads[row] += 1
                    if loads[row] <= problem.capacities[row]:
                        continue
                    record_index = last_record_by_row[row]
                    blocked_flight, _, first_delay, last_delay = records[record_index]
                    if record_index and blocked_flight == flight and last_delay >= delay - 1:
                        records[record_index] = (flight, row, first_delay, delay)
                    else:
                        last_record_by_row[row] = len(records)
                        records.append((flight, row, delay, delay))
            add_flight_load(problem, flight, delay, loads, -1)
        add_flight_load(problem, flight, delays[flight], loads, 1)
    return np.array(records)[1:]
