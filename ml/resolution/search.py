"""Searches for the fewest and smallest clearances that solve a hotspot with no violation.

Each flight's candidates are first evaluated alone, and retimed if they cause a violation. A beam
search then combines the best of them, which needs no further prediction.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ml.resolution.case import CaseFeatures, ClearanceTrial, ResolutionCase
from ml.resolution.changes import FlightChange, FlightChanges, predict_change, predict_changes
from ml.resolution.kernels.features import CENTRALITY
from warehouse.core.candidates import limit_release_step
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.indices import NO_INDEX
from warehouse.core.prediction.state import LATITUDE

CANDIDATE_ORDER = [
    (kind.value, choice)
    for choices in ((1, 2), (0, 3))
    for kind in (ClearanceKind.LEVEL, ClearanceKind.SPEED, ClearanceKind.DIRECT)
    for choice in choices
]
"""Kinds and choices, in decreasing probability of success."""
ISSUE_ADVANCES_STEPS, RELEASE_DELAYS_STEPS = (0, 4, 10, -2, 20), (0, 5, 12, math.inf)
MAX_FOLLOW_UP_MEMBERS = 5
BEAM_ROUNDS = ((2, 3), (3, 5), (8, 10))
"""For each round: the beam width, and the number of changes that are tried for each flight."""
VIOLATION_COST, LEVEL_COST_PER_FT, LATE_ISSUE_COST = 0.4, 0.03 / 2000, 0.1

type TrialKey = frozenset[Clearance]


class AgentProposal(NamedTuple):
    """The result of one episode, from which a search can start."""

    clearances: Sequence[Clearance]
    """In the order in which the agent chose them."""
    trial: ClearanceTrial


class _BudgetExhaustedError(Exception):
    """The search has used its `trial_budget`."""


class ClearanceSearch:
    """An anytime search on `case` that evaluates about `trial_budget` sets of clearances at most.

    A flight in `fixed_changes` is cleared for another hotspot, and may get only that same change.
    """

    def __init__(
        self, case: ResolutionCase, trial_budget: int, fixed_changes: FlightChanges | None = None
    ) -> None:
        self.case, self.trial_budget = case, trial_budget
        self.fixed_changes = dict(fixed_changes or {})
        self.max_clearances, self.trial_count = case.config.settings.max_clearances, 0
        self._trials: dict[TrialKey, ClearanceTrial] = {}
        self._single_flight_trials: dict[int, list[ClearanceTrial]] = defaultdict(list)
        self._solutions: dict[TrialKey, ClearanceTrial] = {}
        self._yielded_keys: set[TrialKey] = set()
        self._predict_change = cache(partial(predict_change, case.baseline))

    def generate_solutions(
        self, proposals: Sequence[AgentProposal] = ()
    ) -> Iterator[ClearanceTrial]:
        """Yield feasible trials, cheapest first. The search advances only as they are consumed."""
        with suppress(_BudgetExhaustedError):
            self._import_proposals(proposals)
            self._evaluate_single_clearances()
            yield from self._yield_new_solutions(1)
            for round_index, (beam_width, branch_count) in enumerate(BEAM_ROUNDS):
                if round_index:
                    self._retime_promising_clearances(3 if round_index == 1 else None)
                for depth in self._run_beam_search(beam_width, branch_count, round_index > 0):
                    yield from self._yield_new_solutions(depth)
        yield from self._yield_new_solutions(self.max_clearances)

    def compute_cost(self, trial: ClearanceTrial) -> tuple[int, float]:
        """Return the sort key of `trial`: its clearance count, and then its weighted costs."""
        clearances = trial.clearances
        level_change_ft = sum(
            abs(self.case.compute_clearance_size(clearance))
            for clearance in clearances
            if clearance.kind == ClearanceKind.LEVEL
        )
        last_timely_step = self.case.target.first_step - 2
        late_count = sum(clearance.issue_step > last_timely_step for clearance in clearances)
        penalty = LEVEL_COST_PER_FT * level_change_ft + LATE_ISSUE_COST * late_count
        return len(clearances), self.case.compute_secondary_cost(trial) + penalty

    def _yield_new_solutions(self, max_clearances: int) -> Iterator[ClearanceTrial]:
        """Yield, cheapest first, the solutions within `max_clearances` that were not yielded."""
        new_keys = [key for key in self._solutions if key not in self._yielded_keys]
        for key in sorted(new_keys, key=lambda key: self.compute_cost(self._solutions[key])):
            if len(key) <= min(max_clearances, self.max_clearances):
                self._yielded_keys.add(key)
                yield self._solutions[key]

    def _import_proposals(self, proposals: Sequence[AgentProposal]) -> None:
        """Record and prune the trials of `proposals`, and charge their steps to the budget."""
        # Episodes with a common prefix of clearances share the trials of that prefix.
        prefixes = {
            tuple(proposal.clearances[: length + 1])
            for proposal in proposals
            for length in range(len(proposal.clearances))
        }
        self.trial_count += len(prefixes)
        usable_trials = [
            trial
            for _, trial in proposals
            if trial.changes and self.fixed_changes.keys().isdisjoint(trial.changes)
        ]
        for trial in usable_trials:
            self._record_trial(trial)
        for trial in sorted(usable_trials, key=self.compute_cost):
            self._prune_solution(trial)
        for trial in usable_trials:
            for change in trial.changes.values():
                self._evaluate_changes(_to_changes(change))

    def _evaluate_changes(
        self, changes: FlightChanges, ignores_budget: bool = False
    ) -> ClearanceTrial:
        """Return the memoised trial of `changes`.

        Pruning sets `ignores_budget`: its trials are counted, but no solution is left unpruned.
        """
        key = _build_trial_key(changes)
        if key not in self._trials:
            if self.trial_count >= self.trial_budget and not ignores_budget:
                raise _BudgetExhaustedError
            self.trial_count += 1
            trial = self.case.evaluate_changes(changes)
            self._record_trial(trial)
            self._prune_solution(trial)
        return self._trials[key]

    def _record_trial(self, trial: ClearanceTrial) -> None:
        key = _build_trial_key(trial.changes)
        if key not in self._trials:
            self._trials[key] = trial
            if len(trial.changes) == 1:
                self._single_flight_trials[next(iter(trial.changes))].append(trial)
            if trial.is_feasible:
                self._solutions[key] = trial

    def _prune_solution(self, trial: ClearanceTrial) -> None:
        """Discard a feasible `trial` if it stays feasible without one of its clearances."""
        clearances = trial.clearances if trial.is_feasible else []
        for removed in clearances if len(clearances) > 1 else ():
            changes = dict(trial.changes)
            retained = [
                clearance
                for clearance in changes.pop(removed.flight).clearances
                if clearance != removed
            ]
            if retained and removed.flight in self.fixed_changes:
                continue
            changes.update(predict_changes(self.case.baseline, retained))
            if self._evaluate_changes(changes, ignores_budget=True).is_feasible:
                self._solutions.pop(_build_trial_key(trial.changes), None)
                return

    def _evaluate_clearance(self, clearance: Clearance) -> ClearanceTrial:
        cached_trial = self._trials.get(frozenset([clearance]))
        return cached_trial or self._evaluate_changes(
            _to_changes(self._predict_change((clearance,)))
        )

    def _iterate_candidates(self, features: CaseFeatures) -> Iterator[Clearance]:
        """Yield the candidates of unfixed flights in `CANDIDATE_ORDER`, central flights first."""
        flights, candidates = self.case.members.flights.tolist(), features.candidates.tolist()
        members = np.argsort(-features.members[:, CENTRALITY], kind="stable").tolist()
        for (kind, choice), member in product(CANDIDATE_ORDER, members):
            value, *steps = candidates[member][kind][choice]
            if not math.isnan(value) and flights[member] not in self.fixed_changes:
                yield Clearance(flights[member], kind, value, *steps)

    def _evaluate_single_clearances(self) -> None:
        """Evaluate each candidate alone; with too few solutions, also extend and retime them."""
        for flight in self.case.members.flights.tolist():
            if flight in self.fixed_changes:
                self._evaluate_changes({flight: self.fixed_changes[flight]})
        evaluated = [
            (clearance, self._evaluate_clearance(clearance))
            for clearance in self._iterate_candidates(self.case.initial_features)
        ]
        if len(self._solutions) >= self.case.config.settings.options:
            return
        for clearance in self._iterate_candidates(self.case.extended_features):
            evaluated.append((clearance, self._evaluate_clearance(clearance)))
        for clearance, trial in evaluated:
            if trial.is_solved:
                self._retime_clearance(clearance, 8)

    def _retime_promising_clearances(self, max_timings: int | None) -> None:
        """Retime each clearance that outperforms its flight's third best with no violation."""
        for flight, trials in self._single_flight_trials.items():
            if flight in self.fixed_changes:
                continue
            ranked_trials = _drop_timing_variants(
                sorted(trials, key=lambda trial: (trial.violation_count, trial.remaining_count))
            )
            counts = [trial.remaining_count for trial in ranked_trials if not trial.violation_count]
            threshold = counts[2] if len(counts) > 2 else self.case.initial_trial.remaining_count
            for trial in ranked_trials:
                if trial.remaining_count < threshold:
                    self._retime_clearance(trial.clearances[0], max_timings)

    def _retime_clearance(self, clearance: Clearance, max_timings: int | None) -> None:
        """Evaluate up to `max_timings` other timings of `clearance`, until one has no violation."""
        for variant in [clearance, *islice(self._generate_timings(clearance), max_timings)]:
            if not self._evaluate_clearance(variant).violation_count:
                return

    def _generate_timings(self, clearance: Clearance) -> Iterator[Clearance]:
        """Yield a level `clearance` with other issue and release steps, smallest shift first."""
        if clearance.kind != ClearanceKind.LEVEL:
            return
        path, earliest_step = (
            self.case.baseline.samples[clearance.flight],
            self.case.config.notice_steps,
        )
        index_pairs = product(range(len(ISSUE_ADVANCES_STEPS)), range(len(RELEASE_DELAYS_STEPS)))
        for advance_index, delay_index in sorted(index_pairs, key=max)[1:]:
            issue_step = clearance.issue_step - ISSUE_ADVANCES_STEPS[advance_index]
            release_step = limit_release_step(
                clearance.release_step + RELEASE_DELAYS_STEPS[delay_index], len(path)
            )
            is_in_range = earliest_step <= issue_step < min(release_step, len(path))
            if is_in_range and not np.isnan(path[int(issue_step), LATITUDE]):
                yield clearance._replace(issue_step=issue_step, release_step=release_step)

    def _run_beam_search(
        self, beam_width: int, branch_count: int, is_exhaustive: bool
    ) -> Iterator[int]:
        """Add one flight's change to each of the best trials per level, and yield each depth.

        With `is_exhaustive`, a change may also replace an earlier one or be a follow-up.
        """
        ranked_trials = {
            flight: _drop_timing_variants(
                sorted(trials, key=lambda trial: (trial.violation_count, self._score_trial(trial)))
            )
            for flight, trials in self._single_flight_trials.items()
        }
        beam = [trial for trials in ranked_trials.values() for trial in trials]
        expanded_keys: set[TrialKey] = set()
        for depth in range(2, self.max_clearances + 1 + 2 * is_exhaustive):
            frontier = [
                trial
                for trial in beam
                if not trial.is_feasible and _build_trial_key(trial.changes) not in expanded_keys
            ]
            frontier.sort(key=self._score_trial)
            parents = _drop_duplicates(frontier, lambda trial: frozenset(trial.changes))
            beam = []
            for parent in parents[:beam_width]:
                expanded_keys.add(_build_trial_key(parent.changes))
                is_relevant = _mark_remaining_members(parent) | (parent.violation_count > 0)
                moves = [
                    trial.changes
                    for flight in self.case.members.flights[is_relevant].tolist()
                    if is_exhaustive or flight not in parent.changes
                    for trial in ranked_trials.get(flight, [])[:branch_count]
                ]
                if is_exhaustive:
                    moves += self._generate_follow_ups(parent)
                for move in moves:
                    changes = {**parent.changes, **move}
                    if len(_build_trial_key(changes)) <= self.max_clearances:
                        beam.append(self._evaluate_changes(changes))
            yield depth

    def _generate_follow_ups(self, trial: ClearanceTrial) -> Iterator[FlightChanges]:
        """Yield changes that are timed for the remainder of `trial`, if few members remain."""
        if np.count_nonzero(_mark_remaining_members(trial)) <= MAX_FOLLOW_UP_MEMBERS:
            features = self.case.compute_features(trial, self.case.config.notice_steps)
            for clearance in self._iterate_candidates(features):
                change = trial.changes.get(clearance.flight)
                earlier_clearances = change.clearances if change else ()
                yield _to_changes(self._predict_change((*earlier_clearances, clearance)))

    def _score_trial(self, trial: ClearanceTrial) -> float:
        """Return the beam search's heuristic for `trial`. Lower is better."""
        return (
            self.case.compute_remaining_fraction(trial)
            + VIOLATION_COST * trial.violation_count
            + 0.01 * self.case.compute_secondary_cost(trial)
        )


def _mark_remaining_members(trial: ClearanceTrial) -> np.ndarray:
    """Return by member whether it is still in the hotspot at any step."""
    return np.asarray((trial.remaining_hotspots != NO_INDEX).any(axis=1))


def _to_changes(change: FlightChange) -> FlightChanges:
    return {change.trajectory.flight: change}


def _build_trial_key(changes: FlightChanges) -> TrialKey:
    return frozenset(
        clearance for change in changes.values() for clearance in change.trajectory.clearances
    )


def _drop_timing_variants(trials: Iterable[ClearanceTrial]) -> list[ClearanceTrial]:
    """Keep the first of the `trials` whose clearances differ only in their timing."""
    return _drop_duplicates(
        trials,
        lambda trial: frozenset(clearance[:3] for clearance in _build_trial_key(trial.changes)),
    )


def _drop_duplicates(
    trials: Iterable[ClearanceTrial], get_key: Callable[[ClearanceTrial], Hashable]
) -> list[ClearanceTrial]:
    """Keep the first of the `trials` for each value of `get_key`."""
    unique_trials: dict[Hashable, ClearanceTrial] = {}
    for trial in trials:
        unique_trials.setdefault(get_key(trial), trial)
    return list(unique_trials.values())
