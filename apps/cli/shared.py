"""What commands share: common options, opening the workspace, and terminal output."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warehouse.errors import SectorwiseError

if TYPE_CHECKING:
    from warehouse.settings.section import Section
    from warehouse.store.runs import JobResult
    from warehouse.store.workspace import Workspace

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        help="The workspace. Default: $SECTORWISE_WORKSPACE, this directory, or ./workspace.",
    ),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=256, help="Work on a local Dask cluster of this size.")
]


def parse_utc_timestamp(text: str) -> datetime:
    """Parse the ISO 8601 `text` as a naive UTC timestamp. Without a zone it is taken as UTC."""
    try:
        timestamp = datetime.fromisoformat(text.strip())
    except ValueError as error:
        raise typer.BadParameter(f"{text!r} is not a time such as 2018-08-01T11:30.") from error
    if not 1970 <= timestamp.year < 2200:
        raise typer.BadParameter("The year must lie between 1970 and 2199.")
    return timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp.tzinfo else timestamp


def override_settings[AnySection: Section](settings: AnySection, **options: object) -> AnySection:
    """Return `settings` with the `options` that are not None, validated like the settings file."""
    from pydantic import ValidationError

    overrides = {name: value for name, value in options.items() if value is not None}
    try:
        return settings.model_validate(settings.model_dump() | overrides)
    except ValidationError as error:
        detail = error.errors()[0]
        raise SectorwiseError(
            f"{detail['loc'][0]} = {detail['input']}: {detail['msg']}."
        ) from error


def open_workspace(path: Path | None) -> Workspace:
    """Return the workspace at `path`, or the default one."""
    from warehouse.store.workspace import Workspace

    return Workspace(path)


def open_built_workspace(path: Path | None) -> Workspace:
    """Return the workspace at `path`, built first if needed so that no job reads stale tables."""
    from warehouse.build.builder import build_workspace, is_built

    workspace = open_workspace(path)
    with workspace.connect() as connection:
        if is_built(workspace, connection):
            return workspace
    print_text("Building the tables first.", err=True)
    build_workspace(workspace, quiet=True)
    return workspace


def sanitize_terminal_text(text: str) -> str:
    """Replace the control characters in `text`, which may come from a user's file."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def print_text(text: str, *, err: bool = False) -> None:
    """Print sanitized `text`, to stderr if `err` is set."""
    typer.echo(sanitize_terminal_text(text), err=err)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` in aligned columns, never wrapped or truncated, with numbers right-aligned."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        is_number = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(
            Text(sanitize_terminal_text(header)), justify="right" if is_number else "left"
        )
    for row in rows:
        table.add_row(
            *(Text("" if cell is None else sanitize_terminal_text(str(cell))) for cell in row)
        )
    Console(width=100_000).print(table)


def print_result(result: JobResult) -> None:
    """Print the summary of `result`, and its run id and provenance if it was stored."""
    print_text(result.summary)
    if result.run_id is not None:
        provenance = ", ".join(sorted(set(result.provenance)))
        print_text(
            f"Stored as run {result.run_id}" + (f". Its data: {provenance}." if provenance else ".")
        )
