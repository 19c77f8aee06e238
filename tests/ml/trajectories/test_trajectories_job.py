"""`train trajectories` and its use in forecasts, on an airway where the airline sets the turn."""

import json
import shutil
from datetime import datetime

import numpy as np
import pytest

from ml.common.drivers import run_training
from ml.hotspots.issuing import issue_forecasts
from ml.hotspots.scenario import read_forecast_scenario
from ml.resolution.resolving import resolve_hotspots
from ml.trajectories.models import load_model_as_of
from ml.trajectories.offsets import LEADS_S
from tests.support.airway import MINUTE, START_AT, make_airway_tracks
from tests.support.cli import run_command
from tests.support.traffic import GEOD, M_PER_NM
from tests.support.trajectories import to_resampled_tracks
from tests.support.workspaces import run_query
from warehouse.core.epoch import to_epoch_s
from warehouse.core.prediction.state import LATITUDE
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

ISSUED_AT = START_AT + 604 * MINUTE
"""Flight 100 has been tracked for 4 minutes, and reaches the fix in 4 more."""


@pytest.fixture(scope="module")
def trained_workspace(airway_workspace, tmp_path_factory):
    """A copy of the airway workspace after `sectorwise train trajectories`."""
    directory = shutil.copytree(airway_workspace.path, tmp_path_factory.mktemp("trained") / "copy")
    run_command(Workspace(directory), "train", "trajectories")
    return Workspace(directory)


@pytest.fixture
def writable_workspace(trained_workspace, tmp_path):
    """A private copy of `trained_workspace`."""
    return Workspace(shutil.copytree(trained_workspace.path, tmp_path / "copy"))


@pytest.fixture
def training_run(trained_workspace):
    """The training's row of `results.runs`."""
    return run_query(trained_workspace, "from results.runs where job = 'trajectories'").iloc[0]


def test_training_selects_analogues_and_stores_errors_by_route(trained_workspace, training_run):
    metrics = run_query(trained_workspace, "from results.metrics where lead_min = 10")
    errors_nm = metrics.query("metric == 'horizontal_nm'").set_index("model")["value"]
    assert json.loads(training_run["data"])["chosen"] == "analogues"
    assert "plan-based" not in errors_nm
    assert set(errors_nm.index) >= {"dead reckoning", "mean route", "cloning", "GAIL"}
    assert errors_nm["analogues"] < errors_nm["dead reckoning"] / 10
    route_errors = run_query(
        trained_workspace, "from results.trajectory_errors join results.mean_routes using (route)"
    )
    assert set(route_errors["period"]) == {"validation", "held out"}
    assert set(route_errors["route"]) == {"flow 1", "flow 2"}


def test_training_reports_gain_with_interval(trained_workspace, training_run):
    query = "from results.metrics where metric = 'gain' and target = '10 min'"
    gain = run_query(trained_workspace, query).iloc[0]
    assert 0.9 < gain["low"] <= gain["value"] <= gain["high"] < 1
    assert f"interval {gain['low']:.1%} to {gain['high']:.1%}" in training_run["summary"]


def test_forecast_predicts_turn_at_fix(trained_workspace):
    scenario = read_forecast_scenario(trained_workspace, ISSUED_AT)
    track = make_airway_tracks(120).query("icao24 == 'a00100'").set_index("timestamp")
    expected = track.loc[ISSUED_AT + 10 * MINUTE]
    flight = scenario.identities["callsign"].to_pylist().index(expected["callsign"])
    latitude_deg, longitude_deg = scenario.predict_samples()[flight, 20, :2]
    error_m = GEOD.inv(longitude_deg, latitude_deg, expected["longitude"], expected["latitude"])[2]
    assert error_m < 4 * M_PER_NM  # the error of a straight line is 31 NM
    assert "learned_trajectories" in issue_forecasts(trained_workspace, [ISSUED_AT]).data["caveats"]


def test_resolve_accepts_flights_with_learned_routes(writable_workspace):
    assert resolve_hotspots(writable_workspace, ISSUED_AT).run_id


def test_forecast_ignores_model_trained_on_later_flights(trained_workspace, training_run):
    held_out_from = datetime.fromisoformat(json.loads(training_run["data"])["held_out_from"])
    usable_at = held_out_from + 60 * MINUTE
    assert read_forecast_scenario(trained_workspace, usable_at).learned_flight_count > 0
    assert read_forecast_scenario(trained_workspace, usable_at - MINUTE).learned_flight_count == 0


def test_analogue_prediction_is_independent_of_later_reports(trained_workspace):
    predictor = load_model_as_of(trained_workspace, np.inf).predictor
    rows = make_airway_tracks(120)
    with_future, without_future = (
        predictor.predict_offsets(
            tracks, np.flatnonzero(tracks.times_s == to_epoch_s(ISSUED_AT)), LEADS_S
        )
        for tracks in map(to_resampled_tracks, (rows, rows[rows["timestamp"] <= ISSUED_AT]))
    )
    assert len(without_future) > 2
    np.testing.assert_array_equal(with_future, without_future)


def test_forecast_is_independent_of_later_reports_and_analogues(writable_workspace):
    expected = read_forecast_scenario(writable_workspace, ISSUED_AT).predict_samples()
    # The model is cached by directory, so this edit reaches only this workspace's next forecast.
    library = load_model_as_of(writable_workspace, np.inf).library
    is_later = library.times_s > to_epoch_s(ISSUED_AT)
    assert is_later.any()
    library.states[is_later, LATITUDE] += 0.2
    with writable_workspace.connect(write=True) as connection:
        connection.execute(
            "delete from staging.stg_linked_reports where starts_at > ?", [ISSUED_AT]
        )
    query = "select max(recorded_at) from staging.stg_track_points"
    assert run_query(writable_workspace, query).iloc[0, 0] == ISSUED_AT
    samples = read_forecast_scenario(writable_workspace, ISSUED_AT).predict_samples()
    np.testing.assert_array_equal(samples, expected)


def test_training_rejects_period_with_too_few_tracks(airway_workspace):
    overrides = {"imitation": {"max_flights": 30, "validation_share": 0.01}}
    with pytest.raises(SectorwiseError, match="load more hours of tracks"):
        run_training(airway_workspace.override_settings(overrides), "trajectories")
