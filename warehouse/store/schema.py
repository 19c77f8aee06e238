"""Creates the tables that dbt does not build, from their one definition: the dbt source YAML."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb
import yaml

from warehouse.build.state import create_state_tables
from warehouse.store.database import quote_identifier, transaction
from warehouse.store.dbt_project import PACKAGE_DIRECTORY

SOURCES_DIRECTORY = PACKAGE_DIRECTORY / "models" / "sources"
STORAGE_VERSION = "v1.5.0"
"""The DuckDB file layout. It writes text columns a quarter faster than earlier ones."""


def create_database(database_path: Path, format_version: int) -> None:
    """Create a database at `database_path` with every source and build-state table, all empty."""
    config: dict[str, Any] = {"storage_compatibility_version": STORAGE_VERSION}
    with duckdb.connect(database_path, config=config) as connection:
        with transaction(connection):
            connection.execute(";".join(_generate_source_ddl()))
            create_state_tables(connection, format_version)
        # Closing also checkpoints, but does not report a full disk.
        connection.execute("checkpoint")


def _generate_source_ddl() -> Iterator[str]:
    for path in sorted(SOURCES_DIRECTORY.glob("*.yml")):
        for source in yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)["sources"]:
            yield f"create schema if not exists {source['name']}"
            for table in source["tables"]:
                columns = ", ".join(map(_format_column_ddl, table["columns"]))
                yield f"create table {source['name']}.{table['name']} ({columns})"


def _format_column_ddl(column: Mapping[str, Any]) -> str:
    is_required = {"type": "not_null"} in column.get("constraints", ())
    return f"{quote_identifier(column['name'])} {column['data_type']}" + " not null" * is_required
