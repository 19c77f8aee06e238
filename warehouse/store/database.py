"""Connections to a DuckDB file, which allows one writing process or many readers."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from warehouse.errors import SectorwiseError

Connection = duckdb.DuckDBPyConnection

LOCK_TIMEOUT_S = 120.0
OFFLINE_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False
}

log = logging.getLogger(__name__)


class BusyError(SectorwiseError):
    """Another process holds the database lock."""


def connect(path: Path, *, write: bool = False, timeout_s: float = LOCK_TIMEOUT_S) -> Connection:
    """Open the database at `path` in UTC, waiting up to `timeout_s` for its lock.

    Close the connection soon: it blocks writers in other processes.
    """
    deadline = time.monotonic() + timeout_s
    is_wait_logged = False
    while True:
        try:
            connection = duckdb.connect(path, read_only=not write, config=OFFLINE_CONFIG)
        except duckdb.IOException as error:
            if "lock" not in str(error).replace(str(path), "") and "PID" not in str(error):
                raise SectorwiseError(f"{path} cannot be opened: {error}") from error
            match = re.search(r"(?:held|open) in\s+(.+? \(PID \d+\))", str(error))
            holder = match[1] if match else "another process"
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"The workspace is in use by {holder}; close it or let it finish, then retry."
                ) from error
            if not is_wait_logged:
                log.info("Waiting for %s to release the workspace.", holder)
                is_wait_logged = True
            time.sleep(0.05)
        else:
            connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            return connection


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    """Commit everything that the `with` block writes on `connection`, or roll it all back."""
    connection.begin()
    try:
        yield
    except BaseException:
        # After a failed write DuckDB has already rolled back, and the first error says why.
        with suppress(duckdb.Error):
            connection.rollback()
        raise
    connection.commit()


def fetch_scalar(connection: Connection, query: str) -> Any:
    """Return the first value of the first row of `query`."""
    return connection.execute(query).fetchall()[0][0]


def list_table_names(connection: Connection) -> set[str]:
    """Return the `schema.name` of every table and view."""
    rows = connection.execute(
        "select table_schema || '.' || table_name from information_schema.tables"
    )
    return {name for (name,) in rows.fetchall()}


def quote_identifier(name: str) -> str:
    """Quote `name` as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def quote_literal(text: str) -> str:
    """Quote `text` as an SQL string. Binding it would make DuckDB import pandas, for 0.4 s."""
    return "'" + text.replace("'", "''") + "'"
