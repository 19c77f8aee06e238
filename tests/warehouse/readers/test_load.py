"""What is in force after loads and unloads, and what the commands report."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from apps.cli.main import app
from tests.support.input_files import fetch_rows, load_content
from tests.support.traffic import make_box_wkt, make_straight_track
from tests.support.workspaces import load_rows
from warehouse.demo.stand_in_sectors import load_stand_in_sectors
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files
from warehouse.readers.options import BoundingBox, TrackFilter
from warehouse.readers.unload import remove_loads
from warehouse.store.database import list_table_names

FLIGHT = make_straight_track("4b1815", "2024-03-01 12:00", (46, 7), 60, 1200)
CAPACITIES_CSV = "sector_id,window_min,max_entries\nA,60,40\nB,60,{}\n"
DEMAND_CSV = """flight_id,sector_id,entered_at,exited_at
F1,A,2024-03-01T10:00,2024-03-01T10:10
F1,B,2024-03-01T10:10,2024-03-01T10:20
"""


def fetch_all_tables(workspace):
    with workspace.connect() as connection:
        return {
            name: connection.execute(f"from {name} order by all").fetchall()
            for name in list_table_names(connection)
        }


def invoke_command(workspace, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "-w", str(workspace.path)])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("tracks", FLIGHT.to_csv(index=False) + "noon,4b1815,,46,7,35000\n"),
        ("capacities", CAPACITIES_CSV.format(30) + "A,60,40\n"),
        ("capacities", "sector_id,window_min,max_entries,weekdays\nA,60,1,Mon\n"),
    ],
    ids=["tracks", "capacities", "schedule"],
)
def test_repeated_load_changes_nothing(workspace, kind, content):
    load_content(workspace, kind, content)
    expected_tables = fetch_all_tables(workspace)
    report = load_content(workspace, kind, content)
    assert (report.file_count, report.new_file_count, report.load_ids) == (1, 0, [])
    assert fetch_all_tables(workspace) == expected_tables


def test_known_rows_survive_unloading_their_first_load(workspace):
    load_rows(workspace, "tracks", FLIGHT[:80])
    digests = fetch_rows(workspace, "from meta.day_digests")
    assert load_rows(workspace, "tracks", FLIGHT[:10]).known_count == 10
    assert fetch_rows(workspace, "from meta.day_digests") == digests
    report = load_rows(workspace, "tracks", FLIGHT[70:])
    assert (report.row_counts, report.known_count) == ({"tracks": 41}, 10)
    assert remove_loads(workspace, [1]) == 80
    assert fetch_rows(workspace, "select count(*) from raw.track_points") == [(10 + 51,)]
    assert fetch_rows(workspace, "from meta.day_digests") != digests


@pytest.mark.parametrize(("load_id", "expected_limit"), [(1, 35), (2, 30)])
def test_unload_command_leaves_other_version_whole(workspace, load_id, expected_limit):
    load_content(workspace, "capacities", CAPACITIES_CSV.format(30), "v1.csv")
    report = load_content(workspace, "capacities", CAPACITIES_CSV.format(35), "v2.csv")
    assert (report.row_counts, report.known_count, report.replaced_count) == (
        {"capacities": 1},
        1,
        1,
    )
    assert "v2.csv" in invoke_command(workspace, "unload")
    assert "Removed 2 rows" in invoke_command(workspace, "unload", load_id)
    query = "select sector_id, max_entries from raw.capacities order by all"
    assert fetch_rows(workspace, query) == [("A", 40), ("B", expected_limit)]
    with pytest.raises(SectorwiseError, match=f"no load {load_id}"):
        remove_loads(workspace, [load_id])


def test_reloaded_file_replaces_later_version(workspace):
    for limit, replaced_count in ((30, 0), (35, 1), (35, 0), (30, 1)):
        report = load_content(workspace, "capacities", CAPACITIES_CSV.format(limit))
        assert report.replaced_count == replaced_count
        assert fetch_rows(workspace, "select min(max_entries) from raw.capacities") == [(limit,)]


@pytest.mark.parametrize("invalid_text", ["F1,B,noon", ",B,2024-03-01T10:10", 'F1,"B,'])
def test_correction_with_rejected_row_keeps_complete_version(workspace, invalid_text):
    load_content(workspace, "demand", DEMAND_CSV)
    correction = DEMAND_CSV.replace("10:00", "09:55").replace("F1,B,2024-03-01T10:10", invalid_text)
    report = load_content(workspace, "demand", correction)
    assert fetch_rows(workspace, "select load_id from raw.demand") == [(1,), (1,)]
    assert "earlier rows stay in force for flight_id F1" in report.warnings[0]


def test_versions_in_one_command_replace_each_other(workspace, tmp_path):
    (tmp_path / "v1.csv").write_text(DEMAND_CSV)
    (tmp_path / "v2.csv").write_text(DEMAND_CSV.replace("T10", "T11"))
    report = load_files(workspace, "demand", [tmp_path / "v*.csv"])
    assert fetch_rows(workspace, "select hour(entered_at) from raw.demand") == [(11,), (11,)]
    assert "the last replaces the others" in report.warnings[0]


def test_real_sectors_replace_stand_ins_until_unloaded(workspace):
    load_rows(workspace, "tracks", FLIGHT)
    load_stand_in_sectors(workspace, 2, 1)
    sector = {"sector": "A", "fl_min": 0, "fl_max": 999, "wkt": make_box_wkt(7, 46, 8, 47)}
    assert load_rows(workspace, "sectors", [sector]).replaced_count == 6
    assert fetch_rows(workspace, "select sector_id from raw.sector_volumes") == [("A",)]
    remove_loads(workspace, [3])
    assert len(fetch_rows(workspace, "from raw.sector_volumes")) == 6


def make_flights(times, prefix=""):
    """Return rows that are valid both as plans and as demand: one flight at each of `times`."""
    row = dict.fromkeys(("sector_id", "callsign", "origin", "destination", "aircraft_type"), "A")
    row |= {"sequence": 1, "latitude": 46, "longitude": 7, "altitude_ft": 35_000}
    return [
        row
        | {"flight_id": f"{prefix}{index}", "entered_at": time, "exited_at": time, "over_at": time}
        for index, time in enumerate(times)
    ]


@pytest.mark.parametrize("kind", ["demand", "plans"])
def test_flight_ids_reused_on_next_day_are_refused(workspace, kind):
    evening, night, next_evening = "2024-03-01 22:00", "2024-03-02 03:00", "2024-03-02 21:30"
    load_rows(workspace, kind, make_flights([evening] * 20))
    with pytest.raises(SectorwiseError, match="same flight_id on 2024-03-01"):
        load_rows(workspace, kind, make_flights([next_evening] * 20))
    assert load_rows(workspace, kind, make_flights([evening] * 20)).known_count == 20
    assert (
        load_rows(workspace, kind, make_flights([next_evening, *[night] * 19])).replaced_count == 20
    )


def test_small_demand_over_plans_needs_demand_mode(workspace):
    load_rows(workspace, "plans", make_flights(["2024-03-01 10:00"] * 10))
    extra_flights = make_flights(["2024-03-01 11:00"] * 2, "X")
    with pytest.raises(SectorwiseError, match=r"2 flights.*10 planned flights.*--demand-mode add"):
        load_rows(workspace, "demand", extra_flights)
    for mode in ("add", "replace"):
        assert not load_rows(workspace, "demand", extra_flights, demand_mode=mode).warnings
        assert fetch_rows(workspace, "select distinct is_additional from raw.demand") == [
            (mode == "add",)
        ]


def test_hidden_demand_source_gives_warning(workspace):
    load_rows(workspace, "tracks", pd.concat(FLIGHT.assign(icao24=f"aaaaa{n}") for n in range(3)))
    (warning,) = load_rows(workspace, "plans", make_flights(["2024-03-01 10:00"])).warnings
    assert "1 planned flights, and not the 3 tracked aircraft" in warning
    (warning,) = load_rows(workspace, "demand", make_flights(["2024-03-01 10:00"], "X")).warnings
    assert "loaded as demand, and not the 1 planned flights" in warning


def test_contradictory_capacities_are_refused(workspace):
    with pytest.raises(SectorwiseError, match="different rows for sector_id A"):
        load_content(workspace, "capacities", CAPACITIES_CSV.format(30) + "A,60,41\n")


@pytest.mark.parametrize("has_database", [False, True])
def test_dry_run_prints_same_report_and_stores_nothing(workspace, tmp_path, has_database):
    path = tmp_path / "a.csv"
    path.write_text(FLIGHT.assign(squawk=1000).to_csv(index=False) + "noon,4b1815,,46,7,35000\n")
    expected_tables = fetch_all_tables(workspace)
    if not has_database:
        workspace.database.unlink()
    dry_output = invoke_command(workspace, "load", "tracks", path, "--dry-run")
    assert workspace.database.exists() == has_database
    assert fetch_all_tables(workspace.create()) == expected_tables
    output = invoke_command(workspace, "load", "tracks", path)
    for expected_line in (
        "Read 122 rows: 121 stored, 0 already known, 1 rejected.",
        "Ignored columns: squawk.",
        "2024-03-01 12:00:00 to 2024-03-01 12:20:00",
        "35000 to 35000",
    ):
        assert expected_line in dry_output and expected_line in output


def test_track_filter_options_exclude_and_count_rows(workspace, tmp_path):
    FLIGHT.to_csv(path := tmp_path / "a.csv", index=False)
    options = ["--bbox", "-10,40,8,50", "--from", "2024-03-01T12:01", "--to", "2024-03-02"]
    output = invoke_command(workspace, "load", "tracks", path, *options)
    expected_count = (FLIGHT["longitude"][6:] <= 8).sum()
    assert (
        f"{expected_count} stored, 0 already known, 0 rejected, {121 - expected_count} out"
        in output
    )


def test_bounding_box_may_cross_date_line(workspace):
    track = make_straight_track("4b1815", "2024-03-01 12:00", (0, 178), 90, 1920, step_s=240)
    track_filter = TrackFilter(BoundingBox.from_text("179.2,-1,-179.2,1"))
    assert load_rows(workspace, "tracks", track, track_filter=track_filter).row_counts == {
        "tracks": 3
    }
    with pytest.raises(SectorwiseError, match="WEST,SOUTH,EAST,NORTH"):
        BoundingBox.from_text("5,48,10,45")
