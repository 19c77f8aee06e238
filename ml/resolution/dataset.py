"""Samples training and test scenarios from forecasts across a workspace's days, and caches them."""

import hashlib
import logging
from collections import defaultdict
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ml.common.splits import split_by_time
from ml.hotspots.artifacts import load_latest_hotspot_model
from ml.hotspots.complexity import fit_calibration, is_in_busy_hours
from ml.hotspots.dataset import read_snapshots
from ml.hotspots.scenario import read_forecast_scenario
from ml.resolution.case import ResolutionCase, TargetHotspot
from ml.resolution.config import ResolutionConfig, build_resolution_config
from ml.resolution.dataset_file import ScenarioDataset, read_dataset, write_dataset
from ml.resolution.targets import build_baseline, compute_min_lead_s, find_targets
from warehouse.build.state import compute_inputs_fingerprint
from warehouse.core.epoch import from_epoch_s
from warehouse.core.prediction.state import STATE, WAYPOINT
from warehouse.core.units import S_PER_MIN
from warehouse.errors import SectorwiseError
from warehouse.features.hotspots.calibration import ComplexityCalibration
from warehouse.features.hotspots.parameters import build_hotspot_parameters
from warehouse.settings import Settings
from warehouse.settings.resolution import ResolutionSettings
from warehouse.store.predictors import predictor_for
from warehouse.store.traffic import NoTrafficError
from warehouse.store.workspace import Workspace

COMPLEXITY_BINS = ("50-60", "60-70", "70-80", "80-90", "90-100")
NOMINAL_BIN = "0-50"
LARGE_CASE_FRACTION = 0.25
"""The fraction of each bin that is reserved for hotspots of `large_from` or more flights."""
ISSUE_INTERVAL = "5min"
SPLIT_GAP = pd.Timedelta(minutes=90)
"""Training forecasts end this long before test forecasts start, so they share no hotspot."""
CACHE_KEY_SETTINGS = {
    "beyond_min",
    "lead_min",
    "training_per_bin",
    "test_per_bin",
    "large_from",
    "held_out_share",
    "library_forecasts",
}
"""The resolution settings that determine a dataset's contents."""
FILE_PREFIX = "resolution-library"

log = logging.getLogger(__name__)


def load_dataset(workspace: Workspace) -> ScenarioDataset:
    """Return the workspace's dataset, building it first if its inputs or settings have changed."""
    config, path = build_resolution_config(workspace.settings), compute_dataset_path(workspace)
    if not path.exists():
        dataset = _build_dataset(workspace, config)
        workspace.artifacts.mkdir(exist_ok=True)
        with workspace.acquire_lock("library"):
            for stale_path in workspace.artifacts.glob(f"{FILE_PREFIX}-*.npz"):
                stale_path.unlink()
            temporary_path = path.with_name(f"{FILE_PREFIX}-draft.npz")
            write_dataset(dataset, temporary_path)
            temporary_path.replace(path)
    return read_dataset(path, config, build_hotspot_parameters(workspace.settings))


def compute_dataset_path(workspace: Workspace) -> Path:
    """Return the dataset file's path, which contains a digest of everything that it depends on."""
    settings = workspace.settings
    with workspace.connect() as connection:
        fingerprint = compute_inputs_fingerprint(connection, settings.dump_for_dbt())
    sections = [settings.forecast, settings.prediction]
    selected_settings = settings.resolution.model_dump(include=CACHE_KEY_SETTINGS)
    key = f"{fingerprint} {sections} {selected_settings} {STATE} {WAYPOINT}"
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return workspace.artifacts / f"{FILE_PREFIX}-{digest}.npz"


def get_complexity_bin(target: TargetHotspot) -> str:
    """Return the label of the bin that contains the complexity of `target`."""
    if target.complexity_pct < 50:
        return NOMINAL_BIN
    return COMPLEXITY_BINS[min(int(target.complexity_pct // 10), 9) - 5]


def compute_dataset_statistics(
    dataset: ScenarioDataset, settings: ResolutionSettings
) -> dict[str, Any]:
    """Return the sizes, days and leads of `dataset` beside those requested, as JSON values."""
    cases = dataset.training + dataset.test
    large_share = len(_filter_large_cases(cases, settings)) / len(cases)
    requested_count = len(COMPLEXITY_BINS) * (settings.training_per_bin + settings.test_per_bin)
    return {
        "lead_min": dataset.lead_min,
        "training_count": len(dataset.training),
        "test_count": len(dataset.test),
        "training_days": _list_days(dataset.training),
        "test_days": _list_days(dataset.test),
        "test_from": str(from_epoch_s(min(case.baseline.start_s for case in dataset.test))),
        "large_from": settings.large_from,
        "large_share": large_share,
        "requested_count": requested_count,
        "requested_lead_min": settings.lead_min,
        "is_incomplete": bool(
            len(cases) < requested_count
            or large_share < LARGE_CASE_FRACTION
            or dataset.lead_min < settings.lead_min
        ),
    }


def _list_days(cases: list[ResolutionCase]) -> list[str]:
    return sorted({f"{from_epoch_s(case.baseline.start_s):%Y-%m-%d}" for case in cases})


def _build_dataset(workspace: Workspace, config: ResolutionConfig) -> ScenarioDataset:
    snapshots, settings = read_snapshots(workspace), workspace.settings
    if snapshots.empty:
        raise SectorwiseError("There are no hotspots to learn from; load tracks of busier traffic.")
    model = load_latest_hotspot_model(workspace)
    calibration = model.calibration if model else fit_calibration(snapshots, settings.complexity)
    training_times, test_times = _sample_issue_times(snapshots, settings)
    sampler = _ScenarioSampler(workspace, config, calibration)
    training = sampler.sample_cases(training_times, config.settings.training_per_bin)
    test = sampler.sample_cases(test_times, config.settings.test_per_bin)
    if not training or not test:
        raise SectorwiseError(
            "Too few hotspots are forecast to train on some and test on others; load more hours "
            "of traffic, or try `sectorwise simulate --days 4 --traffic-factor 1.5`."
        )
    return ScenarioDataset(
        training, test, sampler.min_lead_s / S_PER_MIN, sorted(sampler.provenance)
    )


def _sample_issue_times(snapshots: pd.DataFrame, settings: Settings) -> list[list[datetime]]:
    """Return the training and the test issue times: busy-hour times in a fixed random order.

    The split is by day, or by time if there is only one day.
    """
    busy_snapshots = snapshots[is_in_busy_hours(snapshots, settings.complexity)]
    if len(busy_snapshots) >= settings.complexity.min_snapshots:
        snapshots = busy_snapshots
    times = pd.DatetimeIndex(snapshots["snapshot_at"].dt.floor(ISSUE_INTERVAL).unique())
    days = times.floor("D").unique()
    periods = days if len(days) > 1 else times
    _, test_periods = split_by_time(periods, settings.resolution.held_out_share)
    test_from = times[times >= test_periods[0]].min()
    shuffled = times[np.random.default_rng(0).permutation(len(times))]
    splits = shuffled[shuffled < test_from - SPLIT_GAP], shuffled[shuffled >= test_from]
    max_count = settings.resolution.library_forecasts
    return [list(split[:max_count].to_pydatetime()) for split in splits]


class _ScenarioSampler:
    """Collects cases from forecasts, and records their minimum lead and their provenance."""

    def __init__(
        self, workspace: Workspace, config: ResolutionConfig, calibration: ComplexityCalibration
    ) -> None:
        self.workspace, self.config, self.calibration = workspace, config, calibration
        self.min_lead_s, self.provenance = np.inf, set[str]()
        self._load_predictor = lru_cache(32)(partial(predictor_for, workspace))

    def sample_cases(self, issue_times: list[datetime], bin_size: int) -> list[ResolutionCase]:
        """Forecast at `issue_times` until each complexity bin has `bin_size` distinct cases."""
        settings, seen_keys = self.config.settings, set[tuple[Any, ...]]()
        bins: dict[str, list[ResolutionCase]] = defaultdict(list)
        for index, issued_at in enumerate(issue_times):
            if index % 20 == 0:
                log.info("Sampling scenarios: forecast %d of %d.", index + 1, len(issue_times))
            day = issued_at.date()
            try:
                scenario = read_forecast_scenario(
                    self.workspace, issued_at, self._load_predictor(day)
                )
            except NoTrafficError:
                continue
            baseline = build_baseline(scenario, settings)
            min_lead_s = compute_min_lead_s(scenario, settings)
            for target in find_targets(scenario, self.calibration, min_lead_s):
                key = day, *scenario.flights.flight_ids.take(target.flights).to_pylist()
                if key not in seen_keys:
                    seen_keys.add(key)
                    case = ResolutionCase(baseline, target, self.config)
                    bins[get_complexity_bin(target)].append(case)
                    self.min_lead_s = min(self.min_lead_s, min_lead_s)
            self.provenance |= scenario.provenance
            if all(_is_bin_full(bins[label], bin_size, settings) for label in COMPLEXITY_BINS):
                break
        cases = [
            case
            for label in COMPLEXITY_BINS
            for case in _select_cases(bins[label], bin_size, settings)
        ]
        # Sparse traffic is supplemented with hotspots that the paper classes as nominal.
        return cases + _select_cases(bins[NOMINAL_BIN], max(bin_size - len(cases), 0), settings)


def _filter_large_cases(
    cases: list[ResolutionCase], settings: ResolutionSettings
) -> list[ResolutionCase]:
    return [case for case in cases if len(case.target.flights) >= settings.large_from]


def _is_bin_full(cases: list[ResolutionCase], bin_size: int, settings: ResolutionSettings) -> bool:
    large_count = len(_filter_large_cases(cases, settings))
    return len(cases) >= bin_size and large_count >= LARGE_CASE_FRACTION * bin_size


def _select_cases(
    cases: list[ResolutionCase], bin_size: int, settings: ResolutionSettings
) -> list[ResolutionCase]:
    """Return the first `bin_size` of `cases`, reserving `LARGE_CASE_FRACTION` for large ones."""
    reserved = _filter_large_cases(cases, settings)[: int(np.ceil(LARGE_CASE_FRACTION * bin_size))]
    return list(dict.fromkeys(reserved + cases))[:bin_size]
