"""The effects of clearances on one flight: its path, new MTCA partners, fuel and deviation."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.kernels.proximity import scan_traffic
from warehouse.core.aircraft.performance import Record
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import FUEL, GROUNDSPEED
from warehouse.core.trajectories import Trajectory
from warehouse.core.units import S_PER_HOUR
from warehouse.features.hotspots.residuals import CROSS_TRACK_ERROR, measure_residuals


class FlightChange(NamedTuple):
    """One flight under its clearances. It is independent of the other flights' clearances."""

    trajectory: Trajectory
    neighbour_keys: Ints
    """From `scan_traffic`."""
    new_mtca_partners: list[int]
    """The flights whose baselines raise an MTCA with `trajectory`, but not with its baseline."""
    fuel_kg: float
    deviation_nm: float

    @property
    def clearances(self) -> tuple[Clearance, ...]:
        """The flight's clearances, in the order in which they were chosen."""
        return self.trajectory.clearances

    @property
    def path(self) -> Floats:
        """The flight's samples, by step and `SAMPLE_COLUMNS`."""
        return self.trajectory.path


type FlightChanges = Mapping[int, FlightChange]
"""By flight."""


def predict_change(baseline: HotspotBaseline, clearances: tuple[Clearance, ...]) -> FlightChange:
    """Predict the one flight that `clearances` address, and compare it with `baseline`."""
    flight, trajectories = clearances[0].flight, baseline.trajectories
    trajectory = trajectories.predict_alternative(flight, clearances)
    first_step = int(min(clearance.issue_step for clearance in clearances))
    is_partner, neighbour_keys = scan_traffic(
        baseline.index, flight, trajectory.path, first_step, baseline.parameters
    )
    new_partners = (is_partner > baseline.get_mtca_partners(flight)).nonzero()[0].tolist()
    original, step_s = trajectories.baselines[flight], trajectories.step_s
    deviation_nm = 0.0
    if any(clearance.kind == ClearanceKind.DIRECT for clearance in clearances):
        deviation_nm = _compute_deviation_nm(original.path, trajectory.path, step_s)
    fuel_kg = _compute_extra_fuel_kg(original, trajectory, step_s)
    return FlightChange(trajectory, neighbour_keys, new_partners, fuel_kg, deviation_nm)


def predict_changes(baseline: HotspotBaseline, clearances: Iterable[Clearance]) -> FlightChanges:
    """Group `clearances` by flight, and predict the change of each flight."""
    by_flight: dict[int, tuple[Clearance, ...]] = {}
    for clearance in clearances:
        by_flight[clearance.flight] = (*by_flight.get(clearance.flight, ()), clearance)
    return {flight: predict_change(baseline, group) for flight, group in by_flight.items()}


def _compute_extra_fuel_kg(baseline: Trajectory, changed: Trajectory, step_s: float) -> float:
    """Return the extra fuel to the end of the prediction, plus that for any distance lost."""
    path, step_h = baseline.path, step_s / S_PER_HOUR
    extra_kg = float(changed.final_state["fuel_kg"] - baseline.final_state["fuel_kg"])
    kg_per_nm = (path[-1, FUEL] - path[-2, FUEL]) / (path[-1, GROUNDSPEED] * step_h)
    lost_nm = _get_remaining_nm(changed.final_state) - _get_remaining_nm(baseline.final_state)
    if math.isnan(lost_nm):  # the flight has no route
        lost_nm = np.nansum(path[:, GROUNDSPEED] - changed.path[:, GROUNDSPEED]) * step_h
    return extra_kg if math.isnan(kg_per_nm) else extra_kg + float(kg_per_nm * lost_nm)


def _get_remaining_nm(state: Record) -> float:
    return float(state["to_next_nm"]) + float(state["beyond_next_nm"])


def _compute_deviation_nm(baseline_path: Floats, path: Floats, step_s: float) -> float:
    """Return the maximum cross-track distance of `path` from `baseline_path`."""
    residuals = measure_residuals(
        baseline_path[None, ::2].copy(), path[None, ::2].copy(), 2 * step_s
    )
    return float(np.fmax.reduce(np.abs(residuals[0, :, CROSS_TRACK_ERROR]), initial=0.0))
