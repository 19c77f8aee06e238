"""The search, the policy rollout and the replays, on flights that converge on one fix."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ml.planning.actions import ActionCause, ClearanceAction, DelayAction
from ml.planning.evaluation import compute_cost_metrics
from ml.planning.losses import check_separation, tabulate_samples
from ml.planning.policy import PolicyRollout
from ml.planning.replay import replay_plan
from ml.planning.search import resolve_losses
from tests.support.airway import MEETING_AT, make_plan_through_fix
from tests.support.planning import compute_min_distances_nm, make_day_plan, make_level_controller
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.features.reactions.rules import rules_of
from warehouse.settings import Settings
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.separation import SeparationSettings

SEPARATION, MEETING_S = SeparationSettings(), pd.Timestamp(MEETING_AT).timestamp()


def make_crossing_plan(*extra_flight_plans, **settings):
    """Return a plan in which A and B cross at right angles at FL350, plus `extra_flight_plans`."""
    crossing = make_plan_through_fix("A", 0), make_plan_through_fix("B", 90)
    return make_day_plan(*crossing, *extra_flight_plans, **settings)


def make_converging_plan(flight_count, **settings):
    """Return a plan of `flight_count` flights on random courses, at two levels, over the fix."""
    rng, flight_plans = np.random.default_rng(0), []
    for index in range(flight_count):
        arguments = rng.uniform(0, 360), rng.choice([35_000, 36_000]), rng.normal(0, 30)
        flight_plans.append(make_plan_through_fix(f"F{index:02d}", *arguments, 15))
    return make_day_plan(*flight_plans, **settings)


def list_actions(plan):
    return [action for flight in plan.flights for action in flight.actions]


def check_plan(plan):
    return check_separation(plan.trajectories.current, plan.step_s, SEPARATION)


def apply_level_clearance(plan, flight_index, level_ft, release_step):
    """Give one flight of a two-flight `plan` a level clearance at its first step."""
    clearance = Clearance(flight_index, ClearanceKind.LEVEL, level_ft, 0, release_step)
    action = ClearanceAction(clearance, ActionCause("policy", 1 - flight_index, MEETING_S, 0))
    plan.replace_flight(plan.predict_flight(flight_index, [action]))


def apply_level_reactions(plan, level_change_ft):
    """Roll out a controller that changes level by `level_change_ft`, and return the actions."""
    controller = make_level_controller(level_change_ft)
    PolicyRollout(plan, controller, rules_of(Settings()), has_clearance_log=True).apply_reactions()
    return list_actions(plan)


def test_conflicts_and_losses_match_brute_force():
    plan = make_converging_plan(14)
    expected_nm = compute_min_distances_nm(tabulate_samples(plan.trajectories.current, plan.step_s))
    conflicts_nm = {
        (flight.flight_index, int(conflict["intruder_id"])): conflict["lateral_nm"]
        for flight in plan.flights
        for conflict in plan.find_conflicts(flight)
        if flight.flight_index < conflict["intruder_id"]
    }
    assert conflicts_nm == approx(expected_nm[expected_nm < 7].to_dict(), abs=0.07)
    losses = check_plan(plan)
    loss_pairs = set(zip(losses["flight_a"], losses["flight_b"], strict=True))
    assert loss_pairs == set(expected_nm.index[expected_nm < 5])
    assert 20 < len(losses) < len(conflicts_nm)


@pytest.mark.parametrize(
    ("flight_count", "settings"),
    [(14, {}), (10, {"max_delay_min": 0, "max_actions": 2, "margin_nm": 1})],
)
def test_search_separates_converging_flights_within_limits(flight_count, settings):
    plan = make_converging_plan(flight_count, **settings)
    resolve_losses(plan)
    samples = tabulate_samples(plan.trajectories.current, plan.step_s)
    assert compute_min_distances_nm(samples).min() >= 5 + plan.settings.margin_nm
    for flight, baseline in zip(plan.flights, plan.baselines, strict=True):
        trajectory = flight.trajectory
        release_count = sum(np.isfinite(entry.release_step) for entry in trajectory.clearances)
        assert len(flight.actions) + release_count <= plan.settings.max_actions
        assert trajectory.delay_s <= 60 * plan.settings.max_delay_min
        assert trajectory.path[-1, :2] == approx(baseline.trajectory.path[-1, :2], abs=0.03)


def test_search_resolves_single_loss_with_single_action():
    plan = make_crossing_plan(make_plan_through_fix("C", 200, 36_000))
    resolve_losses(plan)
    (action,) = list_actions(plan)
    assert not plan.flights[2].actions and not plan.flights[action.cause.intruder].actions
    assert action.cause.closest_s == approx(MEETING_S, abs=20) and action.cause.lateral_nm < 1


def test_search_replaces_expensive_action():
    plan = make_crossing_plan()
    apply_level_clearance(plan, 0, 15_000.0, release_step=np.inf)
    baseline_kg = sum(flight.fuel_kg for flight in plan.baselines)
    assert sum(flight.fuel_kg for flight in plan.flights) > baseline_kg + 400
    resolve_losses(plan)
    assert sum(flight.fuel_kg for flight in plan.flights) < baseline_kg + 50
    assert check_plan(plan).empty


def test_search_replans_intruder_that_reached_max_actions():
    """The light flight should manoeuvre, although a useless clearance has used up its actions."""
    heavy = make_plan_through_fix("A", 0).assign(aircraft_type="B744")
    plan = make_day_plan(
        heavy,
        make_plan_through_fix("B", 90),
        max_actions=2,
        max_delay_min=0,
        fuel_cost_s_per_kg=100,
    )
    apply_level_clearance(plan, 1, 35_000.0, release_step=1)
    resolve_losses(plan)
    assert [len(flight.actions) for flight in plan.flights] == [0, 1]
    assert check_plan(plan).empty


@pytest.mark.parametrize(("level_change_ft", "expected_ft"), [(-1500, 33_000), (3600, 39_000)])
def test_policy_issues_level_nearest_to_predicted_size(level_change_ft, expected_ft):
    plan = make_crossing_plan()
    ((clearance, cause),) = apply_level_reactions(plan, level_change_ft)
    assert (clearance.kind, clearance.value) == (ClearanceKind.LEVEL, expected_ft)
    assert cause.source == "policy"
    # The controller compares routes 15 min ahead, and the flights meet after 30 min.
    assert clearance.issue_step * plan.step_s == approx(900, abs=60)
    assert check_plan(plan).empty


def test_policy_rejects_reaction_causing_new_loss_only_if_checked():
    lower_flight = make_plan_through_fix("C", 200, 33_000)
    assert not apply_level_reactions(make_crossing_plan(lower_flight), -2000)
    unchecked_plan = make_crossing_plan(lower_flight, check_reactions=False)
    assert apply_level_reactions(unchecked_plan, -2000)[0].clearance.value == 33_000


def test_replay_restores_delayed_loss_only_with_timing_errors():
    plan = make_crossing_plan(fuel_cost_s_per_kg=1000)
    resolve_losses(plan)
    assert [type(action) for action in list_actions(plan)] == [DelayAction]

    def count_losses(**errors):
        replays = replay_plan(plan, PlanningSettings(replays=20, **errors), SEPARATION, seed=0)
        return np.sum([list(map(len, replay)) for replay in replays], axis=0).tolist()

    assert count_losses(timing_error_s=0, speed_error=0) == [20, 0]
    assert all(0 < loss_count < 20 for loss_count in count_losses(timing_error_s=60))


def test_cost_metrics_match_hand_calculation():
    flights = pd.DataFrame(
        {
            "duration_s": [1030, 990], "added_s": [30, -10], "delay_s": [0, 60],
            "fuel_kg": [510, 500], "added_fuel_kg": [10, 0], "action_count": [2, 1],
        }
    )  # fmt: skip
    assert [metric.value for metric in compute_cost_metrics(flights)] == approx(
        [0.01, 0.015, 0.04, 0.04, 0.01, 0.01, 3, 2, 2]
    )
