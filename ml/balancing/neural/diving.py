"""Neural diving: predicted marginals fix or restrict most flights, and SCIP solves for the rest."""

from dataclasses import dataclass

import numpy as np
import torch

from ml.balancing.bound import LagrangianRelaxation
from ml.balancing.integer_program import IntegerProgram
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.neural.network import (
    BipartiteGraph,
    BipartiteGraphNetwork,
    GraphExample,
    compute_grouped_log_softmax,
)
from ml.balancing.reduction import (
    ReducedProblem,
    encode_keys,
    find_candidate_keys,
    merge_keys,
    reduce_problem,
)
from ml.balancing.solution import repair_schedule, schedule_first_served, select_best_schedule
from warehouse.core.jit import Floats, Ints

MAX_OPTIONS = 8
DIVE_THRESHOLDS = (0.1, 0.03, 0.01, 0.003)
"""The minimum marginal of the options in each successive dive."""
DIVE_SCIP_PARAMETERS = {
    "separating/maxroundsroot": 3,
    "separating/maxrounds": 0,
    "presolving/maxrestarts": 0,
}
"""A dive needs primal solutions, not bounds. By default SCIP spends its time on root cuts."""
SHARE_OFFSET = 0.003
"""Added to a share before its logarithm is taken, as the share may be zero."""


@dataclass(frozen=True)
class DivingRoot:
    """The root node of a dive: the candidate options, with the network's input graph."""

    problem: BalancingProblem
    reduced: ReducedProblem
    shares: Floats
    """Each option's share of its flight in the relaxation."""
    graph: BipartiteGraph

    @property
    def groups(self) -> torch.Tensor:
        """The index of each option's flight among the flights that have options."""
        return torch.tensor(np.unique(self.reduced.flights, return_inverse=True)[1])

    def predict_marginals(self, network: BipartiteGraphNetwork) -> Floats:
        """Return the probability, by `network`, that a near-optimal schedule has each option."""
        if not len(self.shares):
            return self.shares
        with torch.no_grad():
            log_marginals = compute_grouped_log_softmax(network(self.graph), self.groups)
        return log_marginals.exp().double().numpy()

    def build_example(self, schedules: list[Ints]) -> GraphExample:
        """Return an example whose targets are the options' frequencies in `schedules`."""
        options = np.concatenate([self.reduced.select_options(delays) for delays in schedules])
        targets = np.bincount(options, minlength=len(self.shares)) / len(schedules)
        return GraphExample(
            self.graph, torch.arange(len(targets)), self.groups, torch.tensor(targets)
        )

    def round_marginals(self, marginals: Floats) -> Ints:
        """Return the better of first served and the repaired argmax of `marginals`."""
        order = np.lexsort((-marginals, self.reduced.flights))
        delays = self.reduced.to_schedule(order[self.reduced.options.option_offsets[:-1]])
        return select_best_schedule(
            self.problem, repair_schedule(self.problem, delays), schedule_first_served(self.problem)
        )

    def build_program(
        self, marginals: Floats, threshold: float, initial_delays: Ints
    ) -> IntegerProgram:
        """Return the program over the options whose `marginals` reach `threshold`.

        It includes the options of `initial_delays`, so that it is feasible.
        """
        likely_keys, _ = self.reduced.to_key_shares(marginals * (marginals >= threshold))
        keys = merge_keys(likely_keys, encode_keys(self.problem, initial_delays))
        program = IntegerProgram(self.problem, reduce_problem(self.problem, keys), initial_delays)
        program.model.setParams(DIVE_SCIP_PARAMETERS)
        return program


def build_diving_root(problem: BalancingProblem, relaxation: LagrangianRelaxation) -> DivingRoot:
    """Build the graph of the options, the capacity rows and one assignment row per flight."""
    keys = find_candidate_keys(problem, relaxation.prices, relaxation.price_scale, MAX_OPTIONS)
    reduced = reduce_problem(problem, merge_keys(keys, relaxation.keys))
    option_offsets, costs, row_offsets, rows, capacities = reduced.options
    shares = reduced.to_option_shares(relaxation.keys, relaxation.shares)
    prices, row_count = relaxation.prices[reduced.rows], len(capacities)
    entry_options = np.repeat(np.arange(len(costs)), np.diff(row_offsets))
    option_counts = np.diff(option_offsets)
    groups = np.repeat(np.arange(len(option_counts)), option_counts)

    priced_costs = costs + np.bincount(entry_options, prices[rows], len(costs))
    min_costs = np.full(len(option_counts), np.inf)
    np.minimum.at(min_costs, groups, priced_costs)
    reduced_costs, variances = priced_costs - min_costs[groups], shares * (1 - shares)
    log_shares = np.log(shares + SHARE_OFFSET)
    column_features = [shares, log_shares, reduced_costs, 10 * reduced_costs, costs, priced_costs]
    slack = capacities - np.bincount(rows, shares[entry_options], row_count)
    row_variances = np.bincount(rows, variances[entry_options], row_count)
    capacity_features = [np.ones(row_count), prices, slack, row_variances]
    flight_variances = np.bincount(groups, variances, len(min_costs))
    assignment_features = [0 * min_costs, min_costs, option_counts, flight_variances]
    edges = np.stack(
        [np.append(entry_options, np.arange(len(costs))), np.append(rows, row_count + groups)]
    )
    graph = BipartiteGraph.from_arrays(
        np.column_stack(column_features),
        np.hstack([capacity_features, assignment_features]).T,
        edges,
    )
    return DivingRoot(problem, reduced, shares, graph)
