"""The `resolve` command."""

from datetime import datetime
from typing import Annotated

import typer

from apps.cli.shared import (
    WorkspaceOption,
    open_built_workspace,
    parse_utc_timestamp,
    print_result,
    print_text,
)


def run_resolve_command(
    at: Annotated[
        datetime,
        typer.Option(
            parser=parse_utc_timestamp, metavar="TIME", help="As in 2018-08-01T11:30, in UTC."
        ),
    ],
    hotspot: Annotated[
        list[int] | None, typer.Option(help="Only this number of the forecast. May be repeated.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Of the ensemble.")] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Offer checked clearances for each hotspot that is forecast at a time."""
    built_workspace = open_built_workspace(workspace)
    from apps.summaries import format_summary
    from apps.summaries.resolution import format_hotspot_options
    from ml.resolution.resolving import resolve_hotspots

    result = resolve_hotspots(built_workspace, at, hotspot or (), seed, format_summary)
    for line in format_hotspot_options(result.tables):
        print_text(line)
    print_result(result)
    print_text("Next: `sectorwise app`, or query results.resolution_clearances.")
