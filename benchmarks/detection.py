"""Benchmarks conflict detection: its speed against pgmpy, and its recovery of planted effects."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from benchmarks.timing import ProcessCost, time_process
from ml.detection.export import convert_to_pgmpy
from ml.detection.storage import load_networks
from ml.detection.variables import POOLED_NETWORK
from warehouse.build.builder import build_workspace
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.run import simulate_days
from warehouse.store.database import quote_literal
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

# Twice the default nominal load. With the default, the busiest days would have almost no detection.
HIGH_LOAD_SETTINGS = {"usual_clearances_per_hour": 60, "usual_occupancy": 12}
# Day counts and traffic factors. Low factors fill the low occupancy bands, and high ones the rest.
BAND_STUDY_DAYS = (
    (2, 4),
    (3, 1.3),
    (1, 2.1),
    (2, 4),
    (11, 1.15),
    (6, 1.9),
    (3, 4),
    (2, 1.9),
    (1, 4),
    (1, 2.1),
)
STUDIES: dict[str, list[tuple[int, dict]]] = {
    "bands": [
        (day_count, {"traffic_factor": factor, **HIGH_LOAD_SETTINGS})
        for day_count, factor in BAND_STUDY_DAYS
    ],
    "effect": [(3, {"traffic_factor": 2})],
    "no-effect": [(3, {"traffic_factor": 2, "load_effect": 0})],
}
TRAINING_SCRIPT = """
import sys
from ml.common.drivers import run_training
from warehouse.store.workspace import Workspace
run_training(Workspace(sys.argv[1]), "detection")
"""
REPORT_QUERIES = (
    """
    select kind, band, record_count, observed, predicted, 100 * (predicted - observed) as points
    from results.detection_checks
    where run_id = $run and kind != 'calibration' and model = 'network'
    """,
    """
    select model, metric, value, low, high from results.metrics
    where run_id = $run and metric like 'log%'
    """,
    """
    select network, variable, swing, swing_low, swing_high, p_value, is_influential
    from results.network_influences
    where run_id = $run and (rank = 1 or variable = 'workload') order by network, rank
    """,
)

app = typer.Typer(help=__doc__)


@app.command("planted")
def run_planted_study(
    directory: Annotated[Path, typer.Argument(help="A workspace to create or reuse.")],
    study: Literal["bands", "effect", "no-effect"] = "bands",
    seed: Annotated[
        int, typer.Option(help="Seeds a new workspace. The method was designed on seed 1.")
    ] = 2,
) -> None:
    """Train on simulated days, and print the occupancy bands, scores and influences."""
    workspace = Workspace(directory)
    if not workspace.database.exists():
        for day_count, overrides in STUDIES[study]:
            settings = SimulationSettings(coverage_nm=40, **overrides)
            simulate_days(workspace, day_count, seed=seed, settings=settings)
    build_workspace(
        workspace, options=["--select", "+potential_conflicts", "+scenario_variables"], quiet=True
    )
    print(f"train: {_time_training(workspace)}")
    run_id = find_latest_model(workspace, "detection")[0]
    with workspace.connect() as connection:
        for query in REPORT_QUERIES:
            print(connection.execute(query, {"run": run_id}).df().round(4).to_string(index=False))


@app.command("speed")
def measure_speed(
    directory: Annotated[
        Path, typer.Argument(help="A built workspace, such as that of `planted`.")
    ],
    record_count: Annotated[int, typer.Option("--records")] = 100_000,
) -> None:
    """Time training and queries, on the workspace's records repeated up to `--records`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        workspace = Workspace(temporary_directory).create()
        _repeat_records(Workspace(directory), workspace, record_count)
        print(f"{f'train on {record_count:,} records':44}{_time_training(workspace)}")
        network = load_networks(find_latest_model(workspace, "detection")[1])[POOLED_NETWORK]

    from pgmpy.inference import VariableElimination

    model, rng = convert_to_pgmpy(network), np.random.default_rng(0)
    pgmpy_inference, names = VariableElimination(model), list(model.nodes)
    evidence_sets = [
        {str(name): int(rng.integers(2)) for name in rng.choice(names, 3, replace=False)}
        for _ in range(20)
    ]

    def query_pgmpy(evidence: dict[str, int]) -> None:
        named_evidence = {name: model.states[name][state] for name, state in evidence.items()}
        for name in set(names) - set(named_evidence):
            pgmpy_inference.query([name], named_evidence, show_progress=False)

    _time_queries("what-if: all marginals, with intervals", network.query_marginals, evidence_sets)
    _time_queries("pgmpy: all marginals, without intervals", query_pgmpy, evidence_sets)


def _time_training(workspace: Workspace) -> ProcessCost:
    """Time a training process, including its imports but not the command's initial build."""
    return time_process(sys.executable, "-P", "-c", TRAINING_SCRIPT, workspace.path)


def _time_queries(label: str, run_query: Callable, evidence_sets: list[dict[str, int]]) -> None:
    """Print the median and maximum CPU time of `run_query` over `evidence_sets`."""
    times_ms = []
    for evidence in evidence_sets:
        started_s = time.process_time()
        run_query(evidence)
        times_ms.append(1000 * (time.process_time() - started_s))
    print(f"{label:44}{statistics.median(times_ms):7.1f} ms CPU, at most {max(times_ms):.1f}")


def _repeat_records(source: Workspace, target: Workspace, count: int) -> None:
    """Write `count` records to `target`, by repeating those of `source` on later dates."""
    with target.connect(write=True) as connection:
        connection.execute(f"""
            attach {quote_literal(str(source.database))} as source (read_only);
            create schema features;
            create temp table shifts as select to_days(2000 * range::integer) as shift
            from range((select {count} // count(*) + 1 from source.features.potential_conflicts));
            create table features.scenario_variables as
            select * replace (period_at + shift as period_at)
            from source.features.scenario_variables, shifts;
            create table features.potential_conflicts as
            select * replace (
                (day + shift)::date as day, period_at + shift as period_at,
                probed_at + shift as probed_at
            )
            from source.features.potential_conflicts, shifts order by probed_at limit {count}
        """)


if __name__ == "__main__":
    app()
