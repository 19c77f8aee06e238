"""Computes each record's probability of detection with its sector's network, or the pooled one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.detection.network import DetectionNetwork
from ml.detection.variables import POOLED_NETWORK, TARGET

RECORD_KEY = ["sector_id", "first_flight_id", "second_flight_id", "probed_at"]


class ScoredRecords(NamedTuple):
    """The records that one network scored."""

    rows: pd.DataFrame
    """Rows of `results.conflict_probabilities`, with the records' index."""
    cells: np.ndarray
    """Each record's row of `draws`."""
    draws: np.ndarray
    """The probability of detection, by cell and draw."""


def score_records(
    networks: dict[str, DetectionNetwork], records: pd.DataFrame
) -> Iterator[ScoredRecords]:
    """Yield the scored `records` of each of `networks` that applies to any."""
    sector_ids = records["sector_id"]
    network_names = sector_ids.where(sector_ids.isin(list(networks)), POOLED_NETWORK)
    for network_name, group in records.groupby(network_names):
        network = networks[str(network_name)]
        states = network.cuts.assign_states(group)
        cells, draws = network.predict_cells(states)
        probability_columns = network.summarize_draws("probability", draws)
        rows = group[RECORD_KEY].assign(
            network=network_name,
            **{
                area: np.array([*network.get_state_names(area), None])[states[area]]
                for area in network.parents[TARGET]
            },
            **{column: values[cells] for column, values in probability_columns.items()},
        )
        yield ScoredRecords(rows, cells, draws)
