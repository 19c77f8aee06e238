"""Flights, visits and counts from faulty and sparse tracks, under default settings.

Each case has its own address and latitude, so one build serves them all.
"""

import numpy as np
import pandas as pd
import pytest

from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.store.workspace import Workspace

NOON = pd.Timestamp("2024-03-01 12:00")
MIDNIGHT = pd.Timestamp("2024-03-02")
SECOND = pd.Timedelta(seconds=1)
SPARSE_STEPS_S = (10, 60, 180, 300)
JITTER_SEEDS = range(10)
SECTORS = [
    ("SOUTH", 0, 999, make_box_wkt(19, -1, 24, 0)),
    ("NORTH", 0, 999, make_box_wkt(19, 0, 24, 1)),
    ("SPARSE", 0, 999, make_box_wkt(1, 9, 1.8, 15)),
    ("DUPLICATES", 0, 999, make_box_wkt(0.3, 19, 2, 24)),
    ("LOWER", 0, 95, make_box_wkt(-1, 29, 3, 31)),
    ("UPPER", 95, 999, make_box_wkt(-1, 29, 3, 31)),
]


def make_eastbound_track(icao24, latitude_deg, duration_s=1200, start_at=NOON, **options):
    return make_straight_track(icao24, start_at, (latitude_deg, 0), 90, duration_s, **options)


def make_jittery_tracks():
    """Return tracks that cross the equator at 5° with lateral noise, and one level on FL95."""
    tracks = []
    for seed in JITTER_SEEDS:
        rng = np.random.default_rng(seed)
        start_at = NOON + 1000 * seed * SECOND
        track = make_straight_track(f"a000{seed:02}", start_at, (-0.07, 20), 85, 800, step_s=5)
        track[["latitude", "longitude"]] += rng.normal(0, 0.3 / 60, (len(track), 2))
        tracks.append(track)
    level = make_eastbound_track("a10000", 30, altitude_ft=9500, speed_kt=140)
    level["altitude"] += np.resize([-25, 25, 0, -50], len(level))
    return [*tracks, level]


def make_duplicate_tracks():
    """Return rebroadcasts that are contained, lagged and overlapping, and a real pair in trail."""
    contained, lagged, overlapping = (
        make_eastbound_track(f"b0000{index}", 20 + index) for index in range(3)
    )
    return [
        contained,
        contained[30:90].assign(icao24="b10000"),
        contained[20:70].assign(icao24="b20000", callsign="OTHER1"),
        lagged,
        lagged.assign(icao24="b10001", callsign=None, timestamp=lagged["timestamp"] + 7 * SECOND),
        overlapping[:80],
        overlapping[50:].assign(icao24="b10002"),
        make_eastbound_track("b30000", 25),
        make_eastbound_track("b30001", 25, start_at=NOON + 8 * SECOND),
    ]


def make_identity_tracks():
    """Return shared addresses, long gaps, a stray callsign and a file's own flight id."""
    before_midnight = MIDNIGHT - 3000 * SECOND
    oceanic = make_eastbound_track("c10000", 44, 4800)
    stray = make_eastbound_track("c20000", 45, altitude_ft=6000, speed_kt=220).drop(range(40, 60))
    stray.loc[60:61, "callsign"] = "STRAY1"
    keyed = make_eastbound_track("c30000", 46, 4800, altitude_ft=6000, speed_kt=220)
    return [
        make_eastbound_track("c00000", 40, 3600, before_midnight, callsign="FIRST1"),
        make_eastbound_track(
            "c00000", 37, 6000, before_midnight, callsign="SECOND2", altitude_ft=31_000
        ),
        oceanic.drop(range(60, 420)),
        make_eastbound_track("c10001", 43, 600),
        make_eastbound_track("c10001", 43, 600, NOON + 4200 * SECOND),
        stray,
        keyed.drop(range(60, 420)).assign(icao24=None, flight_id="KEY1"),
    ]


def make_plans():
    """Return a plan whose callsign is zero-padded, along the track of d00000."""
    points = [(50, 0), move_position((50, 0), 90, 150)]
    return [
        {
            "flight_id": "PLAN1",
            "callsign": "ABC023",
            "origin": "ZZAA",
            "destination": "ZZBB",
            "aircraft_type": "A320",
            "version": "filed",
            "sequence": index,
            "latitude": latitude_deg,
            "longitude": longitude_deg,
            "altitude_ft": 35_000,
            "over_at": NOON + 1200 * index * SECOND,
        }
        for index, (latitude_deg, longitude_deg) in enumerate(points)
    ]


@pytest.fixture(scope="module")
def built_workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("tracking"))
    tracks = [
        *make_jittery_tracks(),
        *make_duplicate_tracks(),
        *make_identity_tracks(),
        *(
            make_eastbound_track(f"e00{step_s:03}", 10 + index, 1800, step_s=step_s)
            for index, step_s in enumerate(SPARSE_STEPS_S)
        ),
        make_eastbound_track("d00000", 50, 400, callsign="ABC23"),
        make_eastbound_track("d00001", 53, callsign="ABC23", speed_kt=90, altitude_ft=2000),
    ]
    load_rows(workspace, "tracks", pd.concat(tracks))
    load_rows(workspace, "plans", make_plans())
    load_rows(
        workspace, "sectors", pd.DataFrame(SECTORS, columns=["sector", "fl_min", "fl_max", "wkt"])
    )
    capacity = {"max_entries": 9, "window_min": 60, "step_min": 20}
    load_rows(workspace, "capacities", [{"sector_id": row[0], **capacity} for row in SECTORS])
    selection = "+sector_entry_counts +sector_demand +entry_exit_actions +dropped_reports"
    build_workspace(workspace, options=["--select", selection], quiet=True)
    return workspace


def read_rows(workspace, table_name, id_prefix):
    return run_query(
        workspace, f"from {table_name} where flight_id like '{id_prefix}%' order by all"
    )


def test_jitter_at_a_boundary_makes_no_entries(built_workspace):
    visits = read_rows(built_workspace, "marts.sector_visits", "a0").sort_values("entered_at")
    assert visits["sector_id"].tolist() == ["SOUTH", "NORTH"] * len(JITTER_SEEDS)
    assert visits["duration_s"].sum() == pytest.approx(800 * len(JITTER_SEEDS))
    level_visits = read_rows(built_workspace, "marts.sector_visits", "a1")
    assert level_visits["sector_id"].tolist() == ["UPPER"]


def test_sparse_tracks_give_the_same_visit_and_report_interpolation(built_workspace):
    visits = read_rows(built_workspace, "marts.sector_visits", "e")
    # 0.8° of longitude is 48.09 NM at the equator, and is flown at 450 kt.
    expected_s = 48.09 * np.cos(np.radians([10, 11, 12, 13])) * 8
    assert visits["duration_s"].to_numpy() == pytest.approx(expected_s, abs=1)
    assert (visits["interpolated_s"] / visits["duration_s"]).tolist() == pytest.approx([0, 0, 1, 1])
    actions = read_rows(built_workspace, "features.entry_exit_actions", "e")
    assert actions["course_action"].tolist() == [0] * len(SPARSE_STEPS_S)
    counts = run_query(
        built_workspace,
        "select entry_count, interpolated_entry_count from marts.sector_entry_counts "
        f"where sector_id = 'SPARSE' and starts_at = '{NOON}'",
    )
    assert counts.to_numpy().tolist() == [[4, 2]]


def test_duplicate_identities_merge_but_a_pair_in_trail_does_not(built_workspace):
    flights = read_rows(built_workspace, "marts.flights", "b")
    assert flights["icao24"].tolist() == ["b00000", "b00001", "b00002", "b30000", "b30001"]
    assert flights["point_count"].tolist() == [121] * 5
    assert (flights["last_seen_at"] - flights["first_seen_at"] == 1200 * SECOND).all()
    visits = read_rows(built_workspace, "marts.sector_visits", "b")
    assert visits["flight_id"].tolist() == flights["flight_id"][:3].tolist()
    dropped = run_query(built_workspace, "from marts.dropped_reports").set_index("drop_reason")
    assert dropped.loc["duplicate_identity", "report_count"] == 60 + 50 + 121 + 30


def test_aircraft_with_one_address_stay_separate_across_midnight(built_workspace):
    flights = read_rows(built_workspace, "marts.flights", "c00000")
    point_counts = dict(zip(flights["callsign"], flights["point_count"], strict=True))
    assert len(flights) == 2
    assert point_counts == {"FIRST1": 361, "SECOND2": 601}


@pytest.mark.parametrize(
    ("id_prefix", "flight_count"),
    [
        pytest.param("c10000", 1, id="reappears at the dead-reckoned position"),
        pytest.param("c10001", 2, id="reappears elsewhere"),
        pytest.param("c20000", 1, id="stray callsign"),
        pytest.param("KEY1", 1, id="flight id in the file"),
    ],
)
def test_gap_splits_a_flight_only_without_evidence(built_workspace, id_prefix, flight_count):
    assert len(read_rows(built_workspace, "marts.flights", id_prefix)) == flight_count


def test_padded_plan_matches_the_track_on_its_route(built_workspace):
    flights = read_rows(built_workspace, "marts.flights", "d")
    assert flights["plan_flight_id"].fillna("").tolist() == ["PLAN1", ""]


def test_demand_equals_entry_counts(built_workspace):
    windows = run_query(
        built_workspace,
        "select entry_count, coalesce(demand, 0) as demand from marts.sector_entry_counts "
        "left join marts.sector_demand using (sector_id, starts_at)",
    )
    assert windows["entry_count"].sum() > 0
    assert windows["demand"].tolist() == windows["entry_count"].tolist()
