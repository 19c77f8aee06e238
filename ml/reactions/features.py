"""Converts reaction states to the feature matrix of the models."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.features.reactions.states import (
    MAX_NEIGHBOURS,
    NEIGHBOUR_FEATURES,
    OWNSHIP_FEATURES,
)

STRIDE_S = 30
"""The time between consecutive states of a sequence: the paper's subsampling by six."""


class FeatureSchema(NamedTuple):
    """The features of one of the paper's two settings, sector-ignorant or sector-related."""

    column_prefix: str
    """The prefix of the setting's `mode`, `neighbour_count` and `neighbours` columns."""
    excluded_names: tuple[str, ...]

    @property
    def ownship_names(self) -> list[str]:
        """The features of the flight itself."""
        names = (*OWNSHIP_FEATURES, f"{self.column_prefix}neighbour_count")
        return [name for name in names if name not in self.excluded_names]

    @property
    def neighbour_names(self) -> list[str]:
        """The features of each neighbour."""
        return [name for name in NEIGHBOUR_FEATURES if name not in self.excluded_names]

    @property
    def relative_names(self) -> list[str]:
        """The features that are also given as the first neighbour's value minus the ownship's."""
        names = ("altitude_ft", "groundspeed_kt", "in_sector_s")
        return [name for name in names if name not in self.excluded_names]

    @property
    def column_names(self) -> list[str]:
        """The columns of the feature matrix. Stored models depend on this order."""
        ranks = range(1, MAX_NEIGHBOURS + 1)
        return [
            *self.ownship_names,
            *(f"neighbour{rank}_{name}" for rank in ranks for name in self.neighbour_names),
            *(f"neighbour1_relative_{name}" for name in self.relative_names),
            "neighbour1_best_speed_nm",
        ]


FEATURE_SCHEMAS = {
    "sector-ignorant": FeatureSchema("", ("in_sector_s", "exit_turn_deg", "exit_nm")),
    "sector-related": FeatureSchema("sector_", ()),
}
"""By the name of the setting."""


class StateFeatures(NamedTuple):
    """States in sequences: each row starts a sequence, or follows the previous by `STRIDE_S`."""

    matrix: np.ndarray
    """One column per entry of `column_names`, with NaN for unknown or absent values."""
    column_names: list[str]
    is_sequence_start: np.ndarray

    def take_rows(self, rows: np.ndarray) -> StateFeatures:
        """Return the states at `rows`, which must cover whole flights to keep sequences intact."""
        return StateFeatures(self.matrix[rows], self.column_names, self.is_sequence_start[rows])

    def get_column(self, name: str) -> np.ndarray:
        """Return the values of the feature `name`."""
        return self.matrix[:, self.column_names.index(name)]


def build_state_features(
    states: pa.Table, flight_indices: np.ndarray, at_s: np.ndarray, schema: FeatureSchema
) -> tuple[StateFeatures, np.ndarray]:
    """Return the features of `states` in sequence order, and the source row of each.

    Every row of `states` must have a neighbour. `flight_indices` and `at_s` give its flight and
    its timestamp.
    """
    order = np.lexsort((at_s, at_s % STRIDE_S, flight_indices))
    is_new_flight = np.diff(flight_indices[order], prepend=-1) != 0
    is_sequence_start = is_new_flight | (np.diff(at_s[order], prepend=np.nan) != STRIDE_S)
    matrix = _build_matrix(states, schema)[order]
    return StateFeatures(matrix, schema.column_names, is_sequence_start), order


def _build_matrix(states: pa.Table, schema: FeatureSchema) -> np.ndarray:
    ownship_names, neighbour_names = schema.ownship_names, schema.neighbour_names
    matrix = np.full((len(states), len(schema.column_names)), np.nan, np.float32, order="F")
    for column_index, name in enumerate(ownship_names):
        matrix[:, column_index] = states[name].to_numpy()

    neighbour_lists = states[f"{schema.column_prefix}neighbours"].combine_chunks()
    rows, neighbours = pc.list_parent_indices(neighbour_lists).to_numpy(), neighbour_lists.flatten()
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    for column_index, name in enumerate(neighbour_names, len(ownship_names)):
        values = neighbours.field(name).to_numpy(zero_copy_only=False)
        matrix[rows, column_index + ranks * len(neighbour_names)] = values

    columns = dict(zip(schema.column_names, matrix.T, strict=True))
    for name in schema.relative_names:
        columns[f"neighbour1_relative_{name}"][:] = columns[f"neighbour1_{name}"] - columns[name]
    columns["neighbour1_best_speed_nm"][:] = np.maximum(
        columns["neighbour1_slower_nm"], columns["neighbour1_faster_nm"]
    )
    return matrix
