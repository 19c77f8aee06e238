"""A fitted Bayesian network, with the posterior distribution of its conditional tables."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ml.detection.discretization import CutPoints
from ml.detection.inference import Evidence, ParentMap, compute_marginals, propagate_evidence
from ml.detection.variables import TARGET, get_state_names

_MIN_GAMMA_DRAW = 1e-12


@dataclass(frozen=True)
class DetectionNetwork:
    """The last axis of its arrays is the draw: index 0 is the posterior mean, the rest samples."""

    parents: ParentMap
    cuts: CutPoints
    concentrations: dict[str, np.ndarray]
    """The Dirichlet posterior of each table but the target's, by parent states and state."""
    detection: np.ndarray
    """The probability of detection, by the target's parent states and draw."""
    interval: float
    """The probability that a credible interval covers."""
    seed: int

    @cached_property
    def tables(self) -> dict[str, np.ndarray]:
        """Each variable's conditional table, by parent states, state and draw."""
        rng, draw_count = np.random.default_rng(self.seed), self.detection.shape[-1] - 1
        tables = {
            name: sample_dirichlet_table(concentration, draw_count, rng)
            for name, concentration in self.concentrations.items()
        }
        return tables | {TARGET: np.stack([1 - self.detection, self.detection], axis=-2)}

    def get_state_names(self, variable_name: str) -> tuple[str, ...]:
        """Return the names of the states that `variable_name` has in this network."""
        return get_state_names(variable_name, self.cuts.get_state_count(variable_name))

    def format_conditions(self, variable_name: str) -> list[str]:
        """Return a label for each row of a table, such as `workload = low, performance = high`."""
        terms = (
            [f"{parent} = {state}" for state in self.get_state_names(parent)]
            for parent in self.parents[variable_name]
        )
        return [", ".join(row) for row in itertools.product(*terms)]

    def query_marginals(self, evidence: Evidence) -> pd.DataFrame:
        """Return every state's probability given `evidence`, with its credible interval."""
        return self.tabulate_marginals(compute_marginals(self.parents, self.tables, evidence))

    def tabulate_marginals(self, marginals: dict[str, np.ndarray]) -> pd.DataFrame:
        """Return a row per variable and state of `marginals`, with its probability and interval."""
        labels = [(name, state) for name in marginals for state in self.get_state_names(name)]
        draws = np.concatenate(list(marginals.values()))
        rows = pd.DataFrame(labels, columns=["variable", "state"])
        return rows.assign(**self.summarize_draws("probability", draws))

    def summarize_draws(self, column_name: str, draws: np.ndarray) -> dict[str, np.ndarray]:
        """Return `column_name` and its `_low` and `_high` columns: the estimate and interval."""
        samples = np.sort(draws[..., 1:])
        tail_index = int(samples.shape[-1] * (1 - self.interval) / 2 - 0.5)
        return {
            column_name: draws.take(0, -1),
            f"{column_name}_low": samples.take(tail_index, -1),
            f"{column_name}_high": samples.take(-1 - tail_index, -1),
        }

    def predict_cells(self, states: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the cell index of each row of `states`, and P(detection) by cell and draw.

        A cell is a combination of the areas' states. An area whose state is unknown is
        marginalized out, conditional on the known areas.
        """
        mean_tables = {name: table[..., :1] for name, table in self.tables.items()}
        weights = propagate_evidence(self.parents, mean_tables, {}).gradients[TARGET][..., 1, :]
        weighted_detection = weights * self.detection
        for axis in range(weighted_detection.ndim - 1):
            weights, weighted_detection = (
                np.concatenate([array, array.sum(axis, keepdims=True)], axis)
                for array in (weights, weighted_detection)
            )
        # The unknown state, -1, wraps around to the sum that was appended to each axis.
        area_states = tuple(states[list(self.parents[TARGET])].to_numpy().T)
        cells = np.ravel_multi_index(area_states, weighted_detection.shape[:-1], mode="wrap")
        return cells, (weighted_detection / weights).reshape(-1, weighted_detection.shape[-1])


def sample_dirichlet_table(
    concentration: np.ndarray, draw_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the mean of a table's Dirichlet distribution, followed by `draw_count` samples."""
    mean_weights = concentration[..., None]
    samples = rng.standard_gamma(mean_weights, (*concentration.shape, draw_count)) + _MIN_GAMMA_DRAW
    weights = np.concatenate([mean_weights, samples], axis=-1)
    return weights / weights.sum(axis=-2, keepdims=True)
