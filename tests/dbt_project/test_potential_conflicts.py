"""Potential conflicts of synthetic head-on pairs, two hours apart, and of a simulated day."""

import numpy as np
import pandas as pd
import pytest

from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.run import simulate_days
from warehouse.store.workspace import Workspace

DAY, SECOND = pd.Timestamp("2020-03-01"), pd.Timedelta(seconds=1)
SOUTH = (-1.2, 0.0)
NORTH = move_position(SOUTH, 0, 150)
MEET_S = 600
"""After 75 NM at 450 kt. The northbound flight enters first, the southbound at about 130 s."""
START_HOURS = {
    "resolved": 1,
    "missed": 3,
    "apart": 5,
    "descends": 7,
    "cleared": 9,
    "turns": 11,
    "refiles": 13,
    "routine": 15,
    "midnight": 23.95,
}


def compute_timestamp(case, elapsed_s=0):
    """Return the timestamp `elapsed_s` after the start of `case`."""
    return DAY + pd.Timedelta(hours=START_HOURS[case]) + elapsed_s * SECOND


def make_pair_tracks(case):
    """Return both tracks of `case`, which determines the southbound altitude profile."""
    number = list(START_HOURS).index(case)
    north, south = (
        make_straight_track(
            f"{prefix}0000{number}", compute_timestamp(case), start, track_deg, 1200
        )
        for prefix, start, track_deg in (("a", SOUTH, 0), ("b", NORTH, 180))
    )
    elapsed_s = np.arange(len(south)) * 10.0
    climb_ft = np.interp(elapsed_s, [300, 420], [0, 2000])
    above_ft = {"resolved": climb_ft, "descends": 2000 - climb_ft}.get(case, 0)
    south["altitude"] += 2000 if case in ("apart", "cleared", "routine") else above_ft
    south["vertical_rate"] = np.diff(south["altitude"], prepend=south["altitude"][0]) * 6
    return pd.concat([north, south])


def get_callsign(case, prefix="B"):
    return f"T{prefix}0000{list(START_HOURS).index(case)}"


def make_plan(case, known_s, has_turn):
    """Return a southbound plan. With `has_turn` it turns east after 40 NM, before the conflict."""
    corner = move_position(NORTH, 180, 40)
    points = [NORTH, corner, move_position(corner, 90 if has_turn else 180, 110)]
    return [
        {
            "flight_id": case,
            "callsign": get_callsign(case),
            "aircraft_type": "A320",
            "origin": "AAAA",
            "destination": "BBBB",
            "known_at": compute_timestamp(case, known_s),
            "sequence": sequence,
            "latitude": point[0],
            "longitude": point[1],
            "altitude_ft": 35_000,
            "over_at": compute_timestamp(case, over_s),
        }
        for sequence, (point, over_s) in enumerate(zip(points, (0, 320, 1200), strict=True))
    ]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """A built workspace with the synthetic pairs in sector S, and one simulated day."""
    workspace = Workspace(tmp_path_factory.mktemp("conflicts"))
    settings = SimulationSettings(coverage_nm=40, miss_chance=0.3)
    simulate_days(workspace, settings=settings, output_directory=workspace.path / "simulation")
    sector = {"sector": "S", "fl_min": 300, "fl_max": 400, "wkt": make_box_wkt(-1, -1.05, 1, 1.04)}
    load_rows(workspace, "sectors", [sector])
    load_rows(workspace, "capacities", [{"sector_id": "S", "window_min": 120, "max_entries": 2}])
    load_rows(workspace, "tracks", pd.concat(map(make_pair_tracks, START_HOURS)))
    plans = [
        *make_plan("turns", -900, True),
        *make_plan("refiles", -900, False),
        *make_plan("refiles", 200, True),
    ]
    load_rows(workspace, "plans", plans)
    levels = [
        *[("resolved", 290, 370), ("missed", MEET_S + 60, 350), ("descends", 290, 350)],
        *[("cleared", 120, 350), ("routine", 290, 370), ("midnight", 290, 350)],
    ]
    clearances = [
        {
            "issued_at": compute_timestamp(case, after_s),
            "callsign": get_callsign(case),
            "kind": "level",
            "value": level,
        }
        for case, after_s, level in levels
    ]
    load_rows(workspace, "clearances", clearances)
    build_workspace(
        workspace, options=["--select", "+potential_conflicts", "+scenario_variables"], quiet=True
    )
    return workspace


@pytest.fixture(scope="module")
def conflicts(workspace):
    """The potential conflicts in sector S, indexed by case."""
    rows = run_query(workspace, "from features.potential_conflicts where sector_id = 'S'")
    return rows.set_axis([list(START_HOURS)[int(name[5])] for name in rows["second_flight_id"]])


def test_resolved_conflict_is_recorded_as_predicted(conflicts):
    record = conflicts.loc["resolved"]
    assert record["is_detected"]
    assert record["detected_at"] == compute_timestamp("resolved", 290)
    assert abs(record["closest_at"] - compute_timestamp("resolved", MEET_S)) < 5 * SECOND
    assert record["lateral_nm"] < 0.1
    assert record["vertical_ft"] == 0


def test_records_use_only_data_known_at_entry(conflicts):
    """A clearance or turn known at entry counts; a later descent or revision does not."""
    assert sorted(conflicts.index) == ["cleared", "midnight", "missed", "refiles", "resolved"]


def test_detection_requires_action_between_entry_and_closest_approach(conflicts):
    assert sorted(conflicts.index[conflicts["is_detected"]]) == ["midnight", "resolved"]


def test_routine_share_is_action_rate_of_conflict_free_pairs(conflicts):
    """Of the cases `apart`, `turns`, `descends` and `routine`, the last two have an action."""
    assert conflicts["routine_share"]["resolved"] == 0.5


def test_scenario_variables_match_hand_calculation(workspace, conflicts):
    rows = run_query(workspace, "from features.scenario_variables where sector_id = 'S'")
    rows = rows.set_index("period_at")
    entering, climbing, after = (
        rows.loc[compute_timestamp("resolved", elapsed_s)] for elapsed_s in (0, 300, 1500)
    )
    assert (entering["period_entry_count"], entering["action_count"]) == (2, 1)
    assert (entering["period_level_change_share"], climbing["period_level_change_share"]) == (
        0,
        0.5,
    )
    assert after["occupancy"] == pytest.approx(2 * 124.8 / 450, abs=0.005)
    # One level change, counted twice, and two flights monitored for 124.8 NM at 450 kt.
    assert after["workload"] == pytest.approx(2 + 2 * (124.8 / 450 * 60) / 10, abs=0.03)
    expected = {
        "entry_count": 2,
        "entry_share": 2,
        "above_capacity_share": 1,
        "entry_level_fl": 350,
        "level_change_share": 0.5,
        "action_mix": 0.5,
        "instant_demand_share": 0,
    }
    assert after[list(expected)].to_dict() == expected
    assert after[["regulated_share", "median_delay_s", "unplanned_share"]].isna().all()
    # The record's period ends before the action that determines its label.
    assert conflicts["period_at"]["resolved"] == compute_timestamp("resolved", -300)


def test_labels_match_simulated_detections(workspace):
    rows = run_query(
        workspace,
        f"""
        select is_missed, count(*) as record_count, avg(is_detected::integer) as detected_share
        from features.potential_conflicts
        inner join marts.flights as a on first_flight_id = a.flight_id
        inner join marts.flights as b on second_flight_id = b.flight_id
        inner join '{workspace.path}/simulation/conflicts/*.parquet' as truth
            on list_sort([a.callsign, b.callsign]) = list_sort([truth.callsign, other_callsign])
        where due_at between probed_at and closest_at
        group by all order by all
        """,
    )
    assert rows["record_count"].sum() > 50
    assert rows["detected_share"][0] > 0.95
    assert rows["detected_share"][1] < 0.85
