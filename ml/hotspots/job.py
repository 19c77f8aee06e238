"""The entry points of `train hotspots`, `predict hotspots` and the demo."""

import logging
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ml.common.days import find_full_periods
from ml.common.drivers import TrainingOptions
from ml.common.provenance import read_provenance
from ml.common.splits import split_by_time
from ml.hotspots.artifacts import HotspotModel
from ml.hotspots.complexity import fit_calibration, score_hotspots
from ml.hotspots.dataset import read_snapshots, read_unscored_snapshots
from ml.hotspots.ensemble import ResidualSamples, collect_residuals
from ml.hotspots.evaluation import (
    compute_skill_metrics,
    compute_uniformity_metrics,
    verify_forecast,
)
from ml.hotspots.ground_truth import read_ground_truth
from ml.hotspots.issuing import issue_forecasts
from ml.hotspots.scenario import iterate_forecast_scenarios
from warehouse.errors import SectorwiseError
from warehouse.features.hotspots.calibration import ComplexityCalibration
from warehouse.store.runs import JobResult, find_latest_model
from warehouse.store.workspace import Workspace

ISSUE_INTERVAL = "5min"
DEMO_FORECAST_COUNT = 4
INPUT_TABLES = ("intermediate.int_tracked_flights", "staging.stg_sector_volumes")

log = logging.getLogger(__name__)


def train_hotspot_models(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Calibrate complexity, collect the predictor's residuals, and verify held-out forecasts."""
    settings, complexity_settings = workspace.settings.forecast, workspace.settings.complexity
    snapshots = read_snapshots(workspace)
    if snapshots.empty:
        raise SectorwiseError(
            "There are no observed hotspots to calibrate on; load tracks, and see marts.hotspots."
        )
    started_at = snapshots.groupby("hotspot_id")["snapshot_at"].transform("min")
    held_out_from = _find_held_out_start(started_at, settings.held_out_share)
    is_held_out = started_at >= held_out_from
    training, held_out = snapshots[~is_held_out], snapshots[is_held_out]
    metrics = list(compute_uniformity_metrics(training, held_out, complexity_settings))
    calibration = fit_calibration(snapshots, complexity_settings, options.seed)
    tables = _tabulate_scores(snapshots, calibration)
    tables["hotspot_components"] = _tabulate_components(calibration)
    scale_names = tables["hotspot_snapshot_scores"]["calibrated_on"]
    is_fallback = ~scale_names.str.startswith(("sector ", "outside "))
    data = _describe_snapshots(snapshots) | {
        "held_out_from": held_out_from,
        "calibration": complexity_settings.model_dump(),
        "fallback_scale_fraction": float(is_fallback.mean()),
    }

    log.info("Replaying forecasts to measure their residuals.")
    issue_times = {
        *_select_issue_times(training, settings.error_forecasts),
        *_select_issue_times(held_out, settings.verified_forecasts),
    }
    residual_samples, parts = _replay_forecasts(workspace, sorted(issue_times), held_out_from)
    if parts:
        verifications = tables["hotspot_verifications"] = pd.concat(parts, ignore_index=True)
        metrics += compute_skill_metrics(verifications, settings)
        data["verified_forecast_count"] = verifications["issued_at"].nunique()
    model = HotspotModel(calibration, residual_samples, snapshots["snapshot_at"].max())
    return JobResult(
        job="hotspots",
        command="train",
        settings=settings,
        seed=options.seed,
        provenance=read_provenance(workspace, *INPUT_TABLES),
        data=data,
        metrics=metrics,
        tables=tables,
        save_models=model.save_files,
    )


def predict_complexity(workspace: Workspace) -> JobResult:
    """Score one batch of the hotspots that the latest calibration has not scored."""
    result = JobResult(job="hotspots", command="predict", settings=workspace.settings.complexity)
    model_run_id, directory = find_latest_model(workspace, "hotspots")
    snapshots, result.has_more = read_unscored_snapshots(workspace, model_run_id)
    result.is_empty = snapshots.empty
    if not result.is_empty:
        tables = _tabulate_scores(snapshots, HotspotModel.from_directory(directory).calibration)
        result.tables = {
            name: rows.assign(model_run_id=model_run_id) for name, rows in tables.items()
        }
        result.provenance = read_provenance(workspace, *INPUT_TABLES)
        result.data = _describe_snapshots(snapshots)
    return result


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Train, and then forecast at the last day's busiest quarter hours."""
    yield train_hotspot_models(workspace, TrainingOptions())
    snapshots = read_snapshots(workspace)
    last_day = snapshots[snapshots["day"] == snapshots["day"].max()]
    quarter_hours = last_day.dropna(subset="sector_id")["snapshot_at"].dt.floor("15min")
    issue_times = quarter_hours.value_counts().index[:DEMO_FORECAST_COUNT]
    yield issue_forecasts(workspace, sorted(issue_times.to_pydatetime()))


def _find_held_out_start(started_at: pd.Series, fraction: float) -> datetime:
    """Return the start of the last `fraction` of the days, or of a single day's hotspots."""
    days = find_full_periods(started_at)
    periods = days if len(days) > 1 else pd.DatetimeIndex(started_at.unique()).sort_values()
    _, held_out = split_by_time(periods, fraction)
    held_out_from: datetime = held_out[0].to_pydatetime()
    return held_out_from


def _select_issue_times(snapshots: pd.DataFrame, count: int) -> list[datetime]:
    """Return up to `count` times, evenly spaced over the hours that contain `snapshots`."""
    hours = snapshots["snapshot_at"].dt.floor("h").unique()
    offsets = pd.timedelta_range("0h", "1h", freq=ISSUE_INTERVAL, closed="left")
    grid = sorted({hour + offset for hour in hours for offset in offsets})
    indices = (np.arange(min(count, len(grid))) + 0.5) * max(len(grid) / count, 1)
    return [grid[int(index)].to_pydatetime() for index in indices]


def _replay_forecasts(
    workspace: Workspace, issue_times: list[datetime], held_out_from: datetime
) -> tuple[ResidualSamples, list[pd.DataFrame]]:
    """Collect residuals at the sorted `issue_times`, and verify those from `held_out_from` on.

    Each verified forecast draws only on the residuals of earlier ones.
    """
    settings = workspace.settings.forecast
    residual_parts, verifications = list[ResidualSamples](), []
    for scenario in iterate_forecast_scenarios(workspace, issue_times):
        samples, ground_truth = scenario.predict_samples(), read_ground_truth(workspace, scenario)
        if scenario.issued_at >= held_out_from:
            residual_samples = ResidualSamples.from_parts(residual_parts)
            verifications.append(
                verify_forecast(scenario, samples, ground_truth, residual_samples, settings)
            )
        residual_parts.append(collect_residuals(scenario, samples, ground_truth.flown))
    return ResidualSamples.from_parts(residual_parts), verifications


def _tabulate_scores(
    snapshots: pd.DataFrame, calibration: ComplexityCalibration
) -> dict[str, pd.DataFrame]:
    by_snapshot, by_hotspot = score_hotspots(snapshots, snapshots["hotspot_id"], calibration)
    return {
        "hotspot_snapshot_scores": snapshots[["hotspot_id", "snapshot_at"]].join(by_snapshot),
        "hotspot_scores": by_hotspot.reset_index(),
    }


def _tabulate_components(calibration: ComplexityCalibration) -> pd.DataFrame:
    return pd.DataFrame(
        {"airspace": name, "component": number, "variance_share": variance / scale.variances.sum()}
        for name, scale in calibration.scales.items()
        for number, variance in enumerate(scale.variances, 1)
    )


def _describe_snapshots(snapshots: pd.DataFrame) -> dict[str, Any]:
    return {
        "hotspot_count": snapshots["hotspot_id"].nunique(),
        "snapshot_count": len(snapshots),
        "first_day": snapshots["snapshot_at"].min().date(),
        "last_day": snapshots["snapshot_at"].max().date(),
    }
