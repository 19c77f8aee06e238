"""Runs an untrusted query, which can read the warehouse's tables and nothing else."""

import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

MAX_ROWS, MAX_BYTES, TIMEOUT_S = 10_000, 2**26, 20.0
RESTRICTIONS_SQL = """
    set memory_limit = '2GB';
    set temp_directory = '';
    set autoload_known_extensions = false;
    set python_enable_replacements = false;
    set enable_external_access = false;
    set lock_configuration = true;
"""


def run_sandboxed_query(workspace: Workspace, query: str, timeout_s: float = TIMEOUT_S) -> pa.Table:
    """Return up to `MAX_ROWS` rows of `query`, from a subprocess that is killed at `timeout_s`."""
    import pyarrow as pa

    command = [sys.executable, "-P", "-m", __name__, str(workspace.path)]
    try:
        process = subprocess.run(
            command, input=query.encode(), capture_output=True, timeout=timeout_s
        )
    except subprocess.TimeoutExpired as error:
        raise SectorwiseError(
            f"The query was stopped after {timeout_s:g} s; `sectorwise sql` has no such limit."
        ) from error
    if process.returncode:
        raise SectorwiseError(
            process.stderr.decode(errors="replace").strip() or "The query crashed."
        )
    return pa.ipc.open_stream(process.stdout).read_all()


def _write_query_result(workspace: Workspace, query: str) -> None:
    """Run `query` under `RESTRICTIONS_SQL`, and write its rows to stdout as an Arrow stream."""
    import pyarrow as pa

    with workspace.connect(timeout_s=0) as connection:
        connection.execute(RESTRICTIONS_SQL)
        statements = connection.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise SectorwiseError("Give one query that reads, such as a SELECT.")
        rows = connection.sql(query).limit(MAX_ROWS).to_arrow_table()
    if rows.nbytes > MAX_BYTES:
        raise SectorwiseError("The result is over 64 MiB; use `sectorwise sql --output FILE`.")
    with pa.ipc.new_stream(sys.stdout.buffer, rows.schema) as stream:
        stream.write_table(rows)


if __name__ == "__main__":
    try:
        _write_query_result(Workspace(Path(sys.argv[1])), sys.stdin.buffer.read().decode())
    except (duckdb.Error, SectorwiseError) as error:
        sys.exit(str(error))
