"""Measures the held-out errors and the training time of learned trajectory prediction.

    python -m benchmarks.imitation {swiss,simulated} DIRECTORY [SEED ...]

Workspaces are created in DIRECTORY, and reused if they exist.
"""

import sys
import time
from pathlib import Path

import pandas as pd

from apps.summaries import format_summary
from benchmarks.timing import get_real_data_directory
from ml.common.drivers import TrainingOptions, run_training
from ml.trajectories.dataset import HELD_OUT, read_track_dataset
from ml.trajectories.evaluation import ERROR_COLUMNS, compute_errors
from ml.trajectories.models import load_trajectory_model
from ml.trajectories.offsets import LEADS_S, predict_dead_reckoning
from ml.trajectories.tracks import FLIGHT
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.simulation.run import simulate_days
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

SIMULATED_DAYS, SEED = 3, 1


def prepare_workspace(directory: Path, traffic: str) -> Workspace:
    """Build a workspace in `directory`, of real tracks if `traffic` is "swiss", else simulated."""
    workspace = Workspace(directory / traffic)
    if not workspace.database.exists():
        if traffic == "swiss":
            tracks_path = get_real_data_directory() / "swiss/tracks_2018-08-01.json.gz"
            load_files(workspace.create(), "tracks", [tracks_path])
        else:
            simulate_days(workspace.create(), SIMULATED_DAYS, SEED)
    build_workspace(workspace, quiet=True)
    return workspace


def measure_gain_without_held_out_analogues(workspace: Workspace, seed: int) -> float:
    """Return the gain at 10 minutes when no held-out flight may be an analogue of another."""
    dataset = read_track_dataset(workspace, workspace.settings.imitation, seed)
    tracks, rows = dataset.tracks, dataset.case_rows[HELD_OUT]
    # The search skips a case's own flight, so one shared label excludes them all.
    tracks.labels[dataset.is_in_period(HELD_OUT), FLIGHT] = 0
    predictor = load_trajectory_model(find_latest_model(workspace, "trajectories")[1]).predictor
    model_nm, baseline_nm = (
        compute_errors(tracks, rows, offsets).query("look_ahead_min == 10")["horizontal_nm"].mean()
        for offsets in (
            predictor.predict_offsets(tracks, rows, LEADS_S),
            predict_dead_reckoning(tracks.states[rows], LEADS_S),
        )
    )
    return float(1 - model_nm / baseline_nm)


def run_benchmark(traffic: str, directory: Path, seeds: list[int]) -> None:
    """Train once per seed, printing the time taken, and every error for the first of `seeds`."""
    workspace = prepare_workspace(directory, traffic)
    for seed in seeds:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        result = run_training(workspace, "trajectories", TrainingOptions(seed), format_summary)
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        print(f"\nSeed {seed}: {wall_s:.1f} s wall, {cpu_s:.1f} s CPU\n{result.summary}")
        if seed == seeds[0]:
            errors = pd.DataFrame(result.metrics).pivot_table(
                "value", ["lead_min", "model"], "metric"
            )
            print(errors[["case_count", *ERROR_COLUMNS]].round(2).to_string())
            gain = measure_gain_without_held_out_analogues(workspace, seed)
            print(f"With no analogue from the held-out period, the gain is {gain:.1%}.")


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("swiss", "simulated"):
        sys.exit(__doc__)
    run_benchmark(sys.argv[1], Path(sys.argv[2]), [int(seed) for seed in sys.argv[3:]] or [0])
