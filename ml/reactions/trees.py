"""XGBoost models of a single state: the mode, the kind of action and its size."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import xgboost

from ml.reactions.dataset import ReactionDataset
from ml.reactions.features import StateFeatures
from ml.reactions.metrics import compute_row_weights
from ml.reactions.models import ReactionScores
from ml.reactions.pair_features import build_pair_matrix
from ml.reactions.targets import ACTION_NAMES, QUANTITY_SCALES
from warehouse.settings.reactions import ReactionsSettings

BOOSTER_NAMES = ("mode", "kind", "pair_kind", "sign", "magnitude")
"""Each is part of a stored file name."""
TREE_PARAMETERS = {"max_depth": 5, "colsample_bytree": 0.5, "subsample": 0.7, "min_child_weight": 8}
BINARY_PARAMETERS = {"objective": "binary:logistic"}
KIND_PARAMETERS = {"objective": "multi:softprob", "num_class": len(ACTION_NAMES) - 1}
PAIR_KIND_PARAMETERS = KIND_PARAMETERS | {"max_depth": 4, "reg_lambda": 30}
BIN_COUNT = 64
ROWS_PER_ROUND = 150
"""The sample size per mode and boosting round. Consecutive states are nearly identical."""
TOTAL_LEARNING_RATE = 6.0
"""The learning rate times the number of rounds."""
MAX_LEARNING_RATE = 0.4


class ReactionTrees:
    """One booster for each of `BOOSTER_NAMES`."""

    def __init__(self, boosters: dict[str, xgboost.Booster]) -> None:
        self.boosters = boosters

    @classmethod
    def fit(cls, dataset: ReactionDataset, settings: ReactionsSettings, seed: int) -> Self:
        """Train the boosters on a sample of `dataset`, the mode for `settings.trees` rounds."""
        rng, matrix = np.random.default_rng(seed), dataset.features.matrix
        c1_rows, c2_rows = (
            rng.permutation(np.flatnonzero(is_in_mode))[: ROWS_PER_ROUND * settings.trees]
            for is_in_mode in (dataset.is_reaction, ~dataset.is_reaction)
        )
        mode_rows = np.append(c1_rows, c2_rows)
        is_reaction = dataset.is_reaction[mode_rows]
        weights = compute_row_weights(is_reaction, "balanced")
        boosters = {
            "mode": _train_booster(
                matrix[mode_rows], is_reaction, BINARY_PARAMETERS, settings.trees, seed, weights
            )
        }

        kinds, subsample_rows = dataset.actions - 1, c1_rows[::3]
        pair_matrix = build_pair_matrix(dataset.features.take_rows(subsample_rows))
        # The quantities share two boosters, whose last feature is the index of the quantity.
        quantities = dataset.quantities[subsample_rows] / QUANTITY_SCALES
        rows, quantity_indices = np.nonzero(np.isfinite(quantities))
        quantity_matrix = np.column_stack([matrix[subsample_rows[rows]], quantity_indices])
        sizes = quantities[rows, quantity_indices]
        action_tasks: dict[str, tuple[np.ndarray, np.ndarray, Mapping[str, object]]] = {
            "kind": (matrix[c1_rows], kinds[c1_rows], KIND_PARAMETERS),
            "pair_kind": (pair_matrix, kinds[subsample_rows], PAIR_KIND_PARAMETERS),
            "sign": (quantity_matrix, sizes >= 0, BINARY_PARAMETERS),
            "magnitude": (quantity_matrix, np.log1p(np.abs(sizes)), {}),
        }
        for name, task in action_tasks.items():
            boosters[name] = _train_booster(*task, settings.trees // 4 + 1, seed)
        return cls(boosters)

    def predict_scores(self, features: StateFeatures) -> ReactionScores:
        """Return the mode margin, kind probabilities and quantities of each state."""
        boosters = self.boosters
        quantity_matrix, quantities = np.pad(features.matrix, ((0, 0), (0, 1))), []
        for quantity_index, scale in enumerate(QUANTITY_SCALES):
            quantity_matrix[:, -1] = quantity_index
            magnitudes = scale * np.expm1(boosters["magnitude"].inplace_predict(quantity_matrix))
            signs = boosters["sign"].inplace_predict(quantity_matrix) - 0.5
            quantities.append(np.copysign(magnitudes, signs))
        mode_scores = boosters["mode"].inplace_predict(features.matrix, predict_type="margin")
        # The pair features predict the rare speed actions better, and the full state the levels.
        kind_probabilities = (
            boosters["kind"].inplace_predict(features.matrix)
            + boosters["pair_kind"].inplace_predict(build_pair_matrix(features))
        ) / 2
        return ReactionScores(mode_scores, kind_probabilities, np.column_stack(quantities))

    def save_parameters(self, path_stem: Path) -> None:
        """Write each booster to `path_stem` plus `.NAME.ubj`."""
        for name, booster in self.boosters.items():
            booster.save_model(path_stem.with_suffix(f".{name}.ubj"))

    @classmethod
    def load_parameters(cls, path_stem: Path) -> Self:
        """Read the boosters that `save_parameters` wrote to `path_stem`."""
        paths = {name: path_stem.with_suffix(f".{name}.ubj") for name in BOOSTER_NAMES}
        return cls({name: xgboost.Booster(model_file=path) for name, path in paths.items()})


def _train_booster(
    matrix: np.ndarray,
    targets: np.ndarray,
    parameters: Mapping[str, object],
    round_count: int,
    seed: int,
    weights: np.ndarray | None = None,
) -> xgboost.Booster:
    """Train one booster, with `parameters` overriding `TREE_PARAMETERS`."""
    data = xgboost.QuantileDMatrix(matrix, targets, weight=weights, max_bin=BIN_COUNT)
    learning_rate = min(TOTAL_LEARNING_RATE / round_count, MAX_LEARNING_RATE)
    run_parameters = {"eta": learning_rate, "max_bin": BIN_COUNT, "seed": seed}
    return xgboost.train({**TREE_PARAMETERS, **parameters, **run_parameters}, data, round_count)
