"""SCAT flights and airspace."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files


def format_timestamp(minute):
    return f"2017-01-10T08:{minute:02}:00"


def make_prediction(minute):
    fixes = [("ALPHA", "RP", 200, "F"), ("5901N01701E", "DUMMY_1", 4000, "A")]
    keys = ("fix_name", "fix_kind", "afl_value", "afl_unit")
    route = [
        dict(zip(keys, fix, strict=True))
        | {"lat": 58 + index, "lon": 17, "eto": format_timestamp(20 + index)}
        for index, fix in enumerate(fixes)
    ]
    return {"time_stamp": format_timestamp(minute), "route": route}


PLOT = {
    "time_of_track": format_timestamp(10) + ".250000",
    "I062/105": {"lat": 57.5, "lon": 16.0},
    "I062/136": {"measured_flight_level": 200.25},
    "I062/185": {"vx": -120.0, "vy": 160.0},
    "I062/220": {"rocd": -500.0},
    "I062/380": None,
}
LEVEL = {"cfl": 200, "cfl_unit": "F"}
FLIGHT = {
    "centre_ctrl": [],
    "id": 7,
    "plots": [PLOT, {"time_of_track": format_timestamp(11), "I062/105": PLOT["I062/105"]}],
    "predicted_trajectory": [make_prediction(minute) for minute in (10, 11, 13)],
    "fpl": {
        "fpl_base": [
            {"time_stamp": format_timestamp(0), "callsign": "SAS1", "adep": "EKCH", "ades": "ESSA"}
        ],
        "fpl_dep": [
            {"time_stamp": format_timestamp(0), "iobt": format_timestamp(1)},
            {"time_stamp": format_timestamp(2), "iobt": format_timestamp(5)},
        ],
        "fpl_plan_update": [
            {"time_stamp": format_timestamp(0), "icao_route": "ZULU N1 ALPHA"},
            {"time_stamp": format_timestamp(12), "icao_route": "ZULU 5730N01600E DCT ALPHA"},
            {
                "time_stamp": format_timestamp(14),
                "icao_route": "ZULU 5730N01600E DCT 5735N01605E DCT ALPHA",
            },
        ],
        "fpl_clearance": [
            {"time_stamp": format_timestamp(0), "cfl": None},
            {"time_stamp": format_timestamp(6)} | LEVEL,
            {
                "time_stamp": format_timestamp(7),
                "assigned_speed_val": 0.76,
                "assigned_speed_unit": "MACH",
            }
            | LEVEL,
            {"time_stamp": format_timestamp(8), "cfl": 4000, "cfl_unit": "A"},
        ],
    },
}
SQUARE = [{"lat": lat, "lon": lon} for lat, lon in ((57, 15), (57, 17), (59, 17), (59, 15))]
AIRSPACE = [
    {
        "centre_id": index,
        "name": centre,
        "points": [],
        "sectors": [
            {"name": name, "volumes": [{"min_alt": 9500, "max_alt": 66_000, "coordinates": SQUARE}]}
            for name in names
        ],
    }
    for index, (centre, names) in enumerate({"ESMM": "KW", "ESOS": "K"}.items())
]


@pytest.fixture
def week(tmp_path):
    (directory := tmp_path / "week").mkdir()
    for name, document in {"7": FLIGHT, "airspace": AIRSPACE, "grib_meteo": [{"alt": 50}]}.items():
        (directory / f"{name}.json").write_text(json.dumps(document))
    return directory


@pytest.mark.parametrize("kind", ["tracks", "plans", "clearances"])
def test_week_loads_every_table_under_any_kind(workspace, week, kind):
    report = load_files(workspace, kind, [week])
    assert report.row_counts == {"tracks": 1, "plans": 4, "clearances": 5, "sectors": 3}
    assert report.rejected_counts == {"altitude is missing": 1}


def test_values_are_converted_to_stored_units(workspace, week):
    load_files(workspace, "tracks", [week])
    (point,) = run_query(workspace, "from raw.track_points").itertuples()
    assert (point.altitude_ft, point.callsign, point.vertical_rate_fpm) == (20_025, "SAS1", -500)
    # A 3-4-5 triangle of 200 m/s, to the north-west.
    assert (point.groundspeed_kt, point.track_deg) == pytest.approx((388.77, 323.13), abs=0.01)

    plan = run_query(workspace, "from raw.plan_points order by known_at, sequence")
    assert plan.known_at.dt.minute.tolist() == [10, 10, 13, 13]
    assert plan.altitude_ft.tolist() == [20_000, 4000] * 2
    assert plan.waypoint.fillna("").tolist() == ["ALPHA", ""] * 2
    assert (plan.off_block_at - plan.initial_off_block_at == pd.Timedelta(minutes=4)).all()

    clearances_query = (
        "select minute(issued_at), kind, value, ifnull(unit, '') from raw.clearances order by all"
    )
    assert run_query(workspace, clearances_query).to_numpy().tolist() == [
        [6, "level", "200", "fl"],
        [7, "speed", "0.76", "mach"],
        [8, "level", "4000", "ft"],
        [8, "speed", "cancel", ""],
        [12, "direct", "ALPHA", ""],
    ]

    sectors = run_query(workspace, "from raw.sector_volumes order by sector_id")
    assert sectors.sector_id.tolist() == ["ESMM-K", "ESOS-K", "W"]
    assert set(zip(sectors.fl_min, sectors.fl_max, strict=True)) == {(95, 660)}


def test_unexpected_structure_is_refused(workspace, week):
    (week / "7.json").write_text(json.dumps(FLIGHT | {"fpl": {"fpl_base": [{}]}}))
    with pytest.raises(SectorwiseError, match=r"SCAT flight \('time_stamp' is missing"):
        load_files(workspace, "tracks", [week])


def test_zipped_week_equals_loose_files(workspace, week):
    archive = shutil.make_archive(week.parent / "scat", "zip", week.parent, week.name)
    counts = load_files(workspace, "tracks", [archive]).row_counts
    assert counts == {"tracks": 1, "plans": 4, "clearances": 5, "sectors": 3}
    assert not any(load_files(workspace, "tracks", [week]).row_counts.values())


def test_damaged_zip_is_refused(workspace, week):
    archive = Path(shutil.make_archive(week.parent / "scat", "zip", week))
    content = bytearray(archive.read_bytes())
    content[content.index(b"7.json") + 40] ^= 0xFF
    archive.write_bytes(content)
    with pytest.raises(SectorwiseError, match=r"7\.json in it cannot be read"):
        load_files(workspace, "tracks", [archive])
