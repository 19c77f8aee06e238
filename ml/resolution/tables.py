"""Converts one forecast's options to rows of the `results` tables."""

import math
from collections import defaultdict
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ml.hotspots.forecast import HotspotForecast
from ml.resolution.case import ClearanceTrial, ResolutionCase
from ml.resolution.options import HotspotOptions, ResolutionOption
from ml.resolution.robustness import EnsembleShares
from ml.resolution.targets import score_complexity_pct
from warehouse.core.clearances import CLEARANCE_KIND_NAMES, Clearance, ClearanceKind
from warehouse.core.epoch import from_epoch_s
from warehouse.core.indices import NO_INDEX
from warehouse.core.phraseology import format_clearance, format_position, format_release
from warehouse.core.prediction.state import LATITUDE, SAMPLE_COLUMNS
from warehouse.features.hotspots.grid_traffic import extract_grid_traffic
from warehouse.features.hotspots.snapshots import build_snapshots

PATH_MARGIN_STEPS = 20
"""Paths are stored from this many steps before a hotspot until this many after it."""


class OptionTableBuilder:
    """Accumulates the option, clearance and point rows of the hotspots of `forecast`."""

    def __init__(self, forecast: HotspotForecast) -> None:
        self.forecast, self.scenario = forecast, forecast.scenario
        self.callsigns = self.scenario.identities["callsign"].to_pylist()
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._point_frames: list[pd.DataFrame] = []

    def add_hotspot(
        self, hotspot_number: int, result: HotspotOptions, shares: list[EnsembleShares]
    ) -> None:
        """Add the rows of one hotspot. `shares` has an entry for each of `result.options`."""
        case = result.case
        baseline_key = {"hotspot_number": hotspot_number, "option_rank": 0}
        self._add_points(baseline_key, case, case.initial_trial)
        for rank, (option, option_shares) in enumerate(zip(result.options, shares, strict=True), 1):
            key = baseline_key | {"option_rank": rank}
            self._rows["resolution_options"].append(
                key | self._build_option_row(hotspot_number, option) | option_shares._asdict()
            )
            for clearance in option.trial.clearances:
                self._rows["resolution_clearances"].append(
                    key | self._build_clearance_row(case, option.trial, clearance)
                )
            self._add_points(key, case, option.trial)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the accumulated rows by table name, omitting tables with none."""
        tables = {name: pd.DataFrame(rows) for name, rows in self._rows.items()}
        if self._point_frames:
            tables["resolution_points"] = pd.concat(self._point_frames)
        return tables

    def _build_option_row(self, hotspot_number: int, option: ResolutionOption) -> dict[str, Any]:
        trial = option.trial
        return {
            "clearance_count": len(trial.clearances),
            "fuel_kg": trial.fuel_kg,
            "deviation_nm": trial.deviation_nm,
            "removed_mtca_count": option.removed_mtca_count,
            "complexity_after_pct": self._score_cleared_flights(hotspot_number, trial),
        }

    def _score_cleared_flights(self, hotspot_number: int, trial: ClearanceTrial) -> float:
        """Return the complexity of the hotspot's flights at the same snapshots, under `trial`."""
        forecast, context = self.forecast, self.scenario.context
        ensemble_forecast = forecast.ensemble_forecast
        control, flights = ensemble_forecast.control, ensemble_forecast.flight_indices
        hotspot_index = ensemble_forecast.hotspot_indices[hotspot_number - 1]
        rows = control.hotspots.row_hotspots == hotspot_index
        is_in_hotspot = np.zeros(forecast.samples.shape[:2], bool)
        is_in_hotspot[control.traffic.flight[rows], control.traffic.step[rows]] = True
        samples = forecast.samples[flights]
        for flight, change in trial.changes.items():
            samples[np.searchsorted(flights, flight)] = change.path[: samples.shape[1]]
        traffic = extract_grid_traffic(samples, context.parameters)
        traffic = traffic._replace(flight=flights[traffic.flight])
        group = control.hotspots._replace(
            row_hotspots=np.where(is_in_hotspot[traffic.flight, traffic.step], 0, NO_INDEX)
        )
        snapshots = build_snapshots(traffic, group, context)
        assert forecast.calibration
        scores_pct = score_complexity_pct(self.scenario, traffic, snapshots, forecast.calibration)
        return float(scores_pct.mean())

    def _build_clearance_row(
        self, case: ResolutionCase, trial: ClearanceTrial, clearance: Clearance
    ) -> dict[str, Any]:
        path, release_step = trial.changes[clearance.flight].path, clearance.release_step
        is_direct = clearance.kind == ClearanceKind.DIRECT
        waypoint_name = self._get_waypoint_name(int(clearance.value)) if is_direct else ""
        size = case.compute_clearance_size(clearance)
        row = {
            "callsign": self.callsigns[clearance.flight],
            "kind": CLEARANCE_KIND_NAMES[clearance.kind],
            "issue_at": self._to_timestamp(clearance.issue_step),
            "phrase": format_clearance(
                clearance, path[int(clearance.issue_step)], size, waypoint_name
            ),
            "release_at": pd.NaT,
            "release_phrase": None,
            "change": size,
        }
        if math.isfinite(release_step) and not np.isnan(path[int(release_step) + 1, LATITUDE]):
            row["release_at"] = self._to_timestamp(release_step)
            row["release_phrase"] = format_release(clearance, path[int(release_step) :])
        return row

    def _get_waypoint_name(self, waypoint_index: int) -> str:
        """Return the name in the flight plan, or else the waypoint's coordinates."""
        plan_row = self.scenario.flights.plan_rows[waypoint_index]
        (point,) = self.scenario.plan_points.slice(plan_row, 1).to_pylist()
        return str(
            point["waypoint"] or format_position(point["latitude_deg"], point["longitude_deg"])
        )

    def _to_timestamp(self, step: float) -> datetime:
        context = self.scenario.context
        return from_epoch_s(context.start_s + step * context.parameters.step_s)

    def _add_points(self, key: dict[str, int], case: ResolutionCase, trial: ClearanceTrial) -> None:
        """Add the paths of the cleared flights, or of all members if `trial` has no clearance."""
        flights = np.array(list(trial.changes) or case.target.flights)
        paths = np.array(
            [change.path for change in trial.changes.values()] or case.baseline.samples[flights]
        )
        first_step = case.target.first_step
        (hotspot_steps,) = (case.initial_trial.remaining_hotspots != NO_INDEX).any(axis=0).nonzero()
        is_stored = ~np.isnan(paths[:, :, LATITUDE])
        is_stored[:, : max(first_step - PATH_MARGIN_STEPS, 0)] = False
        is_stored[:, hotspot_steps.max(initial=first_step) + PATH_MARGIN_STEPS :] = False
        rows, steps = is_stored.nonzero()
        members = case.members.member_indices[flights[rows]]
        columns = {
            "flight_number": flights[rows],
            "callsign": [self.callsigns[flight] for flight in flights[rows]],
            "predicted_at": pd.to_datetime(self.scenario.context.compute_times_s(steps), unit="s"),
            "is_in_hotspot": trial.remaining_hotspots[members, steps] != NO_INDEX,
        }
        positions = dict(zip(SAMPLE_COLUMNS[:3], paths[rows, steps].T, strict=False))
        self._point_frames.append(pd.DataFrame(key | columns | positions))
