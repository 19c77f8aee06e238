"""Training on synthetic visits in which flights north of 47° climb and fast flights decelerate."""

import json

import numpy as np
import pandas as pd
import pytest

from ml.actions.dataset import VISIT_KEY, read_waypoints
from ml.actions.inputs import CONTEXT_COLUMNS, ContextInputs
from ml.actions.job import train_action_models
from ml.common.drivers import TrainingOptions, run_training
from tests.support.cli import run_command
from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

SMALL_SETTINGS = """
[actions]
folds = 3
forest_classifier = [15, 6]
xgboost_classifier = [15, 3]
forest_regressor = [15, 6]
xgboost_regressor = [15, 3]
context_trees = 40
grid_trees = [2, 10]
grid_depths = [1, 4]
grid_folds = 2
"""
MINIMAL_SETTINGS = {
    "actions": {
        "folds": 2,
        "forest_classifier": (2, 3),
        "forest_regressor": (2, 3),
        "xgboost_classifier": (2, 3),
        "xgboost_regressor": (2, 3),
    }
}


def generate_visits(count, first_day):
    """Return `count` visits, three hours apart, whose actions follow the module's rule."""
    rng = np.random.default_rng(count)
    visits = pd.DataFrame(
        {
            "flight_id": [f"{first_day}-{number}" for number in range(count)],
            "entered_at": pd.date_range(first_day, periods=count, freq="3h"),
            "entry_latitude_deg": rng.uniform(46, 48, count),
            "entry_groundspeed_kt": rng.uniform(400, 500, count),
            **{name: rng.normal(size=count) for name in CONTEXT_COLUMNS},
        }
    ).assign(sector_id="A", day=first_day, callsign="X", origin="LSZH", destination="LSGG")
    # The turn depends on a context feature only, so the paper's models cannot predict it.
    turn_direction = np.sign(visits["last_1_min_turn_deg"]).astype(int)
    is_climbing = visits["entry_latitude_deg"] > 47
    is_decelerating = visits["entry_groundspeed_kt"] > 460
    return visits.assign(
        entry_longitude_deg=8.0,
        entry_altitude_ft=35_000.0,
        entry_track_deg=90.0,
        entry_vertical_rate_fpm=0.0,
        duration_s=600.0,
        provenance="simulated",
        vertical_action=1 * is_climbing,
        vertical_rate_fpm=200.0 * is_climbing,
        speed_action=-1 * is_decelerating,
        speed_rate_mps2=-0.03 * is_decelerating,
        course_action=turn_direction,
        course_change_deg=10.0 * turn_direction,
    )


def write_visits(workspace, visits):
    """Create the dbt tables that the job reads, holding `visits` and no plans."""
    with workspace.connect(write=True) as connection:
        connection.execute("""
            create schema if not exists features;
            create schema if not exists marts;
            create schema if not exists intermediate;
            create or replace table marts.flights (flight_id text, plan_flight_id text);
            create or replace table marts.plan_points (
                flight_id text, version text, known_at timestamp, sequence integer,
                waypoint text, latitude_deg double, longitude_deg double
            );
            create or replace table intermediate.int_plan_revisions (
                plan_flight_id text, version text, known_at timestamp,
                valid_from timestamp, valid_to timestamp, latitude_deg double, longitude_deg double
            );
        """)
        for table_name, rows in {
            "entry_exit_actions": visits.drop(columns=CONTEXT_COLUMNS),
            "entry_histories": visits[["day", *VISIT_KEY, *CONTEXT_COLUMNS]],
            "entry_surroundings": visits[["day", *VISIT_KEY]],
            "entry_winds": visits[["day", *VISIT_KEY]],
        }.items():
            connection.register("new_rows", rows)
            connection.execute(f"create or replace table features.{table_name} as from new_rows")


@pytest.fixture
def visit_workspace(workspace, monkeypatch):
    """A workspace with 400 visits, which commands treat as built."""
    monkeypatch.setattr("warehouse.build.builder.is_built", lambda *_: True)
    (workspace.path / "sectorwise.toml").write_text(SMALL_SETTINGS)
    write_visits(workspace, generate_visits(400, "2024-01-01"))
    return Workspace(workspace.path)


def test_train_command_learns_planted_rule(visit_workspace):
    output = run_command(visit_workspace, "train", "actions", "--seed", "1")

    accuracy = run_query(visit_workspace, "from results.metrics where metric = 'accuracy'").pivot(
        index="model", columns="target", values="value"
    )
    assert (accuracy.loc["majority"] < 0.65).all()
    assert (accuracy.loc["context"] > 0.9).all()
    assert (accuracy.loc[["forest", "xgboost"], ["speed", "vertical"]] > 0.9).all(axis=None)
    assert (accuracy.loc[["forest", "xgboost"], "course"] < 0.6).all()
    assert "Accuracy on 400 held-out visits" in output
    assert f"{accuracy['all']['context']:.1%}\n" in output
    assert run_query(visit_workspace, "from results.runs")["provenance"][0] == "inferred, simulated"
    assert run_query(visit_workspace, "from results.action_month_scores")["month"].nunique() == 2
    importances = run_query(
        visit_workspace,
        """
        from results.action_importances where model = 'context' and target = 'course'
        order by share desc
        """,
    )
    assert importances["feature"][0] == "last_1_min_turn_deg"


def test_training_is_deterministic_for_a_seed(visit_workspace):
    workspace = visit_workspace.override_settings(MINIMAL_SETTINGS)
    first, second = (train_action_models(workspace, TrainingOptions(seed=1)) for _ in range(2))
    assert first.metrics == second.metrics


def test_predict_command_scores_only_new_visits(visit_workspace):
    run_training(visit_workspace.override_settings(MINIMAL_SETTINGS), "actions")
    assert "already has a prediction" in run_command(visit_workspace, "predict", "actions")

    new_visits = generate_visits(60, "2024-06-01")
    write_visits(visit_workspace, pd.concat([generate_visits(400, "2024-01-01"), new_visits]))
    assert "for 60 visits" in run_command(visit_workspace, "predict", "actions")
    predictions = run_query(
        visit_workspace, "from results.action_predictions where run_id = 2 order by entered_at"
    )
    assert predictions["is_held_out"].all()
    is_climb = predictions["command"].str.contains("CLIMB")
    assert (is_climb == new_visits["vertical_action"]).mean() > 0.9
    assert "already has a prediction" in run_command(visit_workspace, "predict", "actions")
    assert len(run_query(visit_workspace, "from results.runs")) == 2


def test_tuned_models_are_scored_on_last_fold_only(visit_workspace):
    run_command(visit_workspace, "train", "actions", "--tune")
    grid = run_query(
        visit_workspace, "from results.action_tuning where model = 'forest' and target = 'all'"
    )
    assert len(grid) == 4
    assert grid.loc[grid["score"].idxmax(), "depth"] == 4
    run_data = json.loads(run_query(visit_workspace, "from results.runs")["data"][0])
    assert run_data["held_out_visit_count"] == pytest.approx(400 / 3, abs=8)


def test_training_rejects_too_few_visits(visit_workspace):
    write_visits(visit_workspace, generate_visits(10, "2024-01-01"))
    with pytest.raises(SectorwiseError, match="there are 10"):
        train_action_models(visit_workspace, TrainingOptions())


def test_waypoints_come_from_revisions_that_are_ever_in_force(visit_workspace):
    with visit_workspace.connect(write=True) as connection:
        connection.execute("""
            insert into marts.flights values ('track', 'plan'), ('other track', 'plan');
            insert into intermediate.int_plan_revisions values
                ('plan', 'filed', null, '1900-01-01', '2024-01-01', 0, 0),
                ('plan', 'regulated', '2024-01-01', '2024-01-01', '2200-01-01', 0, 0),
                ('plan', 'flown', null, null, null, 0, 0);
            insert into marts.plan_points values
                ('plan', 'filed', null, 0, 'FILED', 46, 8),
                ('plan', 'filed', null, 1, '4600N', 46, 9),
                ('plan', 'regulated', '2024-01-01', 0, 'SLOT', 47, 8),
                ('plan', 'flown', null, 0, 'FLOWN', 48, 8);
        """)
    waypoints = read_waypoints(visit_workspace, pd.DataFrame({"flight_id": ["track"]}))
    rows = waypoints.sort_values("valid_from")[["flight_id", "waypoint", "latitude_deg"]]
    assert rows.to_numpy().tolist() == [["track", "FILED", 46], ["track", "SLOT", 47]]


def test_precedent_features_exclude_the_visits_flight():
    visits = generate_visits(50, "2024-01-01")
    relabelled = visits.copy()
    relabelled.loc[0, ["course_change_deg", "duration_s", "vertical_action"]] = [90, 9, -1]
    before, after = (ContextInputs(rows, 15).transform(rows) for rows in (visits, relabelled))
    assert before.iloc[0].equals(after.iloc[0])
    assert not before.equals(after)
