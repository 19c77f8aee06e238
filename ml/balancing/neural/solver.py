"""The `neural` method: neural diving and branching in SCIP, with the stored networks."""

from pathlib import Path
from typing import NamedTuple

from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.neural.branching import NeuralBranching
from ml.balancing.neural.diving import DIVE_THRESHOLDS, DivingRoot, build_diving_root
from ml.balancing.neural.network import BipartiteGraphNetwork
from ml.balancing.search import SearchContext
from ml.balancing.solution import BalancingSolution, repair_schedule
from warehouse.core.jit import Floats

DIVING_FILE_NAME = "diving.pt"
BRANCHING_FILE_NAME = "branching.pt"


class BalancingNetworks(NamedTuple):
    """The models of `train balancing`."""

    diving: BipartiteGraphNetwork
    branching: BipartiteGraphNetwork | None
    """None if SCIP never had to branch on the training cases."""

    def save_weights(self, directory: Path) -> None:
        """Write each network into `directory`."""
        self.diving.save_weights(directory / DIVING_FILE_NAME)
        if self.branching:
            self.branching.save_weights(directory / BRANCHING_FILE_NAME)

    @classmethod
    def from_directory(cls, directory: Path) -> BalancingNetworks:
        """Load the networks that `save_weights` wrote into `directory`."""
        branching_path = directory / BRANCHING_FILE_NAME
        return cls(
            BipartiteGraphNetwork.from_file(directory / DIVING_FILE_NAME),
            BipartiteGraphNetwork.from_file(branching_path) if branching_path.exists() else None,
        )


def solve_with_networks(problem: BalancingProblem, context: SearchContext) -> BalancingSolution:
    """Run the dives with the networks in `context.model_directory`."""
    assert context.model_directory is not None
    root = build_diving_root(problem, context.relaxation)
    networks = BalancingNetworks.from_directory(context.model_directory)
    return run_dives(root, root.predict_marginals(networks.diving), networks.branching, context)


def run_dives(
    root: DivingRoot,
    marginals: Floats,
    branching_network: BipartiteGraphNetwork | None,
    context: SearchContext,
) -> BalancingSolution:
    """Solve a program per threshold on `marginals`, each warm-started from the previous schedule.

    Without a `branching_network`, SCIP uses its default branching rule.
    """
    problem, delays = root.problem, root.round_marginals(marginals)
    dive_count, decision_count = 0, 0
    for threshold in DIVE_THRESHOLDS:
        is_target_reached = context.is_target_reached(problem, BalancingSolution(delays))
        if is_target_reached or not context.deadline.remaining_s:
            break
        program = root.build_program(marginals, threshold, delays)
        rule = NeuralBranching(branching_network) if branching_network else None
        if rule:
            rule.attach_to_model(program.model)
        deadline = context.deadline.allocate_fraction(0.5) if dive_count == 0 else context.deadline
        delays = repair_schedule(problem, program.find_schedule(deadline, context.settings.seed))
        dive_count += 1
        decision_count += rule.decision_count if rule else 0
    statistics: dict[str, float] = {"dives": dive_count, "neural_branchings": decision_count}
    return BalancingSolution(delays, statistics=statistics)
