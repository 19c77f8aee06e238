"""Rolls out the learned controller over a day, turning its reactions into clearances.

The controller predicts when to act, the kind of clearance and its approximate size.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ml.planning.actions import ActionCause, ClearanceAction, count_instructions
from ml.planning.candidates import compute_turn_deg, generate_clearances
from ml.planning.costs import compute_conflict_cost_s
from ml.planning.day_plan import DayPlan
from ml.planning.sightings import build_sightings
from ml.reactions.controller import LearnedController
from ml.reactions.features import STRIDE_S
from ml.reactions.targets import ACTION_NAMES, QUANTITY_NAMES
from warehouse.core.aircraft.performance import Records
from warehouse.core.candidates import CandidateTiming
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.jit import Ints
from warehouse.core.prediction.state import ALTITUDE, GROUNDSPEED, MACH
from warehouse.core.trajectories import Trajectory
from warehouse.features.reactions.routes import assign_next_points
from warehouse.features.reactions.rules import NeighbourRules
from warehouse.features.reactions.states import describe

BATCH_DURATION_S = 6 * STRIDE_S
"""The period whose states are scored together. A changed flight waits for the next batch."""
MIN_LEAD_TIME_S = 120.0
"""How long before the closest approach a clearance is due, and a flight's time between two."""
CONFLICT_END_OFFSET_S = 60.0
"""The assumed time from the closest approach to the end of the conflict."""
MIN_COST_REDUCTION_S = 1.0


class ProposedReaction(NamedTuple):
    """A reaction that the controller predicts for one flight at `at_s`."""

    flight_index: int
    at_s: float
    kind: ClearanceKind
    size: float
    """Knots faster, degrees right or feet up."""
    wait_s: float
    cause: ActionCause


class PolicyRollout:
    """Applies the reactions of `controller` to the flights of `plan`, in time order."""

    def __init__(
        self,
        plan: DayPlan,
        controller: LearnedController,
        rules: NeighbourRules,
        *,
        has_clearance_log: bool,
    ) -> None:
        self._plan, self._controller, self._rules = plan, controller, rules
        self._has_clearance_log = has_clearance_log
        waypoints = plan.trajectories.scene.waypoints
        self._waypoints = np.column_stack([waypoints["latitude_deg"], waypoints["longitude_deg"]])
        self._sightings = [
            build_sightings(plan, flight.trajectory, has_clearance_log) for flight in plan.flights
        ]
        self._cooldown_end_s = np.zeros(len(plan.flights))
        self._conflicting_flights_by_batch: dict[int, set[int]] = defaultdict(set)
        self._previous_states: list[pa.Table] = []

    def apply_reactions(self) -> None:
        """Score the day batch by batch, and add each accepted reaction to the plan."""
        spans_s = np.array([_get_time_span_s(sightings) for sightings in self._sightings])
        for flight in self._plan.flights:
            self._register_conflicts(flight.flight_index, self._plan.find_conflicts(flight))
        start_s = np.floor(spans_s[:, 0].min() / BATCH_DURATION_S) * BATCH_DURATION_S
        while start_s <= spans_s[:, 1].max():
            is_airborne = (spans_s[:, 0] < start_s + BATCH_DURATION_S) & (spans_s[:, 1] >= start_s)
            changed_flights: set[int] = set()
            for reaction in self._propose_reactions(np.flatnonzero(is_airborne), start_s):
                ownship, intruder = reaction.flight_index, reaction.cause.intruder
                is_stale = ownship in changed_flights or intruder in changed_flights
                if not is_stale and self._apply_reaction(reaction):
                    changed_flights.add(ownship)
                    spans_s[ownship] = _get_time_span_s(self._sightings[ownship])
            start_s += BATCH_DURATION_S

    def _register_conflicts(self, flight_index: int, conflicts: Records) -> None:
        """Mark both flights of each conflict in the batches from which the controller can see it.

        A checked reaction must improve a conflict, so unmarked flights need not be scored.
        """
        for intruder, start_s in conflicts[["intruder_id", "start_s"]].tolist():
            first_batch = int((start_s - self._rules.route_s) // BATCH_DURATION_S)
            for batch_index in range(first_batch, int(start_s // BATCH_DURATION_S) + 1):
                self._conflicting_flights_by_batch[batch_index] |= {flight_index, intruder}

    def _propose_reactions(
        self, airborne_flights: Ints, start_s: float
    ) -> Iterator[ProposedReaction]:
        """Yield the reactions in the batch at `start_s`, by time and then falling probability."""
        scored_flights = airborne_flights
        if self._plan.settings.check_reactions:
            marked_flights = self._conflicting_flights_by_batch[int(start_s // BATCH_DURATION_S)]
            scored_flights = np.intersect1d(airborne_flights, list(marked_flights))
        if not len(scored_flights):
            self._previous_states = []
            return
        batch_states = self._compute_states(airborne_flights, scored_flights, start_s)
        # The previous batch supplies the history that the recurrent models use.
        states = pa.concat_tables([*self._previous_states, batch_states])
        self._previous_states = [batch_states]

        reactions, at_s = self._controller.react(states), states["at_s"].to_numpy()
        sizes, waits_s = reactions.size, reactions.quantities[:, QUANTITY_NAMES.index("wait_s")]
        rows = np.flatnonzero(reactions.is_reaction & (at_s >= start_s))
        for row in rows[np.lexsort((-reactions.probability[rows], at_s[rows]))].tolist():
            neighbour = states["neighbours"][row][0]
            cause = ActionCause(
                source="policy",
                intruder=neighbour["flight"].as_py(),
                closest_s=at_s[row] + neighbour["route_s"].as_py(),
                lateral_nm=neighbour["route_nm"].as_py(),
                probability=float(reactions.probability[row]),
            )
            kind = ClearanceKind[ACTION_NAMES[reactions.kind[row]].upper()]
            flight_index = states["flight"][row].as_py()
            yield ProposedReaction(flight_index, at_s[row], kind, sizes[row], waits_s[row], cause)

    def _compute_states(
        self, airborne_flights: Ints, scored_flights: Ints, start_s: float
    ) -> pa.Table:
        """Return the states of `scored_flights` that have a neighbour in the batch at `start_s`."""
        buffers = []
        for flight_index in airborne_flights:
            sightings = self._sightings[flight_index]
            start, end = sightings["at_s"].searchsorted([start_s, start_s + BATCH_DURATION_S])
            # Joining bytes is much faster than concatenating structured arrays.
            buffers.append(sightings[start:end].tobytes())
        sightings = np.frombuffer(b"".join(buffers), self._sightings[0].dtype)
        sightings = sightings[np.argsort(sightings["at_s"], kind="stable")]
        assign_next_points(sightings, self._waypoints)
        rows = np.flatnonzero(np.isin(sightings["flight"], scored_flights))
        deviations = self._controller.deviations
        states = describe(sightings, rows, deviations, self._rules, self._waypoints)
        return states.filter(states["neighbour_count"].to_numpy() > 0)

    def _apply_reaction(self, reaction: ProposedReaction) -> bool:
        """Add a clearance for `reaction` to the plan if it is acceptable; return whether it was."""
        plan, flight_index = self._plan, reaction.flight_index
        flight = plan.flights[flight_index]
        is_at_limit = count_instructions(flight.actions) >= plan.settings.max_actions
        if is_at_limit or reaction.at_s < self._cooldown_end_s[flight_index]:
            return False
        if (clearance := _select_clearance(plan, flight.trajectory, reaction)) is None:
            return False
        actions = (*flight.actions, ClearanceAction(clearance, reaction.cause))
        if (candidate := plan.predict_flight(flight_index, actions)) is None:
            return False
        conflicts = plan.find_conflicts(candidate)
        if plan.settings.check_reactions and not _is_improvement(
            plan, plan.find_conflicts(flight), conflicts, reaction.cause.intruder
        ):
            return False
        plan.replace_flight(candidate)
        self._register_conflicts(flight_index, conflicts)
        self._sightings[flight_index] = build_sightings(
            plan, candidate.trajectory, self._has_clearance_log
        )
        issue_s = (flight.trajectory.first_step + clearance.issue_step) * plan.step_s
        self._cooldown_end_s[flight_index] = issue_s + MIN_LEAD_TIME_S
        return True


def _select_clearance(
    plan: DayPlan, trajectory: Trajectory, reaction: ProposedReaction
) -> Clearance | None:
    """Return the candidate of `reaction.kind` whose size is nearest to `reaction.size`, if any."""
    closest_s = reaction.cause.closest_s
    wait_s = max(min(reaction.wait_s, closest_s - MIN_LEAD_TIME_S - reaction.at_s), 0)
    issue_step, start_step, end_step = (
        math.ceil(at_s / plan.step_s) - trajectory.first_step
        for at_s in (reaction.at_s + wait_s, closest_s, closest_s + CONFLICT_END_OFFSET_S)
    )
    timing = CandidateTiming(issue_step, start_step, end_step)
    clearances = [
        clearance
        for clearance in generate_clearances(plan, trajectory, timing)
        if clearance.kind == reaction.kind
    ]
    if reaction.kind == ClearanceKind.LEVEL:
        clearances = [clearance._replace(issue_step=issue_step) for clearance in clearances]
    return min(
        clearances,
        key=lambda clearance: abs(_compute_size(plan, trajectory, clearance) - reaction.size),
        default=None,
    )


def _compute_size(plan: DayPlan, trajectory: Trajectory, clearance: Clearance) -> float:
    """Return the change that `clearance` makes: knots faster, degrees right or feet up."""
    sample = trajectory.path[int(clearance.issue_step)]
    if clearance.kind == ClearanceKind.SPEED:
        return float((clearance.value / sample[MACH] - 1) * sample[GROUNDSPEED])
    if clearance.kind == ClearanceKind.DIRECT:
        return compute_turn_deg(plan, trajectory, clearance)
    return float(clearance.value - sample[ALTITUDE])


def _is_improvement(
    plan: DayPlan, old_conflicts: Records, new_conflicts: Records, intruder: int
) -> bool:
    """Return whether the conflict cost falls, with `intruder` and in total, with no new loss."""
    old_with_intruder = old_conflicts[old_conflicts["intruder_id"] == intruder]
    new_with_intruder = new_conflicts[new_conflicts["intruder_id"] == intruder]
    is_cheaper = all(
        compute_conflict_cost_s(plan, new)
        < compute_conflict_cost_s(plan, old) - MIN_COST_REDUCTION_S
        for old, new in ((old_with_intruder, new_with_intruder), (old_conflicts, new_conflicts))
    )
    old_intruders = set(plan.select_losses(old_conflicts)["intruder_id"])
    return is_cheaper and old_intruders.issuperset(plan.select_losses(new_conflicts)["intruder_id"])


def _get_time_span_s(sightings: Records) -> tuple[float, float]:
    """Return the first and last time in `sightings`, or an empty interval if there are none."""
    at_s = sightings["at_s"]
    return (at_s[0], at_s[-1]) if len(at_s) else (math.inf, -math.inf)
