"""Formats the result of `sectorwise plan`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warehouse.store.runs import JobResult

BASIS_NAMES = {
    "regulated": "regulated plans",
    "filed": "filed plans",
    "flown": "flown profiles",
    "track": "tracks",
}

type PlanningMetrics = Mapping[tuple[str, str, str], float]
"""The values of a run's metrics that have no subgroup, by stage, target and metric."""


def format_planning_summary(result: JobResult) -> str:
    """Return the notes on `result`, one per line."""
    metrics = {
        (metric.model, metric.target, metric.metric): metric.value
        for metric in result.metrics
        if metric.subgroup is None
    }
    return "\n".join(format_planning_notes(result.data, result.settings.model_dump(), metrics))


def format_planning_notes(
    run_data: Mapping[str, Any], settings: Mapping[str, Any], metrics: PlanningMetrics
) -> Iterator[str]:
    """Yield the notes on the planning run that has `run_data`, `settings` and `metrics`."""
    yield from _format_input_notes(run_data)
    yield from _format_loss_notes(metrics)
    if action_count := metrics["after", "actions", "count"]:
        yield (
            f"Actions, including releases: {action_count:,.0f} on "
            f"{metrics['after', 'actions', 'flight_count']:,.0f} flights, at most "
            f"{metrics['after', 'actions', 'most_per_flight']:.0f} each. "
            f"Flight time {metrics['after', 'flight time', 'added_share']:+.2%}, "
            f"fuel {metrics['after', 'fuel', 'added_share']:+.2%}, "
            f"departure delays of {run_data['total_delay_s'] / 60:,.0f} min in total."
        )
    if (loss_count := metrics.get(("after", "replayed losses", "count"))) is not None:
        yield (
            f"With assumed errors of {settings['timing_error_s']:g} s in timing and "
            f"{settings['speed_error']:.1%} in speed the plan has {loss_count:,.0f} losses, "
            f"{metrics['after', 'replayed losses', 'returned_count']:,.0f} of them between flights "
            "that had one before planning; "
            f"the unplanned day has {metrics['before', 'replayed losses', 'count']:,.0f}."
        )
    if not settings["use_reactions"]:
        yield "Reactions were disabled, so only the search ran."
    elif not run_data.get("reaction_model"):
        yield (
            "There is no reaction model, so only the search ran; "
            "`sectorwise train reactions` trains one."
        )
    if max_flight_hours := run_data.get("max_flight_hours"):
        yield f"The plan covers at most the day's first {max_flight_hours:g} flight hours."


def _format_input_notes(run_data: Mapping[str, Any]) -> Iterator[str]:
    counts = run_data["flight_count_by_basis"]
    bases = sorted(counts, key=counts.get, reverse=True)
    sources = " and ".join(f"{counts[basis]:,} {BASIS_NAMES[basis]}" for basis in bases)
    yield f"Planned {run_data['day']} from {sources}."
    if "track" in counts or "flown" in counts:
        yield (
            "A flight with no plan is predicted along the route and levels that it actually flew, "
            "which already include the controllers' actions. Its losses result from flying them at "
            "the predictor's speeds and rates, and did not necessarily occur."
        )


def _format_loss_notes(metrics: PlanningMetrics) -> Iterator[str]:
    if before_count := metrics["before", "losses", "count"]:
        yield (
            f"Predicted losses of separation: {before_count:,.0f} before planning and "
            f"{metrics['after', 'losses', 'count']:,.0f} after."
        )
    else:
        yield "No loss of separation is predicted."
    if (removed_fraction := metrics.get(("policy", "losses", "removed_share"))) is not None:
        yield (
            f"The learned reactions alone left {metrics['policy', 'losses', 'count']:,.0f}, "
            f"which is {removed_fraction:.0%} removed."
        )
