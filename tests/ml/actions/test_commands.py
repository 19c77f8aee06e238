"""The conversion of predicted actions to commands."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ml.actions.commands import format_command
from ml.actions.directs import find_direct_waypoints

NO_ACTIONS = dict.fromkeys(["speed_action", "vertical_action", "course_action"], 0)


@pytest.mark.parametrize(
    ("altitude_ft", "prediction", "expected"),
    [
        (34_975, {}, "MAINTAIN FLIGHT LEVEL 350"),
        (35_000, {"vertical_action": 1, "vertical_rate_fpm": 200}, "CLIMB TO FLIGHT LEVEL 370"),
        (35_025, {"vertical_action": -1, "vertical_rate_fpm": 30}, "DESCEND TO FLIGHT LEVEL 340"),
        (9000, {"course_action": 1, "course_change_deg": 11}, "TURN RIGHT HEADING 360"),
        (9000, {"course_action": -1, "course_change_deg": 1}, "TURN LEFT HEADING 345"),
        # 0.02 m/s² for 600 s is 23 kt, which at FL350 is Mach 0.04.
        (9000, {"speed_action": -1, "speed_rate_mps2": -0.02}, "REDUCE SPEED BY 20 KNOTS"),
        (9000, {"speed_action": -1, "speed_rate_mps2": 0.02}, "REDUCE SPEED BY 10 KNOTS"),
        (35_000, {"speed_action": 1, "speed_rate_mps2": 0.02}, "INCREASE SPEED BY MACH 0.04"),
    ],
)
def test_command_takes_direction_from_class_and_rounds_size(altitude_ft, prediction, expected):
    entry = SimpleNamespace(entry_altitude_ft=altitude_ft, entry_track_deg=350)
    command = format_command(entry, SimpleNamespace(duration_s=600, **NO_ACTIONS | prediction))
    assert command.split(", ")[-1] == expected + ("" if "LEVEL" in expected else " (approximate)")


def test_direct_waypoint_replaces_heading():
    entry = SimpleNamespace(entry_altitude_ft=35_000, entry_track_deg=60)
    turn = SimpleNamespace(**NO_ACTIONS | {"course_action": 1, "course_change_deg": 30})
    expected = "MAINTAIN FLIGHT LEVEL 350, PROCEED DIRECT LATER (approximate)"
    assert format_command(entry, turn, "LATER") == expected


def test_direct_requires_waypoint_after_next_in_plan_in_force():
    noon, hour = pd.Timestamp("2024-03-01 12:00"), pd.Timedelta("1h")
    visits = pd.DataFrame(
        {"flight_id": "F", "sector_id": list("ABCDE"), "entered_at": noon}
    ).assign(entry_latitude_deg=0.0, entry_longitude_deg=0.0, entry_track_deg=60.0)
    waypoints = pd.DataFrame(
        [
            ("BEHIND", -1, -1, noon, noon + hour),
            ("NEXT", 1, 1, noon, noon + hour),
            ("LATER", 0, 3, noon, noon + hour),
            ("FUTURE", -1, 3, noon + hour, noon + 2 * hour),
            ("EXPIRED", 3, 0, noon - hour, noon),
        ],
        columns=["waypoint", "latitude_deg", "longitude_deg", "valid_from", "valid_to"],
    ).assign(flight_id="F", sequence=range(5))
    directs = find_direct_waypoints(visits, np.array([-15, 30, 48.4, 20, -60]), waypoints)
    assert directs.tolist() == ["", "LATER", "", "", ""]
