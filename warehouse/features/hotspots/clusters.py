"""Clusters of neighbouring aircraft at each step, and the hotspots that they form over time."""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.geodesy import MEAN_RADIUS_NM
from warehouse.core.indices import NO_INDEX, create_unset_indices
from warehouse.core.jit import Ints, kernel
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE
from warehouse.core.separation import snap_to_flight_level
from warehouse.features.hotspots.grid_traffic import GridTraffic, link_flight_rows
from warehouse.features.hotspots.parameters import HotspotParameters

_LAYER_COUNT = 16
"""Altitude layers map to grid cells modulo this count, which keeps the grid small."""


class TrackedHotspots(NamedTuple):
    """The hotspots of a `GridTraffic`, indexed in order of their start."""

    row_hotspots: Ints
    """By traffic row, its hotspot or `NO_INDEX`. The other arrays are by hotspot."""
    first_step: Ints
    last_step: Ints
    split_from: Ints
    merged_into: Ints


@kernel
def find_hotspots(traffic: GridTraffic, parameters: HotspotParameters) -> TrackedHotspots:
    """Cluster `traffic` at each step, and track the clusters over time."""
    return track_clusters(traffic, find_clusters(traffic, parameters), parameters)


@kernel
def find_clusters(traffic: GridTraffic, parameters: HotspotParameters) -> Ints:
    """Return, for each row of `traffic`, the first row of its cluster, or `NO_INDEX`.

    Clusters are the connected components of the neighbour graph, which equals DBSCAN when
    `min_flights` is 3. Each aircraft is compared with those in its grid cell of latitude band and
    altitude layer, and in the eight adjacent cells.
    """
    row_count, states = len(traffic.step), traffic.states
    band_deg = math.degrees(parameters.neighbour_nm / MEAN_RADIUS_NM)
    max_haversine = math.sin(math.radians(band_deg) / 2) ** 2
    band_count = int(180 / band_deg) + 3
    # Each cell's rows form a linked list, newest first.
    cell_heads = create_unset_indices(band_count * _LAYER_COUNT)
    cell_links = create_unset_indices(row_count)
    parents = create_unset_indices(row_count)
    levels_ft, cosines = np.empty(row_count), np.empty(row_count)
    step_start = 0
    for row in range(row_count):
        if traffic.step[row] != traffic.step[step_start]:
            step_start = row
        latitude_deg = states[row, LATITUDE]
        parents[row], cosines[row] = row, math.cos(math.radians(latitude_deg))
        levels_ft[row] = snap_to_flight_level(states[row, ALTITUDE], parameters.level_snap_ft)
        band = min(max(int((latitude_deg + 90) / band_deg), 0) + 1, band_count - 2)
        layer = int(abs(levels_ft[row]) / max(parameters.neighbour_ft, 1.0)) + _LAYER_COUNT
        for adjacent in range(9):
            other = cell_heads[_get_cell_index(band + adjacent // 3 - 1, layer + adjacent % 3 - 1)]
            while other >= step_start:
                gap_deg = abs(states[row, LONGITUDE] - states[other, LONGITUDE])
                # An arc along a parallel is at most π/2 times the great circle: a cheap bound.
                arc_deg = min(gap_deg, abs(360 - gap_deg)) * min(cosines[row], cosines[other])
                gap_ft = abs(levels_ft[row] - levels_ft[other])
                if gap_ft <= parameters.neighbour_ft and arc_deg <= 2 * band_deg:
                    north_rad = math.radians(latitude_deg - states[other, LATITUDE])
                    east_term = (
                        cosines[row] * cosines[other] * math.sin(math.radians(gap_deg) / 2) ** 2
                    )
                    if math.sin(north_rad / 2) ** 2 + east_term <= max_haversine:
                        root, other_root = _find_root(parents, row), _find_root(parents, other)
                        parents[row] = parents[max(root, other_root)] = min(root, other_root)
                other = cell_links[other]
        cell = _get_cell_index(band, layer)
        cell_links[row], cell_heads[cell] = cell_heads[cell], row

    cluster_sizes = np.zeros(row_count, np.int64)
    for row in range(row_count):
        # A parent precedes its children, so it already points to the root.
        parents[row] = parents[parents[row]]
        cluster_sizes[parents[row]] += 1
    for row in range(row_count):
        if cluster_sizes[parents[row]] < parameters.min_flights:
            parents[row] = NO_INDEX
    return parents


@kernel
def _get_cell_index(band: int, layer: int) -> int:
    return band * _LAYER_COUNT + layer % _LAYER_COUNT


@kernel
def _find_root(parents: Ints, row: int) -> int:
    while parents[row] != row:
        row = parents[row]
    return row


@kernel
def track_clusters(
    traffic: GridTraffic, clusters: Ints, parameters: HotspotParameters
) -> TrackedHotspots:
    """Chain `clusters` across steps, and return the chains of at least `min_snapshots` steps."""
    predecessors, main_sources, main_targets = _link_clusters(
        clusters, link_flight_rows(traffic)[0]
    )
    row_count = len(clusters)
    chain_heads, chain_tails = create_unset_indices(row_count), create_unset_indices(row_count)
    for row in range(row_count):
        if clusters[row] == row:
            is_head = predecessors[row] == NO_INDEX
            chain_heads[row] = row if is_head else chain_heads[predecessors[row]]
            chain_tails[chain_heads[row]] = row

    row_hotspots, hotspot_heads = create_unset_indices(row_count), create_unset_indices(row_count)
    hotspot_count = 0
    for row in range(row_count):
        if clusters[row] == NO_INDEX:
            continue
        head = chain_heads[clusters[row]]
        if head != row:
            row_hotspots[row] = row_hotspots[head]
        elif traffic.step[chain_tails[row]] - traffic.step[row] + 1 >= parameters.min_snapshots:
            row_hotspots[row], hotspot_heads[hotspot_count] = hotspot_count, row
            hotspot_count += 1

    hotspots = TrackedHotspots(
        row_hotspots,
        create_unset_indices(hotspot_count),
        create_unset_indices(hotspot_count),
        create_unset_indices(hotspot_count),
        create_unset_indices(hotspot_count),
    )
    for hotspot in range(hotspot_count):
        head, tail = hotspot_heads[hotspot], chain_tails[hotspot_heads[hotspot]]
        hotspots.first_step[hotspot] = traffic.step[head]
        hotspots.last_step[hotspot] = traffic.step[tail]
        if main_sources[head] != NO_INDEX:
            hotspots.split_from[hotspot] = row_hotspots[main_sources[head]]
        if main_targets[tail] != NO_INDEX:
            hotspots.merged_into[hotspot] = row_hotspots[main_targets[tail]]
    return hotspots


@kernel
def _link_clusters(clusters: Ints, previous_rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each cluster's predecessor, and the source and target sharing most of its flights.

    A cluster succeeds one of the previous step if they share half the flights of each, or if
    neither shares a flight with any other cluster. Ties go to the lowest flight index.
    """
    row_count = len(clusters)
    sizes, shared_counts = np.zeros(row_count, np.int64), np.zeros(row_count, np.int64)
    next_member, last_member = create_unset_indices(row_count), create_unset_indices(row_count)
    for row in range(row_count):
        cluster = clusters[row]
        if cluster != NO_INDEX:
            sizes[cluster] += 1
            if cluster != row:
                next_member[last_member[cluster]] = row
            last_member[cluster] = row

    # An overlap is a source cluster, a target cluster one step later, and their shared count.
    overlaps, overlap_count = np.empty((row_count, 3), np.int64), 0
    in_degrees, out_degrees = np.zeros(row_count, np.int64), np.zeros(row_count, np.int64)
    for target in range(row_count):
        row, first_overlap = target if clusters[target] == target else NO_INDEX, overlap_count
        while row != NO_INDEX:
            source = NO_INDEX if previous_rows[row] == NO_INDEX else clusters[previous_rows[row]]
            if source != NO_INDEX:
                if shared_counts[source] == 0:
                    overlaps[overlap_count, 0], overlaps[overlap_count, 1] = source, target
                    in_degrees[target] += 1
                    out_degrees[source] += 1
                    overlap_count += 1
                shared_counts[source] += 1
            row = next_member[row]
        for index in range(first_overlap, overlap_count):
            source = overlaps[index, 0]
            overlaps[index, 2], shared_counts[source] = shared_counts[source], 0

    predecessors, successors = create_unset_indices(row_count), create_unset_indices(row_count)
    main_sources, main_targets = create_unset_indices(row_count), create_unset_indices(row_count)
    max_inflows, max_outflows = np.zeros(row_count, np.int64), np.zeros(row_count, np.int64)
    for index in range(overlap_count):
        source, target, shared_count = overlaps[index, 0], overlaps[index, 1], overlaps[index, 2]
        shares_half = 2 * shared_count >= max(sizes[source], sizes[target])
        is_unlinked = predecessors[target] == NO_INDEX and successors[source] == NO_INDEX
        if is_unlinked and (shares_half or in_degrees[target] == out_degrees[source] == 1):
            predecessors[target], successors[source] = source, target
        if shared_count > max_inflows[target]:
            main_sources[target], max_inflows[target] = source, shared_count
        if shared_count > max_outflows[source]:
            main_targets[source], max_outflows[source] = target, shared_count
    return predecessors, main_sources, main_targets
