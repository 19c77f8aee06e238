"""Resampling, errors, routes and policies, on an airway whose flights turn by 40° at one fix."""

import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from scipy.optimize import minimize

from ml.trajectories.analogues import compute_geometric_median
from ml.trajectories.dataset import find_period_starts
from ml.trajectories.evaluation import compute_errors
from ml.trajectories.imitation.cloning import train_cloned_policy
from ml.trajectories.imitation.gail import train_gail_policy
from ml.trajectories.offsets import ABOVE, LEADS_S, predict_dead_reckoning
from ml.trajectories.routes import fit_mean_routes
from ml.trajectories.tracks import AIRPORT_PAIR, UNKNOWN_LABEL
from tests.support.airway import FIX, MINUTE, START_AT, make_airway_tracks, make_turning_flight
from tests.support.traffic import make_straight_track, move_position
from tests.support.trajectories import to_resampled_tracks
from warehouse.core.epoch import to_epoch_s
from warehouse.core.prediction.state import ALTITUDE, GROUNDSPEED, LATITUDE
from warehouse.settings.imitation import ImitationSettings


@pytest.fixture
def right_turns():
    """The tracks of five flights that turn right, and the rows with two minutes left."""
    flights = (make_turning_flight(k, "RGT", START_AT + k * MINUTE) for k in range(5))
    tracks = to_resampled_tracks(pd.concat(flights))
    return tracks, np.flatnonzero(tracks.steps_ahead >= 4)


@pytest.fixture
def cloned_policy(right_turns):
    """A policy cloned from `right_turns`."""
    tracks, rows = right_turns
    torch.manual_seed(0)
    return train_cloned_policy(tracks, rows, fit_mean_routes(tracks, ImitationSettings()), 400)


def test_resampling_extrapolates_last_report_and_splits_at_gaps():
    rows = make_straight_track("a", START_AT, FIX, 0, 600, step_s=20, speed_kt=360, rate_fpm=600)
    rows = rows[~rows["timestamp"].between(START_AT + 2.5 * MINUTE, START_AT + 4.9 * MINUTE)]
    rows.loc[2, ["latitude", "altitude"]] += 1  # at 40 s, so it must not affect the row at 20 s
    rows.loc[7, "groundspeed"] = np.nan
    tracks = to_resampled_tracks(rows)
    assert (tracks.times_s - to_epoch_s(START_AT))[:6].tolist() == [20, 50, 80, 110, 140, 300]
    assert tracks.steps_ahead[:6].tolist() == [4, 3, 2, 1, 0, 10]
    expected_latitudes_deg = [move_position(FIX, 0, distance_nm)[0] for distance_nm in (2, 11)]
    assert tracks.states[[0, 3], LATITUDE] == approx(expected_latitudes_deg)
    assert tracks.states[[0, 3], ALTITUDE] == approx([35_200, 36_100])
    assert tracks.states[4, GROUNDSPEED] == approx(360, rel=1e-4)


def test_errors_match_analytic_offsets():
    tracks = to_resampled_tracks(make_straight_track("a", START_AT, (47, 8), 70, 600, speed_kt=360))
    predicted = predict_dead_reckoning(tracks.states[:1], LEADS_S) * [1.25, 1, 1] + [0, 4, -300]
    errors = compute_errors(tracks, np.array([0]), predicted).set_index("look_ahead_min")
    assert errors.index.tolist() == [2, 5, 10]
    # The flight covers 60 NM in 10 minutes. The prediction covers 75, and is abeam after 8 minutes.
    assert errors.loc[10].tolist()[1:] == approx([np.hypot(15, 4), 15, 4, 300, 120], rel=1e-3)


def test_geometric_median_matches_scipy_minimize():
    x, y, weights = np.random.default_rng(0).exponential(10, (3, 1, 9))
    expected = minimize(
        lambda point: (weights * np.hypot(x - point[0], y - point[1])).sum(), [5, 5]
    )
    median = compute_geometric_median([x, y], weights, 1e-6, iteration_count=300)
    assert np.ravel(median) == approx(expected.x, abs=0.01)


@pytest.mark.parametrize(
    ("first_seen_at", "expected"),
    [
        (pd.date_range("2018-08-01 05:00", "2018-08-01 21:59", freq="min"), ("01 14", "01 17")),
        (pd.date_range("2018-08-01", "2018-08-11 00:10", freq="10min"), ("06 00", "08 00")),
    ],
)
def test_periods_start_at_whole_hours_or_days(first_seen_at, expected):
    starts = find_period_starts(pd.Series(first_seen_at), ImitationSettings())
    assert tuple(f"{start:%d %H}" for start in starts) == expected


def test_three_days_split_into_one_day_per_period():
    first_seen_at = pd.Series(pd.date_range("2018-08-01", periods=72, freq="h"))
    starts = find_period_starts(first_seen_at, ImitationSettings(held_out_share=0.5))
    assert [start.day for start in starts] == [2, 3]


def test_mean_routes_are_fitted_per_flow_and_per_airport_pair():
    rows = make_airway_tracks(20)
    tracks = to_resampled_tracks(rows.assign(origin="AAAA", destination=rows["callsign"].str[:3]))
    routes = fit_mean_routes(tracks, ImitationSettings())
    is_flow = routes.tracks.labels[routes.tracks.steps_behind == 0, AIRPORT_PAIR] == UNKNOWN_LABEL
    assert is_flow.tolist() == [True, True, False, False]
    assert routes.flight_counts.sum() == 40
    start_rows = np.flatnonzero(tracks.steps_behind == 0)
    expected = tracks.compute_flown_offsets(start_rows, LEADS_S)
    assert routes.predict_offsets(tracks, start_rows, LEADS_S) == approx(expected, abs=0.1)


def test_cloned_policy_beats_dead_reckoning_through_turn(right_turns, cloned_policy):
    tracks, rows = right_turns
    cloned_nm, baseline_nm = (
        compute_errors(tracks, rows, offsets).query("look_ahead_min == 10")["horizontal_nm"].mean()
        for offsets in (
            cloned_policy.predict_offsets(tracks, rows, LEADS_S),
            predict_dead_reckoning(tracks.states[rows], LEADS_S),
        )
    )
    assert cloned_nm < baseline_nm / 3


def test_gail_reduces_altitude_drift_of_biased_policy(right_turns, cloned_policy):
    tracks, rows = right_turns

    def compute_drift_ft(policy):
        return abs(policy.predict_offsets(tracks, rows, LEADS_S[:10])[:, -1, ABOVE].mean())

    *layers, output_biases = cloned_policy.layers
    biased = cloned_policy._replace(layers=[*layers, np.float32(output_biases - [0, 0, 0.3])])
    trained = train_gail_policy(biased, tracks, rows, 25, compute_drift_ft)
    assert compute_drift_ft(trained) < compute_drift_ft(biased) / 2
