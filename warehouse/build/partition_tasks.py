"""One day's build as a Dask task: its input tables as Parquet, and the rows that dbt makes of them.

Two dbt tags divide the work. Models tagged `dask_input` are built in the workspace first, because
a flight's identity can depend on any number of days. Workers build those tagged `dask_output` and
whatever lies between the two. The workspace builds every other model afterwards.
"""

from datetime import date
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

from warehouse.build.builder import compute_kernels_digest
from warehouse.build.dbt_runner import run_dbt
from warehouse.build.state import list_built_relations, write_day_digests
from warehouse.errors import SectorwiseError
from warehouse.store.database import Connection, quote_literal
from warehouse.store.dbt_project import PACKAGE_DIRECTORY, compute_project_digest
from warehouse.store.workspace import SETTINGS_NAME, Workspace

INPUT_TAG, OUTPUT_TAG = "dask_input", "dask_output"
INPUT_SELECTOR = f"+tag:{INPUT_TAG}"
SOURCE_TABLES = ("raw.clearances", "raw.weather", "raw.capacities")
"""The raw tables that the workers' models read directly."""
REPORTS_TABLE = "staging.stg_linked_reports"
HALO_HOURS = 5
"""No worker's model reads further than this from its day, except along a flight."""

HALO_TRACKLETS_QUERY = f"""
    from intermediate.int_flight_tracklets
    where day between getvariable('day') - 2 and getvariable('day') + 2
    window flight as (partition by flight_id)
    qualify max(last_report_at) over flight >= getvariable('day') - interval {HALO_HOURS} hours
        and min(first_report_at) over flight < getvariable('day') + 1 + interval {HALO_HOURS} hours
"""
HALO_REPORTS_QUERY = f"""
    from {REPORTS_TABLE} semi join ({HALO_TRACKLETS_QUERY}) using (day, track_run)
    where day between getvariable('day') - 1 and getvariable('day') + 1
"""

type ParquetTables = dict[str, bytes]
"""The contents of Parquet files, by the `schema.name` of their table."""


class PartitionTask(NamedTuple):
    """Everything that a worker needs to build `day`."""

    day: date
    code_digest: str
    settings_toml: bytes
    tables: ParquetTables


def get_worker_selection(intersection: str = "") -> list[str]:
    """Return the dbt options that select the workers' models, narrowed by `intersection`."""
    return ["--select", f"+tag:{OUTPUT_TAG}{intersection}", "--exclude", INPUT_SELECTOR]


def create_partition_task(workspace: Workspace, day: date) -> PartitionTask:
    """Export what `day` depends on: every flight near it in full, and the adjacent days' rows."""
    with workspace.connect() as connection:
        connection.execute(f"set variable day = date '{day}'")
        table_names = (*_list_input_relations(), *SOURCE_TABLES)
        queries = {name: _format_halo_query(connection, name) for name in table_names}
        tables = _export_parquet(connection, queries | {REPORTS_TABLE: HALO_REPORTS_QUERY})
    settings_path = workspace.path / SETTINGS_NAME
    settings_toml = settings_path.read_bytes() if settings_path.exists() else b""
    return PartitionTask(day, _compute_code_digest(), settings_toml, tables)


def run_partition_task(task: PartitionTask) -> ParquetTables:
    """Run dbt on a temporary workspace holding `task`, and return the day's rows of each model."""
    if task.code_digest != _compute_code_digest():
        raise SectorwiseError("A worker has another version of Sectorwise; install this one there.")
    with TemporaryDirectory(prefix="sectorwise-") as directory:
        Path(directory, SETTINGS_NAME).write_bytes(task.settings_toml)
        workspace = Workspace(directory).create()
        with workspace.connect(write=True) as connection:
            for name, parquet in task.tables.items():
                (parquet_path := Path(directory, f"{name}.parquet")).write_bytes(parquet)
                _attach_input_table(connection, name, parquet_path, task.day)
        run_dbt(workspace, ["run", *get_worker_selection()], capture_output=True)
        with workspace.connect() as connection:
            queries = {
                name: f"from {name} where day = date '{task.day}'"
                for name in list_built_relations(connection)
            }
            return _export_parquet(connection, queries)


@cache
def _list_input_relations() -> list[str]:
    """Return the `schema.name` of each model whose YAML has `INPUT_TAG`."""
    return [
        f"{path.parent.name}.{model['name']}"
        for path in sorted(PACKAGE_DIRECTORY.glob("models/*/*.yml"))
        for model in yaml.load(path.read_text("utf-8"), yaml.CSafeLoader).get("models", ())
        if INPUT_TAG in model.get("config", {}).get("tags", ())
    ]


def _compute_code_digest() -> str:
    return compute_project_digest() + compute_kernels_digest()


def _format_halo_query(connection: Connection, table_name: str) -> str:
    is_dated = "day" in connection.sql(f"from {table_name}").columns
    return f"from {table_name}" + " where abs(day - getvariable('day')) <= 2" * is_dated


def _export_parquet(connection: Connection, queries: dict[str, str]) -> ParquetTables:
    with TemporaryDirectory(prefix="sectorwise-") as directory:
        for name, query in queries.items():
            path_literal = quote_literal(str(Path(directory, name)))
            connection.execute(f"copy ({query}) to {path_literal} (format parquet)")
        return {name: Path(directory, name).read_bytes() for name in queries}


def _attach_input_table(
    connection: Connection, table_name: str, parquet_path: Path, day: date
) -> None:
    """Expose `parquet_path` as `table_name`, with digests for `day` and its two neighbours."""
    connection.execute(f"""
        create schema if not exists {table_name.partition(".")[0]};
        drop table if exists {table_name};
        create view {table_name} as from read_parquet({quote_literal(str(parquet_path))});
    """)
    days_query = "select null::date as day"
    if "day" in connection.sql(f"from {table_name}").columns:
        days_query = f"select distinct day from {table_name} where abs(day - date '{day}') <= 1"
    write_day_digests(connection, table_name, f"select day, 'input' as digest from ({days_query})")
