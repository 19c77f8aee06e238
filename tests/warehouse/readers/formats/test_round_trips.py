"""Random contents round-trip through each format."""

import json
import random
from datetime import datetime, timedelta
from itertools import pairwise

import pandas as pd
import pytest
import shapely

from tests.support.workspaces import run_query
from warehouse.readers.load import load_files

PLAN_POINTS_QUERY = """
    select flight_id, over_at, latitude_deg, longitude_deg, altitude_ft from raw.plan_points
    order by flight_id, sequence
"""


@pytest.fixture(params=range(2))
def rng(request):
    return random.Random(request.param)


def load_and_query(workspace, rng, kind, lines_by_name, sql):
    """Load files of `lines_by_name` with random line ends, and return the result of `sql`."""
    (directory := workspace.path / "files").mkdir()
    for name, lines in lines_by_name.items():
        line_end = rng.choice(["\n", "\r\n"])
        (directory / name).write_text(line_end.join(lines) + line_end, newline="")
    assert not load_files(workspace, kind, [directory]).rejected_counts
    return run_query(workspace, sql)


def make_random_timestamp(rng):
    return datetime(1990, 1, 1) + timedelta(seconds=rng.randrange(2 * 10**9))


def make_random_routes(rng):
    """Return random points by flight: time, seconds of arc north and east, and level."""
    routes = {}
    for number in range(100, 140):
        timestamp, route = make_random_timestamp(rng), routes.setdefault(str(number), [])
        for _ in range(rng.randint(2, 14)):
            timestamp += timedelta(seconds=rng.randint(1, 5000))
            north, east = (rng.randint(-3600 * max_deg, 3600 * max_deg) for max_deg in (90, 180))
            route.append((timestamp, north, east, rng.randint(0, 510)))
    return routes


def assert_routes(actual, routes):
    expected = [
        (flight_id, timestamp, north / 3600, east / 3600, 100 * level)
        for flight_id, route in routes.items()
        for timestamp, north, east, level in route
    ]
    assert_rows(actual, expected)


def assert_rows(actual, expected):
    expected = pd.DataFrame(expected, columns=actual.columns)
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=0, atol=1e-7)


def test_so6_round_trips_in_any_line_order(workspace, rng):
    routes = make_random_routes(rng)
    lines = [
        f"LSZH_EGLL LSZH EGLL A320 {start[0]:%H%M%S} {end[0]:%H%M%S} "
        f"{start[3]} {end[3]} 0 SWR1 {start[0]:%y%m%d} "
        f"{end[0]:%y%m%d} {start[1] / 60} {start[2] / 60} "
        f"{end[1] / 60} {end[2] / 60} {flight_id} {index} 10 0"
        for flight_id, route in routes.items()
        for index, (start, end) in enumerate(pairwise(route), 1)
    ]
    rng.shuffle(lines)
    assert_routes(
        load_and_query(workspace, rng, "plans", {"day.so6": lines}, PLAN_POINTS_QUERY), routes
    )


def test_all_ft_round_trips_in_every_hemisphere(workspace, rng):
    def format_angle(seconds, width, letters):
        minutes, remainder = divmod(abs(seconds), 60)
        return f"{minutes // 60:0{width}}{minutes % 60:02}{remainder:02}{letters[seconds < 0]}"

    routes, lines = make_random_routes(rng), ["4"]
    for flight_id, route in routes.items():
        profile = " ".join(
            f"{timestamp:%Y%m%d%H%M%S}:A:DCT:{level}:0:V:"
            f"{format_angle(north, 2, 'NS')}{format_angle(east, 3, 'EW')}::Y"
            for timestamp, north, east, level in route
        )
        fields = {1: "LSZH", 2: "EGLL", 3: "SWR1", 5: "A320", 7: flight_id, 86: profile}
        lines.append(";".join(fields.get(index, "") for index in range(1, 182)))
    assert_routes(
        load_and_query(workspace, rng, "plans", {"day.ALL_FT+": lines}, PLAN_POINTS_QUERY), routes
    )


def test_rnd_archive_round_trips_day_first_dates(workspace, rng):
    routes = make_random_routes(rng)
    lines = [
        f"{flight_id},{index},{timestamp:%d-%m-%Y %H:%M:%S},{level},{north / 3600},{east / 3600}"
        for flight_id, route in routes.items()
        for index, (timestamp, north, east, level) in enumerate(route)
    ]
    rng.shuffle(lines)
    header = "ECTRL ID,Sequence Number,Time Over,Flight Level,Latitude,Longitude"
    files = {"Flight_Points_Filed_20240301_20240331.csv": [header, *lines]}
    assert_routes(load_and_query(workspace, rng, "plans", files, PLAN_POINTS_QUERY), routes)


def test_readsb_times_are_offsets_from_trace_timestamp(workspace, rng):
    route = make_random_routes(rng)["100"]
    epoch = route[0][0] - timedelta(seconds=rng.randrange(86_400))
    trace = [
        [
            (timestamp - epoch).total_seconds(),
            north / 3600,
            east / 3600,
            100 * level,
            400,
            90,
            0,
            0,
            None,
        ]
        for timestamp, north, east, level in route
    ]
    document = {"icao": "4b1801", "timestamp": pd.Timestamp(epoch).timestamp(), "trace": trace}
    points = """
        select icao24, recorded_at, latitude_deg, longitude_deg, altitude_ft from raw.track_points
        order by all
    """
    actual = load_and_query(
        workspace, rng, "tracks", {"trace.json": [json.dumps(document)]}, points
    )
    assert_routes(actual, {"4b1801": route})


def test_scat_clearances_are_state_changes(workspace, rng):
    timestamp, state, records, expected_clearances = make_random_timestamp(rng), {}, [], []
    for _ in range(60):
        timestamp += timedelta(seconds=rng.randint(1, 300))
        kind, key = rng.choice([("level", "cfl"), ("heading", "assigned_heading_val")])
        if (value := rng.choice([None, 100, 240, 360])) != state.get(key):
            expected_clearances.append((timestamp, kind, str(value or "cancel")))
        state[key] = value
        records.append(state | {"time_stamp": timestamp.isoformat(), "cfl_unit": "F"})
    rng.shuffle(records)
    base = [{"time_stamp": timestamp.isoformat(), "callsign": "SAS1"}]
    flight = json.dumps({"id": 7, "fpl": {"fpl_base": base, "fpl_clearance": records}})
    clearances = "select issued_at, kind, value from raw.clearances order by all"
    assert_rows(
        load_and_query(workspace, rng, "clearances", {"7.json": [flight]}, clearances),
        expected_clearances,
    )


@pytest.mark.parametrize("file_names", [("a.are", "a.sls"), ("a.gar", "a.gsl")])
def test_ddr2_sector_is_added_minus_subtracted_blocks(workspace, rng, file_names):
    blocks, files = [], {"a.are": [], "a.sls": [], "a.gar": [], "a.gsl": ["S;ONE;;8;_;ES"]}
    for name, sign in zip("ABCDEFGH", "+++++---", strict=True):
        west, south = rng.randint(-4, 1), rng.randint(-4, 1)
        box = shapely.box(west, south, west + rng.randint(1, 4), south + rng.randint(1, 4))
        floor, ceiling = sorted(rng.sample(range(0, 500, 50), 2))
        blocks.append((sign, box, floor, ceiling))
        vertices = box.exterior.coords
        files["a.are"] += [f"5{' 0' * 13} {name}", *(f"{60 * y} {60 * x}" for x, y in vertices)]
        files["a.gar"] += [f"A;{name};5", *(f"P;{y};{x}" for x, y in vertices)]
        files["a.sls"].append(f"ONE {sign} {name} {floor:03} {ceiling:03}")
        files["a.gsl"].append(f"A;{name};{sign};{floor};{ceiling}")
    actual = load_and_query(
        workspace,
        rng,
        "sectors",
        {name: files[name] for name in file_names},
        "from raw.sector_volumes",
    )
    areas = shapely.from_wkt(actual.wkt)
    for _ in range(200):
        point, level = shapely.Point(rng.uniform(-4, 5), rng.uniform(-4, 5)), rng.randrange(500)
        signs = {
            sign
            for sign, box, floor, ceiling in blocks
            if floor <= level < ceiling and box.covers(point)
        }
        is_inside = (
            (actual.fl_min <= level) & (level < actual.fl_max) & shapely.covers(areas, point)
        )
        assert is_inside.any() == (signs == {"+"})


def test_opening_scheme_covers_every_minute(workspace, rng):
    midnight = pd.Timestamp(make_random_timestamp(rng)).floor("D")
    edges = [
        midnight + timedelta(minutes=minute)
        for minute in sorted([0, *rng.sample(range(1, 1440), 9), 1440])
    ]
    periods = [(*period, rng.choice(["LOW", "ALL"])) for period in pairwise(edges)]
    scheme = [
        f"{start:%d/%m/%Y};ZZ;{start:%H:%M};{end - timedelta(minutes=1):%H:%M};{name};E"
        for start, end, name in periods
    ]
    files = {
        "a.cos": scheme,
        "a.cfg": ["ZZ;LOW;LOW", "ZZ;ALL;ALL"],
        "a.spc": ["A;ALL;;CS;1", "S;LOW;ES"],
    }
    openings = "select valid_from, valid_to, open_sector_id from raw.configurations order by all"
    assert_rows(load_and_query(workspace, rng, "configurations", files, openings), periods)
