"""The final check of clearances: all the traffic is run through the forecast's code again.

It is independent on purpose, and shares none of the incremental kernels that the search uses.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ml.resolution.case import TargetHotspot
from ml.resolution.changes import FlightChanges
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.core.trajectories import TrajectorySet
from warehouse.features.hotspots.alerts import find_mtca_partners
from warehouse.features.hotspots.clusters import find_hotspots
from warehouse.features.hotspots.grid_traffic import extract_grid_traffic
from warehouse.features.hotspots.parameters import HotspotParameters


class ReplayResult(NamedTuple):
    """What a replay counted, relative to the baseline."""

    unsolved_count: int
    added_mtca_count: int
    added_hotspot_count: int
    removed_mtca_count: int

    @property
    def is_feasible(self) -> bool:
        """Whether every target is solved, and no MTCA or hotspot is added."""
        return not (self.unsolved_count or self.added_mtca_count or self.added_hotspot_count)


class _HotspotRows(NamedTuple):
    """The hotspot, flight and step of each row of a prediction that is in a hotspot."""

    hotspots: Ints
    flights: Ints
    steps: Ints


class ReplayChecker:
    """Checks changes against all of `trajectories`, which must have a window."""

    def __init__(
        self, trajectories: TrajectorySet, parameters: HotspotParameters, match_window_steps: int
    ) -> None:
        self.trajectories, self.parameters = trajectories, parameters
        self.match_window_steps = match_window_steps
        samples = trajectories.baseline_samples
        self._step_count = samples.shape[1]
        self._baseline_rows = rows = self._find_hotspot_rows(samples)
        self._is_in_baseline_hotspot = np.zeros(samples.shape[:2], bool)
        self._is_in_baseline_hotspot[rows.flights, rows.steps] = True
        self._membership = np.zeros((rows.hotspots.max(initial=0) + 1, len(samples)), bool)
        self._membership[rows.hotspots, rows.flights] = True
        self._find_baseline_partners = cache(
            lambda flight: find_mtca_partners(samples, flight, parameters)
        )

    def build_samples(self, changes: FlightChanges) -> Floats:
        """Return all flights' samples, with the paths of `changes` substituted."""
        return self.trajectories.to_dense(change.trajectory for change in changes.values())

    def check_changes(
        self,
        changes: FlightChanges,
        targets: Iterable[TargetHotspot],
        other_changes: FlightChanges | None = None,
    ) -> ReplayResult:
        """Replay `changes`, and count the unsolved `targets` and the added MTCAs and hotspots.

        `other_changes` are also in force; the MTCAs among those alone are not checked again.
        """
        other_changes = other_changes or {}
        samples = self.build_samples({**other_changes, **changes})
        baseline_pairs, pairs = set[frozenset[int]](), set[frozenset[int]]()
        for flight in changes:
            baseline_pairs |= _build_pairs(flight, self._find_baseline_partners(flight))
            pairs |= _build_pairs(flight, find_mtca_partners(samples, flight, self.parameters))
        rows = self._find_hotspot_rows(samples)
        return ReplayResult(
            unsolved_count=sum(self._is_unsolved(rows, target) for target in targets),
            added_mtca_count=len(pairs - baseline_pairs),
            added_hotspot_count=self._count_new_hotspots(rows, [*changes, *other_changes]),
            removed_mtca_count=len(baseline_pairs - pairs),
        )

    def _find_hotspot_rows(self, samples: Floats) -> _HotspotRows:
        traffic = extract_grid_traffic(samples, self.parameters)
        row_hotspots = find_hotspots(traffic, self.parameters).row_hotspots
        selected = np.flatnonzero(row_hotspots != NO_INDEX)
        return _HotspotRows(
            row_hotspots[selected], traffic.flight[selected], traffic.step[selected]
        )

    def _is_unsolved(self, rows: _HotspotRows, target: TargetHotspot) -> bool:
        """Return whether `min_flights` of `target` share a hotspot that is not an earlier one."""
        selected = np.flatnonzero(np.isin(rows.flights, target.flights, kind="table"))
        flights, steps = rows.flights[selected], rows.steps[selected]
        is_earlier = self._is_in_baseline_hotspot[flights, steps] & (steps < target.first_step)
        snapshot_keys = (rows.hotspots[selected] * self._step_count + steps)[~is_earlier]
        _, flight_counts = np.unique(snapshot_keys, return_counts=True)
        return bool(flight_counts.max(initial=0) >= self.parameters.min_flights)

    def _count_new_hotspots(self, rows: _HotspotRows, cleared_flights: list[int]) -> int:
        """Count the hotspots that pair a cleared flight with one that the baseline does not.

        A baseline pairing counts if it is within `match_window_steps`.
        """
        baseline, new_hotspots = self._baseline_rows, set()
        snapshot_keys = rows.hotspots * self._step_count + rows.steps
        for flight in cleared_flights:
            selected = np.flatnonzero(np.isin(snapshot_keys, snapshot_keys[rows.flights == flight]))
            baseline_selected = np.flatnonzero(baseline.flights == flight)
            step_offsets = rows.steps[selected, None] - baseline.steps[baseline_selected]
            is_in_window = np.abs(step_offsets) <= self.match_window_steps
            is_baseline_pair = self._membership[
                baseline.hotspots[baseline_selected], rows.flights[selected, None]
            ]
            is_matched = (is_in_window & is_baseline_pair).any(axis=1)
            new_hotspots.update(rows.hotspots[selected[~is_matched]].tolist())
        return len(new_hotspots)


def _build_pairs(flight: int, is_partner: np.ndarray) -> set[frozenset[int]]:
    """Return the unordered pairs of `flight` with each flight that `is_partner` marks."""
    return {frozenset((flight, partner)) for partner in is_partner.nonzero()[0].tolist()}
