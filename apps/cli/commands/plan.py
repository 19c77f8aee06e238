"""`sectorwise plan`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from apps.cli.shared import (
    WorkspaceOption,
    open_built_workspace,
    override_settings,
    print_result,
    print_table,
    print_text,
)

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED_LOSSES = 10


def run_plan_command(
    date: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="The UTC day.")],
    reactions: Annotated[
        bool | None,
        typer.Option(
            help="Whether to apply the learned reactions before the search. Default: yes."
        ),
    ] = None,
    max_actions: Annotated[
        int | None, typer.Option(help="The maximum number of actions per flight.")
    ] = None,
    max_delay_min: Annotated[
        float | None, typer.Option(help="The maximum departure delay; 0 disables delays.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the replays' errors.")] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Plan a day's trajectories so that they keep their separation."""
    built_workspace = open_built_workspace(workspace)
    from apps.summaries import format_summary
    from ml.common.drivers import run_job
    from ml.planning.job import plan_day

    settings = override_settings(
        built_workspace.settings.planning,
        use_reactions=reactions,
        max_actions=max_actions,
        max_delay_min=max_delay_min,
    )
    result = run_job(
        built_workspace,
        lambda: plan_day(built_workspace, date.date(), settings, seed),
        format_summary,
    )
    remaining_losses = result.tables["planning_conflicts"].query("stage == 'after'")
    if len(remaining_losses):
        _print_losses(remaining_losses, result.tables["planning_flights"])
    print_result(result)
    print_text(
        "Next: `sectorwise app`, or query results.planning_actions and results.planning_points."
    )


def _print_losses(losses: pd.DataFrame, flights: pd.DataFrame) -> None:
    """Print the first `MAX_LISTED_LOSSES` of `losses`, with the callsigns from `flights`."""
    callsigns = flights.set_index("flight_id")["callsign"]
    rows = [
        (
            f"{loss['loss_started_at']:%H:%M:%S}",
            f"{callsigns[loss['flight_a_id']]} {callsigns[loss['flight_b_id']]}",
            round(loss["altitude_ft"] / 100),
            round(loss["lateral_nm"], 1),
        )
        for loss in losses.head(MAX_LISTED_LOSSES).to_dict("records")
    ]
    print_table(["Remaining loss at", "Flights", "FL", "NM"], rows)
    is_truncated = len(losses) > MAX_LISTED_LOSSES
    print_text("All are in results.planning_conflicts.\n" if is_truncated else "")
