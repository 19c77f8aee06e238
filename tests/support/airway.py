"""Synthetic traffic: a day of tracks along an airway, and a later day of converging plans."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows
from warehouse.build.builder import build_workspace
from warehouse.store.workspace import Workspace

START_AT, MINUTE, FIX = datetime(2024, 5, 1, 6), timedelta(minutes=1), (0.0, 8.0)
TURNS_DEG = {"LFT": -40, "RGT": 40}
MEETING_AT = datetime(2024, 5, 3, 12)
SETTINGS = """
[imitation]
max_cases = 600
analogues = 8
committee = 1
weighting_steps = 150
cloning_steps = 100
gail_rounds = 2
[forecast]
members = 0
[resolution]
lead_min = 3
"""


def make_turning_flight(number, airline, start_at):
    """Return a track that heads east, and turns by `TURNS_DEG[airline]` at `FIX`."""
    options = {"callsign": f"{airline}{number}", "step_s": 30}
    icao24 = f"a{number:05d}"
    inbound = make_straight_track(icao24, start_at, move_position(FIX, 270, 60), 90, 450, **options)
    course_deg = 90 + TURNS_DEG[airline]
    outbound = make_straight_track(icao24, start_at + 8 * MINUTE, FIX, course_deg, 900, **options)
    return pd.concat([inbound, outbound], ignore_index=True)


def make_airway_tracks(flight_count):
    """Return `flight_count` turning flights of random airlines, 6 minutes apart."""
    airlines = np.random.default_rng(0).choice(list(TURNS_DEG), flight_count)
    return pd.concat(
        make_turning_flight(k, name, START_AT + 6 * k * MINUTE) for k, name in enumerate(airlines)
    )


def make_plan_through_fix(name, course_deg, altitude_ft=35_000, late_s=0, bend_deg=0):
    """Return a level plan that turns by `bend_deg` at `FIX`, `late_s` after `MEETING_AT`."""
    distances_nm = np.arange(-225, 226, 75)
    positions = [move_position(FIX, course_deg + bend_deg * (nm > 0), nm) for nm in distances_nm]
    return pd.DataFrame(positions, columns=["latitude", "longitude"]).assign(
        flight_id=name, callsign=name, origin="AAAA", destination="BBBB", aircraft_type="A320",
        sequence=range(len(positions)), waypoint=[f"{name}{k}" for k in range(len(positions))],
        altitude_ft=altitude_ft,
        over_at=MEETING_AT + pd.to_timedelta(8 * distances_nm + late_s, "s"),
    )  # fmt: skip


def create_airway_workspace(directory):
    """Build a workspace in `directory` with the airway's tracks and five plans.

    A, B and C meet at one level, and D passes above. E's regulated plan avoids the meeting.
    """
    workspace = Workspace(directory).create()
    (workspace.path / "sectorwise.toml").write_text(SETTINGS)
    plans = [make_plan_through_fix(name, 60 * k) for k, name in enumerate("ABCE")]
    plans.append(make_plan_through_fix("D", 300, altitude_ft=36_000))
    plans = pd.concat(
        [*plans, make_plan_through_fix("E", 180, late_s=4000).assign(version="regulated")]
    )
    sector = {"sector": "S", "fl_min": 245, "fl_max": 460, "wkt": make_box_wkt(7, -1, 9, 1)}
    load_rows(workspace, "tracks", make_airway_tracks(120))
    load_rows(workspace, "plans", plans.fillna({"version": "filed"}))
    load_rows(workspace, "sectors", [sector])
    build_workspace(workspace, quiet=True)
    return workspace
