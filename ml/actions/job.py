"""The entry points of `train actions` and `predict actions`."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ml.actions.dataset import read_training_visits, read_unscored_visits, read_waypoints
from ml.actions.evaluation import (
    compute_metrics,
    compute_monthly_scores,
    cross_validate_models,
    select_models,
)
from ml.actions.learners import MODEL_NAMES, EstimatorConfig
from ml.actions.predictions import build_prediction_rows
from ml.actions.predictor import Predictor
from ml.actions.storage import load_predictor, save_predictor
from ml.actions.tuning import tune_ensemble_sizes
from ml.common.drivers import TrainingOptions
from ml.common.provenance import read_provenance
from ml.common.splits import assign_time_folds
from warehouse.errors import SectorwiseError
from warehouse.settings.actions import ActionsSettings
from warehouse.store.runs import JobResult, find_latest_model
from warehouse.store.workspace import Workspace

JOB_NAME = "actions"

log = logging.getLogger(__name__)


def train_action_models(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Cross-validate the models, then fit the best one for each target to all visits."""
    settings = workspace.settings.actions
    visits = read_training_visits(workspace, settings.max_visits, options.seed)
    folds = _assign_folds(visits, settings)
    config, test_folds, tables = EstimatorConfig(settings, options.seed), np.unique(folds), {}
    if options.tune:
        log.info("Tuning on all folds but the last, which is the only test fold.")
        test_folds = test_folds[-1:]
        config, tables["action_tuning"] = tune_ensemble_sizes(
            visits[folds != test_folds[0]], config
        )

    log.info("Cross-validating %d models on %s visits.", len(MODEL_NAMES), f"{len(visits):,}")
    held_out = cross_validate_models(visits, folds, test_folds, config)
    metrics = list(compute_metrics(held_out))
    selected_models = select_models(metrics)
    outputs = {target: held_out.outputs[name, target] for target, name in selected_models.items()}
    predictions = build_prediction_rows(held_out.visits, outputs, read_waypoints(workspace, visits))
    tables |= {
        "action_predictions": predictions.assign(is_held_out=True),
        "action_month_scores": compute_monthly_scores(held_out),
        "action_importances": held_out.importances,
    }
    run_data = _describe_visits(visits) | {
        "held_out_visit_count": len(held_out.visits),
        "chosen_models": {" ".join(target): name for target, name in selected_models.items()},
    }
    return JobResult(
        job=JOB_NAME,
        command="train",
        settings=settings,
        seed=options.seed,
        provenance=_collect_provenance(workspace, visits),
        data=run_data,
        metrics=metrics,
        tables=tables,
        save_models=partial(save_predictor, Predictor(visits, selected_models, config)),
    )


def predict_actions(workspace: Workspace) -> JobResult:
    """Score one batch of the visits for which the latest model has no prediction."""
    settings = workspace.settings.actions
    model_run_id, model_directory = find_latest_model(workspace, JOB_NAME)
    visits, has_more = read_unscored_visits(workspace, model_run_id)
    if visits.empty:
        return JobResult(job=JOB_NAME, command="predict", settings=settings, is_empty=True)
    predictor = load_predictor(model_directory)
    rows = build_prediction_rows(
        visits, predictor.predict(visits), read_waypoints(workspace, visits)
    ).assign(is_held_out=~predictor.is_training_flight(visits), model_run_id=model_run_id)
    return JobResult(
        job=JOB_NAME,
        command="predict",
        settings=settings,
        provenance=_collect_provenance(workspace, visits),
        data=_describe_visits(visits),
        tables={"action_predictions": rows},
        has_more=has_more,
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Train the models, then score the visits that the training sample omitted."""
    yield train_action_models(workspace, TrainingOptions())
    yield predict_actions(workspace)


def _assign_folds(visits: pd.DataFrame, settings: ActionsSettings) -> np.ndarray:
    """Return each visit's fold, or raise if `visits` are too few to cross-validate."""
    if len(visits) >= settings.min_visits:
        folds = assign_time_folds(visits["flight_id"], visits["entered_at"], settings.folds)
        if folds.max() > 0:
            return folds
    raise SectorwiseError(
        f"Training needs {settings.min_visits} usable sector visits, at different times, and there "
        f"are {len(visits)}; load tracks and sectors, and see marts.dropped_visits."
    )


def _collect_provenance(workspace: Workspace, visits: pd.DataFrame) -> set[str]:
    sector_provenance = read_provenance(workspace, "raw.sector_volumes", "raw.configurations")
    return {"inferred", *visits["provenance"], *sector_provenance}


def _describe_visits(visits: pd.DataFrame) -> dict[str, Any]:
    return {
        "visit_count": len(visits),
        "first_day": visits["entered_at"].min().date().isoformat(),
        "last_day": visits["entered_at"].max().date().isoformat(),
    }
