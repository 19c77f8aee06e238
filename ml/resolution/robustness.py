"""Evaluates options in each member of the forecast's ensemble of trajectory errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.hotspots.ensemble import ResidualEnsemble
from ml.resolution.baseline import build_baseline_index
from ml.resolution.case import ClearanceTrial, ResolutionCase
from ml.resolution.kernels.proximity import BaselineIndex, scan_traffic
from warehouse.core.jit import Floats


class EnsembleShares(NamedTuple):
    """Shares of the ensemble, or NaN if it is empty. The names are columns of the options table."""

    works_share: float
    """The flights form no hotspot, and the option adds no MTCA."""
    apart_share: float
    """The flights form no hotspot."""
    unaided_share: float
    """The flights form no hotspot even without the option."""


def compute_ensemble_shares(
    options: Sequence[tuple[ResolutionCase, ClearanceTrial]], ensemble: ResidualEnsemble
) -> list[EnsembleShares]:
    """Return the shares of each of `options`, whose cases must share one baseline."""
    if not options:
        return []
    baseline, counts = options[0][0].baseline, np.zeros((len(options), len(EnsembleShares._fields)))
    options = [(_advance_first_step(case), trial) for case, trial in options]
    all_flights = np.arange(len(baseline.samples))
    for member in range(1, ensemble.member_count + 1):
        samples = ensemble.generate_member(member, baseline.samples, all_flights)
        index = build_baseline_index(samples, baseline.parameters)
        for row, (case, trial) in enumerate(options):
            paths = np.array([change.path for change in trial.changes.values()])
            perturbed_paths = ensemble.generate_member(member, paths, np.array(list(trial.changes)))
            counts[row] += _evaluate_in_member(case, trial, perturbed_paths, index)
    return [EnsembleShares(*row) for row in (counts / (ensemble.member_count or np.nan)).tolist()]


def _advance_first_step(case: ResolutionCase) -> ResolutionCase:
    """Move the target's start forward, as in a member it must not count as an earlier hotspot."""
    first_step = max(case.target.first_step - 2 * case.config.match_window_steps, 0)
    return ResolutionCase(case.baseline, case.target._replace(first_step=first_step), case.config)


def _evaluate_in_member(
    case: ResolutionCase, trial: ClearanceTrial, paths: Floats, index: BaselineIndex
) -> list[bool]:
    """Return the flags behind `EnsembleShares` for one member's `index` and cleared `paths`."""
    flights, parameters = list(trial.changes), case.baseline.parameters
    baseline_partners = np.array(
        [scan_traffic(index, flight, index.samples[flight], 0, parameters)[0] for flight in flights]
    )
    changes, adds_mtca = {}, False
    for flight, path, was_partner in zip(flights, paths, baseline_partners, strict=True):
        is_partner, neighbour_keys = scan_traffic(index, flight, path, 0, parameters)
        is_partner[flights] = False
        adds_mtca |= bool((is_partner > was_partner).any())
        change = trial.changes[flight]
        changes[flight] = change._replace(
            trajectory=change.trajectory._replace(path=path), neighbour_keys=neighbour_keys
        )
    remaining_hotspots, _, pair_mtcas = case.recluster_traffic(index, changes)
    adds_mtca |= bool((pair_mtcas > baseline_partners[:, flights]).any())
    is_solved = bool(remaining_hotspots.max() < 0)
    uncleared_hotspots, _, _ = case.recluster_traffic(index, {})
    return [is_solved and not adds_mtca, is_solved, bool(uncleared_hotspots.max() < 0)]
