"""OpenSky and Flightradar24."""

import gzip
import json
from datetime import datetime

import pytest

from tests.support.input_files import fetch_rows, load_content, make_tar
from warehouse.readers.load import load_files

POINTS_QUERY = """
    select
        recorded_at, coalesce(icao24, aircraft_key), callsign, latitude_deg, longitude_deg,
        altitude_ft, groundspeed_kt, track_deg, vertical_rate_fpm, on_ground
    from raw.track_points order by recorded_at
"""
EXPECTED_POINT = (
    datetime(2024, 3, 1, 12),
    "040123",
    "SWR12",
    46.5,
    7.25,
    35_000,
    450,
    90,
    -1000,
    False,
)
OPENSKY_CSV = (
    b"time,icao24,lat,lon,velocity,heading,vertrate,callsign,onground,baroaltitude,lastposupdate\n"
    b"1709294402,040123,46.5,7.25,231.5,90,-5.08,SWR12   ,FALSE,10668,1709294400.0\n"
)
OPENSKY_STATE = [
    "040123",
    "SWR12   ",
    "Ethiopia",
    1709294400,
    1709294401,
    7.25,
    46.5,
    10668,
    False,
    231.5,
    90,
    -5.08,
    None,
]
OPENSKY_RESPONSE = {"time": 1709294402, "states": [OPENSKY_STATE]}
OPENSKY_FILES = {
    "states.csv": OPENSKY_CSV,
    "states.csv.tar": make_tar(
        {
            "README.txt": b"States",
            "LICENSE.txt": b"Terms",
            ".2024-03-01/states.csv.gz": gzip.compress(OPENSKY_CSV),
        }
    ),
    "indented.json": json.dumps(OPENSKY_RESPONSE, indent=2),
    "polled.jsonl": '{"time": 1709294390, "states": null}\n' + json.dumps(OPENSKY_RESPONSE),
}


@pytest.mark.parametrize("name", OPENSKY_FILES)
def test_opensky_converts_units_and_dates_by_position(workspace, name):
    load_content(workspace, "tracks", OPENSKY_FILES[name], name)
    assert fetch_rows(workspace, POINTS_QUERY) == [EXPECTED_POINT]
    assert fetch_rows(workspace, "select position_age_s from raw.track_points") == [(2,)]


def test_flightradar24_csv_is_one_aircraft_despite_missing_callsign(workspace):
    content = (
        "Timestamp,UTC,Callsign,Position,Altitude,Speed,Direction\n"
        '1709280000,2024-03-01T08:00:00Z,,"47.45,8.56",0,12,280\n'
        '1709280060,2024-03-01T08:01:00Z,SWR12,"47.46,-8.5",3000,180,275\n'
    )
    load_content(workspace, "tracks", content)
    assert [point[1:] for point in fetch_rows(workspace, POINTS_QUERY)] == [
        ("swr12", None, 47.45, 8.56, 0, 12, 280, None, True),
        ("swr12", "SWR12", 47.46, -8.5, 3000, 180, 275, None, False),
    ]


def test_flightradar24_playback_gives_address_and_vertical_rate(workspace):
    point = {"timestamp": 1709294400, "latitude": 46.5, "longitude": 7.25, "heading": 90}
    point |= {"altitude": {"feet": 35_000}, "speed": {"kts": 450}, "verticalSpeed": {"fpm": -1000}}
    flight = {
        "identification": {"id": "1", "callsign": "SWR12"},
        "aircraft": {"identification": {"modes": "040123"}},
        "airport": {"origin": None},
        "track": [point],
    }
    content = json.dumps({"result": {"response": {"data": {"flight": flight}}}})
    load_content(workspace, "tracks", content, "a.json")
    assert fetch_rows(workspace, POINTS_QUERY) == [EXPECTED_POINT]


def test_real_flightradar24_csv_agrees_with_playback(workspace, real_data):
    load_files(workspace, "tracks", [real_data / "formats/flightradar24*"])
    query = """
        select recorded_at, round(latitude_deg, 4), altitude_ft, groundspeed_kt
        from raw.track_points group by all having count(distinct load_id) = 1
    """
    assert fetch_rows(workspace, "select row_count from raw.loads") == [(305,), (305,)]
    assert not fetch_rows(workspace, query)


def test_real_opensky_response_is_in_feet(workspace, real_data):
    path = real_data / "formats/opensky_states_all.json"
    assert load_files(workspace, "tracks", [path]).read_count == len(
        json.loads(path.read_text())["states"]
    )
    query = "select mode(round(altitude_ft)) from raw.track_points where groundspeed_kt > 400"
    assert fetch_rows(workspace, query)[0][0] in range(33_000, 40_000, 1000)
