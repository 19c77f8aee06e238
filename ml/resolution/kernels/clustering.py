"""Finds what remains of a hotspot after clearances, and the hotspots that they create.

It runs the forecast's `find_hotspots` on only the rows that the clearances can have affected.
"""

from typing import NamedTuple

import numpy as np

from ml.resolution.kernels.proximity import BaselineIndex, scan_pair
from warehouse.core.indices import NO_INDEX, create_unset_indices
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.state import ALTITUDE
from warehouse.features.hotspots.clusters import find_hotspots
from warehouse.features.hotspots.grid_traffic import STATE_WIDTH, GridTraffic
from warehouse.features.hotspots.parameters import HotspotParameters


class HotspotMembers(NamedTuple):
    """The flights of the hotspot to resolve. A member is an index into `flights`."""

    flights: Ints
    member_indices: Ints
    """By flight: its index in `flights`, or `NO_INDEX`."""
    first_step: int
    match_window_steps: int
    """A hotspot that shifts by at most this many steps counts as the same hotspot."""


@kernel
def evaluate_paths(
    index: BaselineIndex,
    members: HotspotMembers,
    paths: Floats,
    changed_members: Ints,
    neighbour_keys: Ints,
    parameters: HotspotParameters,
) -> tuple[Ints, int, np.ndarray]:
    """Recluster the traffic with the members on `paths`.

    `neighbour_keys` are those that `scan_traffic` gave for the `changed_members`. Returns by member
    and step the remaining hotspot, or `NO_INDEX`; the number of new hotspots; and a lower
    triangular matrix of the MTCAs between the `changed_members`.
    """
    pair_mtcas, is_near_changed = _scan_changed_pairs(paths, changed_members, parameters)
    traffic = _extract_affected_traffic(
        index, members, paths, is_near_changed, neighbour_keys, parameters
    )
    hotspots = find_hotspots(traffic, parameters)
    flights, steps, row_hotspots = traffic.flight, traffic.step, hotspots.row_hotspots
    remaining_hotspots = np.full((len(paths), paths.shape[1]), NO_INDEX)
    member_counts = create_unset_indices(len(hotspots.first_step))
    is_new, is_changed = np.zeros(len(member_counts), np.bool_), np.zeros(len(paths), np.bool_)
    for member in changed_members:
        is_changed[member] = True
    start_row = 0
    while start_row < len(steps):
        step, end_row = steps[start_row], start_row
        while end_row < len(steps) and steps[end_row] == step:
            end_row += 1
        for row in range(start_row, end_row):
            if row_hotspots[row] != NO_INDEX:
                member_counts[row_hotspots[row]] = 0
        for row in range(start_row, end_row):
            if row_hotspots[row] != NO_INDEX and members.member_indices[flights[row]] != NO_INDEX:
                # A baseline hotspot before `members.first_step` is a separate case.
                is_in_baseline = index.hotspot_indices[flights[row], step] != NO_INDEX
                is_earlier_hotspot = is_in_baseline and step < members.first_step
                member_counts[row_hotspots[row]] += not is_earlier_hotspot
        for row in range(start_row, end_row):
            member, hotspot = members.member_indices[flights[row]], row_hotspots[row]
            if hotspot == NO_INDEX or member == NO_INDEX:
                continue
            if member_counts[hotspot] >= parameters.min_flights:
                remaining_hotspots[member, step] = hotspot
            for other_row in range(start_row, end_row if is_changed[member] else start_row):
                if row_hotspots[other_row] == hotspot and other_row != row and not is_new[hotspot]:
                    is_new[hotspot] = not _is_baseline_pair(
                        index, flights[row], flights[other_row], step, members.match_window_steps
                    )
        start_row = end_row
    return remaining_hotspots, int(is_new.sum()), pair_mtcas


@kernel
def _scan_changed_pairs(
    paths: Floats, changed_members: Ints, parameters: HotspotParameters
) -> tuple[np.ndarray, np.ndarray]:
    """Return the MTCAs among `changed_members`, and by member and step who is near another."""
    changed_count, step_count = len(changed_members), paths.shape[1]
    pair_mtcas = np.zeros((changed_count, changed_count), np.bool_)
    is_near = np.zeros(step_count, np.bool_)
    is_near_changed = np.zeros((len(paths), step_count), np.bool_)
    for i in range(changed_count):
        for j in range(i):
            ownship, intruder = changed_members[i], changed_members[j]
            pair_mtcas[i, j] = scan_pair(
                paths[ownship], paths[intruder], (0, step_count), is_near, parameters
            )
            for step in range(step_count):
                is_near_changed[ownship, step] |= is_near[step]
                is_near_changed[intruder, step] |= is_near[step]
    return pair_mtcas, is_near_changed


@kernel
def _is_baseline_pair(
    index: BaselineIndex, ownship: int, intruder: int, step: int, window_steps: int
) -> bool:
    """Return whether two baselines share a cluster at `step`, or a hotspot in `window_steps`."""
    hotspot_indices, next_in_cluster = index.hotspot_indices, index.next_in_cluster
    flight = next_in_cluster[ownship, step]
    while flight != ownship and flight != intruder:
        flight = next_in_cluster[flight, step]
    is_pair = flight == intruder
    end_step = min(step + window_steps + 1, hotspot_indices.shape[1])
    for nearby_step in range(max(step - window_steps, 0), end_step):
        if not is_pair and hotspot_indices[ownship, nearby_step] != NO_INDEX:
            is_pair = index.hotspot_membership[hotspot_indices[ownship, nearby_step], intruder]
    return bool(is_pair)


@kernel
def _extract_affected_traffic(
    index: BaselineIndex,
    members: HotspotMembers,
    paths: Floats,
    is_near_changed: np.ndarray,
    neighbour_keys: Ints,
    parameters: HotspotParameters,
) -> GridTraffic:
    """Return the en-route rows that `_select_affected_rows` selects, with members on `paths`."""
    flights, steps = _select_affected_rows(
        index.next_in_cluster, members, is_near_changed, neighbour_keys, parameters.min_flights
    )
    samples, states, row_count = index.samples, np.empty((len(flights), STATE_WIDTH)), 0
    for row in range(len(flights)):
        flight, step, member = flights[row], steps[row], members.member_indices[flights[row]]
        for column in range(STATE_WIDTH):
            states[row_count, column] = (
                samples[flight, step, column] if member == NO_INDEX else paths[member, step, column]
            )
        flights[row_count], steps[row_count] = flight, step
        row_count += states[row_count, ALTITUDE] >= parameters.minima.floor_ft
    return GridTraffic(flights[:row_count], steps[:row_count], states[:row_count])


@kernel
def _select_affected_rows(
    next_in_cluster: np.ndarray,
    members: HotspotMembers,
    is_near_changed: np.ndarray,
    neighbour_keys: Ints,
    min_flights: float,
) -> tuple[Ints, Ints]:
    """Return the flights and steps of the baseline clusters that need reclustering.

    Those are the clusters with several members, and those that a changed member now neighbours.
    """
    (flight_count, step_count), member_count = next_in_cluster.shape, len(members.flights)
    # A linked list of the positions in `neighbour_keys`, for each step.
    head_positions = create_unset_indices(step_count)
    next_positions = create_unset_indices(len(neighbour_keys))
    for position in range(len(neighbour_keys)):
        step = neighbour_keys[position] // flight_count
        next_positions[position], head_positions[step] = head_positions[step], position

    capacity = flight_count * step_count
    flights, steps = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    seed_flights = np.empty(member_count + len(neighbour_keys), np.int64)
    last_visited_steps, row_count = create_unset_indices(flight_count), 0
    for step in range(step_count):
        seed_count, step_start_row = 0, row_count
        for member in range(member_count):
            if is_near_changed[member, step]:
                seed_flights[seed_count] = members.flights[member]
                seed_count += 1
        # The adjacent steps determine whether a cluster that a member joins is persistent.
        for nearby_step in range(max(step - 1, 0), min(step + 2, step_count)):
            position = head_positions[nearby_step]
            while position != NO_INDEX:
                seed_flights[seed_count] = neighbour_keys[position] % flight_count
                seed_count, position = seed_count + 1, next_positions[position]
        for i in range(seed_count + member_count):
            flight = seed_flights[i] if i < seed_count else members.flights[i - seed_count]
            cluster_start_row, cluster_member_count = row_count, 0
            while last_visited_steps[flight] != step:
                last_visited_steps[flight], flights[row_count] = step, flight
                steps[row_count] = step
                cluster_member_count += members.member_indices[flight] != NO_INDEX
                row_count, flight = row_count + 1, np.int64(next_in_cluster[flight, step])
            if i >= seed_count and (
                cluster_member_count < min_flights - 1
                or row_count - cluster_start_row < min_flights
            ):
                row_count = cluster_start_row
        if row_count - step_start_row < min_flights:
            row_count = step_start_row
    return flights[:row_count], steps[:row_count]
