"""What a workspace holds, and which commands its inputs allow."""

from dataclasses import dataclass
from typing import Any

from apps.data_quality import format_quality_notes
from ml.registry import JOBS, RequiredInputs
from warehouse.build.builder import is_built
from warehouse.build.state import compute_inputs_fingerprint
from warehouse.readers.layouts import LAYOUTS
from warehouse.store.database import fetch_scalar
from warehouse.store.workspace import Workspace

CAPABILITIES: dict[str, RequiredInputs] = {
    "flights and encounters": (("tracks",),),
    "sector visits and counts": (("tracks", "plans"), ("sectors",)),
    "planned visits and delays": (("plans",), ("sectors",)),
    "logged controller actions": (("clearances",), ("tracks",)),
    **{name: inputs for job in JOBS.values() for name, inputs in job.capabilities.items()},
}


@dataclass(frozen=True)
class WorkspaceStatus:
    """The content of `sectorwise status`."""

    inputs: list[tuple[Any, ...]]
    """For each loaded kind: its name, row count, first day, last day and provenance."""
    rejected_count: int
    unknown_sectors: list[str]
    is_built: bool
    missing_inputs: dict[str, list[str]]
    """For each capability, the inputs that have yet to be loaded."""
    latest_runs: list[tuple[Any, ...]]
    """For each job and command: the latest run's id, its time and whether its inputs still hold."""
    quality_notes: list[str]
    """What the tracks can and cannot answer. Empty unless the tables are up to date."""


def read_status(workspace: Workspace) -> WorkspaceStatus:
    """Return the status of `workspace`, without building it."""
    with workspace.connect() as connection:
        inputs = connection.execute(
            " union all ".join(
                f"""
                select '{kind}', count(*),
                    {"min(day), max(day)" if layout.date_column else "null, null"},
                    string_agg(distinct provenance, ', ' order by provenance)
                from raw.{layout.table} having count(*) > 0
                """
                for kind, layout in LAYOUTS.items()
            )
        ).fetchall()
        fingerprint = compute_inputs_fingerprint(connection, workspace.settings.dump_for_dbt())
        latest_runs = connection.execute(f"""
            select job, command, run_id, date_trunc('second', finished_at), inputs = '{fingerprint}'
            from results.runs
            qualify run_id = max(run_id) over (partition by job, command)
            order by run_id
        """).fetchall()
        rejected_count = fetch_scalar(connection, "select count(*) from raw.rejected_rows")
        is_up_to_date = is_built(workspace, connection)
        query = "select list(distinct sector_id order by sector_id) from marts.unknown_sectors"
        unknown_sectors = (is_up_to_date and fetch_scalar(connection, query)) or []
        quality_notes = format_quality_notes(connection) if is_up_to_date else []
    loaded_kinds = {kind for kind, *_ in inputs}
    missing_inputs = {
        name: [" or ".join(group) for group in groups if loaded_kinds.isdisjoint(group)]
        for name, groups in CAPABILITIES.items()
    }
    return WorkspaceStatus(
        inputs,
        rejected_count,
        unknown_sectors,
        is_up_to_date,
        missing_inputs,
        latest_runs,
        quality_notes,
    )
