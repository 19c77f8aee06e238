"""`sectorwise status`."""

from apps.cli.shared import WorkspaceOption, open_workspace, print_table, print_text


def run_status_command(workspace: WorkspaceOption = None) -> None:
    """Show what is loaded, what is possible, and what to load for the rest."""
    from apps.status import read_status

    opened_workspace = open_workspace(workspace)
    status = read_status(opened_workspace)
    print_text(f"Workspace {opened_workspace.path}\n")
    print_table(["input", "rows", "from", "to", "provenance"], status.inputs)
    if status.rejected_count:
        print_text(f"{status.rejected_count:,} rejected rows are listed in raw.rejected_rows.")
    if status.unknown_sectors:
        names = ", ".join(status.unknown_sectors[:5])
        print_text(f"Some inputs name unknown sectors ({names}); see marts.unknown_sectors.")
    print_text(
        "\nThe tables are up to date.\n" if status.is_built else "\nRun `sectorwise build`.\n"
    )
    print_table(
        ["capability", "state"],
        (
            (name, f"load {' and '.join(missing)}" if missing else "possible")
            for name, missing in status.missing_inputs.items()
        ),
    )
    if status.quality_notes:
        print_text("\n" + "\n".join(status.quality_notes))
    if status.latest_runs:
        print_text("")
        print_table(
            ["job", "command", "run", "finished (UTC)", "state"],
            (
                (*run, "current" if is_current else "out of date")
                for *run, is_current in status.latest_runs
            ),
        )
