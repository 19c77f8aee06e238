"""The mutable state of planning: each flight's actions and the trajectory that they produce."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ml.planning.actions import (
    PlanningAction,
    count_delay_steps,
    count_instructions,
    list_clearances,
)
from warehouse.core.aircraft.performance import Records
from warehouse.core.conflicts import ConflictCriteria
from warehouse.core.prediction.predictor import Flights
from warehouse.core.prediction.state import ALTITUDE
from warehouse.core.separation import build_minima
from warehouse.core.trajectories import Trajectory, TrajectorySet
from warehouse.core.units import S_PER_HOUR
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.separation import SeparationSettings

LANDING_TOLERANCE_FT = 500.0
DISTANCE_TOLERANCE_NM = 1e-6
MAX_CLOSING_SPEED_KT = 1500.0


class PlannedFlight(NamedTuple):
    """A flight's actions, with the resulting trajectory, flight time and fuel burn."""

    trajectory: Trajectory
    actions: tuple[PlanningAction, ...]
    duration_s: float
    fuel_kg: float

    @property
    def flight_index(self) -> int:
        """The index of the flight in its `DayPlan`."""
        return self.trajectory.flight


class DayPlan:
    """A day's flights during planning. Steps count from the epoch.

    Attributes:
        baselines: Each flight with no actions.
        flights: Each flight with its current actions. Modify it only through `replace_flight`.
        criteria: A conflict is an approach within the lateral minimum plus `margin_nm` and
            `buffer_nm`, without vertical separation.
        loss_nm: The lateral minimum plus `margin_nm`. The search treats a closer conflict as a
            loss of separation.
    """

    def __init__(
        self, flights: Flights, settings: PlanningSettings, separation: SeparationSettings
    ) -> None:
        self.settings, self.step_s = settings, float(settings.step_s)
        self.minima = build_minima(separation)
        self.loss_nm = self.minima.lateral_nm + settings.margin_nm
        conflict_nm = self.loss_nm + settings.buffer_nm
        # A conflict ends once the pair is too far apart to re-enter it within one step.
        release_nm = conflict_nm + MAX_CLOSING_SPEED_KT / S_PER_HOUR * self.step_s
        self.criteria = ConflictCriteria(conflict_nm, self.minima, release_nm)
        self.trajectories = TrajectorySet(flights.states, flights.scene, self.step_s)
        self.baselines = [self._attach_actions(entry, ()) for entry in self.trajectories.baselines]
        self.flights = list(self.baselines)

    def predict_flight(
        self, flight_index: int, actions: Sequence[PlanningAction]
    ) -> PlannedFlight | None:
        """Return the flight with exactly `actions`, without changing the plan.

        Return None if `actions` exceed `max_actions`, or if the flight would not reach its
        destination or would end above its runway.
        """
        if count_instructions(actions) > self.settings.max_actions:
            return None
        trajectory = self.trajectories.predict_alternative(
            flight_index, list_clearances(actions), delay_s=count_delay_steps(actions) * self.step_s
        )
        final_state = trajectory.final_state
        if not final_state["ended_s"] < math.inf or not len(trajectory.path):
            return None
        baseline_end_ft = self.baselines[flight_index].trajectory.path[-1, ALTITUDE]
        is_landing = baseline_end_ft < self.minima.floor_ft
        if is_landing and final_state["altitude_ft"] > baseline_end_ft + LANDING_TOLERANCE_FT:
            return None
        return self._attach_actions(trajectory, actions)

    def replace_flight(self, flight: PlannedFlight) -> None:
        """Make `flight` the current version of its flight index."""
        self.trajectories.replace_trajectory(flight.trajectory)
        self.flights[flight.flight_index] = flight

    def find_conflicts(self, flight: PlannedFlight) -> Records:
        """Return the conflicts of `flight` with the current version of every other flight."""
        return self.trajectories.find_conflicts(flight.trajectory, self.criteria)

    def select_losses(self, conflicts: Records) -> Records:
        """Return the `conflicts` that are closer than `loss_nm`."""
        return conflicts[conflicts["lateral_nm"] < self.loss_nm + DISTANCE_TOLERANCE_NM]

    def find_losses(self, flight: PlannedFlight) -> Records:
        """Return the conflicts of `flight` that are closer than `loss_nm`."""
        return self.select_losses(self.find_conflicts(flight))

    def _attach_actions(
        self, trajectory: Trajectory, actions: Sequence[PlanningAction]
    ) -> PlannedFlight:
        start_s = self.trajectories.states[trajectory.flight]["at_s"] + trajectory.delay_s
        final_state = trajectory.final_state
        duration_s, fuel_kg = float(final_state["at_s"] - start_s), float(final_state["fuel_kg"])
        return PlannedFlight(trajectory, tuple(actions), duration_s, fuel_kg)
