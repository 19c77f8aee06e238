"""The entry points of `train reactions` and `predict reactions`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.common.drivers import TrainingOptions
from ml.common.provenance import read_provenance
from ml.common.sampling import SCORING_BATCH_ROWS
from ml.common.splits import assign_time_folds
from ml.reactions.controller import (
    LearnedController,
    PredictedReactions,
    fit_controller,
    has_controller,
    read_controller,
    write_controller,
)
from ml.reactions.dataset import (
    ReactionDataset,
    read_deviations,
    read_training_states,
    read_unscored_states,
    split_flights,
)
from ml.reactions.evaluation import (
    concatenate_predictions,
    cross_validate_models,
    predict_held_out,
    score_predictions,
)
from ml.reactions.features import FEATURE_SCHEMAS
from ml.reactions.selection import read_selected_days, select_days
from ml.reactions.targets import ACTION_NAMES
from warehouse.errors import SectorwiseError
from warehouse.settings.reactions import ReactionsSettings
from warehouse.store.runs import JobResult, Metric, find_latest_model
from warehouse.store.workspace import Workspace

log = logging.getLogger(__name__)


class SettingEvaluation(NamedTuple):
    """The held-out results for one setting."""

    setting: str
    model_name: str
    """The model that `reactions` are from."""
    labels: pd.DataFrame
    reactions: PredictedReactions
    scores: pd.DataFrame


def train_reaction_models(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Cross-validate the models in each setting, then refit the best one to all flights.

    If no days are selected, the latest are selected first. The sector-related setting is skipped
    if it has too few reactions.
    """
    settings, seed = workspace.settings.reactions, options.seed
    days = read_selected_days(workspace) or select_days(workspace)
    controllers: list[LearnedController] = []
    evaluations, skipped_settings = [], []
    for setting in FEATURE_SCHEMAS:
        dataset, c0_count = read_training_states(workspace, setting, settings.max_states, seed)
        if (folds := _assign_folds(dataset, settings)) is None:
            flight_count = _count_reacting_flights(dataset.labels)
            if not controllers:
                raise SectorwiseError(
                    f"The {setting} models need {settings.min_reactions} flights with a reaction, "
                    f"at different times, and there are {flight_count}; select more days or "
                    "sectors with `sectorwise reactions`."
                )
            skipped_settings.append(
                {
                    "setting": setting,
                    "reacting_flight_count": flight_count,
                    "min_reactions": settings.min_reactions,
                }
            )
            continue
        evaluation = _evaluate_models(dataset, c0_count, folds, setting, settings, seed)
        evaluations.append(evaluation)
        split = split_flights(dataset, np.arange(len(dataset)), settings.validation_share, seed)
        controllers.append(fit_controller(setting, evaluation.model_name, split, settings, seed))
    deviations = read_deviations(workspace, days[-1])

    def save_controllers(directory: Path) -> None:
        for controller in controllers:
            write_controller(replace(controller, deviations=deviations), directory)

    result = _build_result(workspace, "train", evaluations)
    result.data["skipped_settings"] = skipped_settings
    return replace(result, seed=seed, save_models=save_controllers)


def predict_reactions(workspace: Workspace) -> JobResult:
    """Apply the latest models to one batch of the states that they have not scored."""
    settings = workspace.settings.reactions
    model_run_id, directory = find_latest_model(workspace, "reactions")
    evaluations, has_more = [], False
    for setting in FEATURE_SCHEMAS:
        if not has_controller(directory, setting):
            continue
        controller = read_controller(directory, setting)
        day_labels, day_predictions, c0_count = list[pd.DataFrame](), [], 0
        for day in read_selected_days(workspace):
            if sum(map(len, day_labels)) > SCORING_BATCH_ROWS:
                has_more = True
                break
            dataset, day_c0_count = read_unscored_states(workspace, setting, day, model_run_id)
            if len(dataset):
                day_labels.append(dataset.labels)
                day_predictions.append(predict_held_out(controller, dataset.features))
                c0_count += day_c0_count
        if day_labels:
            labels, predictions = pd.concat(day_labels), concatenate_predictions(day_predictions)
            name = controller.parameters.model_name
            scores = score_predictions(name, labels, predictions, c0_count, settings.tolerance_s)
            evaluations.append(
                SettingEvaluation(setting, name, labels, predictions.reactions, scores)
            )
    if not evaluations:
        return JobResult(job="reactions", command="predict", settings=settings, is_empty=True)
    result = _build_result(workspace, "predict", evaluations)
    result.tables["reaction_predictions"]["model_run_id"] = model_run_id
    return replace(result, has_more=has_more)


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Yield one training run with the settings of `workspace`."""
    yield train_reaction_models(workspace, TrainingOptions())


def _count_reacting_flights(labels: pd.DataFrame) -> int:
    return labels.loc[labels["action"] > 0, "flight_id"].nunique()


def _assign_folds(dataset: ReactionDataset, settings: ReactionsSettings) -> np.ndarray | None:
    """Return each row's fold, or None if there are too few reactions overall or in a fold."""
    labels = dataset.labels
    if _count_reacting_flights(labels) < settings.min_reactions:
        return None
    folds = assign_time_folds(labels["flight_id"], labels["state_at"], settings.folds)
    # Each fold needs one flight with a reaction for training, and one for validation.
    counts = (_count_reacting_flights(labels[folds != fold]) for fold in np.unique(folds))
    return folds if min(counts) >= 2 else None


def _evaluate_models(
    dataset: ReactionDataset,
    c0_count: int,
    folds: np.ndarray,
    setting: str,
    settings: ReactionsSettings,
    seed: int,
) -> SettingEvaluation:
    """Return the out-of-fold scores of all models, and the predictions of the best."""
    log.info("Cross-validating the %s models on %s states.", setting, f"{len(dataset):,}")
    predictions, best_name = cross_validate_models(dataset, folds, setting, settings, seed)
    scores = pd.concat(
        score_predictions(name, dataset.labels, predictions[name], c0_count, settings.tolerance_s)
        for name in predictions
    )
    reactions = predictions[best_name].reactions
    return SettingEvaluation(setting, best_name, dataset.labels, reactions, scores)


def _build_result(
    workspace: Workspace, command: str, evaluations: Sequence[SettingEvaluation]
) -> JobResult:
    """Return the tables, metrics, provenance and run data for `evaluations`."""
    scores = pd.concat(entry.scores.assign(setting=entry.setting) for entry in evaluations)
    predictions = pd.concat(map(_build_prediction_rows, evaluations))
    label_sources = {
        source for entry in evaluations for source in entry.labels["label_source"].unique()
    }
    days = read_selected_days(workspace)
    return JobResult(
        job="reactions",
        command=command,
        settings=workspace.settings.reactions,
        provenance=(
            read_provenance(workspace, "marts.flights", "marts.controller_actions", days=days)
            | read_provenance(workspace, "staging.stg_sector_volumes")
            | ({"inferred"} & label_sources)
        ),
        data={
            "label_sources": sorted(label_sources),
            **{entry.setting: _build_setting_data(entry) for entry in evaluations},
        },
        metrics=[
            Metric(
                model=row.model,
                target=row.target,
                metric=f"{row.rows}_{row.metric}",
                value=row.value,
                low=row.low,
                high=row.high,
                subgroup=row.setting,
            )
            for row in scores.itertuples()
        ],
        tables={"reaction_scores": scores, "reaction_predictions": predictions},
    )


def _build_setting_data(evaluation: SettingEvaluation) -> dict[str, object]:
    labels = evaluation.labels
    return {
        "model": evaluation.model_name,
        "state_count": len(labels),
        "reacting_flight_count": _count_reacting_flights(labels),
        "first_day": labels["state_at"].min().date(),
        "last_day": labels["state_at"].max().date(),
    }


def _build_prediction_rows(evaluation: SettingEvaluation) -> pd.DataFrame:
    """Return the rows of `results.reaction_predictions` for one setting."""
    reactions = evaluation.reactions
    return evaluation.labels[["flight_id", "state_at"]].assign(
        setting=evaluation.setting,
        probability=reactions.probability,
        mode=pd.Categorical.from_codes(reactions.is_reaction.astype(int), ["C2", "C1"]),
        action=pd.Categorical.from_codes(reactions.action, ACTION_NAMES),
        size=np.where(reactions.is_reaction, reactions.size, np.nan),
    )
