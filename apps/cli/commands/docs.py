"""`sectorwise docs`."""

from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_built_workspace, print_text


def run_docs_command(
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Open the lineage graph and the description of every table and column."""
    from warehouse.build.dbt_runner import run_dbt

    built_workspace = open_built_workspace(workspace)
    with built_workspace.acquire_lock("build"):
        run_dbt(
            built_workspace,
            ["docs", "generate", "--static", "--no-compile", "--quiet"],
            write_artifacts=True,
        )
    page_path = built_workspace.path / "target" / "static_index.html"
    print_text(f"The docs are in {page_path}.")
    if browser:
        typer.launch(page_path.as_uri())
