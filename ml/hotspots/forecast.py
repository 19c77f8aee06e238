"""One forecast: a scenario's hotspots, with their flights, complexity and probability."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from ml.hotspots.artifacts import ForecastArtifacts
from ml.hotspots.complexity import fit_calibration, score_hotspots
from ml.hotspots.ensemble import ResidualEnsemble, draw_ensemble
from ml.hotspots.ensemble_forecast import EnsembleForecast, find_member_hotspots, forecast_ensemble
from ml.hotspots.scenario import ForecastScenario
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats
from warehouse.core.prediction.state import SAMPLE_COLUMNS, TRACK
from warehouse.features.hotspots.calibration import ComplexityCalibration
from warehouse.features.hotspots.snapshots import build_metric_inputs, tabulate_snapshots
from warehouse.settings import Settings

PATH_LEAD_IN = timedelta(minutes=10)
"""The paths of a hotspot's flights are stored from this long before it starts."""
POSITION_COLUMNS = list(SAMPLE_COLUMNS[:3])
STORED_SNAPSHOT_COLUMNS = [
    *("hotspot_number", "snapshot_at", "sector_id", "boundary_wkt", "flight_count", "mtca_count"),
    *POSITION_COLUMNS,
    *("complexity_pct", "drivers", "calibrated_on"),
]


@dataclass(frozen=True)
class HotspotForecast:
    """The scored hotspots of one scenario, with the arrays from which they were computed."""

    scenario: ForecastScenario
    samples: Floats
    """The control's prediction of every flight."""
    ensemble: ResidualEnsemble
    ensemble_forecast: EnsembleForecast
    """Its hotspots are the rows of `hotspots`."""
    hotspots: pd.DataFrame
    snapshots: pd.DataFrame
    """Includes the raw metrics."""
    calibration: ComplexityCalibration | None

    def to_tables(self) -> dict[str, pd.DataFrame]:
        """Return the forecast's rows for the `results` schema, by table name."""
        if self.hotspots.empty:
            return {}
        tables = {
            "hotspot_forecasts": self.hotspots,
            "hotspot_forecast_snapshots": self.snapshots[STORED_SNAPSHOT_COLUMNS],
            "hotspot_forecast_points": self._tabulate_points(),
        }
        issued_at = self.scenario.issued_at
        return {name: rows.assign(issued_at=issued_at) for name, rows in tables.items()}

    def _tabulate_points(self) -> pd.DataFrame:
        """Return the paths of each hotspot's flights, from `PATH_LEAD_IN` before it to its end."""
        scenario, forecast = self.scenario, self.ensemble_forecast
        identities = scenario.identities.select(["callsign", "aircraft_id", "plan_flight_id"])
        times_s = scenario.context.compute_times_s(np.arange(self.samples.shape[1]))
        timestamps = pd.to_datetime(times_s, unit="s").to_numpy()
        from_at = (self.hotspots["starts_at"] - PATH_LEAD_IN).to_numpy()
        until_at = self.hotspots["ends_at"].to_numpy()
        parts = []
        for member_index in np.unique(forecast.member_indices):
            member_rows = np.flatnonzero(forecast.member_indices == member_index)
            rows, flights = forecast.events.members[member_rows].nonzero()
            rows = member_rows[rows]
            paths = self.ensemble.generate_member(member_index, self.samples[flights], flights)
            is_stored = (from_at[rows, None] <= timestamps) & (timestamps <= until_at[rows, None])
            pairs, steps = np.nonzero(is_stored & ~np.isnan(paths[:, :, 0]))
            positions = dict(zip(POSITION_COLUMNS, paths[pairs, steps].T, strict=False))
            parts.append(
                identities.take(flights[pairs])
                .to_pandas()
                .assign(hotspot_number=rows[pairs] + 1, predicted_at=timestamps[steps], **positions)
                .assign(track_deg=paths[pairs, steps, TRACK])
            )
        return pd.concat(parts)


def compute_forecast(
    scenario: ForecastScenario,
    artifacts: ForecastArtifacts,
    settings: Settings,
    samples: Floats | None = None,
    seed: int = 0,
) -> HotspotForecast:
    """Forecast and score the hotspots of `scenario`.

    `samples` replaces the predicted trajectories, while the drawn residuals stay the same.
    """
    predicted = scenario.predict_samples()
    ensemble = draw_ensemble(
        scenario, predicted, artifacts.residual_samples, settings.forecast, seed
    )
    samples = predicted if samples is None else samples
    forecast = forecast_ensemble(scenario, samples, ensemble, settings.forecast)
    calibration = artifacts.calibration
    if not len(forecast.member_indices):
        empty = pd.DataFrame()
        return HotspotForecast(scenario, samples, ensemble, forecast, empty, empty, calibration)

    snapshots = pd.concat(_tabulate_member_snapshots(scenario, samples, ensemble, forecast))
    snapshots = snapshots.sort_values(["hotspot_number", "snapshot_at"], ignore_index=True)
    if calibration is None:
        parts = artifacts.reference_snapshots, snapshots
        reference = pd.concat([part for part in parts if part is not None and len(part)])
        calibration = fit_calibration(reference, settings.complexity)
    by_snapshot, by_hotspot = score_hotspots(snapshots, snapshots["hotspot_number"], calibration)
    hotspots = _aggregate_snapshots(scenario, snapshots, forecast).join(by_hotspot).reset_index()
    hotspots["is_likely"] = ~(forecast.probability < settings.forecast.likely_from)
    snapshots = snapshots.join(by_snapshot)
    return HotspotForecast(scenario, samples, ensemble, forecast, hotspots, snapshots, calibration)


def _tabulate_member_snapshots(
    scenario: ForecastScenario,
    samples: Floats,
    ensemble: ResidualEnsemble,
    forecast: EnsembleForecast,
) -> Iterator[pd.DataFrame]:
    """Yield the snapshots of the hotspots of `forecast`, one source member at a time.

    Members are recomputed, because retaining them all would exhaust memory.
    """
    flights, context = forecast.flight_indices, scenario.context
    for member_index in np.unique(forecast.member_indices).tolist():
        member = forecast.control
        if member_index:
            perturbed = ensemble.generate_member(member_index, samples[flights], flights)
            member = find_member_hotspots(scenario, perturbed, flights)
        rows = np.flatnonzero(forecast.member_indices == member_index)
        # 0 marks an unselected hotspot, and the extra last entry serves `NO_INDEX`.
        hotspot_numbers = np.zeros(len(member.is_in_scope) + 1, np.int64)
        hotspot_numbers[forecast.hotspot_indices[rows]] = rows + 1
        labels = member.hotspots.row_hotspots
        hotspots = member.hotspots._replace(
            row_hotspots=np.where(hotspot_numbers[labels] > 0, labels, NO_INDEX)
        )
        inputs = build_metric_inputs(member.traffic, context)
        table, memberships = tabulate_snapshots(inputs, hotspots, context)
        snapshots = table.to_pandas()
        yield snapshots.assign(
            hotspot_number=hotspot_numbers[snapshots["hotspot"]],
            flight_count=np.bincount(memberships["snapshot"]),
        )


def _aggregate_snapshots(
    scenario: ForecastScenario, snapshots: pd.DataFrame, forecast: EnsembleForecast
) -> pd.DataFrame:
    """Return one row per hotspot, whose sector is the one with most of its `snapshots`."""
    by_hotspot = snapshots.groupby("hotspot_number")
    sector_counts = snapshots.groupby(["hotspot_number", "sector_id"]).size()
    ranked_sectors = sector_counts.sort_values(ascending=False, kind="stable").reset_index(level=1)
    members = forecast.events.members
    callsigns = np.array(scenario.identities["callsign"].to_pylist(), object)[members.indices]
    return (
        by_hotspot.agg(
            starts_at=("snapshot_at", "min"),
            ends_at=("snapshot_at", "max"),
            peak_mtca_count=("mtca_count", "max"),
        )
        .join(by_hotspot[POSITION_COLUMNS].first())
        .assign(
            sector_id=ranked_sectors.groupby(level=0)["sector_id"].first(),
            callsigns=[" ".join(sorted(row)) for row in np.split(callsigns, members.indptr[1:-1])],
            flight_count=np.diff(members.indptr),
            probability=forecast.probability,
            member=forecast.member_indices,
        )
    )
