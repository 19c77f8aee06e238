"""Discretizes each variable's values into at most four ordered states."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.detection.variables import TARGET, VARIABLES

UNKNOWN_STATE = -1
_CANDIDATE_CUT_COUNT = 65


class CutPoints(NamedTuple):
    """The boundaries between states. The field names are keys in `networks.json`."""

    points: dict[str, list[float]]
    """By variable. A value equal to a cut point is in the lower state."""
    peak_occupancy: float | None
    """The occupancy that scales the paper's cut points; None for fitted cut points."""

    def get_state_count(self, variable_name: str) -> int:
        """Return the number of states of `variable_name`."""
        return len(self.points[variable_name]) + 1

    def assign_states(self, records: pd.DataFrame) -> pd.DataFrame:
        """Return each record's zero-based state of each variable, or `UNKNOWN_STATE` for NaN."""
        states = {
            name: _discretize_column(records[name], points) for name, points in self.points.items()
        }
        if self.peak_occupancy is not None and "workload" in states:
            states["workload"] = _derive_paper_workload(
                states["action_count"], states["action_mix"]
            )
        return pd.DataFrame(states, records.index)


def fit_cut_points(records: pd.DataFrame, variable_names: Iterable[str]) -> CutPoints:
    """Fit as many states as the paper has, or fewer if a variable has too few distinct values."""
    points = {}
    for name in variable_names:
        values = np.sort(records[name].dropna().to_numpy(float))
        paper_cuts = VARIABLES[name].paper_cuts
        state_count = len(paper_cuts) + 1
        if name == TARGET:
            points[name] = [0.0]
        elif not len(values):
            points[name] = []
        elif name == "workload":
            # An extra task matters most at high workload, so the higher states are narrower.
            points[name] = np.sqrt(_find_natural_breaks(values**2, state_count)).tolist()
        else:
            # The paper's two-state variables separate zero from non-zero, which needs no fitting.
            cuts = _find_natural_breaks(values, state_count) if state_count > 2 else paper_cuts
            points[name] = [float(cut) for cut in cuts if values[0] <= cut < values[-1]]
    return CutPoints(points, None)


def scale_paper_cut_points(records: pd.DataFrame, variable_names: Iterable[str]) -> CutPoints:
    """Return Table 1's cut points, with those of occupancy scaled by its maximum in `records`."""
    peak_occupancy = float(np.nan_to_num(records["occupancy"].max(), nan=1))
    scales = {"occupancy": peak_occupancy}
    points = {
        name: [cut * scales.get(name, 1.0) for cut in VARIABLES[name].paper_cuts]
        for name in variable_names
    }
    return CutPoints(points, peak_occupancy)


def _find_natural_breaks(sorted_values: np.ndarray, state_count: int) -> np.ndarray:
    """Return the cut points that minimise the within-state variance (Jenks natural breaks).

    Quantiles would merge a long tail with the values below it.
    """
    size = len(sorted_values)
    values = sorted_values.clip(sorted_values[size // 100], sorted_values[-1 - size // 100])
    percentiles = values[np.linspace(0, size - 1, _CANDIDATE_CUT_COUNT).astype(int)]
    edges = np.unique([0, *values.searchsorted(percentiles, "right")])
    sums = np.concatenate([[0], (values - values.mean()).cumsum()])[edges]
    # explained[i, j] is the sum of squares that a state from edge i to edge j explains. Dynamic
    # programming finds the sequence of states with the highest total.
    widths = edges - edges[:, None]
    explained = np.where(widths > 0, (sums - sums[:, None]) ** 2 / widths.clip(1), -np.inf)
    best_totals, backpointers = explained[0], []
    for _ in range(min(state_count, len(edges) - 1) - 1):
        totals = best_totals[:, None] + explained
        best_totals = totals.max(axis=0)
        backpointers.append(totals.argmax(axis=0))
    edge_indices = [len(edges) - 1]
    for previous_edges in reversed(backpointers):
        edge_indices.append(previous_edges[edge_indices[-1]])
    break_indices = edges[edge_indices[:0:-1]]
    return (values[break_indices - 1] + values[break_indices]) / 2


def _discretize_column(column: pd.Series, cut_points: list[float]) -> np.ndarray:
    values = column.to_numpy(float)
    states = np.zeros(len(values), np.int8)
    for cut_point in cut_points:
        states += values > cut_point
    states[np.isnan(values)] = UNKNOWN_STATE
    return states


def _derive_paper_workload(count_states: np.ndarray, mix_states: np.ndarray) -> np.ndarray:
    """Return the action count's state, raised to "very high" where it and the mix are both high."""
    return count_states + ((count_states == 2) & (mix_states == 2))
