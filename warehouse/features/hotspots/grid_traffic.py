"""Observed or predicted aircraft states at the steps of a time grid."""

from typing import NamedTuple

import numpy as np

from warehouse.core.indices import NO_INDEX, create_unset_indices
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import ALTITUDE, VERTICAL_RATE
from warehouse.features.hotspots.parameters import HotspotParameters

STATE_WIDTH = VERTICAL_RATE + 1


class GridTraffic(NamedTuple):
    """One row per flight and step, sorted by step and then by flight.

    It is sparse because a day of traffic would not fit in memory as `samples[flight, step]`.
    """

    flight: Ints
    step: Ints
    states: Floats
    """By row, the first `STATE_WIDTH` of `SAMPLE_COLUMNS`."""


@kernel
def extract_grid_traffic(samples: Floats, parameters: HotspotParameters) -> GridTraffic:
    """Return the en-route rows of `samples[flight, step, column]`, skipping NaN samples."""
    flight_count, step_count, _ = samples.shape
    capacity = flight_count * step_count
    flights, steps = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    states = np.empty((capacity, STATE_WIDTH))
    row = 0
    for step in range(step_count):
        for flight in range(flight_count):
            if samples[flight, step, ALTITUDE] >= parameters.minima.floor_ft:
                flights[row], steps[row] = flight, step
                for column in range(STATE_WIDTH):
                    states[row, column] = samples[flight, step, column]
                row += 1
    return GridTraffic(flights[:row], steps[:row], states[:row])


@kernel
def link_flight_rows(traffic: GridTraffic) -> tuple[Ints, Ints]:
    """Return, for each row, the same flight's row at the previous step and at the next step."""
    row_count = len(traffic.flight)
    flight_count = 0
    for flight in traffic.flight:
        flight_count = max(flight_count, flight + 1)
    previous_rows, next_rows = create_unset_indices(row_count), create_unset_indices(row_count)
    latest_rows = create_unset_indices(flight_count)
    for row in range(row_count):
        latest_row = latest_rows[traffic.flight[row]]
        if latest_row != NO_INDEX and traffic.step[latest_row] == traffic.step[row] - 1:
            previous_rows[row], next_rows[latest_row] = latest_row, row
        latest_rows[traffic.flight[row]] = row
    return previous_rows, next_rows
