"""Flights' vertical phases, and the yo-yo score: the count of phase changes within a sector."""

from typing import NamedTuple

import numpy as np

from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Ints, kernel
from warehouse.core.prediction.state import ALTITUDE
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.grid_traffic import GridTraffic, link_flight_rows
from warehouse.features.hotspots.parameters import HotspotParameters

DESCENT, CRUISE, CLIMB = -1, 0, 1


class VerticalProfiles(NamedTuple):
    """Arrays by row of a `GridTraffic`."""

    sectors: Ints
    phases: Ints
    yoyo_scores: Ints
    """Phase changes during the flight's sector visit, plus 1 if it did not enter in cruise."""
    previous_rows: Ints
    next_rows: Ints


@kernel
def compute_profiles(
    traffic: GridTraffic, sectors: Ints, parameters: HotspotParameters
) -> VerticalProfiles:
    """Compute the phase and yo-yo score of each row of `traffic`, given its entry in `sectors`."""
    previous_rows, next_rows = link_flight_rows(traffic)
    phases = _classify_phases(traffic, previous_rows, next_rows, parameters)
    yoyo_scores = np.zeros(len(phases), np.int64)
    for row in range(len(phases)):
        previous_row = previous_rows[row]
        if previous_row == NO_INDEX or sectors[previous_row] != sectors[row]:
            yoyo_scores[row] = phases[row] != CRUISE
        else:
            yoyo_scores[row] = yoyo_scores[previous_row] + (phases[row] != phases[previous_row])
    for row in range(len(phases) - 1, -1, -1):
        if next_rows[row] != NO_INDEX and sectors[next_rows[row]] == sectors[row]:
            yoyo_scores[row] = yoyo_scores[next_rows[row]]
    return VerticalProfiles(sectors, phases, yoyo_scores, previous_rows, next_rows)


@kernel
def _classify_phases(
    traffic: GridTraffic, previous_rows: Ints, next_rows: Ints, parameters: HotspotParameters
) -> Ints:
    """Return the phase of the step after each row; a flight's last row repeats the previous."""
    row_count = len(previous_rows)
    phases, run_lengths = np.zeros(row_count, np.int64), np.zeros(row_count, np.int64)
    min_change_ft = parameters.evolving_fpm * parameters.step_s / S_PER_MIN
    for row in range(row_count):
        previous_row, next_row = previous_rows[row], next_rows[row]
        if next_row != NO_INDEX:
            climb_ft = traffic.states[next_row, ALTITUDE] - traffic.states[row, ALTITUDE]
            phases[row] = int(climb_ft >= min_change_ft) - int(climb_ft <= -min_change_ft)
        elif previous_row != NO_INDEX:
            phases[row] = phases[previous_row]
        is_same_run = previous_row != NO_INDEX and phases[previous_row] == phases[row]
        run_lengths[row] = run_lengths[previous_row] if is_same_run else 0
        run_lengths[row] += next_row != NO_INDEX
    for row in range(row_count - 1, -1, -1):
        if next_rows[row] != NO_INDEX and phases[next_rows[row]] == phases[row]:
            run_lengths[row] = run_lengths[next_rows[row]]
    for row in range(row_count):
        if run_lengths[row] * parameters.step_s < parameters.evolving_s:
            phases[row] = CRUISE
    return phases


@kernel
def get_yoyo_score(profiles: VerticalProfiles, row: int, sector: int) -> int:
    """Return the score of the flight's visit to `sector` nearest to `row`, else that of `row`."""
    earlier_row = later_row = row
    while earlier_row != NO_INDEX or later_row != NO_INDEX:
        for candidate in (later_row, earlier_row):
            if candidate != NO_INDEX and profiles.sectors[candidate] == sector:
                return profiles.yoyo_scores[candidate]
        earlier_row = NO_INDEX if earlier_row == NO_INDEX else profiles.previous_rows[earlier_row]
        later_row = NO_INDEX if later_row == NO_INDEX else profiles.next_rows[later_row]
    return profiles.yoyo_scores[row]
