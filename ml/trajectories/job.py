"""The entry points of `train trajectories` and its demo."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import shapely

from ml.common.drivers import TrainingOptions
from ml.trajectories.cases import PredictionCases
from ml.trajectories.dataset import HELD_OUT, TRAINING, VALIDATION, TrackDataset, read_track_dataset
from ml.trajectories.evaluation import average_errors, compute_error_metrics, compute_errors
from ml.trajectories.intent import INTENT_PARTS, PHASES
from ml.trajectories.models import FINALIZATION_DELAY_S, LearnedPredictor, TrajectoryModel
from ml.trajectories.offsets import LEADS_S, predict_dead_reckoning
from ml.trajectories.routes import MeanRoutes, fit_mean_routes
from ml.trajectories.tracks import AIRPORT_PAIR, FLIGHT, hash_label
from warehouse.core.jit import Floats
from warehouse.core.prediction.state import LATITUDE, LONGITUDE
from warehouse.settings.imitation import ImitationSettings
from warehouse.store.runs import JobResult
from warehouse.store.workspace import Workspace

DEAD_RECKONING, STRAIGHT_ON = "dead reckoning", "straight on"
ANALOGUES, AS_FORECAST = "analogues", "as forecast"
MAX_CHECKPOINT_CASES = 1000
"""GAIL's checkpoints are compared on at most this many validation cases."""

log = logging.getLogger(__name__)


def train_trajectory_models(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Fit every predictor, select one on the validation period, and score all on the held-out."""
    settings, seed = workspace.settings.imitation, options.seed
    dataset = read_track_dataset(workspace, settings, seed)
    routes = fit_mean_routes(dataset.tracks.take_rows(dataset.is_in_period(TRAINING)), settings)
    predictors = fit_predictors(dataset, routes, settings, seed)

    log.info("Scoring the predictors.")
    validation = PredictionCases(dataset, dataset.case_rows[VALIDATION])
    held_out = PredictionCases(dataset, dataset.case_rows[HELD_OUT])
    validation_offsets = _predict_with_all_models(workspace, validation, routes, predictors)
    held_out_offsets = _predict_with_all_models(workspace, held_out, routes, predictors)
    best_model = min(
        predictors, key=lambda name: _compute_mean_error_nm(validation, validation_offsets[name])
    )
    is_enabled = _select_intent_parts(
        validation, validation_offsets[best_model], validation_offsets[STRAIGHT_ON]
    )
    held_out_offsets[AS_FORECAST] = held_out.predict_with_intent(
        held_out_offsets[best_model], is_enabled
    )

    route_names = _list_route_names(dataset, routes)
    validation_errors = _tabulate_errors(validation, validation_offsets, routes, route_names)
    held_out_errors = _tabulate_errors(held_out, held_out_offsets, routes, route_names)
    errors = pd.concat(
        [validation_errors.assign(period=VALIDATION), held_out_errors.assign(period=HELD_OUT)]
    )
    library = dataset.tracks.take_rows(np.full(len(dataset.flight_rows), best_model == ANALOGUES))
    model = TrajectoryModel(
        predictors[best_model], is_enabled, dataset.held_out_from.timestamp(), library
    )
    return JobResult(
        job="trajectories",
        command="train",
        settings=settings,
        seed=seed,
        provenance=set(dataset.flights["provenance"]),
        data={
            "flight_count": len(dataset.flights),
            "validated_from": dataset.validated_from,
            "held_out_from": dataset.held_out_from,
            "usable_from": dataset.held_out_from + pd.Timedelta(seconds=FINALIZATION_DELAY_S),
            "chosen": best_model,
            "forecast_uses": {
                part: np.array(PHASES)[is_enabled[:, index]].tolist()
                for index, part in enumerate(INTENT_PARTS)
            },
        },
        metrics=list(compute_error_metrics(held_out_errors, best_model, DEAD_RECKONING, seed)),
        tables={
            "trajectory_errors": average_errors(errors, "period", "route").reset_index(),
            "mean_routes": _tabulate_routes(routes, route_names),
        },
        save_models=model.save_files,
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Train once, with the default options."""
    yield train_trajectory_models(workspace, TrainingOptions())


def fit_predictors(
    dataset: TrackDataset, routes: MeanRoutes, settings: ImitationSettings, seed: int
) -> dict[str, LearnedPredictor]:
    """Fit behaviour cloning, GAIL and the analogue predictor, and return them by model name."""
    import torch

    from ml.trajectories.analogue_training import train_analogue_predictor
    from ml.trajectories.imitation.cloning import train_cloned_policy
    from ml.trajectories.imitation.gail import train_gail_policy

    tracks, rows = dataset.tracks, dataset.case_rows[TRAINING]
    validation_rows = dataset.case_rows[VALIDATION]
    stride = len(validation_rows) // MAX_CHECKPOINT_CASES + 1
    cases = PredictionCases(dataset, validation_rows[::stride])

    def compute_validation_error(policy: LearnedPredictor) -> float:
        return _compute_mean_error_nm(cases, policy.predict_offsets(tracks, cases.rows, LEADS_S))

    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)  # the networks are too small to gain from more threads
    torch.manual_seed(seed)
    try:
        log.info("Training behaviour cloning on %s cases, and then GAIL.", f"{len(rows):,}")
        cloned = train_cloned_policy(tracks, rows, routes, settings.cloning_steps)
        gail = train_gail_policy(
            cloned, tracks, rows, settings.gail_rounds, compute_validation_error
        )
        log.info("Training the analogue weights.")
        analogues = train_analogue_predictor(tracks, rows, settings)
    finally:
        torch.set_num_threads(thread_count)
    return {"cloning": cloned, "GAIL": gail, ANALOGUES: analogues}


def _predict_with_all_models(
    workspace: Workspace,
    cases: PredictionCases,
    routes: MeanRoutes,
    predictors: Mapping[str, LearnedPredictor],
) -> dict[str, Floats]:
    """Return the offsets of each baseline and each of `predictors`, by model name."""
    tracks, rows = cases.dataset.tracks, cases.rows
    offsets = {
        DEAD_RECKONING: predict_dead_reckoning(tracks.states[rows], LEADS_S),
        "mean route": routes.predict_offsets(tracks, rows, LEADS_S),
        STRAIGHT_ON: cases.predict_offsets(),
    }
    if len(plan_points := cases.read_plan_points(workspace)):
        offsets["plan-based"] = cases.predict_offsets(plan_points)
    for name, predictor in predictors.items():
        offsets[name] = predictor.predict_offsets(tracks, rows, LEADS_S)
    return offsets


def _compute_mean_error_nm(cases: PredictionCases, offsets: Floats) -> float:
    return float(compute_errors(cases.dataset.tracks, cases.rows, offsets)["horizontal_nm"].mean())


def _select_intent_parts(
    cases: PredictionCases, offsets: Floats, baseline_offsets: Floats
) -> np.ndarray:
    """Return, by phase and intent part, whether `offsets` as an intent beat `baseline_offsets`."""
    tracks, all_enabled = cases.dataset.tracks, np.ones((len(PHASES), len(INTENT_PARTS)), bool)
    errors = compute_errors(tracks, cases.rows, cases.predict_with_intent(offsets, all_enabled))
    baseline_errors = compute_errors(tracks, cases.rows, baseline_offsets)
    reductions = (baseline_errors - errors)[["horizontal_nm", "vertical_ft"]]
    by_phase = reductions.groupby(cases.classify_phases()[errors["case"]]).mean()
    return np.asarray(by_phase.reindex(range(len(PHASES))) > 0)


def _tabulate_errors(
    cases: PredictionCases,
    offsets_by_model: Mapping[str, Floats],
    routes: MeanRoutes,
    route_names: np.ndarray,
) -> pd.DataFrame:
    """Return every model's errors, with each case's flight and nearest route."""
    tracks, rows = cases.dataset.tracks, cases.rows
    errors = pd.concat(
        compute_errors(tracks, rows, offsets).assign(model=model)
        for model, offsets in offsets_by_model.items()
    )
    route_rows = routes.find_nearest_rows(tracks.states[rows], tracks.labels[rows, AIRPORT_PAIR])
    return errors.assign(
        route=route_names[routes.tracks.labels[route_rows, FLIGHT]][errors["case"]],
        flight=cases.dataset.flight_rows[rows][errors["case"]],
    )


def _list_route_names(dataset: TrackDataset, routes: MeanRoutes) -> np.ndarray:
    """Return "ORIGIN to DESTINATION" or "flow N" for each of `routes`."""
    airports = dataset.flights[["origin", "destination"]].dropna().drop_duplicates()
    names = {hash_label(*pair): " to ".join(pair) for pair in airports.itertuples(index=False)}
    labels = routes.tracks.labels[routes.tracks.steps_behind == 0, AIRPORT_PAIR].tolist()
    return np.array([names.get(label, f"flow {number}") for number, label in enumerate(labels, 1)])


def _tabulate_routes(routes: MeanRoutes, route_names: np.ndarray) -> pd.DataFrame:
    coordinates = routes.tracks.states[:, [LONGITUDE, LATITUDE]]
    lines = shapely.linestrings(coordinates, indices=routes.tracks.labels[:, FLIGHT])
    return pd.DataFrame(
        {
            "route": route_names,
            "flight_count": routes.flight_counts,
            "path_wkt": shapely.to_wkt(lines, rounding_precision=3),
        }
    )
