"""`sectorwise build`."""

from typing import Annotated

import typer

from apps.cli.shared import (
    SchedulerOption,
    WorkersOption,
    WorkspaceOption,
    open_workspace,
    print_text,
)


def run_build_command(
    context: typer.Context,
    test: Annotated[bool, typer.Option("--test", help="Run the dbt tests too.")] = False,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Bring the tables up to date. Other options go to dbt, as in `--select flights+`."""
    from apps.data_quality import format_quality_notes
    from warehouse.build.builder import build_workspace, is_built
    from warehouse.build.cluster import open_cluster

    with open_cluster(scheduler, workers) as cluster:
        opened_workspace = open_workspace(workspace)
        has_run = build_workspace(
            opened_workspace, test=test, options=context.args, cluster=cluster
        )
    if not has_run:
        print_text("Nothing has changed since the last build.")
        return
    with opened_workspace.connect() as connection:
        # After a partial build, the quality tables may be missing or out of date.
        if is_built(opened_workspace, connection):
            for note in format_quality_notes(connection):
                print_text(note)
    print_text("Built. `sectorwise status` says what you can do now.")
