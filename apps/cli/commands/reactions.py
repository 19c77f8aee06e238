"""`sectorwise reactions`."""

from datetime import datetime
from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_built_workspace, print_table, print_text
from warehouse.errors import SectorwiseError

DAY_FORMATS = ["%Y-%m-%d"]
STATE_COUNTS_QUERY = """
    select
        day, count(distinct sector_id), count(distinct flight_id), count(*),
        count(*) filter (mode = 'C1'), count(*) filter (mode = 'C2'), any_value(label_source)
    from features.reaction_states group by day order by day
"""


def run_reactions_command(
    first_day: Annotated[
        datetime | None,
        typer.Option(
            "--from", formats=DAY_FORMATS, help="The first day. Default: the latest ten days."
        ),
    ] = None,
    last_day: Annotated[
        datetime | None, typer.Option("--to", formats=DAY_FORMATS, help="The last day, inclusive.")
    ] = None,
    sector_ids: Annotated[
        list[str] | None,
        typer.Option("--sector", help="An elementary or open sector; repeatable. Default: all."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Deselect every day.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Select the days and sectors of features.reaction_states, and build them."""
    from ml.reactions.selection import clear_selection, select_days

    if clear and (first_day or last_day or sector_ids):
        raise SectorwiseError("--clear cannot be combined with --from, --to or --sector.")
    built_workspace = open_built_workspace(workspace)
    if clear:
        clear_selection(built_workspace)
        print_text("No days are selected, and features.reaction_states is empty.")
        return
    select_days(
        built_workspace,
        first_day.date() if first_day else None,
        last_day.date() if last_day else None,
        sector_ids or (),
    )
    with built_workspace.connect() as connection:
        rows = connection.execute(STATE_COUNTS_QUERY).fetchall()
    if not rows:
        raise SectorwiseError("No track is in those sectors on those days; select others.")
    print_table(["Day", "Open sectors", "Flights", "States", "C1", "C2", "Labels"], rows)
    print_text(
        "Builds keep these up to date. Next: `sectorwise train reactions`, or `predict reactions`."
    )
