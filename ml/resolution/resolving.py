"""`sectorwise resolve`: forecasts the hotspots at one issue time, and finds options for each."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

import pandas as pd

from ml.common.drivers import SummaryFormatter, run_job
from ml.hotspots.artifacts import load_latest_hotspot_model, select_artifacts_as_of
from ml.hotspots.forecast import HotspotForecast, compute_forecast
from ml.hotspots.issuing import build_forecast_result
from ml.hotspots.scenario import read_forecast_scenario
from ml.resolution.case import ResolutionCase
from ml.resolution.config import ResolutionConfig, build_resolution_config
from ml.resolution.options import HotspotOptions, OptionSelector
from ml.resolution.robustness import compute_ensemble_shares
from ml.resolution.tables import OptionTableBuilder
from ml.resolution.targets import build_baseline, build_target
from warehouse.core.units import S_PER_MIN
from warehouse.errors import SectorwiseError
from warehouse.store.runs import JobResult, find_latest_model
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from torch.nn import Module

PROPOSER_DIRECTORY = "proposer"
"""The subdirectory of a stored model that holds the agent which proposes for `resolve`."""
HOTSPOT_COLUMNS = [
    *("hotspot_number", "starts_at", "ends_at", "sector_id", "callsigns"),
    *("flight_count", "complexity_pct", "probability"),
]
# The stored values of `results.resolutions.why_none`.
REASON_ENSEMBLE_ONLY = (
    "It forms only in some of the ensemble, so there is no prediction to check against."
)
REASON_TOO_SOON = "It starts before a clearance could take effect."
REASON_INCOMPATIBLE = (
    "What would dissolve it clashes with other hotspots' options; try --hotspot {number}."
)
REASON_NO_SOLUTION = "No clearances were found that dissolve it and add no conflict or hotspot."


def resolve_hotspots(
    workspace: Workspace,
    issued_at: datetime,
    hotspot_numbers: Collection[int] = (),
    seed: int = 0,
    format_summary: SummaryFormatter | None = None,
) -> JobResult:
    """Store both results of `generate_resolve_results` as runs, and return the second."""
    results = generate_resolve_results(workspace, issued_at, hotspot_numbers, seed)

    def compute_options() -> JobResult:
        # Nested, so that both runs take their input fingerprint before the traffic is read.
        run_job(workspace, lambda: next(results), format_summary)
        return next(results)

    return run_job(workspace, compute_options, format_summary)


def generate_resolve_results(
    workspace: Workspace, issued_at: datetime, hotspot_numbers: Collection[int] = (), seed: int = 0
) -> Iterator[JobResult]:
    """Yield the forecast at `issued_at`, which defines the hotspot numbers, and then the options.

    An empty `hotspot_numbers` selects every hotspot.
    """
    scenario = read_forecast_scenario(workspace, issued_at)
    artifacts = select_artifacts_as_of(workspace, issued_at, load_latest_hotspot_model(workspace))
    forecast = compute_forecast(scenario, artifacts, workspace.settings, seed=seed)
    all_numbers = range(1, len(forecast.hotspots) + 1)
    if unknown_numbers := set(hotspot_numbers).difference(all_numbers):
        raise SectorwiseError(
            f"There is no hotspot {min(unknown_numbers)}; that forecast has {len(all_numbers)}."
        )
    yield build_forecast_result(workspace, [(forecast, artifacts)], seed=seed)

    config, numbers = build_resolution_config(workspace.settings), sorted(set(hotspot_numbers))
    numbers, tables = numbers or list(all_numbers), dict[str, pd.DataFrame]()
    data = {
        "issued_at": issued_at,
        "hotspot_count": len(numbers),
        "has_plans": scenario.has_plans,
        "horizon_min": scenario.horizon_s / S_PER_MIN,
    }
    if numbers:
        network, ensemble = load_proposer_network(workspace), forecast.ensemble
        tables = _compute_option_tables(forecast, numbers, config, network, seed)
        data |= {
            "resolved_count": int((tables["resolutions"]["option_count"] > 0).sum()),
            "has_agent": network is not None,
            "has_assumed_errors": bool(ensemble.member_count and not ensemble.is_measured),
        }
    yield JobResult(
        job="resolution",
        command="resolve",
        settings=config.settings,
        seed=seed,
        provenance=scenario.provenance,
        data=data,
        tables={name: rows.assign(issued_at=issued_at) for name, rows in tables.items()},
    )


def load_proposer_network(workspace: Workspace) -> Module | None:
    """Load the proposing agent of the latest training run, or return None if there is none."""
    with suppress(SectorwiseError):
        _, directory = find_latest_model(workspace, "resolution")
        for path in sorted(directory.glob(f"{PROPOSER_DIRECTORY}/*.pt")):
            import torch

            from ml.resolution.rl.networks import load_network

            torch.set_num_threads(1)
            return load_network(path)
    return None


def _compute_option_tables(
    forecast: HotspotForecast,
    hotspot_numbers: list[int],
    config: ResolutionConfig,
    network: Module | None,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Select and evaluate options for `hotspot_numbers`, and return the rows by table name."""
    scenario, settings = forecast.scenario, config.settings
    hotspots = forecast.hotspots.set_index("hotspot_number", drop=False).loc[hotspot_numbers]
    baseline, cases = build_baseline(scenario, settings), {}
    # Likely hotspots have priority for flights, and among them the earliest.
    ranked = hotspots[hotspots["member"] == 0].sort_values(
        "is_likely", ascending=False, kind="stable"
    )
    control = forecast.ensemble_forecast.control
    for number, complexity_pct in zip(ranked.index, ranked["complexity_pct"], strict=True):
        hotspot_index = forecast.ensemble_forecast.hotspot_indices[number - 1]
        target = build_target(scenario, forecast.samples, control, hotspot_index, complexity_pct)
        cases[number] = ResolutionCase(baseline, target, config)
    selector = OptionSelector(baseline, config, network, settings.search_trials, seed)
    selected = selector.select_options(list(cases.values()), settings.options)
    results = dict(zip(cases, selected, strict=True))

    options = [(result.case, option.trial) for result in selected for option in result.options]
    shares = iter(compute_ensemble_shares(options, forecast.ensemble))
    builder = OptionTableBuilder(forecast)
    for number, result in results.items():
        builder.add_hotspot(number, result, [next(shares) for _ in result.options])
    resolutions = hotspots[HOTSPOT_COLUMNS].assign(
        option_count=[
            len(results[number].options) if number in results else 0 for number in hotspot_numbers
        ],
        why_none=[_get_failure_reason(number, results.get(number)) for number in hotspot_numbers],
    )
    return {"resolutions": resolutions.reset_index(drop=True), **builder.build_tables()}


def _get_failure_reason(hotspot_number: int, result: HotspotOptions | None) -> str | None:
    """Return the `why_none` value for `result`, which is None for an ensemble-only hotspot."""
    if result is None:
        return REASON_ENSEMBLE_ONLY
    if result.options:
        return None
    if result.case.starts_too_soon:
        return REASON_TOO_SOON
    fixed_flights = result.search.fixed_changes.keys() & result.case.target.flights.tolist()
    if result.has_incompatible_solution or fixed_flights:
        return REASON_INCOMPATIBLE.format(number=hotspot_number)
    return REASON_NO_SOLUTION
