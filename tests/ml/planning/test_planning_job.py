"""`sectorwise plan`, its demo and its page, on the airway workspace."""

import json
import shutil

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from apps.summaries import format_summary
from ml.common.demos import run_job_demo
from ml.planning import job
from tests.support.airway import MEETING_AT, START_AT
from tests.support.cli import invoke_command, run_command
from tests.support.planning import compute_min_distances_nm, make_level_controller
from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.settings.planning import PlanningSettings
from warehouse.store.workspace import Workspace

PLAN_COMMAND = ("plan", "--date", str(MEETING_AT.date()))
PAGE_SCRIPT = "from apps.dashboard.pages.planning import render_page; render_page()"


@pytest.fixture
def workspace(airway_workspace, tmp_path):
    """A copy of the airway workspace, which the test may modify."""
    return Workspace(shutil.copytree(airway_workspace.path, tmp_path / "workspace"))


def test_stored_plan_is_separated_and_records_causes(workspace):
    output = run_command(workspace, *PLAN_COMMAND)
    assert "4 filed plans and 1 regulated" in output and "no reaction model" in output

    losses = run_query(workspace, "from results.planning_conflicts")
    assert sorted(losses["flight_a_id"] + losses["flight_b_id"]) == ["AB", "AC", "BC"]
    assert set(losses["stage"]) == {"before"} and set(losses["sector_id"]) == {"S"}
    points = run_query(
        workspace,
        "select *, flight_id as flight, epoch(predicted_at) as at_s "
        "from results.planning_points order by at_s",
    )
    assert compute_min_distances_nm(points.query("stage == 'after'")).min() > 5
    actions = run_query(workspace, "from results.planning_actions")
    assert set(points.query("stage == 'before'")["flight_id"]) == set(actions["flight_id"])
    assert len(actions) == 2 and set(actions["cause_flight_id"]) <= set("ABC")
    assert (actions["issue_at"] < actions["cause_at"]).all()
    assert (actions["cause_at"] - MEETING_AT).abs().max() < pd.Timedelta(minutes=1)


def test_summary_reports_fraction_removed_by_policy(airway_workspace, monkeypatch):
    monkeypatch.setattr(job, "load_controller", lambda _: make_level_controller(-2000))
    result = job.plan_day(airway_workspace, MEETING_AT.date(), PlanningSettings(replays=0))
    # One flight descends, and then occupies the level that a second would descend to.
    assert "reactions alone left 1, which is 67% removed" in format_summary(result)
    actions = result.tables["planning_actions"].set_index("source")
    assert sorted(actions.index) == ["policy", "search"]
    phrases = actions.loc["policy", ["phrase", "release_phrase"]]
    assert phrases.tolist() == ["DESCEND TO FLIGHT LEVEL 330", "CLIMB TO FLIGHT LEVEL 350"]


def test_demo_plans_day_of_tracks_and_is_marked_short(workspace):
    (result,) = run_job_demo(workspace, "planning", format_summary)
    assert result.data["day"] == START_AT.date()
    assert "from 120 tracks" in result.summary and "actually flew" in result.summary
    assert "first 600 flight hours" in result.summary
    flights = run_query(workspace, "from results.planning_flights")
    assert flights["duration_s"].tolist() == pytest.approx([23 * 60] * 120, rel=0.01)
    run = run_query(workspace, "from results.runs where job = 'planning'").iloc[0]
    assert json.loads(run["data"])["full_run_commands"] == ["plan --date 2024-05-01"]
    assert run["summary"] == result.summary


def test_command_lists_remaining_losses(workspace, monkeypatch):
    monkeypatch.setattr(job, "resolve_losses", lambda plan: None)
    output = run_command(workspace, *PLAN_COMMAND, "--no-reactions")
    assert "A B" in output and "3 before planning and 3 after" in output
    assert "Reactions were disabled" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "--date", "2030-01-01"], "No flight is planned or tracked"),
        ([*PLAN_COMMAND, "--max-actions", "0"], "max_actions = 0"),
        (["train", "planning"], "sectorwise train reactions"),
    ],
)
def test_invalid_command_is_rejected(workspace, arguments, message):
    with pytest.raises(SectorwiseError, match=message):
        run_command(workspace, *arguments)


@pytest.mark.parametrize("arguments", [["plan"], ["plan", "--date", "Friday"]])
def test_missing_or_malformed_date_is_usage_error(airway_workspace, arguments):
    assert invoke_command(airway_workspace, *arguments).exit_code == 2


def test_page_builds_notes_without_stored_summary(workspace, monkeypatch):
    run_command(workspace, *PLAN_COMMAND)
    with workspace.connect(write=True) as connection:
        connection.execute("update results.runs set summary = ''")
    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(workspace.path))
    page = AppTest.from_string(PAGE_SCRIPT, default_timeout=120).run()
    assert not page.exception
    assert [metric.value for metric in page.metric[:2]] == ["3", "0"]
    assert any("3 before planning and 0 after" in caption.value for caption in page.caption)
