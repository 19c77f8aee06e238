"""Fits the complexity calibration, and scores data frames of snapshots with it."""

from functools import cache

import numpy as np
import pandas as pd

from warehouse.features.hotspots.calibration import ComplexityCalibration, SnapshotMetrics
from warehouse.features.hotspots.metrics import METRIC_NAMES
from warehouse.settings.complexity import ComplexitySettings

MAX_DRIVER_COUNT = 3
MIN_CONTRIBUTION_PCT = 1.0


def to_snapshot_metrics(snapshots: pd.DataFrame) -> SnapshotMetrics:
    """Convert the metric, sector_id and unit columns of `snapshots` to arrays."""
    labels = (snapshots[name].to_numpy(object, na_value=None) for name in ("sector_id", "unit"))
    metrics = np.ascontiguousarray(snapshots[list(METRIC_NAMES)].to_numpy(float))
    return SnapshotMetrics(metrics, *labels)


def is_in_busy_hours(snapshots: pd.DataFrame, settings: ComplexitySettings) -> pd.Series:
    """Return a mask of the `snapshots` from `busy_from_hour` until `busy_to_hour`."""
    busy_hour_count = (settings.busy_to_hour - settings.busy_from_hour - 1) % 24 + 1
    return (snapshots["snapshot_at"].dt.hour - settings.busy_from_hour) % 24 < busy_hour_count


def fit_calibration(
    snapshots: pd.DataFrame, settings: ComplexitySettings, seed: int = 0
) -> ComplexityCalibration:
    """Fit on the busy-hour `snapshots`, or on all if those are fewer than `min_snapshots`."""
    busy_snapshots = snapshots[is_in_busy_hours(snapshots, settings)]
    reference = busy_snapshots if len(busy_snapshots) >= settings.min_snapshots else snapshots
    if len(reference) > settings.max_snapshots:
        reference = reference.sample(settings.max_snapshots, random_state=seed)
    return ComplexityCalibration.fit(to_snapshot_metrics(reference), settings.min_snapshots)


def score_hotspots(
    snapshots: pd.DataFrame, hotspot_keys: pd.Series, calibration: ComplexityCalibration
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return complexity_pct, drivers and calibrated_on: by snapshot, and by `hotspot_keys`."""
    metrics = to_snapshot_metrics(snapshots)
    contributions = pd.DataFrame(
        calibration.compute_contributions(metrics), snapshots.index, list(METRIC_NAMES)
    )
    select_name = cache(calibration.select_scale_name)
    by_snapshot = pd.DataFrame(
        {
            "complexity_pct": calibration.score_snapshots(metrics),
            "drivers": _format_drivers(contributions),
            "calibrated_on": list(map(select_name, metrics.sector_ids, metrics.units, strict=True)),
        },
        snapshots.index,
    )
    scale_counts = by_snapshot.groupby([hotspot_keys.to_numpy(), "calibrated_on"]).size()
    modes = scale_counts.sort_values(kind="stable").reset_index(level=1).groupby(level=0).last()
    by_hotspot = by_snapshot.groupby(hotspot_keys)[["complexity_pct"]].mean()
    return by_snapshot, by_hotspot.assign(
        drivers=_format_drivers(contributions.groupby(hotspot_keys).mean()),
        calibrated_on=modes["calibrated_on"],
    )


def _format_drivers(contributions: pd.DataFrame) -> list[str]:
    """Format each row's largest contributions, as in `mtca_count +31, yoyo_score +12`."""
    values_pct = contributions.to_numpy()
    top_columns = np.argsort(-values_pct, axis=1, kind="stable")[:, :MAX_DRIVER_COUNT]
    top_pct = np.take_along_axis(values_pct, top_columns, axis=1)
    prefixes = np.array([f", {name} +" for name in METRIC_NAMES])[top_columns]
    parts = np.where(
        top_pct >= MIN_CONTRIBUTION_PCT, prefixes + top_pct.round().astype(int).astype(str), ""
    )
    return ["".join(row).removeprefix(", ") for row in parts.tolist()]
