"""The safety and data quality models, and the commands and pages that report them."""

import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from apps.cli.main import app
from tests.dbt_project.planted import MIDNIGHT, NOON, SECOND, make_passing_pair
from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.settings import Settings
from warehouse.store.workspace import SETTINGS_NAME, Workspace

SETTINGS_TOML = """
[tracks]
max_gap_s = 600

[separation.volumes."Nice d'Azur"]
sectors = ["APP*"]
fl_max = 100
lateral_nm = 2.5
"""
SPARSE_DAY = pd.Timestamp("2024-03-05 12:00")
DAY = pd.Timedelta(days=1)


def make_level_pair(name, centre, miss_nm, altitude_ft, **options):
    """Return two head-on tracks at `altitude_ft` that pass `miss_nm` apart."""
    level = {"altitude_ft": altitude_ft}
    return make_passing_pair(name, centre, miss_nm, a=level, b=level, **options)


def make_tracks():
    """Return dense pairs around `NOON` and `MIDNIGHT`, and sparse tracks on `SPARSE_DAY`."""
    # 1,750 ft apart when 0.1 NM abeam, and within 800 ft from 19 s later, at 4.75 NM.
    graze = {"altitude_ft": 35_000 - 1750 - 305 * 50, "rate_fpm": 3000}
    sparse = {"step_s": 200}
    with_gap = make_straight_track(
        "f00001", SPARSE_DAY, (30.1, 0.5), 0, 1500, step_s=100, speed_kt=120, altitude_ft=25_000
    )
    return pd.concat(
        [
            *make_passing_pair("ffff1", (20, 0.995), 0.8),
            *make_passing_pair("ffff2", (20, 4), 0.1, b=graze),
            *make_passing_pair("ffff3", (20, 6), 0.1, b={"altitude_ft": 36_000}),
            *make_level_pair("ffff4", (20, 8), 4, 15_000),
            *make_level_pair("ffff5", (20, 10.5), 2, 5000),
            *make_level_pair("ffff6", (20, 12.5), 2, 5000),
            *make_level_pair("ffff7", (20, 14.5), 2, 35_000, meet_at=MIDNIGHT + 2 * SECOND),
            *make_passing_pair("ffff8", (20, 16), 1, meet_at=SPARSE_DAY, a=sparse, b=sparse),
            with_gap.drop(range(5, 11)),
        ]
    )


def run_command(workspace, command):
    """Return the output of `sectorwise COMMAND`, which must succeed."""
    result = CliRunner().invoke(app, [command, "-w", str(workspace.path)])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def loaded_workspace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("safety")
    (directory / SETTINGS_NAME).write_text(SETTINGS_TOML)
    workspace = Workspace(directory)
    west_edges_deg = {"WEST": 0, "EAST": 1, "APP1": 10, "LOW": 12, "NIGHT": 14}
    sectors = [
        {"sector": name, "fl_min": 0, "fl_max": 999, "wkt": make_box_wkt(west, 19, west + 1, 21)}
        for name, west in west_edges_deg.items()
    ]
    load_rows(workspace, "sectors", sectors)
    load_rows(workspace, "tracks", make_tracks())
    return workspace


@pytest.fixture(scope="module")
def build_output(loaded_workspace):
    return run_command(loaded_workspace, "build")


@pytest.fixture(scope="module")
def built_workspace(loaded_workspace, build_output):
    return loaded_workspace


@pytest.fixture(scope="module")
def encounters(built_workspace):
    """The encounters by the name of their pair."""
    rows = run_query(built_workspace, "select flight_a_id[:5] as name, * from marts.encounters")
    return rows.set_index("name")


@pytest.mark.parametrize(
    ("name", "status", "minimum_nm", "is_assumed"),
    [
        pytest.param("ffff1", "loss", 5, False, id="en route"),
        pytest.param("ffff3", "separated", 5, False, id="adjacent levels"),
        pytest.param("ffff4", "separated", 3, True, id="terminal default"),
        pytest.param("ffff5", "loss", 2.5, False, id="volume below the floor"),
        pytest.param("ffff6", "not_assessed", math.nan, False, id="below the floor"),
        pytest.param("ffff8", "uncertain", 5, False, id="sparse"),
    ],
)
def test_status_and_minimum_follow_airspace(encounters, name, status, minimum_nm, is_assumed):
    encounter = encounters.loc[name]
    assert (encounter.separation_status, encounter.is_minimum_assumed) == (status, is_assumed)
    assert encounter.lateral_minimum_nm == pytest.approx(minimum_nm, nan_ok=True)
    assert encounter.is_separation_loss == pd.notna(encounter.loss_started_at) == (status == "loss")


def test_review_columns_describe_the_worst_time(encounters):
    head_on, graze = encounters.loc["ffff1"], encounters.loc["ffff2"]
    assert (head_on.sector_a_id, head_on.sector_b_id) == ("WEST", "EAST")
    assert [head_on.crossing_angle_deg, head_on.closure_rate_kt] == pytest.approx([180, 900], 1e-3)
    assert head_on.min_separation_ratio == pytest.approx(0.8 / 5, abs=1e-3)
    assert (graze.vertical_phase_a, graze.vertical_phase_b) == ("level", "climb")
    assert (graze.worst_at - NOON) / SECOND == pytest.approx(19, abs=0.1)
    assert graze.min_separation_ratio == pytest.approx(4.75 / 5, abs=0.01)


def test_attention_ranks_by_ratio_and_omits_adjacent_levels(built_workspace):
    items = run_query(
        built_workspace,
        "select flight_id[:5] as name, * from reporting.attention order by kind, severity desc",
    ).set_index("name")
    assert items.index.tolist() == ["ffff8", "ffff4", "ffff1", "ffff7", "ffff5", "ffff2"]
    assert items.loc["ffff8", "detail"].startswith("uncertain, 1.0 NM")
    assert items.loc["ffff4", "detail"] == "4.0 NM and 0 ft apart, 3 NM minimum assumed"


def test_rates_divide_encounters_by_flight_time_in_the_hour(built_workspace):
    rates = run_query(built_workspace, "from marts.sector_safety_rates")
    rates = rates.set_index(["sector_id", "hour_at"])
    # Each flight is tracked for 305 s before it passes the other, and for 295 s after.
    before, after = (rates.loc["NIGHT", MIDNIGHT + offset_s * SECOND] for offset_s in (-3600, 0))
    assert (before.flight_hours, before.loss_count) == (pytest.approx(2 * 303 / 3600), 0)
    assert after.losses_per_flight_hour == pytest.approx(3600 / (2 * 297))
    loss_counts = rates["loss_count"].groupby("sector_id").sum().to_dict()
    assert loss_counts == {"WEST": 1, "EAST": 1, "APP1": 1, "LOW": 0, "NIGHT": 1}
    unassessed = rates.query("not_assessed_count > 0")
    assert unassessed["losses_per_flight_hour"].isna().tolist() == [True]


def test_data_quality_measures_sampling_and_gaps(built_workspace):
    (cell,) = run_query(
        built_workspace, "from marts.data_quality where south_deg = 30"
    ).itertuples()
    assert (cell.west_deg, cell.layer, cell.report_count) == (0, "en route", 10)
    assert (cell.tracked_s, cell.gap_s, cell.mean_interval_s, cell.precise_s) == (800, 700, 100, 0)
    days = run_query(built_workspace, "from reporting.daily_data_quality order by day")
    assert days["supports_separation"].tolist() == ["yes", "yes", "no"]
    assert days["report_count"].sum() == len(make_tracks())


def test_build_and_status_say_what_the_tracks_can_answer(built_workspace, build_output):
    for output in (build_output, run_command(built_workspace, "status")):
        assert "Losses of separation: yes on 2024-03-01, 2024-03-02; 100%" in output
        assert "Losses of separation: no on 2024-03-05; 0%" in output
        assert "8, of which 4 lost separation, 1 uncertain, 1 not assessed and 1 judged" in output


def test_printed_settings_with_volumes_can_be_read_back(loaded_workspace):
    printed_settings = tomllib.loads(run_command(loaded_workspace, "settings"))
    assert Settings.from_mapping(printed_settings) == loaded_workspace.settings


def test_cookbook_queries_on_safety_return_rows(built_workspace):
    cookbook = (Path(__file__).parents[2] / "apps/dashboard/cookbook.md").read_text("utf-8")
    queries = re.findall(r"```sql([^`]*(?:encounters|data_quality)[^`]*)```", cookbook)
    assert len(queries) >= 3
    for query in queries:
        assert len(run_query(built_workspace, query)), query


@pytest.mark.parametrize(("page_name", "column"), [("quality", "Separation"), ("flight", "ratio")])
def test_page_shows_assessment(built_workspace, encounters, monkeypatch, page_name, column):
    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(built_workspace.path))
    page = AppTest.from_string(
        f"from apps.dashboard.pages.{page_name} import render_page; render_page()",
        default_timeout=60,
    )
    page.query_params.update(day="2024-03-01", flight=encounters.loc["ffff1", "flight_a_id"])
    page.run()
    assert not page.exception
    assert any(column in table.value for table in page.dataframe)


def make_intruders(tracks, seed, count):
    """Return `count` tracks, each crossing a random level flight of `tracks` at its level."""
    random = np.random.default_rng(seed)
    flights = tracks.groupby("icao24")
    is_level = flights["altitude"].diff(6).eq(0) & flights["altitude"].diff(-6).eq(0)
    is_continuous = flights["timestamp"].diff(6).eq(60 * SECOND)
    intruders = []
    candidates = tracks[is_level & is_continuous].sample(count, random_state=seed)
    for number, report in enumerate(candidates.itertuples()):
        speed_kt, lead_s = random.uniform(380, 500), random.uniform(100, 110)
        track_deg = report.track + random.uniform(30, 330)
        centre = move_position(
            (report.latitude, report.longitude), track_deg + 90, random.uniform(0, 4)
        )
        start = move_position(centre, track_deg + 180, speed_kt * lead_s / 3600)
        options = {"speed_kt": speed_kt, "altitude_ft": report.altitude}
        start_at = report.timestamp - lead_s * SECOND
        intruders.append(
            make_straight_track(f"ffff{number:02x}", start_at, start, track_deg, 210, **options)
        )
    return pd.concat(intruders)


@pytest.fixture(scope="module")
def swiss_encounters(real_data, tmp_path_factory):
    """Encounters by day of August 2018: the real day, then with intruders, then thinned."""
    directory = tmp_path_factory.mktemp("swiss_safety")
    (directory / SETTINGS_NAME).write_text("[tracks]\nmax_gap_s = 600\n")
    workspace = Workspace(directory)
    load_files(workspace, "tracks", [real_data / "swiss" / "tracks_2018-08-01.json.gz"])
    tracks = run_query(
        workspace,
        """
        select
            recorded_at as timestamp, icao24, callsign, latitude_deg as latitude,
            longitude_deg as longitude, altitude_ft as altitude, groundspeed_kt as groundspeed,
            track_deg as track, vertical_rate_fpm as vertical_rate
        from raw.track_points order by timestamp, icao24
        """,
    )
    report_numbers = tracks.groupby("icao24").cumcount()
    variants = [
        pd.concat([tracks, make_intruders(tracks, seed=1, count=40)]),
        *(tracks[report_numbers % (step_s // 10) == 0] for step_s in (60, 180, 300)),
    ]
    shifted_variants = (
        rows.assign(timestamp=rows["timestamp"] + day_count * DAY)
        for day_count, rows in enumerate(variants, 1)
    )
    load_rows(workspace, "tracks", pd.concat(shifted_variants))
    build_workspace(workspace, options=["--select", "+encounters"], quiet=True)
    rows = run_query(workspace, "from marts.encounters order by min_separation_ratio")
    return dict(list(rows.groupby(rows["day"].dt.day)))


def test_swiss_day_ranks_its_closest_pair_first(swiss_encounters):
    worst = swiss_encounters[1].iloc[0]
    assert abs(worst.worst_at - pd.Timestamp("2018-08-01 11:18:50")) < SECOND
    assert worst.worst_lateral_nm == pytest.approx(5.98, abs=0.05)


def test_every_loss_injected_into_swiss_day_is_found(swiss_encounters):
    losses = swiss_encounters[2].query("is_separation_loss")
    assert set(losses["flight_b_id"].str[:6]) == {f"ffff{number:02x}" for number in range(40)}


@pytest.mark.parametrize("day", [1, 3, 4, 5], ids=["10 s", "60 s", "180 s", "300 s"])
def test_swiss_day_has_no_loss_at_any_report_interval(swiss_encounters, day):
    assert not swiss_encounters[day]["is_separation_loss"].any()
