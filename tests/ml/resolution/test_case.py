"""The incremental evaluation of clearances, against hand geometry and a full recomputation."""

import math

import numpy as np
import pytest
from pytest import approx

from ml.hotspots.ensemble import ResidualEnsemble
from ml.resolution.replay import ReplayChecker
from ml.resolution.rl.rollout import run_episodes
from ml.resolution.robustness import compute_ensemble_shares
from tests.support.hotspots import HOTSPOT_PARAMETERS
from tests.support.resolution import (
    CROSSING,
    evaluate_clearances,
    make_cases,
    make_crossing_plan,
    make_random_baseline,
    make_three_flight_baseline,
)
from warehouse.core.candidates import VALUE
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.phraseology import format_clearance, format_release
from warehouse.core.prediction.state import ALTITUDE, MACH
from warehouse.features.hotspots.alerts import find_mtca_pairs
from warehouse.features.hotspots.residuals import ALTITUDE_ERROR

DESCENT_TO_FL320 = Clearance(0, ClearanceKind.LEVEL, 32_000, 28, 48)


@pytest.fixture
def case():
    """The hotspot of three flights with no other traffic."""
    (only_case,) = make_cases(make_three_flight_baseline())
    return only_case


def test_level_clearance_applies_from_issue_to_release(case):
    trial = evaluate_clearances(case, DESCENT_TO_FL320)
    path = trial.changes[0].path
    assert (path[:29] == case.baseline.samples[0, :29]).all()
    assert path[[28, 40, 48, 60], ALTITUDE].tolist() == [34_000, 32_000, 32_000, 34_000]
    assert trial.is_feasible and not case.initial_trial.is_solved
    size_ft = case.compute_clearance_size(DESCENT_TO_FL320)
    assert size_ft == -2000
    assert format_clearance(DESCENT_TO_FL320, path[28], size_ft) == "DESCEND TO FLIGHT LEVEL 320"
    assert format_release(DESCENT_TO_FL320, path[48:]) == "CLIMB TO FLIGHT LEVEL 340"


def test_direct_clearance_deviation_and_fuel_match_geometry(case):
    trial = evaluate_clearances(case, Clearance(0, ClearanceKind.DIRECT, 5, 2, math.inf))
    assert trial.deviation_nm == approx(15, abs=1.5)
    # Two legs of 60 by 15 NM become 120 NM, and an A320 burns 5 to 7 kg per NM.
    assert -7 < trial.fuel_kg / (2 * math.hypot(60, 15) - 120) < -4


def test_trial_counts_added_mtca():
    (case,) = make_cases(make_three_flight_baseline(make_crossing_plan("B", 180, 320)))
    trial = evaluate_clearances(case, DESCENT_TO_FL320)
    assert (trial.is_solved, trial.added_mtca_count) == (True, 1)


def test_trial_counts_added_hotspot():
    plans = [make_crossing_plan("B", 90, 310), make_crossing_plan("C", 200, 300)]
    trial = evaluate_clearances(make_cases(make_three_flight_baseline(*plans))[0], DESCENT_TO_FL320)
    assert (trial.is_solved, trial.added_mtca_count, trial.added_hotspot_count) == (True, 0, 1)


def test_delayed_hotspot_is_not_solved(case):
    clearances = [Clearance(flight, ClearanceKind.SPEED, 0.72, 2, math.inf) for flight in range(3)]
    trial = evaluate_clearances(case, *clearances)
    assert trial.changes[0].path[20, MACH] == approx(0.72)
    assert not trial.has_started_by(case.target.first_step) and not trial.is_solved


def test_default_candidates_respect_parity_and_envelope(case):
    values, trajectories = case.initial_features.candidates[..., VALUE], case.baseline.trajectories
    assert values[1, ClearanceKind.LEVEL].tolist() == [31_000, 33_000, 37_000, 39_000]
    max_mach = trajectories.scene.aircraft["max_mach"][trajectories.states["aircraft"][0]]
    assert np.nanmax(values[:, ClearanceKind.SPEED]) <= max_mach


def test_paper_preset_excludes_level_changes_in_cruise():
    (case,) = make_cases(make_three_flight_baseline(), preset="paper")
    values = case.initial_features.candidates[..., VALUE]
    assert np.isnan(values[:, ClearanceKind.LEVEL]).all()
    mach_changes = values[0, ClearanceKind.SPEED] - case.baseline.samples[0, 2, MACH]
    assert np.abs(mach_changes) == approx(0.01, abs=0.005)


@pytest.mark.parametrize("centre", [CROSSING, (64.0, 179.9)])
def test_incremental_evaluation_matches_full_replay(centre):
    baseline = make_random_baseline(1, centre=centre)
    checker = ReplayChecker(baseline.trajectories, HOTSPOT_PARAMETERS, match_window_steps=10)
    baseline_pairs, outcomes = find_mtca_pairs(baseline.samples, HOTSPOT_PARAMETERS), set()
    for episodes in run_episodes(make_cases(baseline), None, 6, seed=0):
        for episode in episodes:
            trial = episode.trial
            replay = checker.check_changes(trial.changes, [episode.case.target])
            samples = checker.build_samples(trial.changes)
            added_pairs = find_mtca_pairs(samples, HOTSPOT_PARAMETERS) - baseline_pairs
            assert trial.added_mtca_count == replay.added_mtca_count == len(added_pairs)
            assert trial.is_solved == (not replay.unsolved_count)
            outcomes.add((trial.is_solved, bool(added_pairs)))
    assert len(outcomes) >= 3


def test_ensemble_shares_exclude_member_that_cancels_clearance(case):
    residuals = np.zeros((2, 1, 3))
    residuals[1, :, ALTITUDE_ERROR] = 2000
    # In one member of four, the descending flight is 2,000 ft higher than predicted.
    ensemble = ResidualEnsemble(residuals, np.array([[0, 0, 0]] * 3 + [[1, 0, 0]]), 30.0, True)
    option = case, evaluate_clearances(case, DESCENT_TO_FL320)
    assert compute_ensemble_shares([option], ensemble) == [(0.75, 0.75, 0.0)]
