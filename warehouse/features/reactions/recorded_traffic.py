"""The states of recorded traffic, each computed only from data known at its timestamp."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats
from warehouse.core.sectors import SectorVolumes
from warehouse.core.separation import Interval
from warehouse.core.units import S_PER_DAY
from warehouse.features.reactions.routes import assign_next_points, skip_passed_points
from warehouse.features.reactions.rules import rules_of
from warehouse.features.reactions.sector_fields import assign_sectors, predict_exits
from warehouse.features.reactions.sightings import (
    compute_step_changes,
    estimate_deviations,
    resample_reports,
)
from warehouse.features.reactions.states import NEIGHBOUR_FEATURES, describe
from warehouse.settings import Settings
from warehouse.settings.neighbours import NeighboursSettings

BLOCK_S = 900
"""States are computed, and deviations re-estimated, in blocks of this length."""


class RecordedTraffic(NamedTuple):
    """The input of `compute_states`."""

    reports: Records
    """Sorted by flight and time. `next_point` is the first point of the plan in force."""
    waypoints: Floats
    volumes: SectorVolumes
    is_selected: NDArray[np.bool_]
    """By sector index. The last element stands for the airspace outside all sectors."""


def compute_day_periods(
    day_start_s: float, settings: NeighboursSettings
) -> tuple[Interval, Interval]:
    """Return the period of the states that a day's labels need, and the period of their reports.

    States beyond midnight determine whether the actions there are resolutions.
    """
    margin_s = math.ceil(settings.reaction_s / BLOCK_S) * BLOCK_S
    from_s, to_s = day_start_s - margin_s, day_start_s + S_PER_DAY + margin_s
    history_s = settings.statistics_s + settings.coast_s
    return (from_s, to_s), (from_s - history_s, to_s + settings.response_s)


def build_selection_mask(
    sector_ids: Sequence[str | None], selected_ids: Sequence[str] | None
) -> NDArray[np.bool_]:
    """Return `RecordedTraffic.is_selected` for `sector_ids`, whose last element is the outside.

    A `selected_ids` of None selects every sector, or the outside if there are no sectors.
    """
    if selected_ids is None:
        return np.append(np.ones(len(sector_ids) - 1, np.bool_), len(sector_ids) == 1)
    return np.array([sector_id in selected_ids for sector_id in sector_ids])


def compute_states(
    traffic: RecordedTraffic, from_s: float, to_s: float, settings: Settings
) -> Iterator[pa.Table]:
    """Yield the states in the selected sectors, one table per block. Modifies `traffic.reports`."""
    reports, waypoints, volumes, is_selected = traffic
    neighbour_settings, rules = settings.neighbours, rules_of(settings)
    coast_s = float(neighbour_settings.coast_s)
    assign_next_points(reports, waypoints)
    assign_sectors(reports, volumes)
    is_report_selected = is_selected[reports["sector"]]
    selected_reports = reports[is_report_selected]
    predict_exits(selected_reports, waypoints, volumes)
    reports[is_report_selected] = selected_reports

    changed_s, turn_deg, speed_change_kt = compute_step_changes(reports)
    reported_s = reports["at_s"].copy()
    for start_s in np.arange(from_s, to_s, BLOCK_S):
        end_s = min(start_s + BLOCK_S, to_s)
        is_in_block = (reported_s >= start_s - coast_s) & (reported_s < end_s)
        if not (is_in_block & is_report_selected).any():
            continue
        is_recent = (changed_s >= start_s - neighbour_settings.statistics_s) & (changed_s < start_s)
        deviations = estimate_deviations(
            turn_deg[is_recent], speed_change_kt[is_recent], neighbour_settings.bin_count
        )
        sightings = resample_reports(reports[is_in_block], start_s, end_s, coast_s)
        skip_passed_points(sightings, waypoints, coast_s)
        ownship_rows = np.flatnonzero(is_selected[sightings["sector"]])
        yield describe(sightings, ownship_rows, deviations, rules, waypoints)


def attach_flight_ids(states: pa.Table, flight_ids: pa.Array) -> pa.Table:
    """Add `flight_id` to `states`, and replace each neighbour's flight number with its id."""
    for name in ("neighbours", "sector_neighbours"):
        lists = states[name].combine_chunks()
        flight_numbers, *features = lists.values.flatten()
        neighbours = pa.StructArray.from_arrays(
            [flight_ids.take(flight_numbers), *features], ["flight_id", *NEIGHBOUR_FEATURES]
        )
        states = states.set_column(
            states.column_names.index(name),
            name,
            pa.ListArray.from_arrays(lists.offsets, neighbours),
        )
    return states.append_column("flight_id", flight_ids.take(states["flight"]))
