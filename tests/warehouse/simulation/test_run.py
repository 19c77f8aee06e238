"""Tests of simulating days into a workspace, and of predicting on them."""

from datetime import date

import pyarrow.parquet as pq
import pytest

from tests.support.workspaces import run_cli, run_query
from warehouse.build.builder import build_workspace
from warehouse.core.arrays import to_float_array
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.errors import SectorwiseError
from warehouse.simulation.day import get_midnight_s
from warehouse.simulation.run import LOADED_KINDS, simulate_days
from warehouse.store.predictors import predictor_for
from warehouse.store.workspace import Workspace

FIRST_DAY, SECOND_DAY = date(2024, 7, 1), date(2024, 7, 2)


@pytest.fixture(scope="module")
def simulated_workspace(tmp_path_factory):
    """Two built low-traffic days: one from the CLI, and one from `simulate_days`."""
    workspace = Workspace(tmp_path_factory.mktemp("simulated")).create()
    (workspace.path / "sectorwise.toml").write_text("[prediction]\nrate_min_flights = 10\n")
    result = run_cli("simulate", "--traffic-factor=0.1", "-w", workspace.path)
    assert "simulated traffic for 2024-07-01" in result.stdout, result.stderr
    with (workspace.path / "sectorwise.toml").open("a") as settings:
        settings.write("[simulation]\ntraffic_factor = 0.1\n")
    workspace = Workspace(workspace.path)
    assert simulate_days(workspace, output_directory=workspace.path / "output").days == [SECOND_DAY]
    build_workspace(workspace, quiet=True)
    return workspace


def test_all_kinds_load_without_rejections_as_simulated(simulated_workspace):
    loads = run_query(simulated_workspace, "from raw.loads")
    assert set(loads["kind"]) == set(LOADED_KINDS)
    assert set(loads["provenance"]) == {"simulated"}
    assert loads["rejected_count"].sum() == 0
    written_tracks = pq.read_table(simulated_workspace.path / "output/tracks")
    assert len(written_tracks) == loads.query("kind == 'tracks'")["row_count"].iloc[-1]


def test_build_matches_each_track_to_one_plan_and_its_clearances(simulated_workspace):
    flights = run_query(simulated_workspace, "from marts.flights")
    filed = run_query(simulated_workspace, "from marts.flight_plans where version = 'filed'")
    assert sorted(flights["plan_flight_id"]) == sorted(filed["flight_id"])
    assert set(flights["source"]) == {"track"}
    clearances = run_query(simulated_workspace, "from marts.clearances")
    assert "unreadable value" not in set(clearances["drop_reason"])
    assert clearances["is_in_coverage"].mean() > 0.7


def test_predictor_uses_rates_measured_on_earlier_days_only(simulated_workspace):
    baseline_fleet = TrajectoryPredictor().fleet
    rates_fpm = [
        fleet.types[fleet.match_type("B738").row]["climb_fpm"][19:27]
        for fleet in (
            baseline_fleet,
            *(predictor_for(simulated_workspace, day).fleet for day in (FIRST_DAY, SECOND_DAY)),
        )
    ]
    assert rates_fpm[1].tolist() == rates_fpm[0].tolist() != rates_fpm[2].tolist()
    assert rates_fpm[2] == pytest.approx(rates_fpm[0], rel=0.15)


def test_prediction_error_is_small_but_nonzero(simulated_workspace):
    with simulated_workspace.connect() as connection:
        points, plans = (
            connection.sql(sql, params=[SECOND_DAY]).to_arrow_table()
            for sql in (
                """
                select points.* replace (plan_flight_id as flight_id)
                from marts.track_points as points join marts.flights using (flight_id)
                where points.day = ? order by recorded_at
                """,
                "from marts.plan_points where day = ? and version = 'filed'",
            )
        )
    now_s = get_midnight_s(SECOND_DAY) + 11 * 3600
    flights = predictor_for(simulated_workspace, SECOND_DAY).prepare(plans, points, now_s)
    later_points = points.filter(abs(to_float_array(points, "recorded_at") - now_s - 1200) < 30)
    predicted = flights.predict(now_s, 1300, 1).to_table().to_pandas()
    matched_points = later_points.to_pandas().merge(
        predicted, left_on=["flight_id", "recorded_at"], right_on=["flight_id", "predicted_at"]
    )
    north_nm = 60 * (matched_points["latitude_deg_x"] - matched_points["latitude_deg_y"]).abs()
    assert matched_points["flight_id"].nunique() >= 10
    assert 0.2 < north_nm.median() < 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first_day": date(2024, 6, 30), "day_count": 2}, "already has traffic on 2024-07-01"),
        ({"day_count": 0}, "from 1 to"),
        ({"first_day": date(9999, 12, 31)}, "years"),
    ],
)
def test_invalid_day_range_is_rejected(simulated_workspace, options, message):
    with pytest.raises(SectorwiseError, match=message):
        simulate_days(simulated_workspace, **options)


def test_nonempty_output_directory_is_rejected(simulated_workspace):
    with pytest.raises(SectorwiseError, match="not empty"):
        simulate_days(simulated_workspace, output_directory=simulated_workspace.path / "output")
