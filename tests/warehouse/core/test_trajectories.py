"""`TrajectorySet` on three A320s that fly along the equator, against hand geometry."""

import math
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.conflicts import build_cylinder_criteria
from warehouse.core.epoch import to_epoch_s
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.prediction.state import ALTITUDE, LATITUDE
from warehouse.core.trajectories import TimeWindow, TrajectorySet

START_AT, STEP_S = datetime(2024, 5, 1, 12), 30.0
START_S = to_epoch_s(START_AT)
WINDOW = TimeWindow(START_S, 120)
CRITERIA = build_cylinder_criteria(5.0, 900.0)
CLIMB = Clearance(0, ClearanceKind.LEVEL, 37_000, 2, math.inf)


@pytest.fixture(scope="module")
def flights():
    """Flights 0 and 1 meet head-on after 16 min. Flight 2 follows flight 0 by 10 min."""
    legs = {"A": (0, 0.0, 4.0), "B": (0, 4.0, 0.0), "C": (10, 0.0, 4.0)}
    plan_points = [
        {
            "flight_id": flight_id,
            "aircraft_type": "A320",
            "sequence": sequence,
            "latitude_deg": 0.0,
            "longitude_deg": longitude_deg,
            "altitude_ft": 35_000.0,
            "over_at": START_AT + timedelta(minutes=delay_min + 32 * sequence),
        }
        for flight_id, (delay_min, *longitudes_deg) in legs.items()
        for sequence, longitude_deg in enumerate(longitudes_deg)
    ]
    return TrajectoryPredictor().prepare(pa.Table.from_pylist(plan_points))


@pytest.fixture(params=[WINDOW, None], ids=["window", "whole_flights"])
def trajectories(flights, request):
    return TrajectorySet(flights.states, flights.scene, STEP_S, request.param)


def get_window_steps(trajectories):
    """Return the steps of `WINDOW` on the grid of `trajectories`."""
    first_step = round((START_S - trajectories.start_s) / STEP_S)
    return range(first_step, first_step + WINDOW.step_count)


def test_to_dense_equals_predictor_output(flights, trajectories):
    expected = flights.predict(START_S, (WINDOW.step_count - 1) * STEP_S, STEP_S).samples
    steps = get_window_steps(trajectories)
    assert_array_equal(trajectories.to_dense(steps=steps), expected)
    for part in (slice(5, 10), slice(30, 50), slice(100, 110)):
        assert_array_equal(trajectories.to_dense(steps=steps[part]), expected[:, part])


def test_whole_flight_paths_have_no_padding(flights):
    trajectories = TrajectorySet(flights.states, flights.scene, STEP_S)
    first, _, last = trajectories.baselines
    assert (first.first_step * STEP_S, last.first_step * STEP_S) == (START_S, START_S + 600)
    assert np.isfinite(last.path).all()
    assert len(last.path) * STEP_S == approx(32 * 60, abs=90)
    assert trajectories.to_dense().shape[1] == 20 + len(last.path)
    with pytest.raises(ValueError, match="requires a window"):
        _ = trajectories.baseline_samples


def test_predict_alternative_leaves_set_unchanged(trajectories):
    expected_states, expected_samples = trajectories.states.tobytes(), trajectories.to_dense()
    alternative = trajectories.predict_alternative(0, [CLIMB])
    assert alternative.path[[2, 20], ALTITUDE].tolist() == [35_000, 37_000]
    assert trajectories.to_dense([alternative])[0, 20, ALTITUDE] == 37_000
    assert trajectories.states.tobytes() == expected_states
    assert_array_equal(trajectories.to_dense(), expected_samples)
    assert_array_equal(trajectories.predict_alternative(2).path, trajectories.get_path(2))


def test_delay_shifts_trajectory_in_time(trajectories):
    delayed = trajectories.predict_alternative(0, delay_s=120.0)
    samples = trajectories.to_dense([delayed], get_window_steps(trajectories))
    assert np.isnan(samples[0, :4, LATITUDE]).all()
    assert samples[0, 4:30] == approx(trajectories.get_path(0)[:26])


def test_speed_factor_scales_duration(trajectories):
    baseline_s = trajectories.baselines[0].final_state["ended_s"] - START_S
    slowed = trajectories.predict_alternative(0, speed_factor=0.95)
    assert slowed.final_state["ended_s"] - START_S == approx(baseline_s / 0.95, rel=0.01)


def test_step_count_truncates_prediction(trajectories):
    truncated = trajectories.predict_alternative(0, step_count=11)
    assert len(truncated.path) == 11
    assert truncated.final_state["at_s"] == approx(START_S + 10 * STEP_S)


def test_find_conflicts_reflects_replaced_trajectory(trajectories):
    conflicts = trajectories.find_conflicts(trajectories.current[1], CRITERIA)
    assert conflicts["intruder_id"].tolist() == [0, 2]
    assert conflicts["closest_s"] - START_S == approx([16 * 60, 21 * 60], abs=40)

    alternative = trajectories.predict_alternative(0, [CLIMB])
    assert not len(trajectories.find_conflicts(alternative, CRITERIA))
    trajectories.replace_trajectory(alternative)
    assert trajectories.get_path(0) is alternative.path
    assert trajectories.baselines[0].clearances == ()
    conflicts = trajectories.find_conflicts(trajectories.current[1], CRITERIA)
    assert conflicts["intruder_id"].tolist() == [2]
