"""The summaries of `balance` and `train balancing`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from warehouse.settings.balancing import BalancingSettings
    from warehouse.store.runs import JobResult

MAX_LISTED_WINDOWS = 10


def format_balancing_summary(result: JobResult) -> str:
    """Return the test metrics of a training run, or the notes and totals of a schedule."""
    if result.command == "train":
        return _format_training_summary(result)
    return "\n".join([*_format_input_notes(result), *_format_totals(result)])


def format_overload_report(result: JobResult) -> str:
    """Return the overloaded windows of `result`, and whether overload is proved unavoidable."""
    settings, schedule = cast("BalancingSettings", result.settings), _get_schedule_row(result)
    loads = result.tables["balanced_loads"]
    overloaded = loads[loads["overload"] > 0].sort_values(
        ["overload", "starts_at"], ascending=[False, True]
    )
    delay_limit = f"delays of at most {settings.max_delay_min} min"
    conclusion = (
        f"No schedule with {delay_limit} can meet every capacity: an overload of at least "
        f"{schedule.least_overload:,} is unavoidable."
        if schedule.least_overload
        else f"{settings.method} found no schedule with {delay_limit} that meets every capacity, "
        "though one may exist."
    )
    lines = [
        f"{conclusion} The best schedule has an overload of {schedule.overload_after:,}, in:",
        *(
            f"  {row.sector_id} {row.starts_at:%Y-%m-%d %H:%M} to {row.ends_at:%H:%M}: "
            f"{row.measure} {row.load_after}, capacity {row.capacity}"
            for row in overloaded.head(MAX_LISTED_WINDOWS).itertuples()
        ),
    ]
    if len(unlisted := overloaded[MAX_LISTED_WINDOWS:]):
        sector_ids = (
            unlisted.groupby("sector_id")["overload"].sum().nlargest(MAX_LISTED_WINDOWS).index
        )
        lines.append(f"  and {len(unlisted):,} more windows, most in {', '.join(sector_ids)}")
    return "\n".join(lines)


def _get_schedule_row(result: JobResult) -> Any:
    return next(result.tables["schedules"].itertuples())


def _format_input_notes(result: JobResult) -> Iterator[str]:
    """Yield a line for each of the cuts, provenance, demand source and slots that needs one."""
    if cuts := _get_schedule_row(result).cuts:
        yield f"What if: {cuts}."
    for kind in sorted(set(result.provenance) - {"recorded"}):
        input_names = [name for name, kinds in result.data["provenance"].items() if kind in kinds]
        yield f"The {' and '.join(input_names)} are {kind}, not recorded."
    if "flown" in result.data["sources"]:
        yield "Demand is taken from flown tracks; a flight's first report is used as its take-off."
    if result.data["request"]["present_at"]:
        frozen_count = (result.tables["ground_delays"]["status"] == "frozen").sum()
        yield f"{frozen_count:,} flights have departed or are about to, and keep their times."
    if run_ids := result.data["slots_run_ids"]:
        yield f"Slots already issued come from run {', '.join(map(str, run_ids))}."


def _format_totals(result: JobResult) -> list[str]:
    settings, schedule = cast("BalancingSettings", result.settings), _get_schedule_row(result)
    delay_line = (
        f"{schedule.method}: {schedule.delayed_count:,} of {schedule.flight_count:,} flights wait "
        f"{schedule.total_delay_min:,} min in all, and at most {schedule.max_delay_min:,} min."
    )
    if not schedule.is_valid:
        return [f"OVERLOADED: {format_overload_report(result)}", delay_line]
    bound = f"{schedule.lower_bound:,.0f}" + (" (with fairness)" if schedule.fairness else " min")
    return [
        delay_line,
        f"Every capacity is met; with no delay the overload is {schedule.overload_before:,}.",
        f"No schedule can cost less than {bound}, so the gap is {schedule.gap_pct:.2f}%.",
        f"With take-off errors of {settings.replay_noise_min:g} min (simulated), the mean "
        f"overload is {schedule.replay_overload:,.0f}.",
    ]


def _format_training_summary(result: JobResult) -> str:
    """Return a line per held-out metric, with each network's value beside its baselines'."""
    values_by_metric: dict[str, list[str]] = {}
    for metric in result.metrics:
        values = values_by_metric.setdefault(f"{metric.target} {metric.metric}", [])
        values.append(f"{metric.model} {metric.value:.3g}")
    train_count, test_count = len(result.data["training"]), len(result.data["test"])
    return "\n".join(
        [
            f"Trained on {train_count} cases and tested on {test_count} later.",
            *(f"  {name}: {', '.join(values)}" for name, values in values_by_metric.items()),
        ]
    )
