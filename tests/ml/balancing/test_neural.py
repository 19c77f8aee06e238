"""The graph network, the branching rules and the learned methods, on small random cases."""

import numpy as np
import pytest
import torch
from pyscipopt import SCIP_PARAMSETTING, Model, quicksum

from ml.balancing.formulation import formulate_problem
from ml.balancing.neural.branching import NeuralBranching, StrongBranching
from ml.balancing.neural.network import BipartiteGraph, GraphExample, fit_network
from ml.balancing.neural.training import train_networks
from ml.balancing.search import solve_problem
from ml.balancing.solution import schedule_first_served
from tests.support.balancing import generate_tables
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings

SETTINGS = BalancingSettings(sweeps=200, rounds=1, training_epochs=25, training_solve_s=0.5)


def generate_problem(seed):
    """Return a congested problem with 300 flights."""
    tables = generate_tables(seed, 300, 60, span_min=240, base_capacity=6)
    return formulate_problem(tables, SETTINGS).problem


def test_network_learns_label_that_depends_on_row_features():
    def generate_example(seed):
        rows = np.random.default_rng(seed).normal(size=(6, 1))
        graph = BipartiteGraph.from_arrays(np.ones((6, 1)), rows, np.stack([np.arange(6)] * 2))
        targets = torch.tensor(rows[:, 0] == rows.max()).float()
        return GraphExample(graph, torch.arange(6), torch.zeros(6, dtype=torch.int64), targets)

    examples = [generate_example(seed) for seed in range(60)]
    network = fit_network(examples[:30], examples[30:40], epoch_count=4, seed=0)
    is_correct = [
        int(example.targets[network(example.graph).argmax()]) for example in examples[40:]
    ]
    assert sum(is_correct) >= 18


def test_both_branching_rules_reach_scips_default_optimum():
    rng = np.random.default_rng(0)
    values, row_masks = rng.integers(5, 20, 40).tolist(), rng.random((40, 40)) < 0.25

    def solve_packing_problem(rule=None):
        model = Model()
        model.hideOutput()
        variables = np.array([model.addVar(vtype="B", obj=-value) for value in values])
        for row_mask in row_masks:
            model.addCons(quicksum(variables[row_mask]) <= 3)
        if rule:
            rule.attach_to_model(model)
            # These components would solve so small a problem without branching.
            for setter in (model.setSeparating, model.setHeuristics, model.setPresolve):
                setter(SCIP_PARAMSETTING.OFF)
        model.optimize()
        return round(model.getObjVal())

    expected, strong_rule = solve_packing_problem(), StrongBranching(seed=0)
    assert solve_packing_problem(strong_rule) == expected
    assert strong_rule.examples
    neural_rule = NeuralBranching(fit_network(strong_rule.examples[:10], [], epoch_count=2, seed=0))
    assert solve_packing_problem(neural_rule) == expected
    assert neural_rule.decision_count


def test_trained_networks_beat_first_served_on_unseen_cases(tmp_path):
    problems = {str(seed): generate_problem(seed) for seed in range(4)}
    networks, case_names, metrics = train_networks(problems, SETTINGS)
    assert case_names == {"training": ["0", "1"], "validation": ["2"], "test": ["3"]}
    gaps_pct = {metric.model: metric.value for metric in metrics if metric.metric == "gap_pct"}
    assert gaps_pct["neural"] < gaps_pct["first-served"]
    assert "relaxation-diving" in gaps_pct

    networks.save_weights(tmp_path)
    problem = generate_problem(7)
    settings = SETTINGS.model_copy(update={"method": "neural", "time_limit_s": 3})
    solution = solve_problem(problem, settings, tmp_path)
    assert problem.compute_overload(solution.delays) == 0
    baseline_cost = problem.compute_cost(schedule_first_served(problem))
    assert solution.lower_bound <= problem.compute_cost(solution.delays) < baseline_cost


def test_training_rejects_fewer_than_three_congested_cases():
    with pytest.raises(SectorwiseError, match="three days"):
        train_networks({"only": generate_problem(0)}, SETTINGS)


def test_nn_dcb_is_valid_only_after_repair():
    problem = generate_problem(1)
    solution = solve_problem(problem, SETTINGS.model_copy(update={"method": "nn-dcb"}))
    assert solution.statistics["overload_before_repair"] > 0
    assert problem.compute_overload(solution.delays) == 0
