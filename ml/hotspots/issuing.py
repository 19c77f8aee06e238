"""`sectorwise forecast`: issues forecasts at one or more times, as one job result."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import pandas as pd

from ml.hotspots.artifacts import (
    ForecastArtifacts,
    load_latest_hotspot_model,
    select_artifacts_as_of,
)
from ml.hotspots.evaluation import compute_skill_metrics, verify_forecast
from ml.hotspots.forecast import HotspotForecast, compute_forecast
from ml.hotspots.ground_truth import read_ground_truth
from ml.hotspots.scenario import iterate_forecast_scenarios
from warehouse.core.units import S_PER_MIN
from warehouse.store.runs import JobResult
from warehouse.store.traffic import NoTrafficError
from warehouse.store.workspace import Workspace

LOG_INTERVAL = 24
"""Progress is logged once per this many forecasts."""

log = logging.getLogger(__name__)


def issue_forecasts(
    workspace: Workspace, issue_times: Sequence[datetime], seed: int = 0, verify: bool = False
) -> JobResult:
    """Forecast at each of `issue_times` that has traffic, and raise if none has."""
    forecasts = _generate_forecasts(workspace, issue_times, seed)
    return build_forecast_result(workspace, forecasts, seed=seed, verify=verify)


def _generate_forecasts(
    workspace: Workspace, issue_times: Sequence[datetime], seed: int
) -> Iterator[tuple[HotspotForecast, ForecastArtifacts]]:
    model, count = load_latest_hotspot_model(workspace), 0
    for count, scenario in enumerate(iterate_forecast_scenarios(workspace, issue_times), 1):
        if len(issue_times) > 1 and count % LOG_INTERVAL == 1:
            log.info("Forecasting from %s.", f"{scenario.issued_at:%Y-%m-%d %H:%M}")
        artifacts = select_artifacts_as_of(workspace, scenario.issued_at, model)
        yield compute_forecast(scenario, artifacts, workspace.settings, seed=seed), artifacts
    if not count:
        raise NoTrafficError(issue_times[0])


def build_forecast_result(
    workspace: Workspace,
    forecasts: Iterable[tuple[HotspotForecast, ForecastArtifacts]],
    *,
    seed: int = 0,
    verify: bool = False,
) -> JobResult:
    """Combine one or more `forecasts`, each with the artifacts that it used, into one result.

    `data["caveats"]` counts the forecasts to which each caveat applies. With `verify`, each
    forecast is compared with the hotspots that were then observed.
    """
    settings = workspace.settings.forecast
    table_parts, provenance, caveats = defaultdict(list), set[str](), Counter[str]()
    data: dict[str, Any] = {"issued_at": [], "hotspot_count": 0, "likely_count": 0}
    for forecast, artifacts in forecasts:
        scenario = forecast.scenario
        for name, rows in forecast.to_tables().items():
            table_parts[name].append(rows)
        if verify and (ground_truth := read_ground_truth(workspace, scenario)).tracked_s > 0:
            rows = verify_forecast(
                scenario, forecast.samples, ground_truth, artifacts.residual_samples, settings
            )
            table_parts["hotspot_verifications"].append(rows)
        elif verify:
            caveats["no_ground_truth"] += 1
        caveats.update(_list_caveats(forecast, artifacts))
        provenance |= scenario.provenance
        data["issued_at"].append(scenario.issued_at)
        if not scenario.has_plans:
            data["tracks_only_horizon_min"] = scenario.horizon_s / S_PER_MIN

    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in table_parts.items()}
    if (hotspots := tables.get("hotspot_forecasts")) is not None:
        data |= {"hotspot_count": len(hotspots), "likely_count": int(hotspots["is_likely"].sum())}
    metrics = []
    if (verifications := tables.get("hotspot_verifications")) is not None:
        metrics = list(compute_skill_metrics(verifications, settings))
        data["verified_forecast_count"] = verifications["issued_at"].nunique()
    return JobResult(
        job="hotspots",
        command="forecast",
        settings=settings,
        seed=seed,
        provenance=provenance,
        data=data | {"caveats": dict(caveats)},
        metrics=metrics,
        tables=tables,
    )


def _list_caveats(forecast: HotspotForecast, artifacts: ForecastArtifacts) -> list[str]:
    """Return the codes of the fallbacks that `forecast` used. Runs store these codes."""
    scenario, ensemble, has_hotspots = forecast.scenario, forecast.ensemble, len(forecast.hotspots)
    uses_model = scenario.learned_flight_count > 0
    has_reports = scenario.identities["seen_at"].null_count < len(scenario.identities)
    conditions = {
        "learned_trajectories": uses_model,
        "tracks_only_learned": not scenario.has_plans and uses_model,
        "tracks_only_extrapolated": not scenario.has_plans and not uses_model,
        "plans_only": scenario.has_plans and not has_reports,
        "no_sectors": not scenario.has_sectors,
        "assumed_errors": has_hotspots and ensemble.member_count and not ensemble.is_measured,
        "self_calibrated": has_hotspots and artifacts.calibration is None,
    }
    return [code for code, applies in conditions.items() if applies]
