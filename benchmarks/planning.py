"""Planning a simulated Swiss-size day: the losses removed, the costs and the run time.

    python -m benchmarks.planning DIRECTORY [--variants]

The reaction model is trained on the first two of three days, and the third is planned. The
workspace and its model are stored in DIRECTORY, and reused if they exist.
"""

import sys
import time
from datetime import timedelta
from pathlib import Path

import pandas as pd

from apps.summaries import format_summary
from benchmarks.imitation import SIMULATED_DAYS, prepare_workspace
from benchmarks.timing import time_sectorwise
from ml.common.drivers import run_training
from ml.planning.evaluation import compute_replay_metrics
from ml.planning.job import build_plan, plan_day, read_scenario
from ml.planning.losses import BEFORE_STAGE
from ml.planning.replay import replay_plan
from ml.reactions.controller import load_controller
from ml.reactions.selection import read_selected_days, select_days
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.simulation import SimulationSettings
from warehouse.store.workspace import Workspace

FIRST_DAY = SimulationSettings().first_day
PLANNED_DAY = FIRST_DAY + timedelta(days=SIMULATED_DAYS - 1)
REPLAY_ERRORS = ((15, 0.0025), (60, 0.01), (300, 0.015))
"""Pairs of `timing_error_s` and `speed_error`."""
VARIANTS = {
    "Search alone": PlanningSettings(use_reactions=False),
    "Reactions unchecked": PlanningSettings(check_reactions=False),
    "No delays": PlanningSettings(max_delay_min=0),
    "A margin of 3 NM": PlanningSettings(margin_nm=3),
}


def prepare_trained_workspace(directory: Path) -> Workspace:
    """Return the simulated workspace in `directory`, training its reaction model if necessary."""
    workspace = prepare_workspace(directory, "simulated")
    if not read_selected_days(workspace):
        # Two folds suffice: they only score the models, and the stored one uses all flights.
        (workspace.path / "sectorwise.toml").write_text("[reactions]\nfolds = 2")
        workspace = Workspace(workspace.path)
        select_days(workspace, FIRST_DAY, PLANNED_DAY - timedelta(days=1))
        run_training(workspace, "reactions", format_summary=format_summary)
    return workspace


def benchmark_settings(workspace: Workspace, title: str, settings: PlanningSettings) -> None:
    """Plan the day with `settings`, and print the CPU time and the metrics under `title`."""
    started_s = time.process_time()
    result = plan_day(workspace, PLANNED_DAY, settings)
    cpu_s, model_name = time.process_time() - started_s, result.data["reaction_model"]
    metrics = pd.DataFrame(result.metrics).dropna(axis="columns", how="all")
    print(f"\n{title} ({cpu_s:.0f} s CPU), with the reaction model {model_name}")
    print(metrics.to_string(index=False, na_rep="", float_format="{:.5g}".format))


def benchmark_replays(workspace: Workspace) -> None:
    """Print the losses of the default plan under each of `REPLAY_ERRORS`."""
    settings = PlanningSettings()
    scenario = read_scenario(workspace, PLANNED_DAY, settings)
    plan, losses_by_stage = build_plan(workspace, scenario, load_controller(workspace), settings)
    for timing_error_s, speed_error in REPLAY_ERRORS:
        settings = PlanningSettings(timing_error_s=timing_error_s, speed_error=speed_error)
        replays = replay_plan(plan, settings, workspace.settings.separation, seed=0)
        metrics = compute_replay_metrics(replays, losses_by_stage[BEFORE_STAGE])
        unplanned_count, planned_count, returned_count = (metric.value for metric in metrics)
        print(
            f"Errors of {timing_error_s} s and {speed_error:.2%}: {planned_count:.0f} losses, "
            f"{returned_count:.0f} of them returned; {unplanned_count:.0f} with no plan"
        )


def main(directory: Path, with_variants: bool) -> None:
    """Run the benchmark in `directory`, including `VARIANTS` if `with_variants`."""
    workspace = prepare_trained_workspace(directory)
    benchmark_settings(workspace, "The defaults", PlanningSettings(replays=0))
    cost = time_sectorwise("plan", "--date", PLANNED_DAY, "-w", workspace.path)
    print("\nThe whole command", cost)
    benchmark_replays(workspace)
    if with_variants:
        for title, settings in VARIANTS.items():
            benchmark_settings(workspace, title, settings)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--variants" in sys.argv[2:])
