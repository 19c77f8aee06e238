"""`sectorwise demo`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from apps.cli.commands import app as app_command
from apps.cli.commands.load import print_load_report
from apps.cli.shared import WorkspaceOption, open_workspace, print_result, print_text
from warehouse.errors import SectorwiseError

if TYPE_CHECKING:
    from warehouse.store.workspace import Workspace


def run_demo_command(
    data: Annotated[Literal["swiss", "simulated"], typer.Argument(help="Which traffic.")] = "swiss",
    app: Annotated[bool, typer.Option(help="Open the app at the end.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Get a day of traffic, build, train everything and open the app."""
    from apps.summaries import format_summary
    from ml.common.demos import run_demos
    from ml.registry import JOBS
    from warehouse.build.builder import build_workspace

    demo_workspace = open_workspace(workspace)
    _claim_workspace(demo_workspace, data)
    _load_demo_data(demo_workspace, data)
    print_text("Building the tables.")
    build_workspace(demo_workspace, quiet=True)
    print_text(f"Running {len(JOBS)} jobs. The first time, they compile for a minute or two.")
    for count, (name, results) in enumerate(run_demos(demo_workspace, format_summary), 1):
        print_text(f"\n{name.capitalize()} ({count} of {len(JOBS)})")
        for result in results:
            print_result(result)
    print_text(
        f"\nThe demo is in {demo_workspace.path}. Try `sectorwise status`, `sql` or `app` on it."
    )
    if app:
        app_command.run_app_command(workspace=demo_workspace.path)


def _claim_workspace(workspace: Workspace, data: str) -> None:
    """Mark `workspace` as holding the demo `data`, and refuse it if it holds any other data."""
    marker_path = workspace.create().path / ".demo"
    with workspace.connect() as connection:
        is_empty = not connection.execute("from raw.loads limit 1").fetchall()
    if not is_empty and not (marker_path.exists() and marker_path.read_text() == data):
        raise SectorwiseError(
            f"{workspace.path} holds other data; give the demo its own directory with --workspace."
        )
    marker_path.write_text(data)


def _load_demo_data(workspace: Workspace, data: str) -> None:
    if data == "swiss":
        from warehouse.demo import swiss

        print_text(swiss.CREDIT)
        reports = swiss.load_swiss_day(workspace)
    else:
        from warehouse.demo import simulated

        print_text(simulated.CREDIT)
        reports = simulated.load_simulated_days(workspace)
    for report in reports:
        print_load_report(report)
