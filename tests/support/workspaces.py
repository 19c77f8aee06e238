"""Helpers for filling, querying and comparing workspaces."""

import subprocess
import sys
import uuid
from pathlib import Path

import duckdb
import pandas as pd

from warehouse.readers.load import load_files
from warehouse.store.database import fetch_scalar, quote_literal

BUILT_SCHEMAS = ("staging", "intermediate", "marts", "features")


def load_rows(workspace, kind, rows, **options):
    """Load `rows`, a data frame or a list of dicts, as a CSV file of `kind`."""
    workspace.path.mkdir(parents=True, exist_ok=True)
    path = workspace.path / f"{kind}-{uuid.uuid4().hex[:8]}.csv"
    pd.DataFrame(rows).to_csv(path, index=False)
    return load_files(workspace, kind, [path], **options)


def run_query(workspace, sql):
    """Return the result of `sql` as a data frame."""
    with workspace.connect() as connection:
        return connection.execute(sql).df()


def run_cli(*arguments, **options):
    """Run `sectorwise ARGUMENTS` in a subprocess, capturing its output."""
    command = [sys.executable, "-P", "-m", "apps.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def list_differing_tables(first, second):
    """Return the built tables whose types or rows are not identical in both workspaces."""
    with duckdb.connect() as connection:
        for alias, workspace in (("a", first), ("b", second)):
            path_literal = quote_literal(str(workspace.database))
            connection.execute(f"attach {path_literal} as {alias} (read_only)")
        names = fetch_scalar(
            connection,
            "select list(distinct schema_name || '.' || table_name) from duckdb_tables() "
            f"where schema_name in {BUILT_SCHEMAS}",
        )

        def digest_table(table_name):
            rows = connection.sql(f"from {table_name}")
            return rows.types, rows.aggregate("count(*), sum(hash(*columns(*)))").fetchall()

        return sorted(
            name for name in names if digest_table(f"a.{name}") != digest_table(f"b.{name}")
        )


def run_plain_dbt(workspace, *arguments):
    """Run the `dbt` executable in `workspace` as an analyst would, and return its output."""
    command = [Path(sys.executable).with_name("dbt"), *arguments]
    process = subprocess.run(command, cwd=workspace.path, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout
