"""The dbt-duckdb plugin that applies the workspace's settings, also under plain `dbt build`.

Every workspace's profiles.yml names this module, so it cannot move.
"""

import os
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from warehouse.build.builder import check_partitions_current, compute_kernels_digest
from warehouse.build.state import clear_last_build, write_dbt_settings
from warehouse.store.database import Connection, transaction
from warehouse.store.workspace import Workspace


class Plugin(BasePlugin):
    """dbt-duckdb looks this class up by name."""

    def initialize(self, plugin_config: dict[str, Any]) -> None:
        """Migrate an older database, and refuse a missing or newer one before dbt opens it."""
        assert self.creds is not None
        self.workspace = Workspace(Path(self.creds.path).parent)
        self.workspace.connect(write=True).close()

    def configure_connection(self, conn: Connection) -> None:
        """Apply the resource limits to `conn`, and store the settings that models read."""
        # dbt holds the database lock here, so no load can come between this check and the build.
        if partitions_directory := os.environ.get("SECTORWISE_PARTITIONS"):
            check_partitions_current(self.workspace, conn, Path(partitions_directory))
        settings = self.workspace.settings
        conn.execute(settings.resources.as_sql)
        with transaction(conn):
            clear_last_build(conn)
            write_dbt_settings(conn, settings.dump_for_dbt(), compute_kernels_digest())
