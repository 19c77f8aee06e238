"""Simulated annealing over a reduced problem, with capacities as adaptive penalties."""

from typing import NamedTuple

import numpy as np

from ml.balancing.kernels.options import OptionMatrix
from warehouse.core.jit import Floats, Ints, kernel

MAX_ENERGY_GAP = 7
"""An option that costs this many temperatures more than the best is never sampled."""
MAX_SKIPPED_SWEEPS = 8
"""A flight whose option has no close alternative is skipped for up to this many sweeps."""


class RowPenalties(NamedTuple):
    """The terms of each row's cost per flight: its price, raised if it is full, else lowered."""

    prices: Floats
    surcharges: Floats
    """They rise while the row is overloaded."""
    discounts: Floats
    """They rise while the row has slack, which an optimal schedule avoids if it has a price."""


class StageParameters(NamedTuple):
    """The parameters of one annealing stage. All but the ratios are in units of cost."""

    temperature: float
    spread: float
    spread_ratio: float
    """A row's cost differs from its price by at least `spread` + `spread_ratio` * price."""
    price_step: float
    """A price's change per sweep: up if its row is overloaded, and down if it has slack."""
    surcharge_step: float
    discount_step: float
    growth_ratio: float
    """A surcharge's relative growth per sweep, which makes a persistent overload expensive."""
    decay_ratio: float
    """The relative decay of a surcharge or discount in each sweep that does not raise it."""
    max_penalty: float
    """The maximum of a row's cost per flight."""


@kernel
def anneal_stage(
    options: OptionMatrix,
    penalties: RowPenalties,
    selected_options: Ints,
    parameters: StageParameters,
    sweep_count: int,
    seed: int,
) -> Ints:
    """Resample each flight's option `sweep_count` times, updating the arrays in place.

    Return the best value of `selected_options` seen, with each overload costing `max_penalty`.
    """
    option_offsets, costs, row_offsets, rows, capacities = options
    np.random.seed(seed)
    row_count = len(capacities)
    excess, cost = np.empty(row_count, np.int64), 0.0
    for row in range(row_count):
        excess[row] = -capacities[row]
    for option in selected_options:
        cost += costs[option]
        for entry in range(row_offsets[option], row_offsets[option + 1]):
            excess[rows[entry]] += 1
    full_costs, slack_costs, row_costs = (
        np.empty(row_count),
        np.empty(row_count),
        np.empty(row_count),
    )
    # First each option's penalized cost, and then its cumulative sampling weight.
    totals = np.empty(len(costs))
    resume_sweeps = np.zeros(len(selected_options), np.int32)
    best_options, best_cost = selected_options.copy(), np.inf

    for sweep in range(sweep_count):
        overload = 0
        _update_penalties(penalties, excess, parameters, full_costs, slack_costs)
        for row in range(row_count):
            overload += max(excess[row], 0)
            row_costs[row] = full_costs[row] if excess[row] >= 0 else slack_costs[row]
        penalized_cost = cost + overload * parameters.max_penalty
        if penalized_cost < best_cost:
            best_options, best_cost = selected_options.copy(), penalized_cost

        for flight in range(len(selected_options)):
            if resume_sweeps[flight] > sweep:
                continue
            old_option = selected_options[flight]
            for entry in range(row_offsets[old_option], row_offsets[old_option + 1]):
                row = rows[entry]
                excess[row] -= 1
                row_costs[row] = full_costs[row] if excess[row] >= 0 else slack_costs[row]
            min_total, second_total, new_option = np.inf, np.inf, old_option
            for option in range(option_offsets[flight], option_offsets[flight + 1]):
                total = costs[option]
                for entry in range(row_offsets[option], row_offsets[option + 1]):
                    total += row_costs[rows[entry]]
                totals[option] = total
                second_total = min(second_total, max(total, min_total))
                if total < min_total:
                    min_total, new_option = total, np.int64(option)
            second_gap = (second_total - min_total) / parameters.temperature
            if second_gap < MAX_ENERGY_GAP:
                weight = 0.0
                for option in range(option_offsets[flight], option_offsets[flight + 1]):
                    energy_gap = (totals[option] - min_total) / parameters.temperature
                    weight += np.exp(-energy_gap) if energy_gap < MAX_ENERGY_GAP else 0.0
                    totals[option] = weight
                weight *= np.random.random()
                new_option = np.int64(option_offsets[flight])
                while totals[new_option] < weight:
                    new_option += 1
            elif new_option == old_option:
                resume_sweeps[flight] = sweep + int(min(second_gap / 3, MAX_SKIPPED_SWEEPS))
            selected_options[flight] = new_option
            cost += costs[new_option] - costs[old_option]
            for entry in range(row_offsets[new_option], row_offsets[new_option + 1]):
                row = rows[entry]
                excess[row] += 1
                row_costs[row] = full_costs[row] if excess[row] >= 0 else slack_costs[row]
    return best_options


@kernel
def _update_penalties(
    penalties: RowPenalties,
    excess: Ints,
    parameters: StageParameters,
    full_costs: Floats,
    slack_costs: Floats,
) -> None:
    """Update `penalties` by one step, and fill in each row's cost when full and with slack."""
    prices, surcharges, discounts = penalties
    decay, growth = 1 - parameters.decay_ratio, 1 + parameters.growth_ratio
    max_penalty = parameters.max_penalty
    for row in range(len(excess)):
        row_excess, surcharge, discount = excess[row], surcharges[row], discounts[row]
        price = min(
            max(prices[row] + parameters.price_step * np.sign(row_excess), 0.0), max_penalty
        )
        surcharge = (
            surcharge * growth + parameters.surcharge_step if row_excess > 0 else surcharge * decay
        )
        discount = discount + parameters.discount_step if row_excess < 0 else discount * decay
        prices[row] = price
        surcharges[row], discounts[row] = min(surcharge, max_penalty), min(discount, price)
        spread = parameters.spread + parameters.spread_ratio * price
        full_costs[row] = min(price + spread + surcharge, max_penalty)
        slack_costs[row] = max(price - spread - discount, 0.0)
