"""A workspace of synthetic crossings. Two of its days are identical until `DIVERGENCE_S`."""

import numpy as np
import pandas as pd

from tests.support.traffic import make_box_wkt, make_straight_track, move_position
from tests.support.workspaces import load_rows
from warehouse.build.builder import build_workspace
from warehouse.store.workspace import Workspace

BASE_DAY, DIVERGING_DAY, UNLOGGED_DAY, PARTIAL_DAY = pd.date_range(
    "2020-03-01", periods=4, freq="2D"
)
SECOND = pd.Timedelta(seconds=1)
PAIR_NUMBERS = range(1, 30)
PAIR_INTERVAL_S = 1500
CLEARANCE_OFFSET_S = 302
DIVERGING_PAIR = 26
DIVERGENCE_S = DIVERGING_PAIR * PAIR_INTERVAL_S + 265
"""Between two reports, and not on a boundary of a minute or of a quarter of an hour."""
SETTINGS_TOML = """
[reactions]
training_steps = 5
trees = 10
folds = 4
min_reactions = 5
max_states = 7000
"""


def generate_crossing_tracks(day, pair_numbers):
    """Yield a northbound and a westbound track for each of `pair_numbers`.

    They meet after 10 min, unless the number is a multiple of 3: then one is 18 NM late.
    """
    for pair in pair_numbers:
        start_at, is_separated = day + (pair * PAIR_INTERVAL_S + 3) * SECOND, pair % 3 == 0
        for prefix, track_deg, distance_nm in (("a", 0, 75), ("b", 270, 75 + 18 * is_separated)):
            start = move_position((0, 0), track_deg + 180, distance_nm)
            rows = make_straight_track(f"{prefix}000{pair:02}", start_at, start, track_deg, 800)
            noise = np.random.default_rng(pair).normal(size=(2, len(rows)))
            rows["track"] = (rows["track"] + 0.2 * noise[0]) % 360
            yield rows.assign(groundspeed=rows["groundspeed"] + noise[1])


def perturb_track(rows, start_at):
    """Make the track drift east, climb and accelerate from `start_at`, and end 200 s later."""
    elapsed_s = ((rows["timestamp"] - start_at) / SECOND).clip(lower=0)
    rates = {"longitude": 5e-4, "altitude": 20, "track": 0.2, "groundspeed": 0.4}
    rows = rows.assign(**{name: rows[name] + rate * elapsed_s for name, rate in rates.items()})
    return rows.assign(track=rows["track"] % 360)[elapsed_s < 200]


def make_clearance_row(day, pair, offset_s=CLEARANCE_OFFSET_S, kind="level", value="370"):
    """Return a clearance for the northbound flight of `pair`, `offset_s` into its interval."""
    issued_at = day + (pair * PAIR_INTERVAL_S + offset_s) * SECOND
    return {"issued_at": issued_at, "callsign": f"TA000{pair:02}", "kind": kind, "value": value}


def make_plan_rows(day, known_s, end_longitude_deg):
    """Return a plan, known from `known_s`, for the northbound flight of `DIVERGING_PAIR`."""
    start_at, name = day + DIVERGING_PAIR * PAIR_INTERVAL_S * SECOND, f"A000{DIVERGING_PAIR}"
    flight = {"flight_id": f"{name}-{day.day}", "callsign": f"T{name}", "aircraft_type": "A320"}
    flight |= {"origin": "AAAA", "destination": "BBBB", "known_at": day + known_s * SECOND}
    positions = [(-1.25, 0), (0, 0), (1.25, end_longitude_deg)]
    return [
        flight
        | {"sequence": index, "latitude": latitude_deg, "longitude": longitude_deg}
        | {"altitude_ft": 35_000, "over_at": start_at + 600 * index * SECOND}
        for index, (latitude_deg, longitude_deg) in enumerate(positions)
    ]


def create_crossing_workspace(directory):
    """Create and build a workspace in `directory` with the four days, none of them selected."""
    workspace = Workspace(directory).create()
    (workspace.path / "sectorwise.toml").write_text(SETTINGS_TOML)
    unlogged_tracks = list(generate_crossing_tracks(UNLOGGED_DAY, range(1, 5)))
    manoeuvre_at = UNLOGGED_DAY + (PAIR_INTERVAL_S + CLEARANCE_OFFSET_S) * SECOND
    unlogged_tracks[0] = perturb_track(unlogged_tracks[0], manoeuvre_at)
    tracks = [
        *generate_crossing_tracks(BASE_DAY, PAIR_NUMBERS),
        *(
            perturb_track(rows, DIVERGING_DAY + DIVERGENCE_S * SECOND)
            for rows in generate_crossing_tracks(DIVERGING_DAY, PAIR_NUMBERS)
        ),
        *unlogged_tracks,
        *generate_crossing_tracks(PARTIAL_DAY, [3]),
    ]
    boundaries = {"MID": make_box_wkt(-1, -1, 1, 0.5), "NORTH": make_box_wkt(-1, 0.5, 1, 2)}
    sectors = [
        {"sector": name, "fl_min": 0, "fl_max": 999, "wkt": wkt} for name, wkt in boundaries.items()
    ]
    clearances = [
        *(make_clearance_row(BASE_DAY, pair) for pair in PAIR_NUMBERS),
        *(make_clearance_row(DIVERGING_DAY, pair) for pair in range(1, DIVERGING_PAIR)),
        make_clearance_row(BASE_DAY, DIVERGING_PAIR, 30, "speed", "0.78"),
        make_clearance_row(DIVERGING_DAY, DIVERGING_PAIR, 30, "speed", "0.78"),
        make_clearance_row(DIVERGING_DAY, DIVERGING_PAIR, 266, "heading", "20"),
    ]
    plans = [
        *make_plan_rows(BASE_DAY, 0, 0),
        *make_plan_rows(DIVERGING_DAY, 0, 0),
        *make_plan_rows(DIVERGING_DAY, DIVERGENCE_S + 1, 1),
    ]
    load_rows(workspace, "tracks", pd.concat(tracks))
    load_rows(workspace, "sectors", sectors)
    load_rows(workspace, "clearances", clearances)
    load_rows(workspace, "plans", plans)
    build_workspace(workspace, quiet=True)
    return workspace
