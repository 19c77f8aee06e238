"""One hotspot in its traffic, and the incremental evaluation of clearances for it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.changes import FlightChanges, predict_change
from ml.resolution.config import ResolutionConfig
from ml.resolution.kernels.clustering import HotspotMembers, evaluate_paths
from ml.resolution.kernels.features import DecisionState, MemberData, extract_features
from ml.resolution.kernels.proximity import BaselineIndex
from warehouse.core.candidates import CANDIDATE_KIND_COUNT, CHOICE_COUNT, CandidateLimits
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import ALTITUDE, GROUNDSPEED, MACH
from warehouse.core.units import S_PER_HOUR

NO_NEIGHBOUR_KEYS = np.empty(0, np.int64)
FUEL_SCALE_KG, DEVIATION_SCALE_NM = 100.0, 20.0


class TargetHotspot(NamedTuple):
    """A hotspot to resolve. Dataset files store these fields in this order."""

    flights: Ints
    entry_steps: Ints
    """When each flight enters the sector in which it joins the hotspot."""
    first_step: int
    complexity_pct: float


class ClearanceTrial(NamedTuple):
    """The evaluation of one set of clearances."""

    changes: FlightChanges
    remaining_hotspots: Ints
    """By member and step: the hotspot that it still forms with other members, or `NO_INDEX`."""
    remaining_count: int
    """The number of entries in `remaining_hotspots` that are not `NO_INDEX`."""
    added_mtca_count: int
    added_hotspot_count: int

    @property
    def is_solved(self) -> bool:
        """Whether nothing remains of the target hotspot."""
        return not self.remaining_count

    @property
    def violation_count(self) -> int:
        """The number of MTCAs and hotspots that the clearances add."""
        return self.added_mtca_count + self.added_hotspot_count

    @property
    def is_feasible(self) -> bool:
        """Whether the clearances solve the hotspot with no violation."""
        return not (self.remaining_count or self.added_mtca_count or self.added_hotspot_count)

    @property
    def clearances(self) -> list[Clearance]:
        """The clearances of all flights, in order of issue."""
        return sorted(
            (clearance for change in self.changes.values() for clearance in change.clearances),
            key=lambda clearance: (clearance.issue_step, clearance),
        )

    @property
    def fuel_kg(self) -> float:
        """The extra fuel of all changed flights."""
        return sum(change.fuel_kg for change in self.changes.values())

    @property
    def deviation_nm(self) -> float:
        """The maximum cross-track deviation of any changed flight."""
        return max((change.deviation_nm for change in self.changes.values()), default=0.0)

    def has_started_by(self, step: int) -> bool:
        """Return whether the remaining hotspot starts at or before `step`."""
        return bool((self.remaining_hotspots[:, : step + 1] != NO_INDEX).any())


class CaseFeatures(NamedTuple):
    """The result of `extract_features`."""

    candidates: Floats
    """By member, kind, choice and candidate column."""
    members: Floats
    nearby_flights: Floats


class ResolutionCase:
    """A `target` hotspot in the traffic of `baseline`, on which clearances can be evaluated."""

    def __init__(
        self, baseline: HotspotBaseline, target: TargetHotspot, config: ResolutionConfig
    ) -> None:
        self.baseline, self.target, self.config = baseline, target, config
        member_indices = np.full(len(baseline.trajectories), NO_INDEX)
        member_indices[target.flights] = np.arange(len(target.flights))
        self.members = HotspotMembers(
            target.flights, member_indices, target.first_step, config.match_window_steps
        )

    @cached_property
    def initial_trial(self) -> ClearanceTrial:
        """The trial with no clearance."""
        return self.evaluate_changes({})

    @cached_property
    def initial_features(self) -> CaseFeatures:
        """The candidates and features before any clearance."""
        return self.compute_features(self.initial_trial, self.config.notice_steps)

    @cached_property
    def extended_features(self) -> CaseFeatures:
        """`initial_features` with larger changes of level and speed, and longer directs."""
        limits = self.config.limits
        limits = limits._replace(choice_offset=CHOICE_COUNT // 2, mach_step=1.5 * limits.mach_step)
        return self.compute_features(self.initial_trial, self.config.notice_steps, limits)

    @property
    def starts_too_soon(self) -> bool:
        """Whether the hotspot starts before the first step at which a clearance may be issued."""
        return self.initial_trial.has_started_by(self.config.notice_steps)

    def evaluate_changes(self, changes: FlightChanges) -> ClearanceTrial:
        """Compute what remains of the hotspot under `changes`, and what they add."""
        flights = list(changes)
        remaining, added_hotspot_count, pair_mtcas = self.recluster_traffic(
            self.baseline.index, changes
        )
        added_mtca_count = sum(
            partner not in changes
            for change in changes.values()
            for partner in change.new_mtca_partners
        )
        if len(flights) > 1:
            for i, j in zip(*pair_mtcas.nonzero(), strict=True):
                added_mtca_count += not self.baseline.get_mtca_partners(flights[i])[flights[j]]
        remaining_count = int(np.count_nonzero(remaining != NO_INDEX))
        return ClearanceTrial(
            changes, remaining, remaining_count, added_mtca_count, added_hotspot_count
        )

    def add_clearance(self, changes: FlightChanges, clearance: Clearance) -> ClearanceTrial:
        """Evaluate `changes` with one more `clearance`. `changes` is not mutated."""
        flight = clearance.flight
        earlier_clearances = changes[flight].clearances if flight in changes else ()
        change = predict_change(self.baseline, (*earlier_clearances, clearance))
        return self.evaluate_changes({**changes, flight: change})

    def recluster_traffic(
        self, index: BaselineIndex, changes: FlightChanges
    ) -> tuple[Ints, int, np.ndarray]:
        """Run `evaluate_paths` for `changes` against `index`, which may be an ensemble member's."""
        keys = [NO_NEIGHBOUR_KEYS, *(change.neighbour_keys for change in changes.values())]
        return evaluate_paths(
            index,
            self.members,
            self._gather_member_paths(index, changes),
            self.members.member_indices[list(changes)],
            np.concatenate(keys),
            self.baseline.parameters,
        )

    def compute_features(
        self, trial: ClearanceTrial, earliest_step: int, limits: CandidateLimits | None = None
    ) -> CaseFeatures:
        """Compute the candidates and agent features after `trial`, from `earliest_step` on."""
        index, limits = self.baseline.index, limits or self.config.limits
        is_kind_allowed = np.ones((len(self.members.flights), CANDIDATE_KIND_COUNT), bool)
        for flight, change in trial.changes.items():
            for clearance in change.clearances:
                is_repeatable = limits.uses_paper_rules and clearance.kind != ClearanceKind.DIRECT
                is_kind_allowed[self.members.member_indices[flight], clearance.kind] = is_repeatable
        paths = self._gather_member_paths(index, trial.changes)
        state = DecisionState(paths, trial.remaining_hotspots, is_kind_allowed, earliest_step)
        return CaseFeatures(
            *extract_features(
                index, self.members, self._member_data, state, limits, self.baseline.parameters
            )
        )

    def compute_secondary_cost(self, trial: ClearanceTrial) -> float:
        """Return the weighted sum of all costs but the hotspot's. It is concave in violations."""
        weights = self.config.weights
        return (
            weights.new_hotspots * math.sqrt(trial.added_hotspot_count)
            + weights.new_conflicts * math.sqrt(trial.added_mtca_count)
            + weights.aircraft * len(trial.changes)
            + weights.fuel * max(trial.fuel_kg, 0.0) / FUEL_SCALE_KG
            + weights.deviation * trial.deviation_nm / DEVIATION_SCALE_NM
        )

    def compute_remaining_fraction(self, trial: ClearanceTrial) -> float:
        """Return the flight-snapshots in the hotspot under `trial`, relative to no clearance."""
        return trial.remaining_count / max(self.initial_trial.remaining_count, 1)

    def compute_clearance_size(self, clearance: Clearance) -> float:
        """Return the change in Mach, in feet at the hotspot, or the number of skipped waypoints."""
        path, issue_step = self.baseline.samples[clearance.flight], int(clearance.issue_step)
        if clearance.kind == ClearanceKind.SPEED:
            return round(clearance.value - float(path[issue_step, MACH]), 2)
        member = self.members.member_indices[clearance.flight]
        if clearance.kind == ClearanceKind.LEVEL:
            start_step = int((self.initial_trial.remaining_hotspots[member] != NO_INDEX).argmax())
            return clearance.value - float(path[max(start_step, issue_step), ALTITUDE])
        return clearance.value - float(self._member_data.next_waypoints[member, issue_step])

    def _gather_member_paths(self, index: BaselineIndex, changes: FlightChanges) -> Floats:
        """Return the members' paths: from `changes` if they are changed, else from `index`."""
        paths = index.samples.take(self.members.flights, axis=0)
        for flight, change in changes.items():
            paths[self.members.member_indices[flight]] = change.path
        return paths

    @cached_property
    def _member_data(self) -> MemberData:
        flights, scene = self.members.flights, self.baseline.trajectories.scene
        states = self.baseline.trajectories.states[flights]
        next_waypoints = np.array([self._estimate_next_waypoints(flight) for flight in flights])
        return MemberData(
            waypoints=scene.waypoints,
            aircraft=scene.aircraft[states["aircraft"]],
            masses_kg=states["mass_kg"].copy(),
            next_waypoints=next_waypoints,
            entry_waypoints=next_waypoints[np.arange(len(flights)), self.target.entry_steps],
            last_waypoints=states["end_point"] - 1,
        )

    def _estimate_next_waypoints(self, flight: int) -> Ints:
        """Return by step the next waypoint of `flight`, estimated from the distance flown."""
        trajectories = self.baseline.trajectories
        state = trajectories.states[flight]
        route = trajectories.scene.waypoints[state["next_point"] : state["end_point"]]
        if not len(route) or np.isnan(route["altitude_ft"][0]):  # a learned route has no fixes
            return np.full(self.baseline.step_count, state["end_point"])
        _, to_next_nm = compute_course_and_distance(
            state["latitude_deg"],
            state["longitude_deg"],
            route["latitude_deg"][0],
            route["longitude_deg"][0],
        )
        speeds_kt = np.nan_to_num(self.baseline.samples[flight, :, GROUNDSPEED])
        flown_nm = speeds_kt.cumsum() * trajectories.step_s / S_PER_HOUR
        remaining_nm = to_next_nm + route["to_go_nm"][0] - flown_nm
        passed_counts = np.searchsorted(-route["to_go_nm"], -remaining_nm)
        return np.asarray(state["next_point"] + np.minimum(passed_counts, len(route) - 1))
