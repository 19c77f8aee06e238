"""Runs a job's entry points, and stores each result as one run."""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ml.registry import Job, get_job
from warehouse.build.state import compute_inputs_fingerprint
from warehouse.errors import SectorwiseError
from warehouse.store.runs import JobResult, get_utc_now, write_run
from warehouse.store.workspace import Workspace

type SummaryFormatter = Callable[[JobResult], str]


@dataclass(frozen=True)
class TrainingOptions:
    """What `sectorwise train` passes to a job."""

    seed: int = 0
    tune: bool = False
    """Whether to search the job's hyperparameter grid."""


def run_job(
    workspace: Workspace,
    compute: Callable[[], JobResult],
    format_summary: SummaryFormatter | None = None,
) -> JobResult:
    """Call `compute`, and store its result with the summary that `format_summary` gives it."""
    started_at = get_utc_now()
    # Taken before the job reads, so that a concurrent load leaves the run marked out of date.
    with workspace.connect() as connection:
        fingerprint = compute_inputs_fingerprint(connection, workspace.settings.dump_for_dbt())
    result = compute()
    if format_summary:
        result.summary = format_summary(result)
    if not result.is_empty:
        result.run_id = write_run(workspace, result, started_at, fingerprint)
        if result.on_stored:
            result.on_stored()
    return result


def run_training(
    workspace: Workspace,
    job_name: str,
    options: TrainingOptions | None = None,
    format_summary: SummaryFormatter | None = None,
) -> JobResult:
    """Train and store the models of the job `job_name`, refusing `options` that it lacks."""
    options = options or TrainingOptions()
    job = get_job(job_name)
    check_training_support(job, tune=options.tune)
    assert job.train is not None
    train = pkgutil.resolve_name(job.train)
    return run_job(workspace, lambda: train(workspace, options), format_summary)


def run_prediction(
    workspace: Workspace, job_name: str, format_summary: SummaryFormatter | None = None
) -> Iterator[JobResult]:
    """Apply the stored model of the job `job_name` to unscored rows, and yield a run per batch."""
    job = get_job(job_name)
    if job.predict is None:
        raise SectorwiseError(f"The {job_name} job has no `predict`; see `sectorwise --help`.")
    predict = pkgutil.resolve_name(job.predict)
    while True:
        yield (result := run_job(workspace, lambda: predict(workspace), format_summary))
        if not result.has_more:
            return


def check_training_support(job: Job, *, tune: bool = False, cluster: bool = False) -> None:
    """Raise if `job` has no training, or does not support a requested `tune` or `cluster`."""
    if job.train is None:
        raise SectorwiseError(
            f"The {job.name} job has no model of its own; "
            f"run `sectorwise train {job.dependencies[0]}` for the one that it uses."
        )
    for option, is_requested, flags in (
        ("tune", tune, "--tune"),
        ("cluster", cluster, "--scheduler or --workers"),
    ):
        if is_requested and option not in job.training_options:
            raise SectorwiseError(f"`train {job.name}` does not support {flags}.")
