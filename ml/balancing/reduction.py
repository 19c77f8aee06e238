"""Restricts a problem to a subset of its delays, and maps solutions back to full schedules."""

from dataclasses import dataclass

import numpy as np

from ml.balancing.kernels.options import (
    Mask,
    OptionMatrix,
    list_option_rows,
    presolve_options,
    price_flights,
)
from ml.balancing.kernels.problem import UNLIMITED_CAPACITY, BalancingProblem
from warehouse.core.jit import Floats, Ints

EPSILON_PRICE = 1e-12
"""Makes the delay that leaves a row a candidate, and is too small to change a cost."""


@dataclass(frozen=True)
class ReducedProblem:
    """A `BalancingProblem` restricted to some options, and presolved."""

    options: OptionMatrix
    flights: Ints
    """The flight of each option."""
    delays: Ints
    """The delay of each option."""
    rows: Ints
    """The full problem's index of each row of `options`."""
    min_delays: Ints
    """Each flight's shortest retained delay, which is fixed if it is not in `flights`."""
    delay_count: int
    """The number of possible delays, which is the stride of keys."""

    def to_schedule(self, selected_options: Ints) -> Ints:
        """Return every flight's delay, given one option for each flight that has options."""
        delays = self.min_delays.copy()
        delays[self.flights[selected_options]] = self.delays[selected_options]
        return delays

    def find_options(self, keys: Ints) -> Ints:
        """Return, for each of `keys`, its flight's last option at or before its delay, or -1."""
        if not len(self.flights):
            return np.full(len(keys), -1)
        options = np.searchsorted(self.flights * self.delay_count + self.delays, keys, "right") - 1
        return np.where(self.flights[options] == keys // self.delay_count, options, -1)

    def select_options(self, delays: Ints) -> Ints:
        """Return the option that approximates `delays`, for each flight that has options."""
        first_options = self.options.option_offsets[:-1].astype(np.int64)
        flights = self.flights[first_options]
        keys = flights * self.delay_count + delays[flights]
        return np.maximum(self.find_options(keys), first_options)

    def to_option_shares(self, keys: Ints, key_shares: Floats) -> Floats:
        """Return each option's share of its flight, given the `key_shares` of `keys`."""
        options = self.find_options(keys)
        has_option = options >= 0
        shares = np.bincount(options[has_option], key_shares[has_option], len(self.flights))
        return shares.astype(np.float64)

    def to_key_shares(self, option_shares: Floats) -> tuple[Ints, Floats]:
        """Return the keys with positive `option_shares` and of fixed flights, and their shares."""
        option_counts = np.bincount(self.flights, minlength=len(self.min_delays))
        fixed_flights, is_positive = np.flatnonzero(option_counts == 0), option_shares > 0
        flights = np.append(fixed_flights, self.flights[is_positive])
        delays = np.append(self.min_delays[fixed_flights], self.delays[is_positive])
        shares = np.append(np.ones(len(fixed_flights)), option_shares[is_positive])
        return flights * self.delay_count + delays, shares


def encode_keys(problem: BalancingProblem, delays: Ints) -> Ints:
    """Return the sorted keys, each of which encodes a flight and its delay, of a schedule."""
    return np.arange(len(delays)) * len(problem.costs) + delays


def merge_keys(*key_arrays: Ints) -> Ints:
    """Return the sorted union of `key_arrays`, faster than `np.unique` does for sorted inputs."""
    merged = np.sort(np.concatenate(key_arrays), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def find_candidate_keys(
    problem: BalancingProblem, prices: Floats, margin: float, max_options: int
) -> Ints:
    """Return up to `max_options` keys per flight, within `margin` of its minimum priced cost."""
    is_limited = problem.capacities < UNLIMITED_CAPACITY
    return price_flights(problem, prices + EPSILON_PRICE * is_limited, float(margin), max_options)[
        1
    ]


def reduce_problem(
    problem: BalancingProblem, keys: Ints, row_mask: Mask | None = None
) -> ReducedProblem:
    """Restrict `problem` to the sorted `keys`, at least one per flight, and the rows of `row_mask`.

    By default, `row_mask` selects every row that has a capacity.
    """
    row_mask = problem.capacities < UNLIMITED_CAPACITY if row_mask is None else row_mask
    flights, delays = np.divmod(keys, len(problem.costs))
    row_offsets, rows = list_option_rows(problem, keys, row_mask)
    is_retained, is_contested = presolve_options(flights, row_offsets, rows, problem.capacities)
    min_delays = delays[np.flatnonzero(np.diff(flights, prepend=-1))]

    has_alternative = np.bincount(flights[is_retained], minlength=len(min_delays))[flights] > 1
    entry_options = np.repeat(np.arange(len(keys)), np.diff(row_offsets))
    is_fixed_entry = (is_retained & ~has_alternative)[entry_options]
    fixed_loads = np.bincount(rows[is_fixed_entry], minlength=len(is_contested))
    is_retained &= has_alternative
    is_retained_entry = is_retained[entry_options] & is_contested[rows]
    row_counts = np.bincount(entry_options[is_retained_entry], minlength=len(keys))[is_retained]
    flights, delays = flights[is_retained], delays[is_retained]
    offsets = (
        np.flatnonzero(np.diff(flights, prepend=-1, append=-1)) if len(flights) else np.zeros(1)
    )
    options = OptionMatrix(
        option_offsets=offsets.astype(np.uint32),
        costs=problem.costs[delays],
        row_offsets=np.append(0, np.cumsum(row_counts)).astype(np.uint32),
        rows=(np.cumsum(is_contested) - 1)[rows[is_retained_entry]].astype(np.uint32),
        capacities=(problem.capacities - fixed_loads)[is_contested],
    )
    contested_rows = np.flatnonzero(is_contested)
    return ReducedProblem(options, flights, delays, contested_rows, min_delays, len(problem.costs))
