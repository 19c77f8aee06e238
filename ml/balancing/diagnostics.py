"""The causes of a schedule's delays, and its robustness to take-off time errors."""

import numpy as np
import pandas as pd

from ml.balancing.formulation import BalancingFormulation
from ml.balancing.kernels.causes import find_blocking_rows
from ml.balancing.kernels.problem import BalancingProblem
from warehouse.core.jit import Ints
from warehouse.settings.balancing import BalancingSettings


def find_delay_causes(
    formulation: BalancingFormulation, flight_ids: pd.Series, delays: Ints
) -> pd.DataFrame:
    """Return a row per delayed flight and full window that excludes some shorter delays.

    The main cause excludes the minute before the flight's slot; of several such windows, it is the
    one that excludes the longest range.
    """
    records = find_blocking_rows(formulation.problem, delays)
    flights, _, first_delays, last_delays = records.T
    order = np.lexsort((first_delays, -last_delays, flights))
    flights, rows, first_delays, last_delays = records[order].T
    windows: pd.DataFrame = formulation.rows.take(rows).to_pandas()
    return windows.assign(
        flight_id=flight_ids.array.take(flights),
        first_delay_min=first_delays,
        last_delay_min=last_delays,
        is_main=np.diff(flights, prepend=-1) > 0,
    )


def simulate_replay_overload(
    problem: BalancingProblem, delays: Ints, settings: BalancingSettings
) -> float:
    """Return the mean overload with normal noise, in whole minutes, added to `delays`."""
    shape, max_noise_min = (settings.replays, len(delays)), settings.max_replay_noise_min
    noise_min = np.random.default_rng(settings.seed).normal(0, settings.replay_noise_min, shape)
    offsets_min = np.rint(noise_min).astype(np.int64).clip(-max_noise_min, max_noise_min)
    return float(np.mean([problem.compute_overload(delays + offsets) for offsets in offsets_min]))
