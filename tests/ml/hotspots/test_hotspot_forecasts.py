"""Hotspot jobs on groups of three flights that meet at known times.

Some records after the issue time would change a forecast if they leaked into it.
"""

import shutil
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from apps.summaries import format_summary
from ml.hotspots.artifacts import load_latest_hotspot_model, select_artifacts_as_of
from ml.hotspots.evaluation import compute_brier_scores, compute_skill_by_lead
from ml.hotspots.forecast import compute_forecast
from ml.hotspots.issuing import issue_forecasts
from ml.hotspots.scenario import read_forecast_scenario
from tests.support.cli import invoke_command
from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.core.epoch import to_epoch_s
from warehouse.core.prediction.state import ALTITUDE
from warehouse.store import traffic
from warehouse.store.traffic import NoTrafficError, read_traffic_as_of, read_traffic_for_day
from warehouse.store.workspace import Workspace

MIDNIGHT, ISSUED_AT = datetime(2024, 5, 1), datetime(2024, 5, 1, 12)
MINUTE, CROSSING = timedelta(minutes=1), (47.0, 8.0)
# Group A is airborne at midnight, and groups E and F meet after the issue time.
MEETING_TIMES = {"A": MIDNIGHT} | {
    group: ISSUED_AT + offset_min * MINUTE
    for group, offset_min in zip("BCDEF", (-300, -240, -180, 20, 50), strict=True)
}
SETTINGS = """
[complexity]
min_snapshots = 5
[forecast]
members = 10
min_error_flights = 3
error_forecasts = 6
verified_forecasts = 6
"""
SCORES_QUERY = "select * exclude (run_id) from reporting.scored_hotspots order by hotspot_id"


def make_crossing_track(group, number, meets_at):
    """Return a track that passes `CROSSING` at `meets_at`, 30 minutes after it starts."""
    bearing_deg = 120 * number + 7 * ord(group)
    start = move_position(CROSSING, bearing_deg, 225)
    outbound = make_straight_track("x", ISSUED_AT, CROSSING, bearing_deg, 1800)
    course_deg = (outbound["track"].iloc[-1] + 180) % 360
    options = {"altitude_ft": 34_000 + 1000 * number, "callsign": f"{group}{number}", "step_s": 20}
    icao24 = f"{group.lower()}0000{number}"
    return make_straight_track(icao24, meets_at - 30 * MINUTE, start, course_deg, 2700, **options)


def make_plan(track, version="filed", known_at=MIDNIGHT - 300 * MINUTE):
    """Return a plan with a point every five minutes of `track`."""
    rows = track.iloc[::15].rename(columns={"timestamp": "over_at", "altitude": "altitude_ft"})
    return rows[["callsign", "latitude", "longitude", "altitude_ft", "over_at"]].assign(
        flight_id="plan " + rows["callsign"], origin="LFPG", destination="LOWW",
        aircraft_type="A320", sequence=range(len(rows)), version=version, known_at=known_at,
    )  # fmt: skip


def make_tracks_and_plans():
    """Return the tracks and plans of all groups, with the records that must not leak."""
    flights = {
        f"{group}{number}": make_crossing_track(group, number, meets_at)
        for group, meets_at in MEETING_TIMES.items()
        for number in range(3)
    }
    delayed_at, revised_at = ISSUED_AT + 200 * MINUTE, ISSUED_AT + MINUTE
    overdue = make_plan(flights["E0"]).assign(flight_id="overdue", callsign="LATE")
    plans = [
        *map(make_plan, flights.values()),
        *(make_plan(track, "flown", track["timestamp"].max()) for track in flights.values()),
        make_plan(make_crossing_track("F", 0, delayed_at), "filed", revised_at),
        make_plan(make_crossing_track("F", 1, delayed_at), "regulated", revised_at),
        make_plan(make_crossing_track("Z", 3, ISSUED_AT + 20 * MINUTE)).assign(altitude_ft=39_000),
        overdue.assign(over_at=overdue["over_at"] + 2 * MINUTE),
    ]
    tracks = pd.concat(flights.values(), ignore_index=True)
    callsigns, timestamps = tracks["callsign"], tracks["timestamp"]
    # Only the next report identifies this one as a spike.
    tracks.loc[(callsigns == "E0") & (timestamps == ISSUED_AT), "altitude"] += 700
    tracks.loc[(callsigns == "E1") & (timestamps == ISSUED_AT), "latitude"] += 2
    tracks.loc[(callsigns == "E2") & (timestamps > ISSUED_AT), "callsign"] = "OTHER"
    return tracks, pd.concat(plans, ignore_index=True)


def create_built_workspace(directory, tracks, plans):
    """Load `tracks`, `plans` and one sector into a new workspace in `directory`, and build it."""
    workspace = Workspace(directory).create()
    (workspace.path / "sectorwise.toml").write_text(SETTINGS)
    sector = {"sector": "S", "fl_min": 245, "fl_max": 460, "wkt": make_box_wkt(7, 46, 9, 48)}
    for kind, rows in (("sectors", [sector]), ("tracks", tracks), ("plans", plans)):
        load_rows(workspace, kind, rows)
    build_workspace(workspace, quiet=True)
    return workspace


def compute_noon_forecast(workspace, model=None):
    """Compute the forecast at `ISSUED_AT` with the hotspot `model`."""
    artifacts = select_artifacts_as_of(workspace, ISSUED_AT, model)
    scenario = read_forecast_scenario(workspace, ISSUED_AT)
    return compute_forecast(scenario, artifacts, workspace.settings)


@pytest.fixture(scope="module")
def trained_workspace(tmp_path_factory):
    """A workspace with all the records, after `sectorwise train hotspots`."""
    workspace = create_built_workspace(tmp_path_factory.mktemp("trained"), *make_tracks_and_plans())
    result = invoke_command(workspace, "train", "hotspots")
    assert result.exit_code == 0, result.exception
    return workspace


@pytest.fixture
def writable_workspace(trained_workspace, tmp_path):
    """A private copy of `trained_workspace`."""
    return Workspace(shutil.copytree(trained_workspace.path, tmp_path / "copy"))


def test_each_meeting_is_one_observed_hotspot_across_midnight(trained_workspace):
    hotspots = run_query(trained_workspace, "from marts.hotspots order by started_at")
    midpoints = hotspots["started_at"] + (hotspots["ended_at"] - hotspots["started_at"]) / 2
    assert midpoints.tolist() == list(MEETING_TIMES.values())
    # The flights are 15 NM apart at 8.7 NM, or 69 s, from the crossing.
    values = hotspots[["duration_s", "flight_count", "sector_id"]].drop_duplicates()
    assert values.to_numpy().tolist() == [[120, 3, "S"]]


def test_hotspot_complexity_is_mean_of_snapshot_scores(trained_workspace):
    scores = run_query(trained_workspace, SCORES_QUERY)["complexity_pct"]
    expected = run_query(
        trained_workspace,
        "select avg(complexity_pct) from results.hotspot_snapshot_scores "
        "group by hotspot_id order by hotspot_id",
    )
    assert len(scores) == len(MEETING_TIMES)
    assert scores.tolist() == approx(expected.iloc[:, 0])


def test_predict_command_scores_only_unscored_hotspots(writable_workspace):
    expected = run_query(writable_workspace, SCORES_QUERY)
    assert "already" in invoke_command(writable_workspace, "predict", "hotspots").output
    with writable_workspace.connect(write=True) as connection:
        for table in ("hotspot_scores", "hotspot_snapshot_scores"):
            connection.execute(f"delete from results.{table} where hotspot_id like '%-f00000'")
    assert "Scored 1 hotspots" in invoke_command(writable_workspace, "predict", "hotspots").output
    assert_frame_equal(run_query(writable_workspace, SCORES_QUERY), expected)


def test_forecast_finds_meetings_of_airborne_and_planned_flights(trained_workspace):
    hotspots = compute_noon_forecast(trained_workspace).hotspots.query("member == 0")
    assert hotspots["callsigns"].tolist() == ["E0 E1 E2", "F0 F1 F2"]
    for starts_at, group in zip(hotspots["starts_at"], "EF", strict=True):
        assert abs(starts_at - (MEETING_TIMES[group] - MINUTE)) <= MINUTE
    # Group E is airborne, while group F still has departure time errors.
    assert hotspots["probability"].iloc[0] > hotspots["probability"].iloc[1] + 0.3


def test_forecast_is_independent_of_records_after_issue_time(trained_workspace, tmp_path):
    tracks, plans = make_tracks_and_plans()
    truncated_workspace = create_built_workspace(
        tmp_path, tracks[tracks["timestamp"] <= ISSUED_AT], plans[plans["known_at"] <= ISSUED_AT]
    )
    model = load_latest_hotspot_model(trained_workspace)
    is_past = model.residual_samples.available_s < to_epoch_s(ISSUED_AT)
    assert is_past.any() and not is_past.all()
    past_samples = model.residual_samples._make(part[is_past] for part in model.residual_samples)
    forecast = compute_noon_forecast(trained_workspace, model)
    expected = compute_noon_forecast(
        truncated_workspace, model._replace(residual_samples=past_samples, calibration=None)
    )
    assert forecast.ensemble.is_measured
    np.testing.assert_array_equal(forecast.samples, expected.samples)
    assert len(forecast.to_tables()) == 3
    for name, rows in forecast.to_tables().items():
        assert_frame_equal(rows, expected.to_tables()[name], check_exact=True)


def test_overdue_flight_is_delayed_only_inside_coverage(trained_workspace):
    scenario = read_traffic_as_of(trained_workspace, ISSUED_AT)
    callsigns = scenario.identities["callsign"].to_pylist()
    starts_s = dict(zip(callsigns, scenario.flights.states["at_s"], strict=True))
    assert starts_s["LATE"] == to_epoch_s(ISSUED_AT + 5 * MINUTE)
    # No flight is reported along this route, so the missing track does not imply a delay.
    assert starts_s["Z3"] == to_epoch_s(ISSUED_AT - 10 * MINUTE)


def test_regulation_beyond_horizon_removes_flight_once_known(trained_workspace):
    before, after = (
        read_traffic_as_of(trained_workspace, issued_at).identities["callsign"].to_pylist()
        for issued_at in (ISSUED_AT, ISSUED_AT + MINUTE)
    )
    assert "F1" in before and "F1" not in after


def test_day_scenario_uses_final_plan_revisions(trained_workspace):
    scenario = read_traffic_for_day(
        trained_workspace,
        ISSUED_AT.date(),
        max_flight_hours=100,
        track_tolerance_nm=1,
        track_tolerance_ft=300,
    )
    flights = scenario.identities.to_pandas().assign(start_s=scenario.flights.states["at_s"])
    flights = flights.set_index("flight_id").loc[["plan F0", "plan F1", "plan F2"]]
    assert flights["version"].tolist() == ["filed", "regulated", "filed"]
    assert ((flights["start_s"] - to_epoch_s(ISSUED_AT)) / 60).tolist() == [170, 170, 20]


def test_forecast_accepts_replacement_samples(trained_workspace):
    scenario = read_forecast_scenario(trained_workspace, ISSUED_AT)
    samples = scenario.predict_samples()
    samples[scenario.identities["callsign"].to_pylist().index("E1"), :, ALTITUDE] += 6000
    artifacts = select_artifacts_as_of(trained_workspace, ISSUED_AT, None)
    forecast = compute_forecast(scenario, artifacts, trained_workspace.settings, samples)
    assert forecast.hotspots.query("member == 0")["callsigns"].tolist() == ["F0 F1 F2"]


def test_verified_sweep_reports_skill_by_lead(trained_workspace):
    issue_times = [ISSUED_AT - offset_min * MINUTE for offset_min in (1000, 259, 199)]
    result = issue_forecasts(trained_workspace, issue_times, verify=True)
    assert {"C0 C1 C2", "D0 D1 D2"} <= set(result.tables["hotspot_forecasts"]["callsigns"])
    metrics = pd.DataFrame(result.metrics).query("lead_min == 20")
    values = metrics.set_index(["model", "metric"])["value"]
    assert set(metrics["target"]) == {"20 min"}
    for model in ("forecast", "dead reckoning", "planned times"):
        assert (values[model, "observed_count"], values[model, "f1"]) == (2, 1)


def test_forecast_without_later_tracks_is_not_verified(trained_workspace, monkeypatch):
    monkeypatch.setattr("ml.hotspots.ground_truth.TRACKED_DURATION_QUERY", "select 0")
    result = issue_forecasts(trained_workspace, [ISSUED_AT], verify=True)
    assert "cannot be verified" in format_summary(result)
    assert not result.metrics


def test_forecast_without_plans_reports_shorter_horizon(trained_workspace, monkeypatch):
    empty_query = f"{traffic.AS_OF_PLAN_POINTS_QUERY} limit 0"
    monkeypatch.setattr(traffic, "AS_OF_PLAN_POINTS_QUERY", empty_query)
    result = issue_forecasts(trained_workspace, [ISSUED_AT + 12 * MINUTE])
    summary = format_summary(result)
    assert "tracks alone" in summary and "10 minutes" in summary
    assert result.tables["hotspot_forecasts"]["flight_count"].tolist() == [3]
    assert issue_forecasts(trained_workspace, [ISSUED_AT]).data["hotspot_count"] == 0


def test_forecast_command_prints_and_stores_hotspots(writable_workspace):
    arguments = "forecast", "--at", "2024-05-01T14:00+02:00", "--verify"
    output = invoke_command(writable_workspace, *arguments).output
    assert "E0 E1 E2" in output and "2024-05-01 12:00:00 UTC" in output
    assert "F1 of 1 forecasts" in output
    hotspots = run_query(writable_workspace, "from results.hotspot_forecasts")
    assert "E0 E1 E2" in set(hotspots["callsigns"])


def test_forecast_command_rejects_invalid_times(trained_workspace):
    result = invoke_command(trained_workspace, "forecast", "--at", "2030-01-01")
    assert isinstance(result.exception, NoTrafficError)
    assert invoke_command(trained_workspace, "forecast", "--at", "noon").exit_code == 2
    assert invoke_command(trained_workspace, "forecast").exit_code == 2


def test_skill_and_brier_scores_match_manual_calculation():
    verifications = pd.DataFrame(
        [
            ("forecast", False, 17.5, True, 1),
            ("forecast", False, 22, False, 1),
            ("forecast", True, 20, True, None),
            *[("forecast", True, 20, False, None)] * 3,
            ("forecast", True, 22.5, True, None),
            ("probabilities", False, 20, True, 0.8),
            ("probabilities", False, 20, False, 0.4),
        ],
        columns=["model", "is_observed", "lead_min", "is_matched", "probability"],
    )
    skill = compute_skill_by_lead(verifications).loc["forecast", 20]
    assert skill[["precision", "recall", "f1"]].tolist() == approx([1 / 2, 1 / 4, 1 / 3])
    scores = compute_brier_scores(verifications, likely_from=0.25)
    assert (scores["probabilities"], scores["yes if likely"]) == approx((0.1, 0.5))
