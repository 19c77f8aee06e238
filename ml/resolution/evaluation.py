"""The paper's evaluation on held-out scenarios, with the baselines that the paper lacks.

A *player* is an agent, a search or a baseline; the term is a column of the result tables.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from scipy.stats import binomtest

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.case import ClearanceTrial, ResolutionCase
from ml.resolution.dataset import get_complexity_bin
from ml.resolution.options import OptionSelector
from ml.resolution.rl.rollout import run_episodes
from warehouse.core.clearances import CLEARANCE_KIND_NAMES
from warehouse.store.runs import Metric

if TYPE_CHECKING:
    from torch.nn import Module

FIRST_TRY_MAX_CLEARANCES = 3
"""A first try succeeds only with at most this many clearances, and no added MTCA."""
SMALL_TRIAL_BUDGET = 30
"""Searches are also compared at this budget, where the agent's proposals matter most."""
SIZE_CLASSES = {3: "3", 4: "4", 5: "5-6", 6: "5-6"}
"""By flight count. Larger hotspots are `7+`."""
SUBGROUP_COLUMNS = {"complexity": "complexity_bin", "flights": "size_class"}
"""By `Metric.target`: the column whose values are its subgroups."""


class ResolutionAttempt(NamedTuple):
    """The result of one player's attempt at one scenario."""

    player: str
    scenario_index: int
    attempt_number: int
    case: ResolutionCase
    trial: ClearanceTrial
    step_count: int
    """An agent's steps, or a search's trials."""
    cpu_s: float | None = None


def generate_no_action_attempts(cases: Sequence[ResolutionCase]) -> Iterator[ResolutionAttempt]:
    """Yield one attempt with no clearance for each of `cases`."""
    for index, case in enumerate(cases):
        yield ResolutionAttempt("no action", index, 1, case, case.initial_trial, 0)


def generate_agent_attempts(
    cases: Sequence[ResolutionCase], player: str, network: Module | None, seed: int
) -> Iterator[ResolutionAttempt]:
    """Yield `tries` episodes for each of `cases`, with random actions if `network` is None."""
    episode_count = cases[0].config.settings.tries
    for index, episodes in enumerate(run_episodes(cases, network, episode_count, seed)):
        for number, episode in enumerate(episodes, 1):
            yield ResolutionAttempt(
                player, index, number, episode.case, episode.trial, episode.step_count
            )


def generate_search_attempts(
    cases: Sequence[ResolutionCase], network: Module | None, trial_budget: int, seed: int
) -> Iterator[ResolutionAttempt]:
    """Yield the first option that `resolve` would offer for each of `cases` in isolation."""
    player = f"{'search' if network is None else 'agent and search'}, {trial_budget:,} trials"
    indices_by_baseline: dict[HotspotBaseline, list[int]] = defaultdict(list)
    for index, case in enumerate(cases):
        indices_by_baseline[case.baseline].append(index)
    for baseline, indices in indices_by_baseline.items():
        selector = OptionSelector(baseline, cases[0].config, network, trial_budget, seed)
        for index in indices:
            started_s, case = time.process_time(), cases[index]
            (result,) = selector.select_options([case], 1)
            trial = result.options[0].trial if result.options else case.initial_trial
            cpu_s = time.process_time() - started_s
            yield ResolutionAttempt(player, index, 1, case, trial, result.search.trial_count, cpu_s)


def tabulate_attempts(attempts: Iterable[ResolutionAttempt]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each attempt, and a row for each clearance of the solved attempts."""
    attempt_rows, clearance_rows = [], []
    for player, scenario_index, attempt_number, case, trial, step_count, cpu_s in attempts:
        key = {"player": player, "scenario": scenario_index, "attempt": attempt_number}
        flight_count = len(case.target.flights)
        attempt_rows.append(
            {
                **key,
                "complexity_bin": get_complexity_bin(case.target),
                "flight_count": flight_count,
                "size_class": SIZE_CLASSES.get(max(flight_count, 3), "7+"),
                "is_solved": trial.is_solved,
                "added_mtca_count": trial.added_mtca_count,
                "added_hotspot_count": trial.added_hotspot_count,
                "clearance_count": len(trial.clearances),
                "step_count": step_count,
                "deviation_nm": trial.deviation_nm,
                "fuel_kg": trial.fuel_kg,
                "cpu_s": cpu_s,
            }
        )
        for clearance in trial.clearances if trial.is_solved else ():
            kind, size = (
                CLEARANCE_KIND_NAMES[clearance.kind],
                case.compute_clearance_size(clearance),
            )
            clearance_rows.append({**key, "kind": kind, "change": size})
    return pd.DataFrame(attempt_rows).astype({"cpu_s": float}), pd.DataFrame(clearance_rows)


def aggregate_by_scenario(attempts: pd.DataFrame) -> pd.DataFrame:
    """Return by player and scenario whether any attempt `solved` it, and the `first_try` did."""
    is_first_try_success = (
        attempts["is_solved"]
        & (attempts["attempt"] == 1)
        & (attempts["clearance_count"] <= FIRST_TRY_MAX_CLEARANCES)
        & (attempts["added_mtca_count"] == 0)
    )
    keys = ["player", "scenario", *SUBGROUP_COLUMNS.values()]
    flags = attempts[keys].assign(solved=attempts["is_solved"], first_try=is_first_try_success)
    return flags.groupby(keys, sort=False).any().reset_index()


def compute_metrics(attempts: pd.DataFrame) -> Iterator[Metric]:
    """Yield each player's success shares, with Wilson's 95% intervals, and its solutions' costs."""
    for player, target, subgroup, rows in _iterate_subgroups(aggregate_by_scenario(attempts)):
        yield Metric(player, target, "scenario_count", len(rows), subgroup=subgroup)
        for name in ("solved", "first_try"):
            interval = binomtest(int(rows[name].sum()), len(rows)).proportion_ci(method="wilson")
            share, low, high = float(rows[name].mean()), float(interval.low), float(interval.high)
            yield Metric(player, target, f"{name}_share", share, low, high, subgroup=subgroup)
    first_solutions = attempts[attempts["is_solved"]].drop_duplicates(["player", "scenario"])
    for player, target, subgroup, rows in _iterate_subgroups(first_solutions):
        for name in ("mtca", "hotspot"):
            share = float((rows[f"added_{name}_count"] > 0).mean())
            yield Metric(player, target, f"adds_{name}_share", share, subgroup=subgroup)
        for name in ("clearance_count", "step_count", "deviation_nm", "fuel_kg"):
            yield Metric(player, target, f"median_{name}", rows[name].median(), subgroup=subgroup)


def _iterate_subgroups(rows: pd.DataFrame) -> Iterator[tuple[str, str, str | None, pd.DataFrame]]:
    """Yield the player, target, subgroup and rows: for `all`, and for each subgroup."""
    for player, player_rows in rows.groupby("player", sort=False):
        yield str(player), "all", None, player_rows
        for target, column in SUBGROUP_COLUMNS.items():
            for subgroup, subgroup_rows in player_rows.groupby(column):
                yield str(player), target, str(subgroup), subgroup_rows
