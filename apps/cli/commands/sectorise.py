"""`sectorwise sectorise`."""

from typing import Annotated

import typer

from apps.cli.commands.load import print_load_report
from apps.cli.shared import WorkspaceOption, open_workspace, print_text


def run_sectorise_command(
    columns: Annotated[int, typer.Option(min=1, max=26, help="Boxes from west to east.")] = 2,
    rows: Annotated[int, typer.Option(min=1, max=26, help="Boxes from south to north.")] = 1,
    workspace: WorkspaceOption = None,
) -> None:
    """Make stand-in sectors over the loaded tracks, if you have no sector file."""
    from warehouse.demo.stand_in_sectors import load_stand_in_sectors

    print_load_report(load_stand_in_sectors(open_workspace(workspace), columns, rows))
    print_text("These sectors are invented, and marked as assumed. Next: `sectorwise build`.")
