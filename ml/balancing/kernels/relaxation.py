"""Primal-dual steps on the linear relaxation, in which a flight may split between delays."""

import numpy as np

from ml.balancing.kernels.options import OptionMatrix
from warehouse.core.jit import Floats, kernel


@kernel
def run_primal_dual_steps(
    options: OptionMatrix,
    shares: Floats,
    prices: Floats,
    max_prices: Floats,
    dual_weight: float,
    step_count: int,
) -> None:
    """Move the options' `shares` and the rows' `prices` towards the optimum, in place.

    This is the primal-dual hybrid gradient method with diagonal step sizes. `dual_weight` scales
    a price's step relative to a share's, in units of cost.
    """
    option_offsets, costs, row_offsets, rows, capacities = options
    share_steps, price_steps = np.empty(len(option_offsets) - 1), np.ones(len(capacities))
    for flight in range(len(share_steps)):
        max_row_count = 1.0
        for option in range(option_offsets[flight], option_offsets[flight + 1]):
            max_row_count = max(max_row_count, row_offsets[option + 1] - row_offsets[option])
        share_steps[flight] = 1 / (dual_weight * max_row_count)
    for row in rows:
        price_steps[row] += 1
    for row in range(len(capacities)):
        price_steps[row] = dual_weight / price_steps[row]

    unprojected, loads = np.empty(len(shares)), np.zeros(len(capacities))
    for _ in range(step_count):
        for flight in range(len(share_steps)):
            start, stop = option_offsets[flight], option_offsets[flight + 1]
            max_unprojected = -np.inf
            for option in range(start, stop):
                priced_cost = costs[option]
                for entry in range(row_offsets[option], row_offsets[option + 1]):
                    priced_cost += prices[rows[entry]]
                unprojected[option] = shares[option] - share_steps[flight] * priced_cost
                max_unprojected = max(max_unprojected, unprojected[option])
            # Project onto the simplex, by raising a threshold until the active set is stable.
            threshold, previous_count = max_unprojected - 1, 0
            while True:
                active_sum, active_count = 0.0, 0
                for option in range(start, stop):
                    if unprojected[option] > threshold:
                        active_sum += unprojected[option]
                        active_count += 1
                threshold = max(threshold, (active_sum - 1) / active_count)
                if active_count in (1, previous_count):
                    break
                previous_count = active_count
            for option in range(start, stop):
                share = max(unprojected[option] - threshold, 0.0)
                extrapolated_share = 2 * share - shares[option]
                shares[option] = share
                if extrapolated_share != 0:
                    for entry in range(row_offsets[option], row_offsets[option + 1]):
                        loads[rows[entry]] += extrapolated_share
        for row in range(len(capacities)):
            price = prices[row] + price_steps[row] * (loads[row] - capacities[row])
            prices[row] = min(max(price, 0.0), max_prices[row])
            loads[row] = 0
