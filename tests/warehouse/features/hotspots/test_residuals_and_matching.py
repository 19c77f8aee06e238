"""Residuals, hotspot matching and ensemble consensus."""

import numpy as np
from pytest import approx

from tests.support.hotspots import make_state, make_straight_samples
from warehouse.features.hotspots.matching import (
    MatchThresholds,
    build_events,
    match_events,
    select_by_consensus,
)
from warehouse.features.hotspots.residuals import measure_residuals, perturb_samples

THRESHOLDS = MatchThresholds(0.5, 300)
PREDICTED = make_straight_samples(make_state(0, 0, track_deg=90), step_count=10)
# Eastbound at 8 NM a minute: 45 s late, 3 NM to the right and 2,000 ft higher.
FLOWN = make_straight_samples(make_state(-6, -3, 37_000, track_deg=90), step_count=10)


def test_residuals_match_analytic_offsets():
    residuals = measure_residuals(PREDICTED, FLOWN[:, :, :3].copy(), 30.0)[0]
    assert residuals[1:] == approx(np.tile([45, 3, 2000], (9, 1)), rel=1e-3)
    assert np.isnan(residuals[0]).all()  # it had not reached the predicted path


def test_perturb_samples_inverts_measure_residuals():
    residuals, output = np.tile([45.0, 3, 1900], (1, 10, 1)), np.empty(PREDICTED.shape)
    perturb_samples(PREDICTED, residuals, np.zeros(1, int), 30.0, output)
    assert output == approx(FLOWN, abs=1e-6)


def test_delayed_flight_is_nan_before_departure():
    samples, output = PREDICTED.copy(), np.empty(PREDICTED.shape)
    samples[0, :2] = np.nan
    perturb_samples(samples, np.tile([90.0, 0, 0], (1, 10, 1)), np.zeros(1, int), 30.0, output)
    assert np.isnan(output[0, :, 0]).tolist() == [True] * 5 + [False] * 5


def make_events(*hotspots):
    """Build events from `hotspots`, each a start time and a string with a letter per flight."""
    pairs = [(k, ord(name) - 97) for k, (_, names) in enumerate(hotspots) for name in names]
    starts_s = np.array([start_s for start_s, _ in hotspots], float)
    return build_events(starts_s, *np.array(pairs, int).reshape(-1, 2).T, 26)


def test_match_requires_shared_fraction_and_start_gap():
    observed = make_events((1000, "abcd"))
    forecasts = [(1300, "abx"), (1301, "abcd"), (1000, "axy"), (1000, "abwxy"), (700, "abcdwxyz")]
    matches = [match_events(make_events(event), observed, THRESHOLDS)[0] for event in forecasts]
    assert matches == [0, -1, -1, -1, 0]


def test_match_is_one_to_one_and_prefers_closest():
    forecast = make_events((0, "abx"), (200, "abc"), (100, "abc"))
    assert match_events(forecast, make_events((0, "abc")), THRESHOLDS).tolist() == [-1, -1, 0]
    assert match_events(forecast, make_events(), THRESHOLDS).tolist() == [-1, -1, -1]


def test_consensus_counts_one_vote_per_member_and_adds_events_missing_from_control():
    ensemble = [
        [(0, "abc"), (0, "uvw")],
        [(60, "abc"), (120, "abd"), (900, "klm")],
        [(30, "abd"), (930, "klm")],
        [(960, "kln"), (0, "xyz")],
    ]
    members = np.repeat(np.arange(4), [len(member) for member in ensemble])
    events = make_events(*(hotspot for member in ensemble for hotspot in member))
    selected, votes = select_by_consensus(events, members, np.arange(len(members)), THRESHOLDS, 2)
    assert dict(zip(selected, votes, strict=True)) == {0: 2, 1: 0, 4: 3}
