"""A dbt-core plugin that installs the current Sectorwise package before dbt parses a workspace.

dbt imports every top-level module named `dbt_*`. Without this one, plain `dbt build` would run the
models that an earlier release copied into the workspace against this release's kernels.
"""

from pathlib import Path

from dbt.flags import get_flags
from dbt.plugins.manager import dbtPlugin

from warehouse.store.workspace import Workspace


class PackageInstaller(dbtPlugin):
    """Does nothing in a dbt project that is not a Sectorwise workspace."""

    def initialize(self) -> None:
        workspace = Workspace(Path(get_flags().PROJECT_DIR))
        if workspace.database.exists():
            workspace.create()


plugins = [PackageInstaller]
