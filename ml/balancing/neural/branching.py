"""Neural branching: a SCIP rule that imitates strong branching, and the expert rule itself."""

from typing import Any

import numpy as np
import torch
from pyscipopt import SCIP_RESULT, Branchrule, Model

from ml.balancing.neural.network import BipartiteGraph, BipartiteGraphNetwork, GraphExample

MAX_CANDIDATES = 16
"""Strong branching evaluates a random sample of this many of a node's fractional columns."""
SIMPLEX_ITERATION_LIMIT = 200
MIN_BOUND_GAIN = 1e-4
MAX_BOUND_GAIN = 1e3
"""The gain assigned to a child node that is cut off."""
FRACTION_FEATURE = "sol_frac"


class _BranchingRule(Branchrule):
    """The base of the rules that branch on LP solutions, given `select_candidate`."""

    def attach_to_model(self, model: Model) -> None:
        """Register this rule in `model`, with priority over all of SCIP's rules."""
        model.includeBranchrule(
            self, type(self).__name__, "", priority=10**7, maxdepth=-1, maxbounddist=1
        )

    def select_candidate(self, candidates: list[Any]) -> int:
        """Return the index of the variable in `candidates` to branch on."""
        raise NotImplementedError

    def branchexeclp(self, allowaddcons: bool) -> dict[str, Any]:
        """Branch on a fractional variable of the LP solution. SCIP calls this."""
        candidates = self.model.getLPBranchCands()[0]
        self.model.branchVar(candidates[self.select_candidate(candidates)])
        return {"result": SCIP_RESULT.BRANCHED}

    def branchexecps(self, allowaddcons: bool) -> dict[str, Any]:
        """Leave branching on pseudo solutions to SCIP's rules."""
        return {"result": SCIP_RESULT.DIDNOTRUN}

    def build_node_graph(self, candidates: list[Any]) -> tuple[BipartiteGraph, torch.Tensor]:
        """Return the current node's LP as a graph, and the column indices of `candidates`."""
        columns, edges, rows, feature_indices = self.model.getBipartiteGraphRepresentation()
        # The incumbent's features are None until SCIP has an incumbent.
        features = np.nan_to_num(np.array(columns, dtype=np.float64))
        fractions = features[:, feature_indices["col"][FRACTION_FEATURE]]
        graph = BipartiteGraph.from_arrays(
            np.column_stack([features, np.minimum(fractions, 1 - fractions)]),
            np.array(rows, dtype=np.float64),
            np.array(edges)[:, :2].T.astype(np.int64),
        )
        return graph, torch.tensor([variable.getCol().getLPPos() for variable in candidates])


class NeuralBranching(_BranchingRule):
    """Branches on the candidate that `network` scores highest."""

    def __init__(self, network: BipartiteGraphNetwork) -> None:
        self.network, self.decision_count = network, 0

    def select_candidate(self, candidates: list[Any]) -> int:
        """Return the index of the variable in `candidates` with the highest logit."""
        graph, columns = self.build_node_graph(candidates)
        self.decision_count += 1
        with torch.no_grad():
            return int(self.network(graph)[columns].argmax())


class StrongBranching(_BranchingRule):
    """Branches by the product of both children's bound gains, and records training `examples`."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.examples: list[GraphExample] = []

    def select_candidate(self, candidates: list[Any]) -> int:
        """Return the index of the best variable in a sample of `candidates`."""
        sampled_indices = self.rng.permutation(len(candidates))[:MAX_CANDIDATES]
        variables = [candidates[index] for index in sampled_indices]
        graph, columns = self.build_node_graph(variables)
        node_bound = self.model.getLPObjVal()
        self.model.startStrongbranch()
        results = [
            self.model.getVarStrongbranch(variable, SIMPLEX_ITERATION_LIMIT, idempotent=True)
            for variable in variables
        ]
        self.model.endStrongbranch()
        child_bounds = np.array([result[:2] for result in results])
        scores = np.clip(child_bounds - node_bound, MIN_BOUND_GAIN, MAX_BOUND_GAIN).prod(1)
        is_best = torch.tensor(scores >= 0.999 * scores.max())
        has_lp_error = any(result[-1] for result in results)
        if not has_lp_error and not is_best.all():
            groups = torch.zeros(len(variables), dtype=torch.int64)
            self.examples.append(GraphExample(graph, columns, groups, is_best / is_best.sum()))
        return int(sampled_indices[scores.argmax()])


def get_fractionality(graph: BipartiteGraph) -> torch.Tensor:
    """Return the most-fractional rule's score: each column's scaled distance from an integer."""
    return graph.columns[:, -1]
