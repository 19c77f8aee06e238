"""`train resolution` and `resolve` on two days, each with four groups of three crossing flights."""

import json
import shutil
from datetime import timedelta

import gymnasium
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from ml.common.drivers import run_training
from ml.resolution.dataset import load_dataset
from ml.resolution.resolving import REASON_TOO_SOON, resolve_hotspots
from tests.support.cli import run_command
from tests.support.resolution import CROSSING, ISSUED_AT
from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

MINUTE = timedelta(minutes=1)
SETTINGS = """
[forecast]
members = 5
[resolution]
agents = ["multi", "level"]
compares_designs = false
training_steps = 512
library_forecasts = 12
"""
NO_AGENT_NOTE = "without an agent's proposals"


def make_crossing_track(group_index, flight_index, crossing_at):
    """Return a track that passes `CROSSING` at `crossing_at`, at a level set by `flight_index`."""
    bearing_deg = 120 * flight_index + 11 * group_index
    outbound_track = make_straight_track("x", ISSUED_AT, CROSSING, bearing_deg, 1200)
    return make_straight_track(
        f"a{group_index:02d}00{flight_index}",
        crossing_at - 20 * MINUTE,
        move_position(CROSSING, bearing_deg, 150),
        (outbound_track["track"].iloc[-1] + 180) % 360,
        1800,
        altitude_ft=34_000 + 1000 * flight_index,
        callsign=f"T{group_index}N{flight_index}",
    )


def copy_workspace(workspace, directory):
    """Return a copy of `workspace` inside `directory`."""
    return Workspace(shutil.copytree(workspace.path, directory / "workspace", symlinks=True))


def render_page_captions(workspace, page_name, monkeypatch):
    """Render the dashboard page `page_name`, assert that it succeeds, and return its captions."""
    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(workspace.path))
    script = f"from apps.dashboard.pages.{page_name} import render_page\nrender_page()"
    monkeypatch.setattr("apps.dashboard.components.render_flight_links", lambda *_: None)
    page = AppTest.from_string(script, default_timeout=60).run()
    assert not page.exception
    return " ".join(caption.value for caption in page.caption).replace("\\", "")


@pytest.fixture(scope="module")
def built_template(tmp_path_factory):
    """A built workspace with no runs. Tests use copies of it."""
    workspace = Workspace(tmp_path_factory.mktemp("resolution")).create()
    (workspace.path / "sectorwise.toml").write_text(SETTINGS)
    # A forecast at each group's first snapshot includes the next group, eight minutes later.
    crossing_times = [
        ISSUED_AT + timedelta(days=day, minutes=8 * index) for day in (-1, 0) for index in range(4)
    ]
    tracks = [
        make_crossing_track(group_index, flight_index, crossing_at)
        for group_index, crossing_at in enumerate(crossing_times)
        for flight_index in range(3)
    ]
    load_rows(workspace, "tracks", pd.concat(tracks))
    sector = {"sector": "MID", "fl_min": 200, "fl_max": 500, "wkt": make_box_wkt(7, 46, 9, 48)}
    load_rows(workspace, "sectors", [sector])
    build_workspace(workspace, quiet=True)
    return workspace


@pytest.fixture(scope="module")
def trained_template(built_template, tmp_path_factory):
    """A copy of `built_template` after `sectorwise train resolution`."""
    workspace = copy_workspace(built_template, tmp_path_factory.mktemp("trained"))
    assert "Stored as run 1" in run_command(workspace, "train", "resolution")
    return workspace


@pytest.fixture
def built_workspace(built_template, tmp_path):
    return copy_workspace(built_template, tmp_path)


@pytest.fixture
def trained_workspace(trained_template, tmp_path):
    return copy_workspace(trained_template, tmp_path)


def test_resolve_command_stores_options_without_trained_agent(built_workspace):
    output = run_command(built_workspace, "resolve", "--at", ISSUED_AT)
    assert "checked options were found for 1 of 2" in output and REASON_TOO_SOON in output
    assert NO_AGENT_NOTE in output and "FLIGHT LEVEL" in output
    runs = run_query(built_workspace, "from results.runs order by run_id")
    assert runs["command"].tolist() == ["forecast", "resolve"]
    clearances = run_query(built_workspace, "from results.resolution_clearances")
    assert clearances["option_rank"].is_unique
    assert set(clearances["callsign"]) <= {"T5N0", "T5N1", "T5N2"}
    assert clearances["issue_at"].between(ISSUED_AT + MINUTE, ISSUED_AT + 7 * MINUTE).all()
    assert (clearances["release_at"] > ISSUED_AT + 8 * MINUTE).all()
    assert (clearances.loc[clearances["kind"] == "level", "change"] % 2000 == 0).all()


def test_resolve_command_reports_forecast_without_hotspots(built_workspace):
    output = run_command(built_workspace, "resolve", "--at", ISSUED_AT - 15 * MINUTE)
    assert "none needs resolving" in output


def test_resolve_rejects_unknown_hotspot_number_and_stores_no_run(built_workspace):
    with pytest.raises(SectorwiseError, match="no hotspot 7; that forecast has 2"):
        resolve_hotspots(built_workspace, ISSUED_AT, [7])
    assert run_query(built_workspace, "from results.runs").empty


def test_train_command_holds_out_last_day_and_reports_shortfall(trained_workspace):
    (run,) = run_query(trained_workspace, "from results.runs").to_dict("records")
    data = json.loads(run["data"])
    assert (data["training_days"], data["test_days"]) == (["2024-04-30"], ["2024-05-01"])
    assert "at least 3 min ahead.\nThat falls short of the 3,000 requested" in run["summary"]
    assert "no action: 0% and 0%" in run["summary"]
    assert not list(trained_workspace.artifacts.glob("resolution-checkpoints-*"))


def test_train_command_stores_shares_with_intervals_and_subgroups(trained_workspace):
    shares = run_query(trained_workspace, "from results.metrics where metric = 'solved_share'")
    totals = shares[shares["subgroup"].isna()].set_index("model")["value"]
    assert totals["no action"] == 0 and totals["search, 3,000 trials"] == 1
    assert {"random", "multi", "level", "agent and search, 30 trials"} < set(totals.index)
    assert shares["value"].between(shares["low"], shares["high"]).all()
    assert set(shares.loc[shares["target"] == "flights", "subgroup"]) == {"3"}


def test_resolve_uses_trained_agent(trained_workspace):
    assert resolve_hotspots(trained_workspace, ISSUED_AT).data["has_agent"]


def test_pages_render_notes_without_run_summaries(trained_workspace, monkeypatch):
    resolve_hotspots(trained_workspace, ISSUED_AT)
    with trained_workspace.connect(write=True) as connection:
        connection.execute("update results.runs set summary = null")
    captions = render_page_captions(trained_workspace, "resolution", monkeypatch)
    assert "found for 1 of 2" in captions and "With no flight plans" in captions
    captions = render_page_captions(trained_workspace, "resolution_agents", monkeypatch)
    assert "held out, from 2024-05-01" in captions


def test_environment_shares_workspace_dataset(trained_workspace):
    environment = gymnasium.make(
        "ml.resolution:HotspotResolution-v0", workspace=trained_workspace.path
    )
    assert environment.unwrapped.cases is load_dataset(trained_workspace).training
    assert environment.reset(seed=0)[0].any()


def test_training_on_unbuilt_workspace_raises_build_advice(workspace):
    with pytest.raises(SectorwiseError, match="sectorwise build"):
        run_training(workspace, "resolution")
