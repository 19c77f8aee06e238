"""Tests of clearance formatting."""

import math

import numpy as np
import pytest

from warehouse.core import phraseology
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.prediction.state import ALTITUDE, MACH, SAMPLE_WIDTH, TRACK, VERTICAL_RATE

SPEED, LEVEL, DIRECT, HEADING = ClearanceKind


@pytest.mark.parametrize(
    ("kind", "value", "rate_fpm", "level_change_ft", "expected"),
    [
        (LEVEL, 37_000, 0, 2000, "CLIMB TO FLIGHT LEVEL 370"),
        (LEVEL, 37_000, 1500, 2000, "CLIMB TO FLIGHT LEVEL 370"),
        (LEVEL, 37_000, 1500, -2000, "STOP CLIMB AT FLIGHT LEVEL 370"),
        (LEVEL, 33_000, -1500, 2000, "STOP DESCENT AT FLIGHT LEVEL 330"),
        (LEVEL, 9000, 0, -2000, "DESCEND TO FLIGHT LEVEL 090"),
        (LEVEL, 35_000, -1500, 2000, "MAINTAIN FLIGHT LEVEL 350"),
        (SPEED, 0.8, 0, 0, "INCREASE SPEED TO MACH 0.80"),
        (SPEED, 0.76, 0, 0, "REDUCE SPEED TO MACH 0.76"),
        (DIRECT, 4, 0, 0, "PROCEED DIRECT BENOT"),
        (HEADING, 0, 0, 0, "TURN RIGHT HEADING 360"),
        (HEADING, 20, 0, 0, "TURN RIGHT HEADING 020"),
        (HEADING, 335, 0, 0, "TURN LEFT HEADING 335"),
    ],
)
def test_format_clearance_derives_direction_from_sample(
    kind, value, rate_fpm, level_change_ft, expected
):
    sample = np.zeros(SAMPLE_WIDTH)
    sample[[ALTITUDE, MACH, TRACK, VERTICAL_RATE]] = 35_100, 0.78, 350, rate_fpm
    clearance = Clearance(0, kind, value, 0, 9)
    assert phraseology.format_clearance(clearance, sample, level_change_ft, "BENOT") == expected


@pytest.mark.parametrize(
    ("kind", "altitudes_ft", "expected"),
    [
        (SPEED, [33_000], "RESUME NORMAL SPEED"),
        (HEADING, [33_000], "RESUME OWN NAVIGATION"),
        (LEVEL, [33_000], "MAINTAIN FLIGHT LEVEL 330"),
        (LEVEL, [33_000, 33_000], "MAINTAIN FLIGHT LEVEL 330"),
        (LEVEL, [33_000, 34_000, 35_000, 35_000], "CLIMB TO FLIGHT LEVEL 350"),
        (LEVEL, [33_000, 34_000], "CLIMB AS PLANNED"),
        (LEVEL, [33_000, 32_000, math.nan], "DESCEND AS PLANNED"),
    ],
)
def test_format_release_describes_path_after_release(kind, altitudes_ft, expected):
    path = np.zeros((len(altitudes_ft), SAMPLE_WIDTH))
    path[:, ALTITUDE], path[1:, VERTICAL_RATE] = altitudes_ft, np.diff(altitudes_ft)
    assert phraseology.format_release(Clearance(0, kind, 0, 0, 0), path) == expected


def test_relative_speed_instructions_use_sign_of_change():
    assert phraseology.format_mach_change(-0.02) == "REDUCE SPEED BY MACH 0.02"
    assert phraseology.format_speed_change(20) == "INCREASE SPEED BY 20 KNOTS"


@pytest.mark.parametrize(
    ("position", "expected"), [((47.5, -8.25), "4730N00815W"), ((-0.999, 120), "0100S12000E")]
)
def test_format_position_rounds_to_minutes(position, expected):
    assert phraseology.format_position(*position) == expected
