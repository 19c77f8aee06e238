"""`sectorwise train`."""

from typing import Annotated

import typer

from apps.cli.shared import (
    SchedulerOption,
    WorkersOption,
    WorkspaceOption,
    open_built_workspace,
    print_result,
    print_text,
)
from warehouse.errors import SectorwiseError


def run_train_command(
    job: Annotated[str, typer.Argument(help="A job such as actions, or all.")],
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Repeats a run.")] = 0,
    tune: Annotated[bool, typer.Option("--tune", help="Search the job's grid (slow).")] = False,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Train a job's models, score them on held-out data and store them.

    With `all`, --tune, --scheduler and --workers apply to the jobs that support them.
    """
    from apps.summaries import format_summary
    from ml.common.drivers import TrainingOptions, check_training_support, run_training
    from ml.registry import JOBS, get_job
    from warehouse.build.cluster import open_cluster

    if job == "all":
        selected_jobs = [entry for entry in JOBS.values() if entry.is_in_train_all]
    else:
        selected_jobs = [get_job(job)]
        check_training_support(selected_jobs[0], tune=tune, cluster=bool(scheduler or workers))
    built_workspace, trained_count = open_built_workspace(workspace), 0
    with open_cluster(scheduler, workers):
        for entry in selected_jobs:
            options = TrainingOptions(seed, tune and "tune" in entry.training_options)
            try:
                print_result(run_training(built_workspace, entry.name, options, format_summary))
                trained_count += 1
            except SectorwiseError as error:
                if job != "all":
                    raise
                print_text(f"Skipped {entry.name}: {error}")
    if not trained_count:
        raise SectorwiseError("No job has the data that it needs; see `sectorwise status`.")
    print_text("Next: `sectorwise app`.")
