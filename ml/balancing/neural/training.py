"""Trains both networks on solved cases, and tests them against baselines on later cases."""

import logging
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from ml.balancing.annealer import run_annealing
from ml.balancing.deadline import SearchDeadline
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.methods.priced import solve_priced
from ml.balancing.neural.branching import StrongBranching, get_fractionality
from ml.balancing.neural.dataset import MIN_CASE_COUNT
from ml.balancing.neural.diving import DIVE_THRESHOLDS, SHARE_OFFSET, DivingRoot, build_diving_root
from ml.balancing.neural.network import (
    BipartiteGraphNetwork,
    GraphExample,
    compute_log_loss,
    fit_network,
)
from ml.balancing.neural.solver import BalancingNetworks, run_dives
from ml.balancing.search import SearchContext, start_search
from ml.balancing.solution import compute_gap_pct, schedule_first_served
from ml.common.splits import split_by_time
from warehouse.core.jit import Ints
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings
from warehouse.store.runs import Metric

SCHEDULES_PER_CASE = 3
"""Near-optimal schedules differ, so the target marginals are averaged over several."""
NODES_PER_CASE = 40
BRANCHING_EPOCH_RATIO = 0.25
"""The branching network has far more examples than the diving network, and needs fewer epochs."""
SPLIT_NAMES = ("training", "validation", "test")

log = logging.getLogger(__name__)


class NetworkTrainingResult(NamedTuple):
    """The trained networks, the case names by split, and the metrics on the test cases."""

    networks: BalancingNetworks
    case_names: dict[str, list[str]]
    metrics: list[Metric]


@dataclass(frozen=True)
class _SolvedCase:
    name: str
    root: DivingRoot
    context: SearchContext
    schedules: list[Ints]

    def restart_search(self) -> SearchContext:
        """Return `context` with a target gap of zero and a new deadline of `training_solve_s`."""
        settings = self.context.settings.model_copy(update={"target_gap_pct": 0})
        deadline = SearchDeadline(settings.training_solve_s)
        return replace(self.context, settings=settings, deadline=deadline)


def train_networks(
    problems: dict[str, BalancingProblem], settings: BalancingSettings
) -> NetworkTrainingResult:
    """Train on the time-ordered `problems`, holding out a sixth to validate and a sixth to test."""
    log.info("Solving %d cases for training.", len(problems))
    cases = [
        _solve_case(name, problem, settings)
        for name, problem in problems.items()
        if problem.compute_overload(problem.min_delays)
    ]
    cases = [case for case in cases if len(case.root.shares)]
    if len(cases) < MIN_CASE_COUNT:
        raise SectorwiseError(
            "Training needs three days or parts of a day on which delay can reduce an overload, "
            f"and this demand has {len(cases)}: load more demand, or choose a tighter scenario."
        )
    held_out_fraction = max(len(cases) // 6, 1) / len(cases)
    splits = split_by_time(cases, held_out_fraction, held_out_fraction)
    test_cases = splits[-1]

    train_examples, validation_examples, test_examples = (
        [case.root.build_example(case.schedules) for case in split] for split in splits
    )
    diving = fit_network(
        train_examples, validation_examples, settings.training_epochs, settings.seed
    )
    metrics = _score_marginals(diving, test_examples, test_cases)

    log.info("Recording strong branching.")
    train_examples, validation_examples, test_examples = (
        [example for case in split for example in _record_branching(case, diving)]
        for split in splits
    )
    branching = None
    if train_examples:
        epoch_count = max(round(BRANCHING_EPOCH_RATIO * settings.training_epochs), 1)
        branching = fit_network(train_examples, validation_examples, epoch_count, settings.seed)
        metrics += _score_branching(branching, test_examples)

    log.info("Comparing the methods on the test cases.")
    networks = BalancingNetworks(diving, branching)
    case_names = {
        split_name: [case.name for case in split]
        for split_name, split in zip(SPLIT_NAMES, splits, strict=True)
    }
    return NetworkTrainingResult(
        networks, case_names, metrics + _score_schedules(networks, test_cases)
    )


def _solve_case(name: str, problem: BalancingProblem, settings: BalancingSettings) -> _SolvedCase:
    context = start_search(problem, settings)
    schedules = [
        run_annealing(problem, context, settings.sweeps, (settings.seed, index))
        for index in range(SCHEDULES_PER_CASE)
    ]
    return _SolvedCase(name, build_diving_root(problem, context.relaxation), context, schedules)


def _record_branching(
    case: _SolvedCase, diving_network: BipartiteGraphNetwork
) -> list[GraphExample]:
    """Return strong branching's decisions in a first dive, the setting of the learned rule."""
    root, seed = case.root, case.context.settings.seed
    marginals = root.predict_marginals(diving_network)
    program = root.build_program(marginals, DIVE_THRESHOLDS[0], root.round_marginals(marginals))
    expert = StrongBranching(seed)
    expert.attach_to_model(program.model)
    # Clock type 1 is CPU time, so that the machine's load does not reduce the number of examples.
    program.model.setParams({"limits/totalnodes": NODES_PER_CASE, "timing/clocktype": 1})
    program.find_schedule(case.restart_search().deadline, seed)
    return expert.examples


@torch.no_grad()
def _score_marginals(
    network: BipartiteGraphNetwork, examples: list[GraphExample], cases: list[_SolvedCase]
) -> list[Metric]:
    """Return the log loss on `examples` of `network` and of the relaxation's shares in `cases`."""
    logits_by_model = {
        "neural": [network(example.graph) for example in examples],
        "relaxation": [
            torch.tensor(case.root.shares + SHARE_OFFSET).log().float() for case in cases
        ],
    }
    metrics = []
    for model_name, logits in logits_by_model.items():
        losses = list(map(compute_log_loss, logits, examples, strict=True))
        metrics.append(Metric(model_name, "diving", "log_loss", float(np.mean(losses))))
    return metrics


@torch.no_grad()
def _score_branching(network: BipartiteGraphNetwork, examples: list[GraphExample]) -> list[Metric]:
    """Return how often `network` and the most-fractional rule agree with strong branching."""
    if not examples:
        return []
    metrics = [Metric("strong", "branching", "decisions", len(examples))]
    for model_name, score_columns in (("neural", network), ("most-fractional", get_fractionality)):
        is_correct = [
            example.targets[score_columns(example.graph)[example.candidates].argmax()] > 0
            for example in examples
        ]
        metrics.append(Metric(model_name, "branching", "accuracy", float(np.mean(is_correct))))
    return metrics


def _score_schedules(networks: BalancingNetworks, cases: list[_SolvedCase]) -> list[Metric]:
    """Return the mean gap and overload of each method and ablation, at equal time limits."""
    scores_by_model: dict[str, list[tuple[float, int]]] = {}
    for case in cases:
        root, problem = case.root, case.root.problem
        marginals = root.predict_marginals(networks.diving)
        schedules = {
            "neural": run_dives(root, marginals, networks.branching, case.restart_search()).delays,
            "neural-diving-only": run_dives(root, marginals, None, case.restart_search()).delays,
            "relaxation-diving": run_dives(root, root.shares, None, case.restart_search()).delays,
            "priced": solve_priced(problem, case.restart_search()).delays,
            "first-served": schedule_first_served(problem),
        }
        for model_name, delays in schedules.items():
            gap_pct = compute_gap_pct(
                problem.compute_cost(delays), case.context.relaxation.lower_bound
            )
            overload = problem.compute_overload(delays)
            scores_by_model.setdefault(model_name, []).append((gap_pct, overload))
    return [
        Metric(model_name, "schedule", metric_name, float(value))
        for model_name, scores in scores_by_model.items()
        for metric_name, value in zip(("gap_pct", "overload"), np.mean(scores, 0), strict=True)
    ]
