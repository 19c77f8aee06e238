"""A local search that resolves each loss by the cheapest action on either flight."""

import logging
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ml.planning.actions import (
    ActionCause,
    ClearanceAction,
    DelayAction,
    PlanningAction,
    count_delay_steps,
    count_instructions,
)
from ml.planning.candidates import generate_clearances
from ml.planning.costs import (
    LOSS_COST_S,
    compute_action_cost_s,
    compute_conflict_cost_s,
    compute_total_cost_s,
)
from ml.planning.day_plan import DayPlan, PlannedFlight
from warehouse.core.aircraft.performance import Record
from warehouse.core.candidates import CandidateTiming
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.trajectories import Trajectory
from warehouse.core.units import S_PER_MIN


class SearchNeighbourhood(NamedTuple):
    """The changes that the search evaluates for one flight."""

    lead_times_min: tuple[float, ...]
    """The times before the loss from which a clearance may be issued."""
    delays_min: tuple[float, ...]
    is_extended: bool = False
    """Whether to add distant levels and waypoints, unreleased levels and removal of an action."""


BASIC_NEIGHBOURHOOD = SearchNeighbourhood((8, 20), (1, 2))
EXTENDED_NEIGHBOURHOOD = SearchNeighbourhood(
    (3, 8, 20, 45), (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60), is_extended=True
)
MAX_SWEEP_COUNT = 4
LOSSES_PER_LOG_MESSAGE = 500
REPLANNING_COST_S = 600.0
"""A flight whose action cost exceeds this is planned again from its baseline."""

log = logging.getLogger(__name__)


class ConflictInterval(NamedTuple):
    """A loss that one flight must avoid, in steps from that flight's first step."""

    start_step: int
    end_step: int
    cause: ActionCause


def resolve_losses(plan: DayPlan) -> None:
    """Change the actions in `plan` until no loss remains or no change removes one.

    Every change reduces the number of losses, because a loss outweighs all other costs. Flights
    with expensive actions are then replanned, and redundant actions are removed.
    """
    for _ in range(MAX_SWEEP_COUNT):
        pairs, resolved_count = _list_pairs_with_loss(plan), 0
        for pair_index, (ownship, intruder) in enumerate(pairs):
            if pair_index and pair_index % LOSSES_PER_LOG_MESSAGE == 0:
                log.info("Searched %s of %s losses.", f"{pair_index:,}", f"{len(pairs):,}")
            resolved_count += _resolve_pair(plan, ownship, intruder)
        if not resolved_count:
            break
    for flight_index, baseline in enumerate(plan.baselines):
        if compute_action_cost_s(plan, plan.flights[flight_index]) > REPLANNING_COST_S:
            _replan_flights(plan, [flight_index])
        # The cost may stay high because the flight's intruders have reached `max_actions`.
        if compute_action_cost_s(plan, plan.flights[flight_index]) > REPLANNING_COST_S:
            intruders = np.unique(plan.find_losses(baseline)["intruder_id"]).tolist()
            _replan_flights(plan, [flight_index, *intruders])
    for flight_index in range(len(plan.flights)):
        _remove_redundant_actions(plan, flight_index)


def _list_pairs_with_loss(plan: DayPlan) -> list[tuple[int, int]]:
    """Return the flight indices of each loss, earliest first, as an action affects later losses."""
    losses = sorted(
        (loss["start_s"], flight.flight_index, int(loss["intruder_id"]))
        for flight in plan.flights
        for loss in plan.find_losses(flight)
        if flight.flight_index < loss["intruder_id"]
    )
    return [(ownship, intruder) for _, ownship, intruder in losses]


def _resolve_pair(plan: DayPlan, flight_a: int, flight_b: int) -> bool:
    """Apply the cheapest change to either flight that removes a loss; return False if none does."""
    losses = plan.find_losses(plan.flights[flight_a])
    losses = losses[losses["intruder_id"] == flight_b]
    if not len(losses):
        return False
    for neighbourhood in (BASIC_NEIGHBOURHOOD, EXTENDED_NEIGHBOURHOOD):
        best_flight, best_change_s = None, -LOSS_COST_S / 2
        for ownship, intruder in ((flight_a, flight_b), (flight_b, flight_a)):
            flight = plan.flights[ownship]
            current_cost_s = compute_total_cost_s(plan, flight)
            interval = _build_conflict_interval(plan, flight.trajectory, losses[0], intruder)
            for actions in _generate_action_sets(plan, flight, interval, neighbourhood):
                if (candidate := plan.predict_flight(ownship, actions)) is None:
                    continue
                # The action cost is a lower bound, which often makes the conflict search needless.
                change_s = compute_action_cost_s(plan, candidate) - current_cost_s
                if change_s < best_change_s:
                    change_s += compute_conflict_cost_s(plan, plan.find_conflicts(candidate))
                    if change_s < best_change_s:
                        best_flight, best_change_s = candidate, change_s
        if best_flight:
            plan.replace_flight(best_flight)
            return True
    return False


def _build_conflict_interval(
    plan: DayPlan, trajectory: Trajectory, loss: Record, intruder: int
) -> ConflictInterval:
    return ConflictInterval(
        math.floor(loss["start_s"] / plan.step_s) - trajectory.first_step,
        math.ceil(loss["end_s"] / plan.step_s) - trajectory.first_step,
        ActionCause("search", intruder, float(loss["closest_s"]), float(loss["lateral_nm"])),
    )


def _generate_action_sets(
    plan: DayPlan,
    flight: PlannedFlight,
    interval: ConflictInterval,
    neighbourhood: SearchNeighbourhood,
) -> Iterator[tuple[PlanningAction, ...]]:
    """Yield each complete set of actions in the `neighbourhood` of those of `flight`."""
    settings, variants = plan.settings, [flight]
    if neighbourhood.is_extended:
        for variant in _generate_action_removals(plan, flight):
            variants.append(variant)
            yield variant.actions
    for variant in variants:
        clearance_actions = [
            action for action in variant.actions if isinstance(action, ClearanceAction)
        ]
        if count_instructions(clearance_actions) < settings.max_actions:
            for delay_min in neighbourhood.delays_min:
                added_steps = round(delay_min * S_PER_MIN / plan.step_s)
                step_count = count_delay_steps(variant.actions) + added_steps
                if step_count * plan.step_s <= settings.max_delay_min * S_PER_MIN:
                    yield (DelayAction(step_count, interval.cause), *clearance_actions)
        if count_instructions(variant.actions) < settings.max_actions:
            clearances = _generate_added_clearances(
                plan, variant.trajectory, interval, neighbourhood
            )
            for clearance in dict.fromkeys(clearances):
                yield (*variant.actions, ClearanceAction(clearance, interval.cause))


def _generate_added_clearances(
    plan: DayPlan,
    trajectory: Trajectory,
    interval: ConflictInterval,
    neighbourhood: SearchNeighbourhood,
) -> Iterator[Clearance]:
    """Yield the candidate clearances at each lead time of `neighbourhood`, with duplicates."""
    lead_steps = np.rint(np.array(neighbourhood.lead_times_min) * S_PER_MIN / plan.step_s)
    for earliest_step in np.unique(np.maximum(interval.start_step - lead_steps, 0)):
        timing = CandidateTiming(int(earliest_step), interval.start_step, interval.end_step)
        for choice_offset in (0, 2) if neighbourhood.is_extended else (0,):
            for clearance in generate_clearances(plan, trajectory, timing, choice_offset):
                yield clearance
                if neighbourhood.is_extended and clearance.kind == ClearanceKind.LEVEL:
                    yield clearance._replace(release_step=math.inf)


def _generate_action_removals(plan: DayPlan, flight: PlannedFlight) -> Iterator[PlannedFlight]:
    """Yield each feasible version of `flight` that omits exactly one of its actions."""
    for index in range(len(flight.actions)):
        actions = flight.actions[:index] + flight.actions[index + 1 :]
        if variant := plan.predict_flight(flight.flight_index, actions):
            yield variant


def _replan_flights(plan: DayPlan, flight_indices: list[int]) -> None:
    """Plan `flight_indices` again from their baselines; revert unless cheaper and free of losses.

    Early actions can leave a flight with only expensive resolutions of a later loss.
    """
    previous_flights = list(plan.flights)
    for flight_index in flight_indices:
        plan.replace_flight(plan.baselines[flight_index])
    for flight_index in MAX_SWEEP_COUNT * flight_indices:
        losses = plan.find_losses(plan.flights[flight_index])
        for intruder in losses["intruder_id"][np.argsort(losses["start_s"])].tolist():
            _resolve_pair(plan, flight_index, intruder)
    changes = [
        (previous, current)
        for previous, current in zip(previous_flights, plan.flights, strict=True)
        if previous is not current
    ]
    saving_s = sum(
        compute_action_cost_s(plan, previous) - compute_action_cost_s(plan, current)
        for previous, current in changes
    )
    if saving_s <= 0 or any(len(plan.find_losses(current)) for _, current in changes):
        for previous, _ in changes:
            plan.replace_flight(previous)


def _remove_redundant_actions(plan: DayPlan, flight_index: int) -> None:
    """Remove each action whose removal does not raise the flight's total cost.

    A later action, on either flight, can make an earlier one redundant.
    """
    flight = plan.flights[flight_index]
    for variant in _generate_action_removals(plan, flight):
        if compute_total_cost_s(plan, variant) <= compute_total_cost_s(plan, flight):
            plan.replace_flight(variant)
            _remove_redundant_actions(plan, flight_index)
            return
