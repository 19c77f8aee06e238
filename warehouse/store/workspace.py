"""The directory that holds one warehouse: its database, settings, models and dbt project."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from warehouse.build.state import read_format_version
from warehouse.errors import SectorwiseError
from warehouse.store import database
from warehouse.store.database import Connection
from warehouse.store.migrations import get_format_version, migrate_database

if TYPE_CHECKING:
    import ibis

    from warehouse.settings import Settings

TableGetter = Callable[[str], "ibis.Table"]

DATABASE_NAME = "sectorwise.duckdb"
SETTINGS_NAME = "sectorwise.toml"

log = logging.getLogger(__name__)


class Workspace:
    """A handle on a workspace directory. It holds no connection, so it is cheap to keep."""

    def __init__(self, path: Path | str | None = None) -> None:
        """Use `path`, or else `SECTORWISE_WORKSPACE`, the current directory or `./workspace`.

        The current directory is used only if it holds a database.
        """
        default_path = "." if Path(DATABASE_NAME).exists() else "workspace"
        selected_path = path or os.environ.get("SECTORWISE_WORKSPACE") or default_path
        self.path = Path(selected_path).expanduser().resolve()
        self.database = self.path / DATABASE_NAME
        self.artifacts = self.path / "artifacts"

    @cached_property
    def settings(self) -> Settings:
        """The settings in `sectorwise.toml`, read once."""
        from warehouse.settings import Settings

        return Settings.from_file(self.path / SETTINGS_NAME)

    def override_settings(self, overrides: Mapping[str, Mapping[str, Any]]) -> Workspace:
        """Return a handle on the same workspace with `overrides`, by section and key, applied.

        dbt reads `sectorwise.toml` itself, so the overrides do not affect built tables.
        """
        handle = Workspace(self.path)
        handle.settings = self.settings.apply_overrides(overrides)
        return handle

    def create(self) -> Workspace:
        """Create the files that the workspace lacks, and refresh its copy of the dbt package."""
        from warehouse.store.dbt_project import install_project

        self.path.mkdir(parents=True, exist_ok=True)
        # Each file is written to the scratch directory and renamed, so none is left incomplete.
        with (
            self.acquire_lock("set-up"),
            TemporaryDirectory(dir=self.path, prefix=".") as scratch_directory,
        ):
            install_project(self.path, Path(scratch_directory))
            if not self.database.exists():
                from warehouse.store.schema import create_database

                create_database(Path(scratch_directory, DATABASE_NAME), get_format_version())
                Path(scratch_directory, DATABASE_NAME).rename(self.database)
        return self

    @contextmanager
    def acquire_lock(self, task_name: str) -> Iterator[None]:
        """Block until the file lock for `task_name` is acquired. Process exit releases it."""
        from filelock import FileLock, Timeout

        if not self.path.is_dir():
            raise self._create_missing_error()
        lock = FileLock(self.path / f".{task_name}.lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another %s to finish.", task_name)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def connect(
        self, *, write: bool = False, timeout_s: float = database.LOCK_TIMEOUT_S
    ) -> Connection:
        """Return a DuckDB connection for a `with` block, migrating an older format first."""
        if not self.database.exists():
            raise self._create_missing_error()
        connection = database.connect(self.database, write=write, timeout_s=timeout_s)
        if read_format_version(connection) == get_format_version():
            return connection
        connection.close()
        with database.connect(self.database, write=True, timeout_s=timeout_s) as connection:
            migrate_database(connection)
        return database.connect(self.database, write=write, timeout_s=timeout_s)

    def _create_missing_error(self) -> SectorwiseError:
        return SectorwiseError(
            f"There is no workspace at {self.path}; "
            "make one with `sectorwise load` or `sectorwise demo`."
        )

    @contextmanager
    def open_tables(self) -> Iterator[TableGetter]:
        """Yield a function that returns the Ibis table for a `schema.name`, read-only."""
        import ibis

        with self.connect() as connection:
            backend = ibis.duckdb.from_connection(connection)
            table_names = database.list_table_names(connection)

            def get_table(name: str) -> ibis.Table:
                if name not in table_names:
                    raise SectorwiseError(f"There is no table {name} yet; run `sectorwise build`.")
                schema, _, relation = name.partition(".")
                return backend.table(relation, database=schema)

            yield get_table
