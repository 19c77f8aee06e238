"""Formats the result of `train trajectories`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warehouse.store.runs import JobResult

HEADLINE_LEAD_MIN = 10
PHASE_COUNT = 3


def format_trajectories_summary(result: JobResult) -> str:
    """Return each model's held-out error at one lead, and what forecasts will use."""
    data, leads_min = result.data, [metric.lead_min for metric in result.metrics]
    lead_min = HEADLINE_LEAD_MIN if HEADLINE_LEAD_MIN in leads_min else leads_min[0]
    metrics = [metric for metric in result.metrics if metric.lead_min == lead_min]
    gain = next(metric for metric in metrics if metric.metric == "gain")
    lines = [
        f"Read {data['flight_count']:,} flights; {data['chosen']} validated best. Mean error "
        f"{lead_min:g} min ahead on those held out, from "
        f"{data['held_out_from']:%Y-%m-%d %H:%M} UTC:",
        *(
            f"  {metric.model:16}{metric.value:6.2f} NM"
            for metric in metrics
            if metric.metric == "horizontal_nm"
        ),
        f"The gain of {gain.model} over dead reckoning is {gain.value:.1%} (95% interval "
        f"{gain.low:.1%} to {gain.high:.1%}). results.trajectory_errors has every error by route "
        "and look-ahead.",
        _format_forecast_usage(data),
    ]
    return "\n".join(lines)


def _format_forecast_usage(run_data: Mapping[str, Any]) -> str:
    usages = [
        f"the {part} of {'all' if len(phases) == PHASE_COUNT else ' and '.join(phases)} flights"
        for part, phases in run_data["forecast_uses"].items()
        if phases
    ]
    if not usages:
        return "It validated no better than flying straight on, so forecasts will not use it."
    return (
        f"Where there is no plan, forecasts from {run_data['usable_from']:%Y-%m-%d %H:%M} on will "
        f"use it for {', and '.join(usages)}."
    )
