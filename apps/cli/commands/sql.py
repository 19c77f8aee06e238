"""`sectorwise sql`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from apps.cli.shared import WorkspaceOption, open_workspace, print_table, print_text
from warehouse.errors import SectorwiseError

MAX_TABLE_ROWS = 1000
FORMAT_BY_SUFFIX = {".json": "json", ".parquet": "parquet", ".geojson": "geojson", ".xlsx": "xlsx"}


def run_sql_command(
    query: Annotated[str, typer.Argument(help="DuckDB SQL; it cannot change the workspace.")],
    format: Annotated[
        Literal["table", "csv", "json", "parquet", "geojson", "xlsx"] | None,
        typer.Option(help="Default: a table on screen, and by extension for a file."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Query the warehouse."""
    import duckdb

    from warehouse.store.export import export_rows

    opened_workspace = open_workspace(workspace)
    output_format = format or (
        FORMAT_BY_SUFFIX.get(output.suffix.lower(), "csv") if output else "table"
    )
    if output and output.resolve() == opened_workspace.database:
        raise SectorwiseError("That is the workspace's database; choose another --output.")
    if output_format in (("table",) if output else ("parquet", "xlsx")):
        raise SectorwiseError(
            "A table is for the screen, and Parquet and xlsx for an --output file."
        )
    with opened_workspace.connect() as connection:
        try:
            rows = connection.sql(query)
            if rows is None:
                return
            if output_format != "table":
                export_rows(rows, output_format, output or sys.stdout.buffer)
                return
            first_rows = rows.limit(MAX_TABLE_ROWS + 1).fetchall()
        except duckdb.Error as error:
            raise SectorwiseError(str(error)) from error
        print_table(rows.columns, first_rows[:MAX_TABLE_ROWS])
    if len(first_rows) > MAX_TABLE_ROWS:
        print_text(
            f"These are the first {MAX_TABLE_ROWS:,} rows; `--format csv` gives them all.", err=True
        )
