"""Formats the results of `train hotspots`, `predict hotspots` and `forecast`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warehouse.store.runs import JobResult

VERIFIED_MODELS = ["forecast", "no ensemble", "dead reckoning", "planned times"]
REPORTED_LEADS_MIN = (5, 10, 20, 40, 60)
CAVEAT_TEMPLATES = {
    "no_ground_truth": "No tracks follow the forecast, so it cannot be verified.",
    "learned_trajectories": (
        "Flights with no plan follow the predictor that `train trajectories` learned."
    ),
    "tracks_only_learned": (
        "With tracks alone and no flight plans, tracked flights are predicted from their tracks, "
        "and the forecast reaches only {tracks_only_horizon_min:g} minutes."
    ),
    "tracks_only_extrapolated": (
        "With tracks alone and no flight plans, tracked flights are extrapolated in a straight "
        "line, and the forecast reaches only {tracks_only_horizon_min:g} minutes."
    ),
    "plans_only": "No flight has a recent position report, so the forecast uses plans alone.",
    "no_sectors": "No sectors are in force, so hotspots are listed at any position.",
    "assumed_errors": (
        "Probabilities use assumed prediction errors, because `sectorwise train hotspots` has "
        "measured too few from before the issue time."
    ),
    "self_calibrated": (
        "There are too few earlier hotspots, so complexity is partly calibrated on the forecast."
    ),
}
"""By the code in a run's `data["caveats"]`. Fields are other keys of `data`."""


def format_hotspots_summary(result: JobResult) -> str:
    """Return the summary of `result`, according to its command."""
    if result.is_empty:
        return "Every hotspot already has a complexity."
    if result.command == "predict":
        return f"Scored {result.data['hotspot_count']:,} hotspots; see reporting.scored_hotspots."
    if result.command == "train":
        lines = _format_calibration_lines(result)
    else:
        lines = [_format_forecast_headline(result.data), *format_forecast_caveats(result.data)]
    if "verified_forecast_count" in result.data:
        lines += _format_skill_table(result)
    return "\n".join(lines)


def format_forecast_caveats(run_data: Mapping[str, Any]) -> list[str]:
    """Return a sentence per caveat in `run_data`, with its count unless all forecasts have it."""
    counts, forecast_count = run_data.get("caveats", {}), len(run_data["issued_at"])
    return [
        template.format_map(run_data)
        + (f" ({counts[code]} of the forecasts)" if counts[code] < forecast_count else "")
        for code, template in CAVEAT_TEMPLATES.items()
        if code in counts
    ]


def _format_forecast_headline(run_data: Mapping[str, Any]) -> str:
    issue_times, hotspot_count = run_data["issued_at"], run_data["hotspot_count"]
    first_at, last_at = issue_times[0], issue_times[-1]
    subject = f"Forecast at {first_at:%Y-%m-%d %H:%M:%S}"
    if len(issue_times) > 1:
        subject = f"{len(issue_times)} forecasts from {first_at:%Y-%m-%d %H:%M} to {last_at:%H:%M}"
    noun = "hotspot" if hotspot_count == 1 else "hotspots"
    return f"{subject} UTC: {hotspot_count:,} {noun}, {run_data['likely_count']:,} likely."


def _format_calibration_lines(result: JobResult) -> list[str]:
    data = result.data
    headline = f"Scored {data['hotspot_count']:,} hotspots in {data['snapshot_count']:,} snapshots."
    if fraction := data["fallback_scale_fraction"]:
        headline += (
            f" {fraction:.0%} of the snapshots are in an airspace with too little history, and use "
            "a wider airspace's calibration (see calibrated_on)."
        )
    return [
        headline,
        *(
            f"Held-out scores are {metric.value:.3f} from uniform (Kolmogorov-Smirnov)."
            for metric in result.metrics
            if (metric.model, metric.metric) == ("calibrated", "ks_distance")
        ),
    ]


def _format_skill_table(result: JobResult) -> list[str]:
    values = {
        (metric.metric, metric.model, metric.lead_min): metric.value
        for metric in result.metrics
        if metric.lead_min is not None
    }
    if not values:
        return ["No hotspot was forecast or observed in the hours that were verified."]
    _, scored_models, scored_leads_min = map(set, zip(*values, strict=True))
    models = [model for model in VERIFIED_MODELS if model in scored_models]
    leads_min = [lead for lead in REPORTED_LEADS_MIN if lead in scored_leads_min]
    observed_counts = (
        max(values.get(("observed_count", model, lead), 0) for model in models)
        for lead in leads_min
    )
    return [
        f"F1 of {result.data['verified_forecast_count']} forecasts against the observed hotspots:",
        " " * 18 + "".join(f"{lead:>4} min" for lead in leads_min),
        *(
            f"{model:18}"
            + "".join(f"{values.get(('f1', model, lead), 0):8.2f}" for lead in leads_min)
            for model in models
        ),
        "hotspots observed " + "".join(f"{count:8.0f}" for count in observed_counts),
    ]
