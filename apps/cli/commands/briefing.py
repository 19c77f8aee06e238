"""`sectorwise briefing`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_built_workspace, print_text
from warehouse.errors import SectorwiseError


def run_briefing_command(
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the latest day.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("briefing.html"),
    workspace: WorkspaceOption = None,
) -> None:
    """Write what needs attention on a day as one HTML file."""
    from apps.briefing import render_briefing_html

    if output.suffix not in (".html", ".htm"):
        raise SectorwiseError("A briefing is HTML; give an --output that ends in .html.")
    page = render_briefing_html(open_built_workspace(workspace), date.date() if date else None)
    output.write_text(page, "utf-8")
    print_text(f"Wrote {output}.")
