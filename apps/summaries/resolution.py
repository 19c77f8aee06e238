"""Formats the results of `resolve` and `train resolution`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from warehouse.store.runs import JobResult


def format_resolution_summary(result: JobResult) -> str:
    """Return the summary of a `resolve` or a training `result`."""
    if result.command == "resolve":
        return "\n".join(format_resolve_notes(result.data))
    return "\n".join([*format_dataset_notes(result.data), *_format_player_scores(result)])


def format_resolve_notes(run_data: Mapping[str, Any]) -> list[str]:
    """Return how many hotspots have options in a `resolve` run, and what limited it."""
    issued_at = f"{str(run_data['issued_at'])[:19]} UTC"
    notes = [f"No hotspot is forecast at {issued_at}, so none needs resolving."]
    if hotspot_count := run_data["hotspot_count"]:
        notes = [
            f"At {issued_at}, checked options were found for {run_data['resolved_count']} of "
            f"{hotspot_count} forecast hotspots."
        ]
        if not run_data["has_agent"]:
            notes.append(
                "The search ran without an agent's proposals; `sectorwise train resolution` "
                "trains one."
            )
        if run_data["has_assumed_errors"]:
            notes.append("The ensemble's errors are assumed, not measured.")
    if not run_data["has_plans"]:
        notes.append(
            "With no flight plans, flights are predicted from tracks, the forecast reaches only "
            f"{run_data['horizon_min']:g} minutes, and no direct can be offered."
        )
    return notes


def format_dataset_notes(run_data: Mapping[str, Any]) -> list[str]:
    """Return the sizes of a training run's scenario dataset, and any shortfall."""
    training_count, test_count = run_data["training_count"], run_data["test_count"]
    notes = [
        f"{training_count:,} scenarios to train on and {test_count:,} held out, from "
        f"{run_data['test_from'][:16]} on; {run_data['large_share']:.0%} have "
        f"{run_data['large_from']} or more flights, and all were forecast at least "
        f"{run_data['lead_min']:g} min ahead."
    ]
    if run_data["is_incomplete"]:
        notes.append(
            f"That falls short of the {run_data['requested_count']:,} requested scenarios at "
            f"{run_data['requested_lead_min']:g} min ahead, a quarter of them large; more days, "
            "flight plans or `sectorwise simulate --traffic-factor 1.5` give more."
        )
    return notes


def format_hotspot_options(tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Yield the lines that list each hotspot in a `resolve` result's `tables`, with its options."""
    for hotspot in _select_rows(tables.get("resolutions")):
        number, probability = hotspot["hotspot_number"], hotspot["probability"]
        sector_text = f" in {hotspot['sector_id']}" if hotspot["sector_id"] else ""
        probability_text = "" if probability is None else f", chance {probability:.0%}"
        yield (
            f"Hotspot {number}{sector_text}, {hotspot['starts_at']:%H:%M:%S} to "
            f"{hotspot['ends_at']:%H:%M:%S}, complexity {hotspot['complexity_pct']:.0f}"
            f"{probability_text}: {hotspot['callsigns']}"
        )
        if hotspot["why_none"]:
            yield f"  No option. {hotspot['why_none']}"
        for option in _select_rows(tables.get("resolution_options"), hotspot_number=number):
            yield f"  {_format_option(option)}"
            key = {"hotspot_number": number, "option_rank": option["option_rank"]}
            for clearance in _select_rows(tables["resolution_clearances"], **key):
                yield f"    {_format_clearance_row(clearance)}"
        yield ""


def _format_player_scores(result: JobResult) -> Iterator[str]:
    """Yield a heading, and each player's two success shares over all held-out scenarios."""
    yield (
        "Held-out scenarios solved in any try, and in the first with at most "
        f"{result.data['first_try_max_clearances']} clearances and no added MTCA:"
    )
    values = {(row.model, row.metric): row.value for row in result.metrics if row.target == "all"}
    for (player, metric), value in values.items():
        if metric == "solved_share":
            yield f"  {player}: {value:.0%} and {values[player, 'first_try_share']:.0%}"


def _format_option(option: Mapping[str, Any]) -> str:
    share = option["works_share"]
    return (
        f"Option {option['option_rank']}: the same flights then score "
        f"{option['complexity_after_pct']:.0f}; fuel {round(option['fuel_kg']):+d} kg; "
        f"{option['deviation_nm']:.0f} NM off route"
        + ("" if share is None else f"; works in {share:.0%} of the ensemble")
    )


def _format_clearance_row(clearance: Mapping[str, Any]) -> str:
    text = f"{clearance['issue_at']:%H:%M:%S}  {clearance['callsign']}, {clearance['phrase']}"
    if clearance["release_at"] is None:
        return text
    return f"{text}; at {clearance['release_at']:%H:%M:%S} {clearance['release_phrase']}"


def _select_rows(table: pd.DataFrame | None, **column_values: Any) -> list[dict[Any, Any]]:
    """Return the rows of `table` that match `column_values`, with None for missing values."""
    if table is None:
        return []
    for column, value in column_values.items():
        table = table[table[column] == value]
    return table.astype(object).where(table.notna(), None).to_dict("records")
