"""The errors of predicted offsets from flown tracks, and the metrics that summarise them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ml.common.evaluation import bootstrap_by_group
from ml.trajectories.offsets import ABOVE, AHEAD, LEADS_S, RIGHT, STEP_S
from ml.trajectories.tracks import ResampledTracks
from warehouse.core.jit import Floats, Ints
from warehouse.core.units import S_PER_MIN
from warehouse.store.runs import Metric

LOOK_AHEADS_MIN = (2, 5, 10, 15, 20)
ERROR_COLUMNS = (
    "horizontal_nm",
    "along_track_nm",
    "cross_track_nm",
    "vertical_ft",
    "arrival_time_s",
)


def compute_errors(tracks: ResampledTracks, rows: Ints, predicted: Floats) -> pd.DataFrame:
    """Return the absolute errors of the offsets `predicted` at `LEADS_S` after `rows`.

    There is a row per case and tracked look-ahead. Along and across refer to the flown track at
    that time. The arrival time is when the predicted path is nearest to the flown position.
    """
    paths, parts = _to_complex_nm(predicted), []
    for look_ahead_min in LOOK_AHEADS_MIN:
        lead_s = float(look_ahead_min * S_PER_MIN)
        flown = tracks.compute_flown_offsets(rows, np.array([lead_s - STEP_S, lead_s]))
        cases = np.flatnonzero(~np.isnan(flown[:, 1, AHEAD]))
        (previous, actual), lead = _to_complex_nm(flown[cases]).T, np.searchsorted(LEADS_S, lead_s)
        lateral_nm = (paths[cases, lead] - actual) * np.exp(-1j * np.angle(actual - previous))
        errors = (
            *(lateral_nm, lateral_nm.real, lateral_nm.imag),
            predicted[cases, lead, ABOVE] - flown[cases, 1, ABOVE],
            _find_arrival_times_s(paths[cases], actual) - lead_s,
        )
        columns = dict(zip(ERROR_COLUMNS, map(np.abs, errors), strict=True))
        parts.append(pd.DataFrame({"case": cases, "look_ahead_min": look_ahead_min, **columns}))
    return pd.concat(parts, ignore_index=True)


def average_errors(errors: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Return the mean `errors` and the case count, by `keys`, model and look-ahead."""
    groups = errors.groupby([*keys, "model", "look_ahead_min"], sort=False)
    return groups[list(ERROR_COLUMNS)].mean().assign(case_count=groups.size())


def compute_error_metrics(
    errors: pd.DataFrame, best_model: str, baseline_model: str, seed: int
) -> Iterator[Metric]:
    """Yield each model's mean `errors`, and the gain of `best_model` over `baseline_model`.

    The gain is the relative reduction in horizontal error, with a bootstrap interval over flights.
    """
    for (model, lead_min, name), value in average_errors(errors).stack().items():
        yield Metric(model, f"{lead_min} min", name, float(value), lead_min=lead_min)
    for lead_min, rows in errors.groupby("look_ahead_min"):
        best, baseline = (rows[rows["model"] == model] for model in (best_model, baseline_model))
        errors_nm = np.stack([best["horizontal_nm"], baseline["horizontal_nm"]]) + 1e-9
        low, high = bootstrap_by_group(
            errors_nm, best["flight"].to_numpy(), _compute_gain, seed=seed
        )
        gain = float(_compute_gain(errors_nm.mean(axis=1)))
        yield Metric(
            best_model, f"{lead_min} min", "gain", gain, float(low), float(high), lead_min=lead_min
        )


def _compute_gain(totals: np.ndarray) -> np.ndarray:
    return np.asarray(1 - totals[0] / totals[1])


def _to_complex_nm(offsets: Floats) -> np.ndarray:
    return offsets[..., AHEAD] + 1j * offsets[..., RIGHT]


def _find_arrival_times_s(paths: np.ndarray, targets: np.ndarray) -> Floats:
    """Return when `paths` are nearest to `targets`. The last leg is extended to double the span."""
    legs = np.diff(paths, prepend=0, axis=1)
    displacements = targets[:, None] - (paths - legs)
    fractions = (displacements * legs.conj()).real / np.maximum(np.abs(legs) ** 2, 1e-9)
    fractions = fractions.clip(0, np.append(np.ones(len(LEADS_S) - 1), len(LEADS_S)))
    nearest_legs = np.abs(displacements - fractions * legs).argmin(axis=1)
    return np.asarray(LEADS_S[0] * (nearest_legs + fractions[np.arange(len(paths)), nearest_legs]))
