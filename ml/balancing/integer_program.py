"""A reduced problem as an integer program in SCIP."""

from itertools import pairwise

import numpy as np
from pyscipopt import Model, quicksum

from ml.balancing.deadline import SearchDeadline
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.reduction import ReducedProblem
from ml.balancing.solution import select_best_schedule
from warehouse.core.jit import Ints


class IntegerProgram:
    """One binary variable per option, one option per flight, and every row within its capacity.

    SCIP starts from `initial_delays`, which `reduced` must contain. If that schedule is overloaded,
    rows get overflow variables that cost more than any schedule, so the optimum minimises overload.
    """

    def __init__(
        self, problem: BalancingProblem, reduced: ReducedProblem, initial_delays: Ints
    ) -> None:
        self.problem, self.reduced, self.initial_delays = problem, reduced, initial_delays
        self.overflow_cost = problem.compute_cost(problem.max_delays) + 1
        option_offsets, costs, row_offsets, rows, capacities = reduced.options
        self.model = model = Model()
        model.hideOutput()
        self.variables = variables = [model.addVar(vtype="B", obj=cost) for cost in costs.tolist()]
        model.addObjoffset(
            problem.compute_cost(reduced.min_delays) - costs[option_offsets[:-1]].sum()
        )
        for start, stop in pairwise(option_offsets.tolist()):
            model.addCons(quicksum(variables[start:stop]) == 1)

        row_count = len(capacities)
        entry_options = np.repeat(np.arange(len(costs)), np.diff(row_offsets))
        is_selected = np.zeros(len(costs), np.bool_)
        is_selected[reduced.select_options(initial_delays)] = True
        excess = np.bincount(rows[is_selected[entry_options]], minlength=row_count) - capacities
        initial_values = [(variables[option], 1) for option in np.flatnonzero(is_selected)]
        row_order = np.argsort(rows, kind="stable")
        options_by_row = np.split(
            entry_options[row_order], np.searchsorted(rows[row_order], np.arange(1, row_count))
        )
        allows_overflow = np.any(excess > 0)
        for row in range(row_count):
            load = quicksum(variables[option] for option in options_by_row[row].tolist())
            if allows_overflow:
                overflow = model.addVar(vtype="I", obj=self.overflow_cost)
                initial_values.append((overflow, max(excess[row], 0)))
                load -= overflow
            model.addCons(load <= int(capacities[row]))

        initial_solution = model.createSol()
        for variable, value in initial_values:
            model.setSolVal(initial_solution, variable, value)
        model.addSol(initial_solution)

    def find_schedule(self, deadline: SearchDeadline, seed: int) -> Ints:
        """Run SCIP until `deadline`, and return its incumbent, or `initial_delays` if better."""
        self.model.setParams(
            {"limits/time": deadline.remaining_s, "randomization/randomseedshift": seed}
        )
        self.model.optimize()
        incumbent = self.model.getBestSol() if self.model.getNSols() else None
        if incumbent is None:
            return self.initial_delays
        options = np.flatnonzero([incumbent[variable] > 0.5 for variable in self.variables])
        delays = self.reduced.to_schedule(options)
        return select_best_schedule(self.problem, delays, self.initial_delays)

    @property
    def lower_bound(self) -> float:
        """SCIP's dual bound, which holds for the reduced problem only."""
        return self.problem.round_bound(self.model.getDualbound())

    @property
    def min_overload(self) -> int:
        """The overload that `lower_bound` proves, also for the reduced problem only."""
        return int((self.lower_bound + 0.5) // self.overflow_cost)
