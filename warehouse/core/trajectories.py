"""The predicted trajectories of many flights, any of which can be predicted with clearances."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.clearances import Clearance, predict_with_clearances, to_clearance_array
from warehouse.core.conflicts import ConflictCriteria, find_path_conflicts
from warehouse.core.jit import Floats
from warehouse.core.path_index import PathIndex, create_path_index, insert_path
from warehouse.core.paths import build_path
from warehouse.core.prediction.integrator import advance, predict_flight, predict_flights
from warehouse.core.prediction.state import LATITUDE, SAMPLE_WIDTH, Scene
from warehouse.core.separation import ALL_TIMES
from warehouse.core.units import S_PER_DAY

MAX_DURATION_FACTOR, EXTRA_STEP_COUNT = 1.25, 30
"""A whole flight is predicted for at most this factor times its baseline, plus these steps."""


class TimeWindow(NamedTuple):
    """A time grid of `step_count` steps whose step 0 is at the epoch time `start_s`."""

    start_s: float
    step_count: int


class Trajectory(NamedTuple):
    """One flight's prediction under `clearances`, whose steps count from `first_step`."""

    flight: int
    clearances: tuple[Clearance, ...]
    first_step: int
    """The step of `path[0]` on the grid of its `TrajectorySet`."""
    path: Floats
    """By step and `SAMPLE_COLUMNS`."""
    final_state: Record
    """The state at the end of the prediction. Its `ended_s` is infinite if it is still flying."""
    delay_s: float = 0.0


class TrajectorySet:
    """The baseline and the current trajectory of each flight, on a shared time grid.

    With a `window`, every path covers that window, and is NaN where its flight is not flying.
    Without one, steps count from the epoch, and each path covers just its whole flight, since a
    day of traffic would not fit in a dense array. Baselines are predicted on first use.
    """

    def __init__(
        self, states: Records, scene: Scene, step_s: float, window: TimeWindow | None = None
    ) -> None:
        self.states, self.scene, self.window = states, scene, window
        self.start_s, self.step_s = float(window.start_s if window else 0), float(step_s)
        self._path_index: PathIndex | None = None

    def __len__(self) -> int:
        return len(self.states)

    @cached_property
    def baselines(self) -> list[Trajectory]:
        """Each flight's trajectory with no clearance and no delay."""
        paths, final_states = self._baseline_prediction
        return [
            self._build_trajectory(
                flight, (), self._get_first_step(state), paths[flight], final_states[flight], 0.0
            )
            for flight, state in enumerate(self.states)
        ]

    @cached_property
    def current(self) -> list[Trajectory]:
        """Each flight's trajectory in force. Change it only through `replace_trajectory`."""
        return list(self.baselines)

    @cached_property
    def baseline_samples(self) -> Floats:
        """The baselines of a set with a `window`, by flight, step and column. Do not mutate it."""
        paths, _ = self._baseline_prediction
        if not isinstance(paths, np.ndarray):
            raise ValueError("baseline_samples requires a window; use to_dense for whole flights.")
        return paths

    def get_path(self, flight: int) -> Floats:
        """Return the path of the current trajectory of `flight`."""
        return self.current[flight].path

    def predict_alternative(
        self,
        flight: int,
        clearances: Iterable[Clearance] = (),
        *,
        delay_s: float = 0.0,
        speed_factor: float = 1.0,
        step_count: int | None = None,
    ) -> Trajectory:
        """Predict `flight` with exactly these `clearances`, and leave the set unchanged.

        The flight starts `delay_s` later, and its speed schedule is scaled by `speed_factor`.
        `step_count` truncates the prediction, for example to read the state at an earlier step.
        """
        clearances, state = tuple(clearances), self.states[flight : flight + 1].copy()[0]
        if delay_s or speed_factor != 1:
            state["at_s"] += delay_s
            state["speed_ratio"] *= speed_factor
        first_step = self._get_first_step(state)
        path = predict_with_clearances(
            state,
            self.scene,
            to_clearance_array(clearances),
            self._baseline_prediction[0][flight][:step_count],
            self.start_s + first_step * self.step_s,
            self.step_s,
        )
        return self._build_trajectory(flight, clearances, first_step, path, state, delay_s)

    def replace_trajectory(self, trajectory: Trajectory) -> None:
        """Make `trajectory` the current one of its flight, also for later conflict queries."""
        self.current[trajectory.flight] = trajectory
        if self._path_index is not None:
            insert_path(self._path_index, trajectory.flight, self._build_conflict_path(trajectory))

    def find_conflicts(
        self,
        trajectory: Trajectory,
        criteria: ConflictCriteria,
        during_s: tuple[float, float] = ALL_TIMES,
    ) -> Records:
        """Return the conflicts of `trajectory` with the other flights' current trajectories.

        The rows are those of `find_path_conflicts`, with times in epoch seconds. The space-time
        index is built by the first call.
        """
        if self._path_index is None:
            self._path_index = self._build_path_index()
        path = self._build_conflict_path(trajectory)
        return find_path_conflicts(self._path_index, path, trajectory.flight, criteria, during_s)

    def to_dense(
        self, alternatives: Iterable[Trajectory] = (), steps: range | None = None
    ) -> Floats:
        """Return the current paths as a new array by flight, step and column, padded with NaN.

        `alternatives` replace their flights' paths in the result only. `steps` is a contiguous
        range of grid steps. It defaults to the window, or else to the span of all the paths.
        """
        trajectories = list(self.current)
        for alternative in alternatives:
            trajectories[alternative.flight] = alternative
        if steps is None:
            steps = range(self.window.step_count) if self.window else _find_step_span(trajectories)
        if self.window and steps == range(self.window.step_count) and trajectories:
            return np.array([trajectory.path for trajectory in trajectories])
        samples = np.full((len(self), len(steps), SAMPLE_WIDTH), np.nan)
        for trajectory in trajectories:
            offset = trajectory.first_step - steps.start
            overlap = trajectory.path[max(-offset, 0) : max(len(steps) - offset, 0)]
            samples[trajectory.flight, max(offset, 0) :][: len(overlap)] = overlap
        return samples

    @cached_property
    def _baseline_prediction(self) -> tuple[Floats | list[Floats], Records]:
        """By flight: the path, padded with NaN to the maximum length, and the final state."""
        final_states = self.states.copy()
        if self.window is None:
            return [self._predict_whole_flight(state) for state in final_states], final_states
        samples = np.empty((len(self), self.window.step_count, SAMPLE_WIDTH))
        predict_flights(final_states, self.scene, self.start_s, self.step_s, samples)
        return samples, final_states

    def _predict_whole_flight(self, state: Record) -> Floats:
        """Predict `state`, which is mutated, into a path that leaves rows for a longer flight."""
        start_s = self._get_first_step(state) * self.step_s
        ended_state = np.array([state])[0]
        advance(ended_state, self.scene, start_s + S_PER_DAY)
        duration_steps = max(ended_state["at_s"] - start_s, 0) / self.step_s
        capacity = int(MAX_DURATION_FACTOR * duration_steps) + EXTRA_STEP_COUNT
        path = np.empty((capacity, SAMPLE_WIDTH))
        predict_flight(state, self.scene, start_s, self.step_s, path)
        return path

    def _get_first_step(self, state: Record) -> int:
        """Return the grid step at which the path of a flight with the initial `state` starts."""
        return 0 if self.window else math.ceil(state["at_s"] / self.step_s)

    def _build_trajectory(
        self,
        flight: int,
        clearances: tuple[Clearance, ...],
        first_step: int,
        padded_path: Floats,
        final_state: Record,
        delay_s: float,
    ) -> Trajectory:
        """Build a `Trajectory`, dropping the trailing NaN rows unless the set has a window."""
        path = padded_path
        if self.window is None:
            path = padded_path[: np.count_nonzero(~np.isnan(padded_path[:, LATITUDE]))]
        return Trajectory(flight, clearances, first_step, path, final_state, delay_s)

    def _build_path_index(self) -> PathIndex:
        capacities = np.array([len(path) for path in self._baseline_prediction[0]], np.int64)
        index = create_path_index(capacities, capacities.astype(np.float64) * self.step_s)
        for trajectory in self.current:
            insert_path(index, trajectory.flight, self._build_conflict_path(trajectory))
        return index

    def _build_conflict_path(self, trajectory: Trajectory) -> Floats:
        """Convert the rows of `trajectory` that are not NaN to the format of `core.paths`."""
        samples, first_step = trajectory.path, trajectory.first_step
        if self.window:
            is_flying = ~np.isnan(samples[:, LATITUDE])
            samples, first_step = samples[is_flying], int(is_flying.argmax())
        return build_path(samples, self.start_s + first_step * self.step_s, self.step_s)


def _find_step_span(trajectories: list[Trajectory]) -> range:
    """Return the smallest range of grid steps that covers all of `trajectories`."""
    return range(
        min((trajectory.first_step for trajectory in trajectories), default=0),
        max(
            (trajectory.first_step + len(trajectory.path) for trajectory in trajectories), default=0
        ),
    )
