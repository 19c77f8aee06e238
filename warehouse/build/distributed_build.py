"""Builds the stale days of the expensive models on Dask, as files for the local dbt run."""

import logging
import shutil
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.build.dbt_runner import run_dbt
from warehouse.build.partition_tasks import (
    INPUT_SELECTOR,
    ParquetTables,
    create_partition_task,
    get_worker_selection,
    run_partition_task,
)
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from distributed import Client, Future

# A task holds three days, so a day with a flight that spans two midnights is built locally.
DISTRIBUTABLE_DAYS_QUERY = """
    select day from (
        select
            unnest(generate_series(first_seen_at::date, last_seen_at::date, interval 1 day))::date
                as day,
            last_seen_at::date - first_seen_at::date as midnight_count
        from intermediate.int_tracked_flights
    )
    group by day having max(midnight_count) <= 1 order by day
"""

log = logging.getLogger(__name__)


def build_partitions(
    workspace: Workspace, client: Client, output_directory: Path, *, quiet: bool
) -> None:
    """Write a Parquet file per model to `output_directory/DAY/`, skipping days already there."""
    run_dbt(workspace, ["run", "--select", INPUT_SELECTOR, *["--quiet"] * quiet])
    stale_days = _list_stale_days(workspace, output_directory / "stale")
    days = [day for day in stale_days if not (output_directory / str(day)).exists()]
    log.info("Building %d day%s on the cluster.", len(days), "s" * (len(days) != 1))
    _run_tasks(workspace, client, days, output_directory)


def _list_stale_days(workspace: Workspace, scratch_directory: Path) -> list[date]:
    """Return the distributable days on which any of the workers' models is stale."""
    shutil.rmtree(scratch_directory, ignore_errors=True)
    scratch_directory.mkdir(parents=True)
    arguments = ["run", "--quiet", *get_worker_selection(",config.materialized:daily")]
    run_dbt(workspace, arguments, env={"SECTORWISE_LIST_DAYS": scratch_directory})
    stale_days = {
        date.fromisoformat(day)
        for path in scratch_directory.iterdir()
        for day in path.read_text().split()
    }
    with workspace.connect() as connection:
        rows = connection.execute(DISTRIBUTABLE_DAYS_QUERY).fetchall()
    return [day for (day,) in rows if day in stale_days]


def _run_tasks(
    workspace: Workspace, client: Client, days: list[date], output_directory: Path
) -> None:
    """Submit a few `days` at a time, because the scheduler holds a task's inputs until it ends."""
    from distributed import as_completed

    pending_days, running, completed = iter(days), dict["Future", date](), as_completed()

    def submit_tasks() -> None:
        free_slot_count = sum(client.nthreads().values()) + 1 - len(running)
        for day in islice(pending_days, max(free_slot_count, not running)):
            task = create_partition_task(workspace, day)
            future = client.submit(run_partition_task, task, pure=False)
            running[future] = day
            completed.add(future)

    submit_tasks()
    for completed_count, future in enumerate(completed, 1):
        day = running.pop(future)
        _write_partition(future.result(), output_directory / str(day))
        future.release()
        log.info("Built %s (%d of %d).", day, completed_count, len(days))
        submit_tasks()


def _write_partition(tables: ParquetTables, day_directory: Path) -> None:
    """Write `tables` to `day_directory` atomically, so that an interrupted build can resume."""
    (partial_directory := day_directory.with_suffix(".partial")).mkdir(exist_ok=True)
    for name, parquet in tables.items():
        (partial_directory / Path(name).name).write_bytes(parquet)
    partial_directory.rename(day_directory)
