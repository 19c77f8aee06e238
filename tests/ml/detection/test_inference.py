"""Inference and the tornado analysis, against enumeration on small random networks."""

import itertools
import math

import numpy as np
import pytest

from ml.detection.analyses import compute_tornado
from ml.detection.discretization import CutPoints
from ml.detection.inference import compute_marginals
from ml.detection.network import DetectionNetwork
from ml.detection.variables import TARGET


def generate_network(seed):
    """Return a random network, which may have undirected cycles, isolated or one-state nodes."""
    rng = np.random.default_rng(seed)
    state_counts = {name: int(rng.integers(1, 4)) for name in "abcde"} | {TARGET: 2}
    names = list(state_counts)
    parents = {
        name: tuple(earlier for earlier in reversed(names[:index]) if rng.random() < 0.5)
        for index, name in enumerate(names)
    }
    shapes = {name: [state_counts[member] for member in (*parents[name], name)] for name in names}
    return DetectionNetwork(
        parents,
        CutPoints({name: list(range(count - 1)) for name, count in state_counts.items()}, None),
        {name: rng.uniform(0.5, 5, shapes[name]) for name in "abcde"},
        rng.uniform(0.05, 0.99, (*shapes[TARGET][:-1], 3)),
        0.95,
        seed,
    )


def enumerate_probability(parents, tables, evidence):
    """Return the probability of `evidence` by draw, as a sum over every joint state."""
    total = 0
    for states in itertools.product(*(range(tables[name].shape[-2]) for name in parents)):
        assignment = dict(zip(parents, states, strict=True))
        if evidence.items() <= assignment.items():
            total += math.prod(
                tables[name][tuple(assignment[member] for member in (*parents[name], name))]
                for name in parents
            )
    return total


def compute_perturbed_detection(network, variable_name, row, state, factor):
    """Return P(detection) with one parameter scaled by `factor` and its row renormalized."""
    tables = {name: table[..., :1].copy() for name, table in network.tables.items()}
    entries = tables[variable_name].reshape(-1, tables[variable_name].shape[-2])[row]
    if len(entries) > 1:
        value = min(entries[state] * factor, 1)
        entries *= (1 - value) / (1 - entries[state])
        entries[state] = value
    return enumerate_probability(network.parents, tables, {TARGET: 1})[0]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("evidence", [{}, {TARGET: 0}, {"b": 0, "e": 0}])
def test_marginals_match_enumeration(seed, evidence):
    network = generate_network(seed)
    parents, tables = network.parents, network.tables
    evidence_probability = enumerate_probability(parents, tables, evidence)
    for name, marginal in compute_marginals(parents, tables, evidence).items():
        for state, draws in enumerate(marginal):
            is_consistent = evidence.get(name, state) == state
            joint = enumerate_probability(parents, tables, evidence | {name: state}) * is_consistent
            np.testing.assert_allclose(draws, joint / evidence_probability)


@pytest.mark.parametrize("seed", range(4))
def test_tornado_matches_finite_differences(seed):
    network = generate_network(seed)
    baseline = enumerate_probability(network.parents, network.tables, {TARGET: 1})[0]
    changes = {
        (name, condition, state_name): [
            compute_perturbed_detection(network, name, row, state, factor) - baseline
            for factor in (0.9, 1.1)
        ]
        for name in network.parents
        for row, condition in enumerate(network.format_conditions(name))
        for state, state_name in enumerate(network.get_state_names(name))
    }
    for scope, bars in compute_tornado(network, 0.1, 10).groupby("scope"):
        expected = [changes[key] for key in map(tuple, bars[["variable", "given", "state"]].values)]
        np.testing.assert_allclose(
            bars[["change_if_lowered", "change_if_raised"]], expected, atol=1e-12
        )
        widths = [
            abs(raised - lowered)
            for (name, _, _), (lowered, raised) in changes.items()
            if scope == "all" or name != TARGET
        ]
        np.testing.assert_allclose(
            np.abs(np.diff(expected)).ravel(), sorted(widths)[::-1][:10], atol=1e-12
        )
