"""Runs every job with its demo settings, in parallel where their dependencies allow."""

import multiprocessing
import os
import pkgutil
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from ml.common.drivers import SummaryFormatter, run_job
from ml.registry import JOBS, get_job
from warehouse.store.runs import JobResult
from warehouse.store.workspace import Workspace

SLOWEST_JOB = "actions"
MAX_PROCESS_COUNT = 4


def run_demos(
    workspace: Workspace, format_summary: SummaryFormatter | None = None
) -> Iterator[tuple[str, list[JobResult]]]:
    """Yield each job's name and stored results as it finishes."""
    # The critical path starts first: the slowest job, and the chains of dependent jobs.
    chains = ((job.name, *job.dependencies) for job in JOBS.values() if job.dependencies)
    critical_names = {SLOWEST_JOB}.union(*chains)
    pending = sorted(JOBS, key=lambda name: name not in critical_names)
    running: dict[Future[list[JobResult]], str] = {}
    process_count = min(os.process_cpu_count() or 1, MAX_PROCESS_COUNT)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(process_count, context, _limit_to_one_thread) as pool:
        while pending or running:
            unfinished = {*pending, *running.values()}
            ready = [name for name in pending if unfinished.isdisjoint(JOBS[name].dependencies)]
            for name in ready[: process_count - len(running)]:
                pending.remove(name)
                future = pool.submit(run_job_demo, Workspace(workspace.path), name, format_summary)
                running[future] = name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def run_job_demo(
    workspace: Workspace, job_name: str, format_summary: SummaryFormatter | None = None
) -> list[JobResult]:
    """Run and store the demo of the job `job_name`. The results omit their tables and models."""
    job = get_job(job_name)
    steps = pkgutil.resolve_name(job.demo)(workspace.override_settings(job.demo_settings))
    results: list[JobResult] = []

    def compute_next() -> JobResult:
        result = next(steps)
        if job.demo_settings and not results:
            commands = job.full_run_commands or (f"train {job.name}",)
            result.data["full_run_commands"] = [line.format(**result.data) for line in commands]
        return result

    with suppress(StopIteration):
        while True:
            result = run_job(workspace, compute_next, format_summary)
            if not result.is_empty:
                results.append(replace(result, tables={}, save_models=None, on_stored=None))
    return results


def _limit_to_one_thread() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")
