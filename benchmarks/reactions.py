"""Controller reactions: the time to build the states, and the models' held-out scores."""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from apps.summaries import format_summary
from apps.summaries.reactions import SCORE_COLUMNS
from benchmarks.timing import print_cost, time_sectorwise
from ml.common.drivers import run_training
from ml.common.splits import assign_time_folds
from ml.reactions.dataset import ReactionDataset, read_training_states
from ml.reactions.evaluation import cross_validate_models, score_predictions
from ml.reactions.features import FEATURE_SCHEMAS
from ml.reactions.models import RULE_MODEL_NAMES
from ml.reactions.selection import clear_selection, select_days
from ml.reactions.targets import ACTION_NAMES
from warehouse.build.builder import build_workspace
from warehouse.demo.swiss import load_swiss_day
from warehouse.simulation.run import simulate_days
from warehouse.store.database import quote_literal
from warehouse.store.workspace import Workspace

SEED = 7
"""The features and models were designed on seed 1."""
CLEARANCES_QUERY = """
    select
        logged.flight_id, issued_at as acted_at,
        replace(simulated.kind, 'heading', 'direct') as kind,
        reason != 'routine' as is_for_conflict, state_at is not null as is_in_sectors,
        coalesce(next_action_s <= 5, false) as is_resolution
    from read_parquet({files}) as simulated
    inner join marts.clearances as logged using (callsign, issued_at, kind)
    left join features.reaction_states as states
        on logged.flight_id = states.flight_id
        and state_at = time_bucket(interval 5 second, issued_at - interval 1 microsecond)
    order by acted_at
"""

app = typer.Typer(help=__doc__)


@app.command("swiss")
def benchmark_swiss_day(
    train: Annotated[bool, typer.Option(help="Also score the models.")] = False,
) -> None:
    """Time `sectorwise reactions` on the real day, with its kernels already compiled."""
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(directory).create()
        load_swiss_day(workspace)
        build_workspace(workspace, quiet=True)
        select_days(workspace)
        for _ in range(3):
            clear_selection(workspace)
            print_cost("sectorwise reactions", time_sectorwise("reactions", "-w", directory))
        if train:
            _benchmark_training(workspace)


@app.command("simulated")
def benchmark_simulated_days(
    directory: Annotated[Path, typer.Argument(help="A workspace to create or reuse.")],
    day_count: Annotated[int, typer.Option("--days", help="The number of days.")] = 10,
    seed: Annotated[int, typer.Option(help="Seeds the traffic of a new workspace.")] = SEED,
) -> None:
    """Score the models on simulated days, against the default labels and two alternatives."""
    workspace = Workspace(directory)
    if not workspace.database.exists():
        simulate_days(workspace, day_count, seed, output_directory=workspace.path / "files")
    build_workspace(workspace, options=["--select", "+reaction_states"], quiet=True)
    select_days(workspace, day_count=day_count)
    _benchmark_training(workspace)

    files = quote_literal(str(workspace.path / "files" / "clearances" / "*.parquet"))
    with workspace.connect() as connection:
        clearances = connection.execute(CLEARANCES_QUERY.format(files=files)).df()
    in_sectors = clearances[clearances["is_in_sectors"]]
    columns = [in_sectors["is_resolution"], in_sectors["is_for_conflict"]]
    print(pd.crosstab(in_sectors["kind"], columns, margins=True))
    for setting in FEATURE_SCHEMAS:
        _score_alternative_labels(workspace, setting, clearances)


def _benchmark_training(workspace: Workspace) -> None:
    """Train the models, and print the CPU time, the F1 scores and the errors of the sizes."""
    started_s = time.process_time()
    result = run_training(workspace, "reactions", format_summary=format_summary)
    print(f"Trained in {time.process_time() - started_s:.0f} s of CPU: {result.data}")
    scores = result.tables["reaction_scores"]
    _print_scores(scores)
    errors = scores[scores["metric"] == "mae"]
    print(errors.pivot(index=["setting", "model"], columns="target", values="value").round(1))


def _score_alternative_labels(workspace: Workspace, setting: str, clearances: pd.DataFrame) -> None:
    """Print the scores against the simulator's conflict clearances, and against all clearances.

    No model is trained on the simulator's reasons.
    """
    settings = workspace.settings.reactions
    dataset, _ = read_training_states(workspace, setting, settings.max_states, 0)
    dataset = dataset[np.flatnonzero(dataset.labels["state_at"].dt.second % 15 == 0)]
    labels = dataset.labels
    folds = assign_time_folds(labels["flight_id"], labels["state_at"], settings.folds)
    reaction_s = workspace.settings.neighbours.reaction_s
    by_conflicts = _relabel_states(dataset, clearances[clearances["is_for_conflict"]], reaction_s)
    by_clearances = _relabel_states(dataset, clearances, reaction_s)
    for title, training_dataset, test_labels in (
        ("the simulator's reasons", dataset, by_conflicts.labels),
        ("every clearance", by_clearances, by_clearances.labels),
    ):
        predictions, _ = cross_validate_models(
            training_dataset, folds, setting, settings, 0, (*RULE_MODEL_NAMES, "xgboost")
        )
        scores = pd.concat(
            score_predictions(name, test_labels, predictions[name], 0, settings.tolerance_s)
            for name in predictions
        )
        _print_scores(scores.assign(setting=f"{setting}, {title}"))


def _relabel_states(
    dataset: ReactionDataset, actions: pd.DataFrame, reaction_s: float
) -> ReactionDataset:
    """Return `dataset` with each state labelled by the next of `actions` within `reaction_s`."""
    states = dataset.labels[["flight_id", "state_at"]].reset_index(drop=True)
    sorted_states = states.sort_values("state_at")
    next_actions, previous_actions = (
        pd.merge_asof(
            sorted_states,
            actions,
            by="flight_id",
            left_on="state_at",
            right_on="acted_at",
            direction=direction,
        )
        .set_index(sorted_states.index)
        .sort_index()
        for direction in ("forward", "backward")
    )
    wait_s = (next_actions["acted_at"] - states["state_at"]).dt.total_seconds()
    action_codes = pd.Categorical(next_actions["kind"], ACTION_NAMES).codes
    labels = states.assign(
        action=np.where(wait_s <= reaction_s, action_codes, 0),
        action_size=np.nan,
        next_action_s=wait_s,
        last_action_s=(states["state_at"] - previous_actions["acted_at"]).dt.total_seconds(),
    )
    return ReactionDataset(dataset.features, labels)


def _print_scores(scores: pd.DataFrame) -> None:
    """Print each F1 and the half-width of its 95% interval, as rows of a Markdown table."""
    for setting, setting_scores in scores.groupby("setting"):
        print(f"\n| {setting} | {' | '.join(SCORE_COLUMNS)} |")
        for model_name, model_scores in setting_scores.groupby("model", sort=False):
            cells = {}
            for row in model_scores.itertuples():
                half_width = (row.high - row.low) / 2
                cells[row.rows, row.target, row.metric] = f"{row.value:.3f} ± {half_width:.3f}"
            line = " | ".join(cells.get(key, "") for key in SCORE_COLUMNS.values())
            print(f"| `{model_name}` | {line} |")


if __name__ == "__main__":
    app()
