"""`sectorwise unload`."""

from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_workspace, print_table, print_text


def run_unload_command(
    load_ids: Annotated[list[int] | None, typer.Argument(help="With none, lists them.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove loaded files, and restore the rows that they replaced."""
    from warehouse.readers.unload import remove_loads

    opened_workspace = open_workspace(workspace)
    if load_ids:
        row_count = remove_loads(opened_workspace, load_ids)
        print_text(f"Removed {row_count:,} rows. Next: `sectorwise build`.")
        return
    with opened_workspace.connect() as connection:
        loads = connection.sql("""
            select
                load_id, kind, row_count, known_count, rejected_count,
                date_trunc('second', loaded_at) as loaded_at, file
            from raw.loads order by load_id
        """)
        print_table(loads.columns, loads.fetchall())
    print_text("`sectorwise unload LOAD_ID...` removes some.")
