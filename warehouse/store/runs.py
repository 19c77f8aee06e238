"""A job's result, stored as a run with its metrics, tables and model files, or not at all."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from warehouse.errors import SectorwiseError
from warehouse.store.database import fetch_scalar, transaction
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from warehouse.settings.section import Section


class Metric(NamedTuple):
    """One held-out figure: a row of `results.metrics`."""

    model: str
    target: str
    metric: str
    value: float
    low: float | None = None
    """With `high`, the interval around `value`."""
    high: float | None = None
    lead_min: float | None = None
    """The look-ahead that the figure is for."""
    subgroup: str | None = None
    """The subset of the held-out rows that the figure is for; None for all of them."""


@dataclass(kw_only=True)
class JobResult:
    """What a job computed. It holds values and no prose; `apps.summaries` formats it."""

    job: str
    command: str
    settings: Section
    seed: int = 0
    provenance: Iterable[str] = ()
    """Each of recorded, inferred, assumed and simulated that the results rest on."""
    data: dict[str, Any] = field(default_factory=dict)
    """Days, row counts and other facts about the run, stored as JSON."""
    metrics: Sequence[Metric] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Rows for tables of the `results` schema, by table name."""
    save_models: Callable[[Path], None] | None = None
    """Writes the model files into the given directory."""
    on_stored: Callable[[], None] | None = None
    """Called once the run is committed, for example to delete checkpoints."""
    is_empty: bool = False
    """Whether there was nothing to compute, in which case no run is stored."""
    has_more: bool = False
    """Whether the job took one batch of rows, and left the rest to another run."""
    summary: str = ""
    """Set by the driver, from the formatter that the app passed to it."""
    run_id: int | None = None
    """Set once the run is stored."""


def get_utc_now() -> datetime:
    """Return the current time as a naive UTC timestamp, as the database stores it."""
    return datetime.now(UTC).replace(tzinfo=None)


def write_run(
    workspace: Workspace, result: JobResult, started_at: datetime, inputs_fingerprint: str
) -> int:
    """Store `result` as a new run in one transaction, and return its `run_id`."""
    directory = workspace.artifacts / f"{result.job}-{uuid.uuid4().hex[:12]}"
    run_row = {
        "job": result.job,
        "command": result.command,
        "started_at": started_at,
        "seed": result.seed,
        "settings": result.settings.model_dump_json(),
        "data": json.dumps(result.data, default=str),
        "inputs": inputs_fingerprint,
        "provenance": ", ".join(sorted(set(result.provenance))),
        "summary": result.summary,
        "artifacts": directory.name if result.save_models else None,
    }
    try:
        # Files first: a directory that no run refers to is harmless, but the reverse is not.
        if result.save_models:
            directory.mkdir(parents=True)
            result.save_models(directory)
        return _insert_rows(workspace, result, run_row | {"finished_at": get_utc_now()})
    except Exception:
        shutil.rmtree(directory, ignore_errors=True)
        raise


def find_latest_model(workspace: Workspace, job: str) -> tuple[int, Path]:
    """Return the `run_id` and model directory of the newest run of `job` that saved models."""
    with workspace.connect() as connection:
        row = connection.execute(
            "select run_id, artifacts from results.runs "
            "where job = ? and artifacts is not null order by run_id desc",
            [job],
        ).fetchone()
    if row is None or not (directory := workspace.artifacts / Path(row[1]).name).is_dir():
        raise SectorwiseError(f"There is no trained model yet; run `sectorwise train {job}`.")
    return row[0], directory


def _insert_rows(workspace: Workspace, result: JobResult, run_row: Mapping[str, Any]) -> int:
    import pandas as pd

    tables = {
        "runs": pd.DataFrame([run_row]),
        "metrics": pd.DataFrame(result.metrics, columns=Metric._fields).assign(job=result.job),
        **result.tables,
    }
    with workspace.connect(write=True) as connection, transaction(connection):
        run_id = fetch_scalar(connection, "select coalesce(max(run_id), 0) + 1 from results.runs")
        for name, rows in tables.items():
            if len(rows):
                connection.register("new_rows", rows.assign(run_id=run_id))
                connection.execute(f"insert into results.{name} by name from new_rows")
    return run_id
