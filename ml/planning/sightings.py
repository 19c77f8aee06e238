"""Converts a planned trajectory to the sightings from which reaction states are computed."""

import numpy as np

from ml.planning.day_plan import DayPlan
from ml.reactions.features import STRIDE_S
from warehouse.core.aircraft.performance import Records
from warehouse.core.clearances import ClearanceKind
from warehouse.core.jit import Floats
from warehouse.core.prediction.state import ALTITUDE, SAMPLE_COLUMNS, VERTICAL_RATE
from warehouse.core.trajectories import Trajectory
from warehouse.features.reactions.sightings import sightings_of


def build_sightings(plan: DayPlan, trajectory: Trajectory, has_clearance_log: bool) -> Records:
    """Return a sighting of `trajectory` every `STRIDE_S` while it is above the en-route floor.

    The clearance fields are filled only if `has_clearance_log`, to match the model's training.
    """
    path, state = trajectory.path, plan.trajectories.states[trajectory.flight]
    at_s = (trajectory.first_step + np.arange(len(path), dtype=float)) * plan.step_s
    route = plan.trajectories.scene.waypoints[state["first_point"] : state["end_point"]]
    columns = dict(zip(SAMPLE_COLUMNS, path.T, strict=True)) | {"at_s": at_s}
    if has_clearance_log:
        columns |= _derive_clearance_columns(trajectory, at_s)
    is_selected = (at_s % STRIDE_S == 0) & (path[:, ALTITUDE] >= plan.minima.floor_ft)
    return sightings_of(
        flight=np.full(is_selected.sum(), trajectory.flight),
        next_point=state["first_point"],
        end_point=state["end_point"],
        planned_ft=route["altitude_ft"].max(),
        **{name: values[is_selected] for name, values in columns.items()},
    )


def _derive_clearance_columns(trajectory: Trajectory, at_s: Floats) -> dict[str, Floats]:
    """Return, for each step, the cleared level and the time of the last clearance of each kind.

    Every climb or descent counts as a level clearance, issued at its start, to its final altitude.
    """
    path, steps = trajectory.path, np.arange(len(at_s))
    directions = np.sign(path[:, VERTICAL_RATE])
    phase_starts = np.flatnonzero(np.diff(directions, prepend=np.nan))
    phase_ends = np.append(phase_starts[1:], len(path))
    phase_indices = phase_starts.searchsorted(steps, "right") - 1
    level_change_s = np.where(directions, at_s[phase_starts[phase_indices]], np.nan)
    columns = {
        "cleared_ft": path[phase_ends[phase_indices] - 1, ALTITUDE],
        "level_cleared_s": np.fmax.accumulate(level_change_s),
    }
    for name, kind in (
        ("speed_cleared_s", ClearanceKind.SPEED),
        ("course_cleared_s", ClearanceKind.DIRECT),
    ):
        issue_steps = [entry.issue_step for entry in trajectory.clearances if entry.kind == kind]
        columns[name] = np.fmax.accumulate(np.where(np.isin(steps, issue_steps), at_s, np.nan))
    return columns
