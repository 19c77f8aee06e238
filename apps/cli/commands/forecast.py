"""`sectorwise forecast`."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from apps.cli.shared import (
    WorkspaceOption,
    open_built_workspace,
    parse_utc_timestamp,
    print_result,
    print_table,
    print_text,
)

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED_HOTSPOTS = 30


def run_forecast_command(
    at: Annotated[
        datetime | None,
        typer.Option(
            parser=parse_utc_timestamp, metavar="TIME", help="As in 2018-08-01T11:30, in UTC."
        ),
    ] = None,
    day: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Sweep a whole UTC day instead.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, help="Minutes between a sweep's forecasts.")] = 15,
    verify: Annotated[
        bool, typer.Option("--verify", help="Compare each forecast with the observed hotspots.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, help="The ensemble's random seed.")
    ] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Forecast the hotspots of the next hour from what was known at the time."""
    if at and not day:
        issue_times = [at]
    elif day and not at:
        issue_times = [day + timedelta(minutes=minute) for minute in range(0, 24 * 60, every)]
    else:
        raise typer.BadParameter("Give either --at TIME or --day DAY.")
    from apps.summaries import format_summary
    from ml.common.drivers import run_job
    from ml.hotspots.issuing import issue_forecasts

    built_workspace = open_built_workspace(workspace)
    result = run_job(
        built_workspace,
        lambda: issue_forecasts(built_workspace, issue_times, seed, verify),
        format_summary,
    )
    if at and "hotspot_forecasts" in result.tables:
        _print_hotspots(result.tables["hotspot_forecasts"])
    print_result(result)
    print_text("Next: `sectorwise app`, or query results.hotspot_forecasts.")


def _print_hotspots(hotspots: pd.DataFrame) -> None:
    ranked = hotspots.sort_values(["is_likely", "complexity_pct"], ascending=False)
    rows = ranked.head(MAX_LISTED_HOTSPOTS).astype(object)
    print_table(
        ["No.", "From", "To", "Sector", "FL", "Complexity", "Probability %", "Flights"],
        (
            (
                row["hotspot_number"],
                *(f"{row[name]:%H:%M:%S}" for name in ("starts_at", "ends_at")),
                row["sector_id"],
                round(row["altitude_ft"] / 100),
                round(row["complexity_pct"]),
                None if row["probability"] is None else round(100 * row["probability"]),
                row["callsigns"],
            )
            for row in rows.where(rows.notna(), None).to_dict("records")
        ),
    )
    if len(ranked) > MAX_LISTED_HOTSPOTS:
        print_text(f"... and {len(ranked) - MAX_LISTED_HOTSPOTS:,} more.")
