"""Track, visit and encounter models, built on the synthetic traffic of `planted`."""

import inspect
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from apps.dashboard.navigation import PAGES
from tests.dbt_project import planted
from tests.dbt_project.planted import MIDNIGHT, NOON, SECOND
from tests.support.traffic import GEOD
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.build.partition_tasks import INPUT_TAG, OUTPUT_TAG, SOURCE_TABLES
from warehouse.store.dbt_project import PACKAGE_DIRECTORY
from warehouse.store.workspace import SETTINGS_NAME, Workspace

BUILT_SCHEMAS = "('staging', 'intermediate', 'marts', 'features', 'reporting')"


def create_workspace_with_airspace(directory):
    """Create a workspace in `directory` with the synthetic sectors and configurations."""
    workspace = Workspace(directory).create()
    # The planted coverage gap of 210 s must not be interpolated.
    (workspace.path / SETTINGS_NAME).write_text("[tracks]\nmax_gap_s = 120\n")
    load_rows(workspace, "sectors", planted.make_sectors())
    load_rows(workspace, "configurations", planted.make_configurations())
    return workspace


@pytest.fixture(scope="module")
def built_workspace(tmp_path_factory):
    """A workspace built and tested by plain dbt, from another directory and time zone."""
    workspace = create_workspace_with_airspace(tmp_path_factory.mktemp("planted"))
    load_rows(workspace, "tracks", planted.make_tracks())
    (workspace.path / "models" / "user_model.sql").write_text("from {{ ref('flights') }}")
    directory_options = ["--project-dir", workspace.path, "--profiles-dir", workspace.path]
    subprocess.run(
        [Path(sys.executable).with_name("dbt"), "build", "--quiet", *directory_options],
        cwd=workspace.path.parent,
        env=os.environ | {"TZ": "Pacific/Auckland"},
        check=True,
    )
    return workspace


def read_encounter(workspace, name):
    """Return the only encounter of the pair `name`."""
    (row,) = run_query(
        workspace, f"from marts.encounters where flight_a_id like '{name}a%'"
    ).itertuples()
    return row


def read_visits(workspace, icao24, origin_at=NOON, table="sector_visits"):
    """Return an aircraft's visits as (sector_id, entry, exit), in seconds after `origin_at`."""
    rows = run_query(
        workspace, f"from marts.{table} where flight_id like '{icao24}%' order by entered_at"
    )
    return [
        (
            row.sector_id,
            round((row.entered_at - origin_at) / SECOND),
            round((row.exited_at - origin_at) / SECOND),
        )
        for row in rows.itertuples()
    ]


@pytest.mark.parametrize(
    ("name", "miss_nm", "meet_at"),
    [
        pytest.param("aaaa1", 4.9, NOON, id="only between two samples"),
        pytest.param("aaaa3", 2, NOON, id="1000 ft above FL410"),
        pytest.param("aaaa5", 0.5, NOON, id="clocks 3 s apart"),
        pytest.param("aaaa6", 3, NOON, id="across the date line"),
        pytest.param("aaaa7", 3, MIDNIGHT + 2 * SECOND, id="across midnight"),
    ],
)
def test_head_on_pair_loses_separation_at_computed_times(built_workspace, name, miss_nm, meet_at):
    encounter = read_encounter(built_workspace, name)
    half_s = math.sqrt(5**2 - miss_nm**2) / 0.25
    assert encounter.is_separation_loss
    assert encounter.lateral_nm == pytest.approx(miss_nm, abs=0.002)
    timestamps = [encounter.loss_started_at, encounter.closest_at, encounter.loss_ended_at]
    assert [(timestamp - meet_at) / SECOND for timestamp in timestamps] == pytest.approx(
        [-half_s, 0, half_s], abs=0.1
    )


def test_separation_loss_can_start_after_closest_approach(built_workspace):
    encounter = read_encounter(built_workspace, "aaaa2")
    assert encounter.vertical_ft == pytest.approx(1500, abs=5)
    assert (encounter.loss_started_at - NOON) / SECOND == pytest.approx(700 / 50, abs=0.1)
    assert (encounter.loss_ended_at - NOON) / SECOND == pytest.approx(math.sqrt(24) / 0.25, abs=0.1)


@pytest.mark.parametrize("name", ["aaaa4", "aaaa8"], ids=["jitter at FL410", "terminal"])
def test_altitude_noise_and_terminal_traffic_are_not_losses(built_workspace, name):
    assert not read_encounter(built_workspace, name).is_separation_loss


def test_duplicate_tracks_are_one_flight_but_parallel_flights_are_a_loss(built_workspace):
    assert len(run_query(built_workspace, "from marts.flights where icao24 like 'aaaa9%'")) == 1
    abreast = read_encounter(built_workspace, "aaaa0")
    assert (abreast.is_same_aircraft, abreast.is_separation_loss) == (False, True)


def test_flights_are_split_and_labelled_despite_label_errors(built_workspace):
    flights = run_query(built_workspace, "from marts.flights").set_index("flight_id")
    assert flights.loc[
        "040123-20240301-120000", ["icao24", "callsign", "point_count"]
    ].tolist() == [
        "040123",
        "SWR12",
        61,
    ]
    assert pd.isna(flights.loc["c00000-20240301-120000", "callsign"])
    counts = flights["icao24"].value_counts()
    assert flights.loc["c00003-20240301-120000", ["callsign", "point_count"]].tolist() == [
        "RIGHT1",
        122,
    ]
    # Only aircraft that landed in between have two: not those with a gap, or over midnight.
    assert counts[counts > 1].to_dict() == {"c00002": 2, "c00004": 2}


def test_dropped_reports_are_counted_by_reason(built_workspace):
    dropped = run_query(built_workspace, "from marts.dropped_reports").set_index("drop_reason")[
        "report_count"
    ]
    assert dropped.to_dict() == {
        "duplicate": 3,
        "spike": 4,
        "stale": 6,
        "ground": 21,
        "duplicate_identity": 31,
    }
    clean_points = run_query(
        built_workspace, "from marts.track_points where flight_id like 'c00001%'"
    )
    assert set(clean_points["altitude_ft"]) == {35_000}


@pytest.mark.parametrize(
    ("icao24", "expected"),
    [
        pytest.param("d00001", [("RING", 105, 605), ("RING", 1105, 1605)], id="hole"),
        pytest.param("d00002", [("LOW", 105, 1250), ("HIGH", 1250, 1605)], id="stepped floor"),
        pytest.param(
            "d00003", [("DATELINE", 105, 1105), ("OVERLAP", 355, 555)], id="date line, overlap"
        ),
        pytest.param("d00006", [("HIGH", 105, 605), ("LOW", 605, 1605)], id="jitter on a floor"),
        pytest.param(
            "d00005", [("WEST", 105, 190), ("WEST", 400, 605), ("EAST", 605, 1105)], id="gap"
        ),
    ],
)
def test_sector_visits_match_geometric_crossing_times(built_workspace, icao24, expected):
    assert read_visits(built_workspace, icao24) == expected


def test_visits_span_midnight_and_split_at_configuration_change(built_workspace):
    assert read_visits(built_workspace, "d00004", MIDNIGHT) == [
        ("WEST", -295, 205),
        ("EAST", 205, 705),
    ]
    open_visits = read_visits(built_workspace, "d00004", MIDNIGHT, "open_sector_visits")
    assert open_visits == [("BOTH", -295, 300), ("EAST", 300, 705)]


def test_coverage_gap_and_sector_split_are_not_entries(built_workspace):
    counts = run_query(built_workspace, "from marts.sector_occupancy").groupby("sector_id")
    assert counts["entry_count"].sum()[["BOTH", "EAST", "RING"]].tolist() == [2, 0, 2]
    # In RING from 105 to 605 s and from 1,105 to 1,605 s: minutes 2 to 10, and 19 to 26.
    assert counts["occupancy"].sum()["RING"] == 9 + 8
    windows = run_query(
        built_workspace,
        "from marts.sector_entry_counts where sector_id = 'RING' and entry_count > 0",
    )
    assert sorted(windows["starts_at"].dt.strftime("%H:%M")) == ["11:20", "11:40", "12:00"]


def test_resampling_does_not_interpolate_across_gaps(built_workspace):
    points = run_query(
        built_workspace, "from marts.resampled_points where flight_id like 'd00005%'"
    )
    elapsed_s = (points["sampled_at"] - NOON) / SECOND
    assert sorted(elapsed_s) == [*range(0, 181, 30), *range(420, 1291, 30)]
    assert points["longitude_deg"].to_numpy() == pytest.approx(49.79 + elapsed_s / 500)


def test_actions_agree_with_geodesics(built_workspace):
    (row,) = run_query(
        built_workspace, "from features.entry_exit_actions where sector_id = 'ACT'"
    ).itertuples()
    bearing_deg, _, chord_m = GEOD.inv(60, 0, 61, row.exit_latitude_deg)
    assert row.course_change_deg == pytest.approx(bearing_deg - 90, abs=0.01)
    speed_rate_mps2 = 2 * (chord_m / row.duration_s - 432.8 * 1852 / 3600) / row.duration_s
    assert row.speed_rate_mps2 == pytest.approx(speed_rate_mps2, abs=1e-4)
    assert row.vertical_rate_fpm == pytest.approx(300 * (1 - 45 / row.duration_s))
    assert (row.speed_action, row.vertical_action, row.course_action) == (1, 1, 1)
    dropped = run_query(built_workspace, "from marts.dropped_visits where sector_id = 'ACT'")
    assert dropped["drop_reason"].tolist() == ["holding"]


def test_user_model_can_ref_package_model(built_workspace):
    assert_frame_equal(
        run_query(built_workspace, "from user_model order by all"),
        run_query(built_workspace, "from marts.flights order by all"),
    )


def test_every_column_has_description_and_comment(built_workspace):
    described_columns = {
        (model["name"], column["name"])
        for path in PACKAGE_DIRECTORY.glob("models/**/*.yml")
        for model in yaml.safe_load(path.read_text()).get("models", [])
        for column in model["columns"]
        if column["description"]
    }
    columns = run_query(
        built_workspace, f"from duckdb_columns() where schema_name in {BUILT_SCHEMAS}"
    )
    assert set(zip(columns["table_name"], columns["column_name"], strict=True)) == described_columns
    assert columns["comment"].str.len().gt(3).all()
    sources = run_query(
        built_workspace, "from duckdb_columns() where schema_name in ('raw', 'results')"
    )
    assert sources.loc[sources["comment"].isna(), ["table_name", "column_name"]].empty


def test_page_exposures_list_every_queried_table(built_workspace):
    exposures = json.loads((built_workspace.path / "target" / "manifest.json").read_text())[
        "exposures"
    ]
    for page in PAGES:
        exposure = exposures[f"exposure.sectorwise.{page.name}_page"]
        parents = {node.rpartition(".")[2] for node in exposure["depends_on"]["nodes"]}
        referenced_tables = re.findall(
            r"(?:from|join) (?:marts|features|reporting|results|raw)\.(\w+)",
            inspect.getsource(inspect.getmodule(page.render)),
        )
        assert set(referenced_tables) <= parents, page.title


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_incremental_builds_equal_full_build(built_workspace, tmp_path, order):
    workspace = create_workspace_with_airspace(tmp_path)
    tracks = planted.make_tracks().sample(frac=1, random_state=0)
    for _, day in list(tracks.groupby(tracks["timestamp"] >= MIDNIGHT))[::order]:
        load_rows(workspace, "tracks", day)
        assert build_workspace(workspace, quiet=True)
    assert not build_workspace(workspace)

    tables = run_query(
        built_workspace, f"from information_schema.tables where table_schema in {BUILT_SCHEMAS}"
    )
    for name in tables["table_schema"] + "." + tables["table_name"]:
        query = f"from {name} order by all"
        assert_frame_equal(run_query(workspace, query), run_query(built_workspace, query), obj=name)


def test_dask_workers_receive_every_relation_that_they_read(built_workspace):
    manifest = json.loads((built_workspace.path / "target" / "manifest.json").read_text())
    nodes, parent_ids = manifest["nodes"] | manifest["sources"], manifest["parent_map"]

    def find_ancestors(node_ids):
        return set(node_ids).union(*(find_ancestors(parent_ids[key]) for key in node_ids))

    input_ids, output_ids = (
        {key for key, node in nodes.items() if key.startswith("model.") and tag in node["tags"]}
        for tag in (INPUT_TAG, OUTPUT_TAG)
    )
    excluded_ids = find_ancestors(input_ids)
    worker_ids = {key for key in find_ancestors(output_ids) - excluded_ids if "source." not in key}
    external_ids = {parent for key in worker_ids for parent in parent_ids[key]} - worker_ids
    relations = {f"{nodes[key]['schema']}.{nodes[key]['name']}" for key in external_ids - input_ids}
    assert relations == set(SOURCE_TABLES)
