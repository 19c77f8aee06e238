"""Maps raw metrics to a complexity: the percentile among an airspace's reference snapshots."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from warehouse.core.jit import Floats, kernel

QUANTILES = np.linspace(0, 1, 201)
ALL_AIRSPACE, ALL_SECTORS, OUTSIDE_SECTORS = "all airspace", "all sectors", "outside the sectors"
_MIN_VARIANCE = 1e-10


class ComplexityScale(NamedTuple):
    """One airspace's calibration. Knots are a distribution's values at `QUANTILES`.

    The order of the fields is part of the stored format.
    """

    metric_knots: Floats
    loadings: Floats
    """By principal component and metric. Components with no variance are omitted."""
    component_knots: Floats
    combined_knots: Floats
    variances: Floats


def fit_scale(metrics: Floats) -> ComplexityScale:
    """Fit a scale to the reference `metrics[snapshot, metric]`."""
    metric_knots = _compute_knots(metrics)
    ranks = rank_columns(metric_knots, metrics)
    variances, eigenvectors = np.linalg.eigh(np.cov(ranks.T, bias=True))
    components = np.flatnonzero(variances > _MIN_VARIANCE)[::-1]
    # A component's sign is arbitrary but affects the score, so it is made to rise with the metrics.
    loadings = np.ascontiguousarray(eigenvectors.T[components])
    loadings *= np.where(loadings.sum(axis=1, keepdims=True) < 0, -1, 1)
    component_knots = _compute_knots(_project_ranks(ranks, loadings))
    scale = ComplexityScale(
        metric_knots, loadings, component_knots, np.empty((1, 0)), variances[components]
    )
    return scale._replace(combined_knots=_compute_knots(combine_components(scale, ranks)))


def _compute_knots(values: Floats) -> Floats:
    knots = np.full((values.shape[1], len(QUANTILES)), np.nan)
    for index, column in enumerate(values.T):
        sorted_values = np.sort(column[~np.isnan(column)])
        if count := len(sorted_values):
            knots[index] = np.interp(QUANTILES * (count - 1), np.arange(count), sorted_values)
    return knots


@kernel
def rank_columns(knots: Floats, values: Floats) -> Floats:
    """Map each column of `values` to [0, 1] by its `knots`. Ties get their mean rank, NaN 0.5."""
    ranks, last_knot = np.empty(values.shape), knots.shape[1] - 1
    for column in range(values.shape[1]):
        for row in range(len(values)):
            value, lower, upper = values[row, column], 0, last_knot + 1
            while lower < upper:
                middle = (lower + upper) // 2
                lower, upper = (
                    (middle + 1, upper) if knots[column, middle] < value else (lower, middle)
                )
            while upper <= last_knot and knots[column, upper] == value:
                upper += 1
            if np.isnan(value + knots[column, 0]):
                position = last_knot / 2
            elif upper > lower:
                position = (lower + upper - 1) / 2
            elif lower == 0 or lower > last_knot:
                position = min(lower, last_knot)
            else:
                low, high = knots[column, lower - 1], knots[column, lower]
                position = lower - (high - value) / (high - low)
            ranks[row, column] = position / last_knot
    return ranks


@kernel
def _project_ranks(ranks: Floats, loadings: Floats) -> Floats:
    components = np.zeros((len(ranks), len(loadings)))
    for row in range(len(ranks)):
        for component in range(len(loadings)):
            for metric in range(ranks.shape[1]):
                components[row, component] += ranks[row, metric] * loadings[component, metric]
    return components


@kernel
def combine_components(scale: ComplexityScale, ranks: Floats) -> Floats:
    """Return, as one column, the root mean square of the principal components' ranks."""
    component_ranks = rank_columns(scale.component_knots, _project_ranks(ranks, scale.loadings))
    combined = np.zeros((len(ranks), 1))
    for row in range(len(ranks)):
        for rank in component_ranks[row]:
            combined[row, 0] += rank * rank / len(scale.loadings)
        combined[row, 0] **= 0.5
    return combined


@kernel
def compute_complexity_pct(scale: ComplexityScale, metrics: Floats) -> Floats:
    """Return the complexity, from 0 to 100, of each row of `metrics`."""
    combined = combine_components(scale, rank_columns(scale.metric_knots, metrics))
    return 100 * rank_columns(scale.combined_knots, combined)[:, 0]


def compute_contributions_pct(scale: ComplexityScale, metrics: Floats) -> Floats:
    """Return, by row and metric, the drop in complexity when that metric is set to its median."""
    scores = compute_complexity_pct(scale, metrics)
    medians = scale.metric_knots[:, len(QUANTILES) // 2]
    rows, columns = np.nonzero(np.abs(metrics - medians) > 0)
    ablated = metrics[rows]
    ablated[np.arange(len(rows)), columns] = medians[columns]
    contributions = np.zeros(metrics.shape)
    contributions[rows, columns] = scores[rows] - compute_complexity_pct(scale, ablated)
    return contributions


class SnapshotMetrics(NamedTuple):
    """Snapshots to calibrate on or to score. Sector and unit are None outside the sectors."""

    metrics: Floats
    sector_ids: np.ndarray
    units: np.ndarray


@dataclass(frozen=True)
class ComplexityCalibration:
    """A scale for each airspace that has enough reference snapshots."""

    scales: Mapping[str, ComplexityScale]

    @classmethod
    def fit(cls, reference: SnapshotMetrics, min_snapshots: int) -> Self:
        """Fit the `ALL_AIRSPACE` scale, and one for each airspace with `min_snapshots` rows."""
        rows_by_scale: dict[str, list[int]] = {}
        for key, rows in _group_rows_by_sector(reference).items():
            for name in _list_scale_names(*key):
                rows_by_scale.setdefault(name, []).extend(rows)
        return cls(
            {
                name: fit_scale(reference.metrics[rows])
                for name, rows in sorted(rows_by_scale.items())
                if len(rows) >= min_snapshots or name == ALL_AIRSPACE
            }
        )

    def select_scale_name(self, sector_id: str | None, unit: str | None) -> str:
        """Return the key of the most specific of `scales` that covers `sector_id`."""
        return next(name for name in _list_scale_names(sector_id, unit) if name in self.scales)

    def score_snapshots(self, snapshots: SnapshotMetrics) -> Floats:
        """Return the complexity of each of `snapshots`, on the scale of its airspace."""
        scores = np.empty(len(snapshots.metrics))
        for key, rows in _group_rows_by_sector(snapshots).items():
            scale = self.scales[self.select_scale_name(*key)]
            scores[rows] = compute_complexity_pct(scale, snapshots.metrics[rows])
        return scores

    def compute_contributions(self, snapshots: SnapshotMetrics) -> Floats:
        """Apply `compute_contributions_pct` to each of `snapshots`, on its airspace's scale."""
        contributions = np.empty(snapshots.metrics.shape)
        for key, rows in _group_rows_by_sector(snapshots).items():
            scale = self.scales[self.select_scale_name(*key)]
            contributions[rows] = compute_contributions_pct(scale, snapshots.metrics[rows])
        return contributions

    def save_npz(self, path: Path) -> None:
        """Write the scale names, and then each scale's arrays in field order, to `path`."""
        arrays = [array for scale in self.scales.values() for array in scale]
        np.savez(path, np.array(list(self.scales)), *arrays)

    @classmethod
    def load_npz(cls, path: Path) -> Self:
        """Read the calibration that `save_npz` wrote to `path`."""
        with np.load(path) as archive:
            names, *arrays = archive.values()
        scales = map(
            ComplexityScale._make, batched(arrays, len(ComplexityScale._fields), strict=True)
        )
        return cls(dict(zip(map(str, names), scales, strict=True)))


def _list_scale_names(sector_id: str | None, unit: str | None) -> list[str]:
    """Return the names of the scales that cover `sector_id`, the most specific first."""
    if sector_id is None:
        return [OUTSIDE_SECTORS, ALL_AIRSPACE]
    return [f"sector {sector_id}", *([f"unit {unit}"] if unit else []), ALL_SECTORS, ALL_AIRSPACE]


def _group_rows_by_sector(
    snapshots: SnapshotMetrics,
) -> dict[tuple[str | None, str | None], list[int]]:
    groups: dict[tuple[str | None, str | None], list[int]] = {}
    for row, key in enumerate(zip(snapshots.sector_ids, snapshots.units, strict=True)):
        groups.setdefault(key, []).append(row)
    return groups
