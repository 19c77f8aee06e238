"""Fits the pooled network, and one for each sector that has enough records."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ml.detection.discretization import (
    UNKNOWN_STATE,
    CutPoints,
    fit_cut_points,
    scale_paper_cut_points,
)
from ml.detection.inference import ParentMap
from ml.detection.network import DetectionNetwork
from ml.detection.target_table import fit_effects, sample_target_table
from ml.detection.variables import POOLED_NETWORK, TARGET, VARIABLES
from warehouse.settings.detection import DetectionSettings

_MAX_PRIOR_RECORDS = 20_000


def fit_networks(
    records: pd.DataFrame, parents: ParentMap, settings: DetectionSettings, seed: int
) -> dict[str, DetectionNetwork]:
    """Return the networks by sector, and `POOLED_NETWORK`.

    A sector's prior comes from the other sectors' `records`, discretized with its cut points.
    """
    values = records[[*parents, "hour", "period"]]
    networks = {POOLED_NETWORK: _fit_network(values, values[:0], parents, settings, seed)}
    prior_indices = np.random.default_rng(seed).permutation(len(records))[:_MAX_PRIOR_RECORDS]
    for sector_id, indices in records.groupby("sector_id").indices.items():
        if len(indices) >= settings.sector_records:
            prior_records = values.take(prior_indices[~np.isin(prior_indices, indices)])
            networks[str(sector_id)] = _fit_network(
                values.take(indices), prior_records, parents, settings, seed
            )
    return networks


def count_joint_states(
    states: pd.DataFrame, variable_names: Sequence[str], cuts: CutPoints
) -> np.ndarray:
    """Return the contingency table of `variable_names`, omitting rows with an unknown state."""
    shape = [cuts.get_state_count(name) + 1 for name in variable_names]
    cells = np.zeros(len(states), np.int64)
    for name, size in zip(variable_names, shape, strict=True):
        cells = cells * size + (states[name].to_numpy() - UNKNOWN_STATE)
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    return counts[(slice(1, None),) * len(shape)]


def compute_record_weights(records: pd.DataFrame) -> dict[str, float]:
    """Return a record's weight in each variable's table.

    The records of one hour or period repeat its values, so together they weigh 1 on average.
    """
    hour_weight, period_weight = records[["hour", "period"]].nunique() / max(len(records), 1)
    return {
        name: hour_weight if variable.level == "hour" or name == "workload" else period_weight
        for name, variable in VARIABLES.items()
    }


def _fit_network(
    records: pd.DataFrame,
    prior_records: pd.DataFrame,
    parents: ParentMap,
    settings: DetectionSettings,
    seed: int,
) -> DetectionNetwork:
    """Fit cut points and tables to `records`, with priors centred on `prior_records`."""
    cuts = (scale_paper_cut_points if settings.cuts == "paper" else fit_cut_points)(
        records, parents
    )
    states = cuts.assign_states(records)
    counts, prior_counts = (
        {name: count_joint_states(rows, (*parents[name], name), cuts) for name in parents}
        for rows in (states, cuts.assign_states(prior_records))
    )
    concentrations, record_weights = {}, compute_record_weights(records)
    for name in [name for name in parents if name != TARGET]:
        marginal_counts = count_joint_states(states, [name], cuts) + 0.5
        centre = prior_counts[name] + marginal_counts / marginal_counts.sum()
        prior = settings.prior_records * centre / centre.sum(axis=-1, keepdims=True)
        concentrations[name] = prior + counts[name] * record_weights[name]

    target_weight = 1 / _estimate_design_effect(states, records["hour"], parents[TARGET])
    effects = fit_effects(prior_counts[TARGET] * target_weight) if len(prior_records) else None
    # A separate random stream keeps these draws independent of the other tables'.
    rng = np.random.default_rng([seed, 1])
    detection = sample_target_table(counts[TARGET] * target_weight, effects, settings.draws, rng)
    return DetectionNetwork(parents, cuts, concentrations, detection, settings.interval, seed)


def _estimate_design_effect(
    states: pd.DataFrame, hours: pd.Series, area_names: Sequence[str]
) -> float:
    """Return the variance inflation from clustering by hour: one action can resolve many pairs."""
    cells = np.ravel_multi_index(
        tuple(states[list(area_names)].to_numpy().T - UNKNOWN_STATE), [5] * len(area_names)
    )
    labels = states[TARGET].to_numpy(float)
    residuals = labels - np.bincount(cells, labels)[cells] / np.bincount(cells)[cells]
    hour_residuals = np.bincount(hours.to_numpy(), residuals)
    return max(hour_residuals @ hour_residuals / max(residuals @ residuals, 1e-9), 1.0)
