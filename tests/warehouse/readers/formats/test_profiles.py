"""so6, ALL_FT+ and the R&D archive."""

import gzip

import pandas as pd
import pytest

from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files

SO6 = """\
LSZH_!AbCd LSZH GCLP A320 235000 235800 14 150 0 EDW20 240301 240301 2847.5 513 2820 480 77 1 35 0
!AbCd_ROLSA LSZH GCLP A320 235800 001000 150 330 0 EDW20 240301 240302 2820 480 2760 -30 77 2 99 0
"""
POINTS_QUERY = (
    "select * exclude (load_id) from raw.plan_points order by flight_id, version, sequence"
)


def load_plan_file(workspace, directory, name, text, kind="plans"):
    (directory / name).write_text(text, newline="")
    report = load_files(workspace, kind, [directory / name])
    return run_query(workspace, POINTS_QUERY), report.rejected_counts


def test_so6_segments_become_points(workspace, tmp_path):
    points, _ = load_plan_file(workspace, tmp_path, "20240301_m1.so6", SO6)
    assert points.latitude_deg.tolist() == pytest.approx([47 + 27.5 / 60, 47, 46])
    assert points.longitude_deg.tolist() == pytest.approx([8.55, 8, -0.5])
    assert points.altitude_ft.tolist() == [1400, 15_000, 33_000]
    assert points.waypoint.fillna("").tolist() == ["LSZH", "", "ROLSA"]
    assert points.over_at.iloc[-1] == pd.Timestamp("2024-03-02 00:10")
    labels = points[["flight_id", "callsign", "origin", "destination", "aircraft_type"]]
    assert labels.drop_duplicates().to_numpy().tolist() == [["77", "EDW20", "LSZH", "GCLP", "A320"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SO6.replace("\n", "\r\n\r\n"),
        SO6.replace(" ", "\t"),
        "".join(reversed(SO6.splitlines(keepends=True))),
        SO6.replace("240302", "240301"),
        SO6.replace(" 001000 ", " 1000 "),
        SO6 + SO6,
    ],
    ids=["windows", "tabs", "reversed", "date not rolled", "zeros lost", "twice"],
)
def test_so6_variant_gives_same_points(workspace, tmp_path, text):
    clean_points, _ = load_plan_file(workspace, tmp_path, "day.so6", SO6)
    other_points, rejected_counts = load_plan_file(workspace, tmp_path, "variant.so6", text)
    pd.testing.assert_frame_equal(other_points, clean_points)
    assert not rejected_counts


@pytest.mark.parametrize(
    ("name", "kind", "version"),
    [
        ("day_m1.so6", "plans", "filed"),
        ("day_M2.so6", "plans", "regulated"),
        ("20240301m3.so6", "plans", "flown"),
        ("day_m3.so6", "tracks", "flown"),
        ("form3.so6", "plans", "filed"),
        ("day.so6", "tracks", "flown"),
    ],
)
def test_so6_version_comes_from_name_or_kind(workspace, tmp_path, name, kind, version):
    points, _ = load_plan_file(workspace, tmp_path, name, SO6, kind)
    assert set(points.version) == {version}


def test_so6_without_version_does_not_replace_filed_plan(workspace, tmp_path):
    load_plan_file(workspace, tmp_path, "day_m1.so6", SO6)
    with pytest.raises(SectorwiseError, match=r"flight 77.*--plan-version"):
        load_plan_file(workspace, tmp_path, "day.so6", SO6.replace(" 330 ", " 350 "))
    load_files(workspace, "plans", [tmp_path / "day.so6"], plan_version="flown")
    assert set(run_query(workspace, POINTS_QUERY).version) == {"filed", "flown"}


def test_so6_no_point_is_not_waypoint(workspace, tmp_path):
    points, _ = load_plan_file(workspace, tmp_path, "day.so6", SO6.replace("!AbCd", "NO_POINT"))
    assert points.waypoint.fillna("").tolist() == ["LSZH", "", "ROLSA"]


def test_filed_so6_is_refused_as_tracks(workspace, tmp_path):
    with pytest.raises(SectorwiseError, match="load it as plans"):
        load_plan_file(workspace, tmp_path, "day_m1.so6", SO6, "tracks")


def test_invalid_so6_lines_are_rejected(workspace, tmp_path):
    text = SO6 + SO6.replace(" 77 ", " 78 ").replace("235000", "256100")[:-30]
    points, rejected_counts = load_plan_file(workspace, tmp_path, "day.so6", text)
    assert len(points) == 3
    assert rejected_counts == {
        "segment has a date or time that is not YYMMDD HHMMSS": 1,
        "segment lacks its 20 fields": 1,
    }


def make_all_ft_line(ifps_id, slot="", field_numbers=(86, 100, 114), exemption="NEXE"):
    def make_profile(hour):
        return (
            f"20240301{hour}1000:SBGR:DCT:25:0:A:232600S0462830W::Y "
            f"20240301{hour}4000::DCT:350:300:V:201500S0440000W:40:Y"
        )

    values = {1: "SBGR", 2: "LPPT", 3: "TAP82", 5: "A339", 6: "20240301120000", 7: ifps_id}
    values |= {8: "20240301093000", 17: slot, 18: "20240301100000"}
    values |= {12: "NEXE", 13: exemption}
    values |= zip(field_numbers, map(make_profile, (10, 11 if slot else 10, 12)), strict=True)
    return ";".join(values.get(field_number, "") for field_number in range(1, 182)) + "\n"


def test_all_ft_gives_regulated_version_only_with_slot(workspace, tmp_path):
    text = "4\n" + make_all_ft_line("AA1", "20240301110000") + make_all_ft_line("AA2")
    points, rejected_counts = load_plan_file(
        workspace, tmp_path, "day.ALL_FT+", text + make_all_ft_line("AA3")[:300]
    )
    first_points = points[points.sequence == 1]
    assert list(
        zip(
            first_points.flight_id,
            first_points.version,
            first_points.off_block_at.dt.hour,
            strict=True,
        )
    ) == [
        ("AA1", "filed", 10),
        ("AA1", "flown", 12),
        ("AA1", "regulated", 11),
        ("AA2", "filed", 10),
        ("AA2", "flown", 12),
    ]
    assert points.latitude_deg[:2].tolist() == pytest.approx([-23 - 26 / 60, -20.25])
    assert points.longitude_deg[:2].tolist() == pytest.approx([-46.475, -44])
    assert points.altitude_ft[:2].tolist() == [2500, 35_000]
    assert set(points.initial_off_block_at) == {pd.Timestamp("2024-03-01 09:30")}
    assert rejected_counts == {"line ends before its profiles do": 1}


@pytest.mark.parametrize(
    ("format_version", "field_numbers"),
    [(2, (84, 96, 108)), (3, (86, 100, 114)), (6, (86, 100, 114)), (8, (86, 102, 118))],
)
def test_all_ft_version_selects_profile_fields(workspace, tmp_path, format_version, field_numbers):
    lines = [
        make_all_ft_line(ifps_id, "20240301110000", field_numbers, exemption)
        for ifps_id, exemption in (("AA1", "NEXE"), ("AA2", "LONG"))
    ]
    points, _ = load_plan_file(
        workspace, tmp_path, "day.ALL_FT+", f"{format_version}\n{''.join(lines)}"
    )
    assert points.over_at.dt.hour[points.sequence == 1].tolist() == [10, 12, 11] * 2
    assert points.exempt.tolist() == [False] * 6 + [True] * 6


@pytest.mark.parametrize("format_version", [1, 7, 9])
def test_unknown_all_ft_version_is_refused(workspace, tmp_path, format_version):
    with pytest.raises(SectorwiseError, match=f"version {format_version};"):
        load_plan_file(
            workspace, tmp_path, "day.ALL_FT+", f"{format_version}\n" + make_all_ft_line("AA1")
        )


@pytest.fixture
def archive(tmp_path):
    header = "ECTRL ID,Sequence Number,Time Over,Flight Level,Latitude,Longitude\n"
    points = header + "5,0,01-03-2024 {0}:00:00,0,47.5,8.5\n5,1,01-03-2024 {0}:30:00,310,46,5\n"
    files = {
        "Flights": '"ECTRL ID","ADEP","ADES","FILED OFF BLOCK TIME","ACTUAL OFF BLOCK TIME",'
        '"AC Type"\n"5","LSZH","LEMD","01-03-2024 10:00:00","01-03-2024 11:00:00","BCS3"\n',
        "Flight_Points_Filed": points.format(10),
        "Flight_Points_Actual": points.format(11) + "5,2,01-03-2024 11:40:00,310,,\n",
        "Flight_FIRs_Actual": "ECTRL ID,Sequence Number,FIR ID,Entry Time,Exit Time\n5,0,LS,,\n",
    }
    (directory := tmp_path / "202403").mkdir()
    for name, text in files.items():
        (directory / f"{name}_20240301_20240331.csv.gz").write_bytes(gzip.compress(text.encode()))
    (directory / "Flights_20240601_20240630.txt").write_text(
        files["Flights"].replace("LEMD", "KJFK")
    )
    return directory


@pytest.mark.parametrize("pattern", ["*.gz", "Flights_202403*", "Flight_Points_*"])
def test_rnd_archive_file_loads_its_companions(workspace, archive, pattern):
    report = load_files(workspace, "plans", [archive / pattern])
    points = run_query(workspace, POINTS_QUERY)
    assert report.rejected_counts == {"latitude is missing": 1}
    assert points.version.tolist() == ["filed", "filed", "flown", "flown"]
    assert points.altitude_ft.tolist() == [0, 31_000] * 2
    assert points.off_block_at.dt.hour.tolist() == [10, 10, 11, 11]
    assert points.over_at.iloc[-1] == pd.Timestamp("2024-03-01 11:30")
    assert set(points.destination) == {"LEMD"}


def test_rnd_flights_without_points_are_refused(workspace, archive):
    with pytest.raises(SectorwiseError, match="Flight_Points"):
        load_files(workspace, "plans", [archive / "Flights_202406*"])


def test_real_all_ft_point_counts_match_count_fields(workspace, real_data):
    paths = sorted((real_data / "formats").glob("*.ALL_FT+"))
    assert not load_files(workspace, "plans", paths).rejected_counts
    counts = run_query(workspace, POINTS_QUERY).groupby(["flight_id", "version"]).size()
    flights = [line.split(";") for path in paths for line in path.read_text().splitlines()[1:]]
    assert len(flights) == 12
    assert run_query(workspace, POINTS_QUERY).query("exempt").flight_id.nunique() == 4
    for fields in flights:
        for version, field_number in (("filed", 84), ("flown", 112)):
            stated_count = int(fields[field_number] or len(fields[field_number + 1].split()))
            assert counts[fields[6], version] == stated_count


def test_real_so6_starts_at_schiphol(workspace, real_data):
    load_files(workspace, "plans", [real_data / "formats" / "test.so6"])
    points = run_query(workspace, POINTS_QUERY)
    assert len(points) == 4
    assert (points.latitude_deg[0], points.longitude_deg[0]) == pytest.approx(
        (52.31, 4.76), abs=0.01
    )
