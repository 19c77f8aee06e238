"""Tests of prediction under clearances."""

import math

import numpy as np
import pyarrow as pa
import pytest

from warehouse.core.arrays import to_timestamp_array
from warehouse.core.clearances import (
    CLEARANCE_KIND_NAMES,
    Clearance,
    ClearanceKind,
    predict_with_clearances,
    to_clearance_array,
)
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, MACH, TRACK

START_S, STEP_S = 6000.0, 30.0
CRUISE_MACH = 0.78


@pytest.fixture(scope="module")
def flights():
    """An A320 eastbound on the equator at FL350, with a detour north to its third waypoint."""
    plan = {
        "flight_id": ["F"] * 5,
        "aircraft_type": ["A320"] * 5,
        "sequence": range(5),
        "latitude_deg": [0.0, 0.0, 1.0, 0.0, 0.0],
        "longitude_deg": [0.0, 4.0, 6.0, 8.0, 20.0],
        "altitude_ft": [35_000.0] * 5,
        "over_at": to_timestamp_array(np.full(5, START_S)),
    }
    return TrajectoryPredictor().prepare(pa.table(plan))


def predict_path(flights, *clearances):
    """Return one hour of the first flight's samples under `clearances`."""
    baseline_path = flights.predict(START_S, 3600, STEP_S).samples[0]
    state, rows = flights.states.copy()[0], to_clearance_array(clearances)
    return predict_with_clearances(state, flights.scene, rows, baseline_path, START_S, STEP_S)


def test_kind_encoding_matches_stored_agents():
    assert CLEARANCE_KIND_NAMES[:3] == ("speed", "level", "direct")


def test_prediction_without_clearances_equals_baseline(flights):
    expected = flights.predict(START_S, 3600, STEP_S).samples[0]
    np.testing.assert_array_equal(predict_path(flights), expected)


def test_level_applies_from_issue_step_until_release_step(flights):
    path = predict_path(flights, Clearance(0, ClearanceKind.LEVEL, 33_000, 10, 30))
    np.testing.assert_array_equal(path[:11], predict_path(flights)[:11])
    assert path[11, ALTITUDE] < 35_000
    assert path[[20, 30, 50], ALTITUDE].tolist() == [33_000, 33_000, 35_000]


def test_speed_release_restores_scheduled_mach(flights):
    path = predict_path(flights, Clearance(0, ClearanceKind.SPEED, 0.75, 10, 30))
    assert path[[10, 30, 40], MACH] == pytest.approx([CRUISE_MACH, 0.75, CRUISE_MACH])


def test_release_of_superseded_clearance_is_ignored(flights):
    superseded = Clearance(0, ClearanceKind.SPEED, 0.75, 10, 30)
    active = Clearance(0, ClearanceKind.SPEED, 0.80, 20, math.inf)
    assert predict_path(flights, superseded, active)[-1, MACH] == pytest.approx(0.80)


def test_direct_skips_intermediate_waypoints(flights):
    path = predict_path(flights, Clearance(0, ClearanceKind.DIRECT, 3, 10, math.inf))
    assert predict_path(flights)[:, LATITUDE].max() > 0.9
    assert np.abs(path[:, LATITUDE]).max() < 0.01


def test_heading_expires_at_release_step(flights):
    path = predict_path(flights, Clearance(0, ClearanceKind.HEADING, 120, 10, 20))
    assert path[[10, 20], TRACK] == pytest.approx([90, 120], abs=0.1)
    assert path[25, TRACK] < 90
