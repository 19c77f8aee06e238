"""The learned controller: a reaction model with its thresholds and probability calibration."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit

from ml.reactions.dataset import ReactionSplit
from ml.reactions.features import FEATURE_SCHEMAS, build_state_features
from ml.reactions.metrics import ROW_WEIGHTINGS, compute_row_weights, find_best_threshold
from ml.reactions.models import RULE_MODEL_NAMES, ReactionModel, ReactionScores, import_model_class
from ml.reactions.targets import ACTION_NAMES, QUANTITY_NAMES
from warehouse.errors import SectorwiseError
from warehouse.features.reactions.sightings import NO_DEVIATIONS, Deviations
from warehouse.settings.reactions import ReactionsSettings
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

PRIOR_CORRECTION_EXPONENT = 0.6
"""A kind's probability is divided by its frequency to this power, to favour rare kinds."""
JSON_KEYS = {
    "model_name": "model",
    "thresholds": "thresholds",
    "calibration": "calibration",
    "kind_frequencies": "kind_shares",
    "median_quantities": "usual_quantities",
    "validation_f1": "merit",
}
"""The key of each `DecisionParameters` field in a stored model. Part of the workspace format."""


class DecisionParameters(NamedTuple):
    """The statistics of the training and validation flights that turn scores into reactions."""

    model_name: str
    thresholds: dict[str, float]
    """For each of `ROW_WEIGHTINGS`, the mode score threshold with the highest F1."""
    calibration: list[float]
    """The slope and intercept that map a mode score to log-odds on all rows."""
    kind_frequencies: list[float]
    """The fractions of speed, direct and level among the C1 training states."""
    median_quantities: list[float]
    """For each of `QUANTITY_NAMES`, the median magnitude with the sign of the median."""
    validation_f1: float = 0.0
    """On all validation rows, the mean of the F1 of mode C1 and the F1 of the exact action."""


class PredictedReactions(NamedTuple):
    """The controller's predictions, with one row per state."""

    probability: np.ndarray
    """The probability that a resolution is issued within `neighbours.reaction_s`."""
    is_reaction: np.ndarray
    """Whether the mode score reaches the threshold."""
    kind: np.ndarray
    """The action given a reaction, as an index into `ACTION_NAMES`; 0 only with no neighbour."""
    kind_probabilities: np.ndarray
    """The probabilities of speed, direct and level, given a reaction."""
    quantities: np.ndarray
    """One column per entry of `QUANTITY_NAMES`."""

    @property
    def action(self) -> np.ndarray:
        """`kind` where a reaction is predicted, and 0 elsewhere."""
        return self.kind * self.is_reaction

    @property
    def size(self) -> np.ndarray:
        """The signed size of `kind`: knots faster, degrees right or feet up."""
        return self.quantities[np.arange(len(self.kind)), self.kind - 1] * (self.kind > 0)


@dataclass(frozen=True)
class LearnedController:
    """Predicts whether and how a controller would react, in one of the two settings."""

    setting: str
    model: ReactionModel
    parameters: DecisionParameters
    deviations: Deviations = NO_DEVIATIONS
    """The deviations of the training traffic, to pass to `describe` for predicted trajectories."""

    def react(self, states: pa.Table) -> PredictedReactions:
        """Predict the reaction to each row of `states`, a table returned by `describe`.

        A flight's earlier states at intervals of `STRIDE_S` serve as its history.
        """
        state_count, schema = len(states), FEATURE_SCHEMAS[self.setting]
        reactions = PredictedReactions(
            probability=np.zeros(state_count),
            is_reaction=np.zeros(state_count, bool),
            kind=np.zeros(state_count, int),
            kind_probabilities=np.zeros((state_count, len(ACTION_NAMES) - 1)),
            quantities=np.zeros((state_count, len(QUANTITY_NAMES))),
        )
        rows = np.flatnonzero(states[f"{schema.column_prefix}neighbour_count"].to_numpy())
        if len(rows):
            selected = states.take(rows)
            flight_indices, at_s = selected["flight"].to_numpy(), selected["at_s"].to_numpy()
            features, order = build_state_features(selected, flight_indices, at_s, schema)
            selected_reactions = self.decide_reactions(self.model.predict_scores(features))
            for column, values in zip(reactions, selected_reactions, strict=True):
                column[rows[order]] = values
        return reactions

    def decide_reactions(
        self, scores: ReactionScores, weighting: str = "all"
    ) -> PredictedReactions:
        """Calibrate `scores`, and apply the threshold for `weighting`.

        A model that predicts only modes gets the kind frequencies and the median quantities.
        """
        parameters, (mode_scores, kind_probabilities, quantities) = self.parameters, scores
        frequencies = parameters.kind_frequencies
        if kind_probabilities is None or quantities is None:
            kind_probabilities = np.tile(frequencies, (len(mode_scores), 1))
            quantities = np.tile(parameters.median_quantities, (len(mode_scores), 1))
        # The infinite divisor excludes a kind that did not occur in training.
        priors = np.where(frequencies, np.maximum(frequencies, 1e-9), np.inf)
        slope, intercept = parameters.calibration
        return PredictedReactions(
            probability=expit(slope * mode_scores + intercept),
            is_reaction=mode_scores >= parameters.thresholds[weighting],
            kind=(kind_probabilities / priors**PRIOR_CORRECTION_EXPONENT).argmax(axis=1) + 1,
            kind_probabilities=kind_probabilities,
            quantities=quantities,
        )


def fit_controller(
    setting: str, model_name: str, split: ReactionSplit, settings: ReactionsSettings, seed: int
) -> LearnedController:
    """Fit the model `model_name` to `split.training`, and calibrate it on `split.validation`."""
    training, validation = split
    model = import_model_class(model_name).fit(training, settings, seed)
    validation_scores = model.predict_scores(validation.features)
    mode_scores, is_reaction = validation_scores.mode_scores, validation.is_reaction
    calibration = _fit_platt_scaling(mode_scores, is_reaction)
    if model_name in RULE_MODEL_NAMES:
        # A rule cannot overfit the training flights, so they also set its thresholds.
        mode_scores = np.append(mode_scores, model.predict_scores(training.features).mode_scores)
        is_reaction = np.append(is_reaction, training.is_reaction)
    thresholds = {
        weighting: find_best_threshold(
            mode_scores, is_reaction, compute_row_weights(is_reaction, weighting)
        )
        for weighting in ROW_WEIGHTINGS
    }
    kind_counts = np.bincount(training.actions, minlength=len(ACTION_NAMES))[1:]
    quantities = pd.DataFrame(training.quantities[training.is_reaction])
    median_quantities = np.copysign(quantities.abs().median(), quantities.median()).fillna(0)
    parameters = DecisionParameters(
        model_name=model_name,
        thresholds=thresholds,
        calibration=calibration,
        kind_frequencies=(kind_counts / kind_counts.sum()).tolist(),
        median_quantities=median_quantities.tolist(),
    )
    reactions = LearnedController(setting, model, parameters).decide_reactions(validation_scores)
    validation_f1 = _compute_mean_f1(reactions.action, validation.actions)
    return LearnedController(setting, model, parameters._replace(validation_f1=validation_f1))


def write_controller(controller: LearnedController, directory: Path) -> None:
    """Write `controller` to files in `directory` that are named after its setting."""
    controller.model.save_parameters(directory / controller.setting)
    document = {key: getattr(controller.parameters, name) for name, key in JSON_KEYS.items()}
    document["deviations"] = [changes.tolist() for changes in controller.deviations]
    (directory / f"{controller.setting}.json").write_text(json.dumps(document))


def has_controller(directory: Path, setting: str) -> bool:
    """Return whether `directory` holds a controller for `setting`."""
    return (directory / f"{setting}.json").exists()


def read_controller(directory: Path, setting: str) -> LearnedController:
    """Return the controller for `setting` that `write_controller` wrote to `directory`."""
    if not has_controller(directory, setting):
        raise SectorwiseError(f"No {setting} model is stored; run `sectorwise train reactions`.")
    document = json.loads((directory / f"{setting}.json").read_text())
    parameters = DecisionParameters(**{name: document[key] for name, key in JSON_KEYS.items()})
    model = import_model_class(parameters.model_name).load_parameters(directory / setting)
    deviations = Deviations(*map(np.array, document["deviations"]))
    return LearnedController(setting, model, parameters, deviations)


def load_controller(workspace: Workspace, setting: str = "sector-ignorant") -> LearnedController:
    """Return the controller for `setting` from the latest run of `sectorwise train reactions`."""
    return read_controller(find_latest_model(workspace, "reactions")[1], setting)


def _compute_mean_f1(predicted_actions: np.ndarray, true_actions: np.ndarray) -> float:
    """Return the mean of the F1 of mode C1 and the F1 of the exact action."""
    is_predicted, is_true = predicted_actions > 0, true_actions > 0
    credits = (is_predicted & is_true) * (1 + (predicted_actions == true_actions))
    return float(credits.sum() / (is_predicted.sum() + is_true.sum()))


def _fit_platt_scaling(scores: np.ndarray, is_reaction: np.ndarray) -> list[float]:
    """Return the slope and intercept of a logistic fit to Platt's smoothed targets."""
    mean, deviation = float(scores.mean()), float(scores.std()) or 1.0
    design_matrix = np.stack([(scores - mean) / deviation, np.ones(len(scores))])
    positive_count, negative_count = is_reaction.sum(), (~is_reaction).sum()
    targets = np.where(is_reaction, 1 - 1 / (positive_count + 2), 1 / (negative_count + 2))

    def compute_loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = coefficients @ design_matrix
        loss = np.mean(np.logaddexp(0, logits) - targets * logits)
        return loss, design_matrix @ (expit(logits) - targets) / len(targets)

    slope, intercept = minimize(compute_loss_and_gradient, np.zeros(2), jac=True).x.tolist()
    return [slope / deviation, intercept - slope * mean / deviation]
