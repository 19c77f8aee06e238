"""Selects checked options for all the hotspots of one forecast, so that they are compatible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.case import ClearanceTrial, ResolutionCase
from ml.resolution.changes import FlightChanges
from ml.resolution.config import ResolutionConfig
from ml.resolution.replay import ReplayChecker
from ml.resolution.rl.rollout import run_episodes
from ml.resolution.search import AgentProposal, ClearanceSearch

if TYPE_CHECKING:
    from torch.nn import Module


class ResolutionOption(NamedTuple):
    """A set of clearances that passed the replay."""

    trial: ClearanceTrial
    removed_mtca_count: int


@dataclass(eq=False)
class HotspotOptions:
    """The options of one case, and the state of the search for more."""

    case: ResolutionCase
    search: ClearanceSearch
    pending_solutions: Iterator[ClearanceTrial]
    options: list[ResolutionOption] = field(default_factory=list)
    replay_count: int = 0
    has_incompatible_solution: bool = False
    """Whether a solution was rejected because of other hotspots' options."""


class OptionSelector:
    """Selects options that are feasible alone, and with the first options of all other hotspots.

    `network` is the agent that proposes initial solutions, or None to search without one.
    """

    def __init__(
        self,
        baseline: HotspotBaseline,
        config: ResolutionConfig,
        network: Module | None,
        trial_budget: int,
        seed: int,
    ) -> None:
        self.settings, self.network = config.settings, network
        self.trial_budget, self.seed = trial_budget, seed
        self.checker = ReplayChecker(
            baseline.trajectories, baseline.parameters, config.match_window_steps
        )
        self._solved: list[HotspotOptions] = []

    def select_options(
        self, cases: Sequence[ResolutionCase], option_count: int
    ) -> list[HotspotOptions]:
        """Find up to `option_count` options for each of `cases`; earlier cases have priority."""
        self._solved, results = [], []
        for case in cases:
            results.append(result := self._start_search(case))
            self._extend_options(result, 1)
            if result.options:
                self._solved.append(result)
        for result in self._solved:
            search = result.search
            first_clearance_count = len(result.options[0].trial.clearances)
            search.max_clearances = min(first_clearance_count + 1, search.max_clearances)
            self._extend_options(result, option_count)
            result.options[1:] = sorted(
                result.options[1:], key=lambda option: search.compute_cost(option.trial)
            )
        return results

    def _start_search(self, case: ResolutionCase) -> HotspotOptions:
        """Create the lazy search for `case`, seeded with the agent's proposals."""
        search = ClearanceSearch(case, self.trial_budget, self._collect_first_changes())
        if case.starts_too_soon:
            return HotspotOptions(case, search, iter(()))
        proposals = []
        episode_count = min(self.settings.proposals, self.trial_budget // 4)
        if self.network is not None and episode_count:
            (episodes,) = run_episodes([case], self.network, episode_count, self.seed)
            proposals = [AgentProposal(episode.clearances, episode.trial) for episode in episodes]
        return HotspotOptions(case, search, search.generate_solutions(proposals))

    def _collect_first_changes(self, excluded: HotspotOptions | None = None) -> FlightChanges:
        """Merge the changes of the first options of all solved hotspots but `excluded`."""
        return {
            flight: change
            for result in self._solved
            if result is not excluded
            for flight, change in result.options[0].trial.changes.items()
        }

    def _extend_options(self, result: HotspotOptions, option_count: int) -> None:
        """Replay pending solutions until `result` has `option_count` options or none is left."""
        other_changes, target = self._collect_first_changes(result), result.case.target
        targets = [target, *(other.case.target for other in self._solved if other is not result)]
        while (
            len(result.options) < option_count and result.replay_count < self.settings.max_replays
        ):
            trial = next(result.pending_solutions, None)
            if trial is None:
                return
            signatures = (_build_signature(option.trial) for option in result.options)
            if _build_signature(trial) in signatures or any(
                flight in other_changes and other_changes[flight].clearances != change.clearances
                for flight, change in trial.changes.items()
            ):
                continue
            result.replay_count += 1
            if (
                other_changes
                and not self.checker.check_changes(
                    trial.changes, targets, other_changes
                ).is_feasible
            ):
                result.has_incompatible_solution = True
                continue
            replay = self.checker.check_changes(trial.changes, [target])
            if replay.is_feasible:
                result.options.append(ResolutionOption(trial, replay.removed_mtca_count))


def _build_signature(trial: ClearanceTrial) -> set[tuple[int, int]]:
    """Return the flights and kinds of `trial`. Options with equal signatures are duplicates."""
    return {(clearance.flight, clearance.kind) for clearance in trial.clearances}
