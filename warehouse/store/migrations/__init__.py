"""Upgrades a workspace stored by an earlier release to the current format."""

import logging
from pathlib import Path

from warehouse.build.state import clear_last_build, read_format_version, write_format_version
from warehouse.errors import SectorwiseError
from warehouse.store.database import Connection, transaction

SCRIPTS_DIRECTORY = Path(__file__).parent
MIGRATIONS: dict[int, tuple[str, ...]] = {
    2: (
        "append_only_loads.sql",
        "metric_columns.sql",
        "short_runs.sql",
        "trajectory_runs.sql",
        "hotspot_runs.sql",
        "resolution_runs.sql",
        "reaction_runs.sql",
        "planning_runs.sql",
        "detection_runs.sql",
    ),
}
"""For each format N, the scripts in `format_N/` that upgrade format N - 1, in order.

They cover the source tables; dbt rebuilds its own. A released script must never change.
"""

log = logging.getLogger(__name__)


def get_format_version() -> int:
    """Return the workspace format that this release writes."""
    return max(MIGRATIONS)


def migrate_database(connection: Connection) -> None:
    """Apply every pending migration in one transaction, and refuse a newer format."""
    stored_version, current_version = read_format_version(connection), get_format_version()
    if stored_version > current_version:
        raise SectorwiseError(
            f"The workspace has format {stored_version} and this release reads up to format "
            f"{current_version}; upgrade Sectorwise to open it."
        )
    if stored_version == current_version:
        return
    log.info("Upgrading the workspace from format %d to %d.", stored_version, current_version)
    with transaction(connection):
        for version in range(stored_version + 1, current_version + 1):
            for name in MIGRATIONS[version]:
                script_path = SCRIPTS_DIRECTORY / f"format_{version}" / name
                connection.execute(script_path.read_text("utf-8"))
        write_format_version(connection, current_version)
        clear_last_build(connection)
