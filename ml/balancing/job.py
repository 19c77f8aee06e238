"""The entry points of `balance` and `train balancing`."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from ml.balancing.dataset import read_case
from ml.balancing.evaluation import evaluate_solution
from ml.balancing.formulation import formulate_problem
from ml.balancing.kernels.problem import BalancingProblem
from ml.balancing.request import EARLIEST_AT, LATEST_AT, BalancingPeriod, BalancingRequest
from ml.balancing.search import solve_problem
from ml.common.days import read_full_days
from ml.common.drivers import TrainingOptions
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings
from warehouse.store.runs import JobResult, Metric, find_latest_model
from warehouse.store.workspace import Workspace

JOB_NAME = "balancing"
METRIC_NAMES = ("total_delay_min", "delayed_count", "max_delay_min", "lower_bound", "gap_pct")


class OverloadError(SectorwiseError):
    """No schedule was found that meets every capacity. `result` holds the best one, unstored."""

    def __init__(self, result: JobResult) -> None:
        super().__init__("No schedule was found that meets every capacity.")
        self.result = result


def balance_demand(
    workspace: Workspace, request: BalancingRequest, settings: BalancingSettings
) -> JobResult:
    """Find and check a schedule for `request`, with its lower bound and the cause of each delay.

    Raise `OverloadError` if it exceeds a capacity, unless `request.allows_overload`.
    """
    needs_model = settings.method == "neural"
    model_directory = find_latest_model(workspace, JOB_NAME)[1] if needs_model else None
    case = read_case(workspace, request, settings)
    formulation = formulate_problem(case.tables, settings)
    started_s = time.monotonic()
    solution = solve_problem(formulation.problem, settings, model_directory)
    search_s = time.monotonic() - started_s

    totals, tables = evaluate_solution(case.tables, formulation, solution, settings)
    starts_at, ends_at = request.period.starts_at, request.period.ends_at
    schedule_row = asdict(totals) | {
        "method": settings.method,
        "scenario": case.scenario,
        "cuts": request.cuts_label,
        "case_id": _compute_case_id(formulation.problem),
        "period_starts_at": None if starts_at == EARLIEST_AT else starts_at,
        "period_ends_at": None if ends_at == LATEST_AT else ends_at,
        "present_at": request.present_at,
        "time_limit_s": settings.time_limit_s,
        "search_s": search_s,
    }
    metric_values = {name: getattr(totals, name) for name in METRIC_NAMES} | solution.statistics
    result = JobResult(
        job=JOB_NAME,
        command="balance",
        settings=settings,
        seed=settings.seed,
        provenance=case.provenance,
        data={
            "request": asdict(request),
            "sources": case.sources,
            "provenance": case.provenance_by_input,
            "slots_run_ids": case.slots_run_ids,
        },
        metrics=[
            Metric(settings.method, case.scenario, name, value)
            for name, value in metric_values.items()
            if value is not None
        ],
        tables={"schedules": pd.DataFrame([schedule_row]), **tables},
    )
    if not (totals.is_valid or request.allows_overload):
        raise OverloadError(result)
    return result


def train_balancing_networks(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Solve the latest days, and train the diving and branching networks on the solutions."""
    from ml.balancing.neural.dataset import read_training_cases
    from ml.balancing.neural.training import train_networks

    settings = workspace.settings.balancing.model_copy(update={"seed": options.seed})
    cases = read_training_cases(workspace, settings)
    problems = {
        name: formulate_problem(case.tables, settings).problem for name, case in cases.items()
    }
    networks, case_names, metrics = train_networks(problems, settings)
    return JobResult(
        job=JOB_NAME,
        command="train",
        settings=settings,
        seed=options.seed,
        provenance=set().union(*(case.provenance for case in cases.values())),
        data=dict(case_names),
        metrics=metrics,
        save_models=networks.save_weights,
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Balance the last full day, which the other demos use too, with first-served and priced."""
    days, period = pd.to_datetime(read_full_days(workspace)), BalancingPeriod()
    if len(days) > 1:
        period = BalancingPeriod(days[-1], days[-1] + pd.Timedelta(days=1))
    request = BalancingRequest(period=period, newest_run_id=0, allows_overload=True)
    for method in ("first-served", "priced"):
        overrides = {"method": method, "time_limit_s": 5, "rounds": 2}
        settings = workspace.settings.balancing.model_copy(update=overrides)
        yield balance_demand(workspace, request, settings)


def _compute_case_id(problem: BalancingProblem) -> str:
    """Return a digest of `problem`, which identifies the runs whose costs are comparable."""
    arrays = (
        problem.usages,
        problem.min_delays,
        problem.max_delays,
        problem.costs,
        problem.capacities,
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
