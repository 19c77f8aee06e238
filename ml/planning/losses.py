"""Checks trajectories for losses of separation with the kernel behind `marts.encounters`.

The check is independent of the conflict search that planning optimises against, on purpose.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from warehouse.core.prediction.state import SAMPLE_COLUMNS
from warehouse.core.trajectories import Trajectory
from warehouse.features.encounters import find_encounters
from warehouse.settings.separation import SeparationSettings

PAIR_COLUMNS = ["flight_a", "flight_b"]
CLOSEST_APPROACH_COLUMNS = ["closest_s", "lateral_nm", "vertical_ft"]
POSITION_COLUMNS = list(SAMPLE_COLUMNS[:3])
BEFORE_STAGE, POLICY_STAGE, AFTER_STAGE = "before", "policy", "after"
"""When losses are counted: before planning, after the learned reactions and after the search."""


def tabulate_samples(trajectories: Sequence[Trajectory], step_s: float) -> pd.DataFrame:
    """Return one row per trajectory and step, with `SAMPLE_COLUMNS`, `flight` and `at_s`."""
    paths = [trajectory.path for trajectory in trajectories]
    steps = np.concatenate(
        [trajectory.first_step + np.arange(len(trajectory.path)) for trajectory in trajectories]
    )
    flights = np.repeat([trajectory.flight for trajectory in trajectories], list(map(len, paths)))
    samples = pd.DataFrame(np.concatenate(paths), columns=SAMPLE_COLUMNS)
    return samples.assign(flight=flights, at_s=steps * step_s)


def check_separation(
    trajectories: Sequence[Trajectory], step_s: float, separation: SeparationSettings
) -> pd.DataFrame:
    """Return the encounters among `trajectories` that lose separation, earliest first.

    The position is that of `flight_a` at the start of the loss, because the closest approach may
    be on a shared runway.
    """
    samples = tabulate_samples(trajectories, step_s)
    flights, at_s = samples["flight"].to_numpy(), samples["at_s"].to_numpy()
    rows = np.flatnonzero(np.diff(flights) == 0)
    segments = {"flight": flights[rows], "starts_s": at_s[rows], "ends_s": at_s[rows + 1]}
    for name in POSITION_COLUMNS:
        values = samples[name].to_numpy()
        segments |= {f"start_{name}": values[rows], f"end_{name}": values[rows + 1]}
    during_s = (float(at_s.min()), float(at_s.max()) + step_s) if len(rows) else (0.0, step_s)
    intervals = pd.DataFrame(find_encounters(segments, during_s, separation))
    losses = _merge_loss_intervals(intervals, separation.encounter_gap_s)
    first_rows = flights.searchsorted(losses["flight_a"])
    steps = np.rint((losses["loss_started_s"] - at_s[first_rows]) / step_s).astype(int)
    return losses.join(samples.loc[first_rows + steps, POSITION_COLUMNS].reset_index(drop=True))


def is_pair_in(losses: pd.DataFrame, reference_losses: pd.DataFrame) -> np.ndarray:
    """Return, for each of `losses`, whether its two flights have a loss in `reference_losses`."""
    pairs = pd.MultiIndex.from_frame(losses[PAIR_COLUMNS])
    return np.asarray(pairs.isin(pd.MultiIndex.from_frame(reference_losses[PAIR_COLUMNS])))


def _merge_loss_intervals(intervals: pd.DataFrame, max_gap_s: float) -> pd.DataFrame:
    """Merge a pair's `intervals` up to `max_gap_s` apart, and return the results with a loss."""
    intervals = intervals.astype(dict.fromkeys(PAIR_COLUMNS, int))
    intervals = intervals.sort_values([*PAIR_COLUMNS, "started_s"])
    gaps_s = intervals["started_s"] - intervals.groupby(PAIR_COLUMNS)["ended_s"].shift()
    groups = intervals.groupby((~(gaps_s <= max_gap_s)).cumsum())
    closest_rows = groups["lateral_nm"].idxmin()
    encounters = intervals.loc[closest_rows, [*PAIR_COLUMNS, *CLOSEST_APPROACH_COLUMNS]].assign(
        loss_started_s=groups["loss_started_s"].min().to_numpy(),
        loss_ended_s=groups["loss_ended_s"].max().to_numpy(),
    )
    losses = encounters.dropna(subset="loss_started_s")
    return losses.sort_values("loss_started_s", ignore_index=True)
