"""Clearances, and the prediction of a flight that follows them."""

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record
from warehouse.core.jit import Floats, kernel
from warehouse.core.prediction.integrator import predict_flight
from warehouse.core.prediction.state import (
    ALTITUDE,
    VERTICAL_RATE,
    Scene,
    clear_direct,
    clear_heading,
    clear_level,
    clear_mach,
)


class ClearanceKind(IntEnum):
    """What a clearance changes. Stored resolution agents depend on the first three values."""

    SPEED = 0
    LEVEL = 1
    DIRECT = 2
    HEADING = 3


CLEARANCE_KIND_NAMES = tuple(kind.name.lower() for kind in ClearanceKind)
"""The value of `kind` columns in tables, indexed by `ClearanceKind`."""


class Clearance(NamedTuple):
    """An instruction to one flight. Step `k` is the time `start_s + k * step_s` of a grid."""

    flight: int
    kind: int
    """A `ClearanceKind`, or its integer value."""
    value: float
    """By kind: a Mach number, a level in feet, a row of `Scene.waypoints` or a track in degrees."""
    issue_step: float
    release_step: float
    """When the flight resumes its previous speed, level or route; infinite if it never does."""


_FLIGHT, _KIND, _VALUE, _ISSUE_STEP, _RELEASE_STEP = range(len(Clearance._fields))


def to_clearance_array(clearances: Iterable[Clearance]) -> Floats:
    """Convert `clearances` to the array that kernels take, with one row per clearance."""
    return np.array(list(clearances), float).reshape(-1, len(Clearance._fields))


@kernel
def apply_clearance(
    state: Record, scene: Scene, clearance: Clearance, start_s: float, step_s: float
) -> None:
    """Change the intent of `state` to follow `clearance` from the state's current time.

    A heading expires at its `release_step` on the grid of `start_s` and `step_s`. A speed or a
    level stays in force until the caller releases it, as `predict_with_clearances` does.
    """
    if clearance.kind == ClearanceKind.SPEED:
        clear_mach(state, scene, clearance.value)
    elif clearance.kind == ClearanceKind.LEVEL:
        clear_level(state, scene, clearance.value, math.inf)
    elif clearance.kind == ClearanceKind.DIRECT:
        clear_direct(state, int(clearance.value))
    else:
        clear_heading(state, clearance.value, start_s + clearance.release_step * step_s)


@kernel
def predict_with_clearances(
    state: Record,
    scene: Scene,
    clearances: Floats,
    baseline_path: Floats,
    start_s: float,
    step_s: float,
) -> Floats:
    """Predict `state`, which is mutated, issuing and releasing `clearances` at their steps.

    `clearances` comes from `to_clearance_array`. A clearance supersedes an earlier one of the same
    kind, whose release is then ignored. `baseline_path` is the prediction with no clearance, on the
    same grid; it gives the shape of the result and the level to resume after a release.
    """
    path = np.empty(baseline_path.shape)
    active_rows = np.full(len(CLEARANCE_KIND_NAMES), -1, np.int64)
    first_step = 0
    while first_step < len(path):
        step = _find_next_event_step(clearances, first_step, len(path) - 1)
        segment = path[first_step : step + 1]
        predict_flight(state, scene, start_s + first_step * step_s, step_s, segment)
        first_step = step + 1
        for row in range(len(clearances)):
            clearance = _read_clearance(clearances, row)
            if clearance.issue_step == step:
                active_rows[clearance.kind] = row
                apply_clearance(state, scene, clearance, start_s, step_s)
            elif clearance.release_step == step and active_rows[clearance.kind] == row:
                if clearance.kind == ClearanceKind.SPEED:
                    clear_mach(state, scene, 0.0)
                elif clearance.kind == ClearanceKind.LEVEL:
                    _resume_baseline_level(state, baseline_path, step)
    return path


@kernel
def _read_clearance(clearances: Floats, row: int) -> Clearance:
    """Convert one `row` of a clearance array back to a `Clearance`."""
    return Clearance(
        int(clearances[row, _FLIGHT]),
        int(clearances[row, _KIND]),
        clearances[row, _VALUE],
        clearances[row, _ISSUE_STEP],
        clearances[row, _RELEASE_STEP],
    )


@kernel
def _find_next_event_step(clearances: Floats, first_step: int, last_step: int) -> int:
    """Return the earliest issue or release step from `first_step` on, at most `last_step`."""
    step = last_step
    for row in range(len(clearances)):
        for column in (_ISSUE_STEP, _RELEASE_STEP):
            if first_step <= clearances[row, column] < step:
                step = int(clearances[row, column])
    return step


@kernel
def _resume_baseline_level(state: Record, baseline_path: Floats, step: int) -> None:
    """Target the level that `baseline_path` is flying to at `step`, which may not be filed."""
    state.level_until_s = state.navigate_at_s = -math.inf
    state.planned_ft = math.inf
    rate_fpm = baseline_path[step, VERTICAL_RATE]
    if math.isnan(rate_fpm):
        return
    if rate_fpm < 0 and state.next_point < state.end_point:  # the route continues the descent
        state.level_ft = min(state.altitude_ft, baseline_path[step, ALTITUDE])
        return
    while step + 1 < len(baseline_path) and baseline_path[step, VERTICAL_RATE] * rate_fpm > 0:
        step += 1
    if not math.isnan(baseline_path[step, ALTITUDE]):
        state.level_ft = baseline_path[step, ALTITUDE]
