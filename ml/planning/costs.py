"""The cost function of planning, in seconds of flight time."""

from ml.planning.day_plan import DayPlan, PlannedFlight
from warehouse.core.aircraft.performance import Records

LOSS_COST_S = 10_000.0
PROXIMITY_COST_S_PER_NM = 60.0
SAVING_COST_FACTOR = 0.25
"""Saved time and fuel also have a small cost, so that the plan minimises changes to flights."""


def compute_action_cost_s(plan: DayPlan, flight: PlannedFlight) -> float:
    """Return the cost of the actions of `flight`, and of its delay, added time and added fuel."""
    baseline, settings = plan.baselines[flight.flight_index], plan.settings
    changes_s = (
        flight.trajectory.delay_s,
        flight.duration_s - baseline.duration_s,
        (flight.fuel_kg - baseline.fuel_kg) * settings.fuel_cost_s_per_kg,
    )
    change_cost_s = sum(max(change_s, -SAVING_COST_FACTOR * change_s) for change_s in changes_s)
    return settings.action_cost_s * len(flight.actions) + change_cost_s


def compute_conflict_cost_s(plan: DayPlan, conflicts: Records) -> float:
    """Return the cost of the losses among `conflicts`, plus that of their proximity."""
    intrusion_nm = float((plan.criteria.lateral_nm - conflicts["lateral_nm"]).sum())
    return LOSS_COST_S * len(plan.select_losses(conflicts)) + PROXIMITY_COST_S_PER_NM * intrusion_nm


def compute_total_cost_s(plan: DayPlan, flight: PlannedFlight) -> float:
    """Return the action cost of `flight` plus the cost of its conflicts with the current plan."""
    conflict_cost_s = compute_conflict_cost_s(plan, plan.find_conflicts(flight))
    return compute_action_cost_s(plan, flight) + conflict_cost_s
