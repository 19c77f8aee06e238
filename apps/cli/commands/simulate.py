"""The `simulate` command."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from apps.cli.shared import WorkspaceOption, open_workspace, override_settings, print_text


def run_simulate_command(
    days: Annotated[int, typer.Option(help="The number of days.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same data.")] = 0,
    start: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="The first day. Default: after the last simulated."
        ),
    ] = None,
    region: Annotated[
        Literal["swiss", "europe"] | None,
        typer.Option(help="About 1,300 or 35,000 flights a day. Default: simulation.region."),
    ] = None,
    traffic_factor: Annotated[
        float | None,
        typer.Option(help="2 makes days twice as busy. Default: simulation.traffic_factor."),
    ] = None,
    keep_files: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Keep the files, and the ground truth, in this directory."
        ),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Simulate days of traffic with their plans, sectors and clearances, and load them."""
    from warehouse.simulation.run import simulate_days

    opened_workspace = open_workspace(workspace)
    settings = override_settings(
        opened_workspace.settings.simulation, region=region, traffic_factor=traffic_factor
    )

    first_day = start.date() if start else None
    result = simulate_days(
        opened_workspace,
        days,
        seed,
        first_day=first_day,
        settings=settings,
        output_directory=keep_files,
    )
    counts = result.counts
    period = " to ".join(map(str, sorted({result.days[0], result.days[-1]})))
    print_text(
        f"Loaded simulated traffic for {period}: {counts['flights']:,} flights, "
        f"{counts['tracks']:,} positions and {counts['clearances']:,} clearances. "
        f"The controllers missed {counts['missed']:,} of {counts['conflicts']:,} conflicts."
    )
    print_text("Next: `sectorwise build`.")
