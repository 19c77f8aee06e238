"""Loads files into the raw tables, in one transaction."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from warehouse.errors import SectorwiseError
from warehouse.readers.demand_sources import check_demand_sources
from warehouse.readers.discovery import find_files, is_auxiliary
from warehouse.readers.duplicates import deactivate_duplicates
from warehouse.readers.history import write_row_counts
from warehouse.readers.importer import FileImporter
from warehouse.readers.layouts import LAYOUTS, UPDATE_ORDER
from warehouse.readers.options import DemandMode, LoadOptions, PlanVersion, Provenance, TrackFilter
from warehouse.readers.report import LoadReport
from warehouse.readers.schedules import has_schedules
from warehouse.readers.source import ReadContext
from warehouse.readers.versions import refuse_unintended_replacements, update_versions
from warehouse.store import database
from warehouse.store.database import Connection, fetch_scalar, transaction
from warehouse.store.migrations import get_format_version
from warehouse.store.workspace import Workspace


class _RollbackRequest(Exception):  # noqa: N818
    """Leaves a transaction without committing it."""


def load_files(
    workspace: Workspace,
    kind: str,
    paths: Iterable[Path | str],
    *,
    provenance: Provenance = "recorded",
    scenario: str | None = None,
    plan_version: PlanVersion | None = None,
    demand_mode: DemandMode | None = None,
    track_filter: TrackFilter | None = None,
    prefers_heatmaps: bool = False,
    dry_run: bool = False,
) -> LoadReport:
    """Load the files, directories or globs `paths` as `kind`, creating the workspace if needed.

    `scenario` and `plan_version` override those columns. `demand_mode` says whether demand adds to
    or replaces that of plans and tracks. `prefers_heatmaps` reads a readsb day's heatmaps and not
    its traces. `dry_run` gives the same report and stores nothing.
    """
    if kind not in LAYOUTS:
        raise SectorwiseError(f"There is no kind {kind!r}; choose from {', '.join(LAYOUTS)}.")
    options = LoadOptions(
        kind, provenance, scenario, plan_version, demand_mode, track_filter, prefers_heatmaps
    )
    files = find_files(paths)
    if files and all(is_auxiliary(file.name) for file in files):
        raise SectorwiseError(
            f"{files[0]} is named like documentation, an image or a part of a shapefile; name a "
            "data file."
        )
    settings, report = workspace.settings, LoadReport(is_dry_run=dry_run)
    with (
        tempfile.TemporaryDirectory() as scratch_directory,
        _connect_for_load(workspace, Path(scratch_directory), dry_run) as connection,
    ):
        connection.execute(settings.resources.as_sql)
        context = ReadContext(connection, options, settings.resources, Path(scratch_directory))
        with suppress(_RollbackRequest), transaction(connection):
            importer = FileImporter(context, settings.loading, report)
            importer.import_files({str(file): file for file in files})
            if report.load_ids:
                _update_active_rows(connection, importer, report)
                if kind in ("tracks", "plans", "demand", "clearances"):
                    report.warnings += check_demand_sources(
                        connection, options, importer.first_load_id
                    )
            if dry_run or not report.load_ids:
                raise _RollbackRequest
    return report


def _connect_for_load(workspace: Workspace, scratch_directory: Path, dry_run: bool) -> Connection:
    """Open the workspace for writing. A dry run without one gets an empty scratch database."""
    if not dry_run:
        return workspace.create().connect(write=True)
    if workspace.database.exists():
        return workspace.connect(write=True)
    from warehouse.store.schema import create_database

    create_database(database_path := scratch_directory / "dry_run.duckdb", get_format_version())
    return database.connect(database_path, write=True)


def _update_active_rows(connection: Connection, importer: FileImporter, report: LoadReport) -> None:
    """Derive what is in force after the importer's loads, and complete `report`."""
    first_load_id = importer.first_load_id
    new_row_counts: Counter[int] = Counter()
    for layout in UPDATE_ORDER:
        if layout not in importer.layouts and not has_schedules(connection, layout):
            continue
        if layout.version_key:
            changes = update_versions(connection, layout, first_load_id)
            refuse_unintended_replacements(connection, layout, importer.replacement_errors)
            row_counts = changes.new_row_counts
            report.replaced_count += changes.replaced_count
            report.warnings += changes.warnings
        else:
            row_counts = deactivate_duplicates(connection, layout, first_load_id)
        new_row_counts.update(row_counts)
        if layout in importer.layouts:
            report.row_counts[layout.kind] = sum(row_counts.values())
    write_row_counts(connection, first_load_id, new_row_counts)
    report.known_count += fetch_scalar(
        connection, f"select sum(known_count) from raw.loads where load_id >= {first_load_id}"
    )
    report.new_file_count = len(+new_row_counts)
