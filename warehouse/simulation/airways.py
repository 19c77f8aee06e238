"""A synthetic European airway network, and the shortest route between each airport pair."""

from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warehouse.core.array_cache import load_cached_arrays
from warehouse.core.geodesy import compute_course_and_distance, to_ecef_nm
from warehouse.core.jit import Floats, Ints
from warehouse.simulation.airports import Airports, load_airports
from warehouse.source_graph import find_source_closure

LAYOUT_SEED = 11
"""Of 13 seeds tried, the one whose flows over Switzerland best matched the real flows."""
FIX_SPACING_NM = 48
AIRWAYS_PER_FIX = 12
TERMINAL_FIXES = 8
OCEANIC_FIXES = 200
MAX_COST_PERTURBATION = 0.12
"""The maximum random cost added to each direction of an airway, as a fraction of its length.

It concentrates traffic on intersecting one-way trunk routes.
"""


class AirwayNetwork(NamedTuple):
    """Nodes are the airports, then the fixes. Routes are sorted by origin and destination."""

    airports: Airports
    names: np.ndarray
    latitudes_deg: Floats
    longitudes_deg: Floats
    routes: Ints
    """One row of node indices per route, padded at the end with its destination."""
    along_nm: Floats
    """The cumulative distance to each node of `routes`."""
    courses_deg: Floats
    """The initial course from each route's origin to its destination."""


@cache
def load_airway_network() -> AirwayNetwork:
    """Return the cached network. It is independent of the seed, so all days share one airspace."""
    sources = find_source_closure(Path(__file__))
    arrays = load_cached_arrays(_generate_network_arrays, "airportsdata", sources)
    airport_field_count = len(Airports._fields)
    return AirwayNetwork(Airports(*arrays[:airport_field_count]), *arrays[airport_field_count:])


def _generate_network_arrays() -> list[np.ndarray]:
    """Return the fields of `Airports`, followed by the other fields of `AirwayNetwork`."""
    rng = np.random.default_rng(LAYOUT_SEED)
    airports, fixes = load_airports(), _generate_fixes(rng)
    latitudes = np.concatenate([airports.latitudes_deg, fixes[:, 0]])
    longitudes = np.concatenate([airports.longitudes_deg, fixes[:, 1]])
    positions_nm = np.array(list(map(to_ecef_nm, latitudes, longitudes, strict=True)))
    routes = _find_shortest_routes(positions_nm, len(airports.codes), rng)
    legs_nm = np.linalg.norm(np.diff(positions_nm[routes], axis=1, prepend=0), axis=-1)
    legs_nm[:, 0] = 0
    start, end = routes[:, 0], routes[:, -1]
    endpoints = latitudes[start], longitudes[start], latitudes[end], longitudes[end]
    courses_deg = np.array(list(map(compute_course_and_distance, *endpoints, strict=True)))[:, 0]
    consonants, vowels = "BDGKLMNPRSTV", "AEIOU"
    fix_names = list(map("".join, product(consonants, vowels, consonants, vowels, "KLMNRSTX")))
    names = np.concatenate([airports.codes, rng.choice(fix_names, len(fixes), replace=False)])
    return [*airports, names, latitudes, longitudes, routes, legs_nm.cumsum(axis=1), courses_deg]


def _generate_fixes(rng: np.random.Generator) -> Floats:
    """Return the latitude and longitude of fixes on a jittered grid over Europe."""
    step_deg = FIX_SPACING_NM / 60
    rows = []
    for latitude in np.arange(28, 64, step_deg):
        steps_deg = np.array([step_deg, step_deg / np.cos(np.radians(latitude))])
        longitudes = np.arange(-17 + rng.random(), 36, steps_deg[1])
        row = np.column_stack([np.full(len(longitudes), latitude), longitudes])
        rows.append(row + rng.uniform(-0.3, 0.3, row.shape) * steps_deg)
    return np.concatenate(rows).round(4)


def _find_shortest_routes(
    positions_nm: Floats, airport_count: int, rng: np.random.Generator
) -> Ints:
    """Return `AirwayNetwork.routes`. The first `airport_count` of `positions_nm` are airports."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra
    from scipy.spatial import KDTree

    node_count = len(positions_nm)
    tree = KDTree(positions_nm[airport_count:])
    neighbors = (
        tree.query(positions_nm[airport_count:], AIRWAYS_PER_FIX + 1)[1][:, 1:] + airport_count
    )
    edges = [
        (fix, neighbor)
        for fix, row in enumerate(neighbors.tolist(), airport_count)
        for neighbor in row
    ]
    for airport in range(airport_count):
        distances_nm, neighbors = tree.query(positions_nm[airport], OCEANIC_FIXES)
        if distances_nm[0] < 2 * FIX_SPACING_NM:
            neighbors = neighbors[distances_nm > FIX_SPACING_NM / 2][:TERMINAL_FIXES]
        # Arrivals use a duplicate airport node, so that no route passes through an airport.
        edges += [(airport, fix) for fix in neighbors + airport_count]
        edges += [(fix, node_count + airport) for fix in neighbors + airport_count]
    tails, heads = np.array(edges, dtype=np.int32).T
    lengths_nm = np.linalg.norm(positions_nm[tails] - positions_nm[heads % node_count], axis=1)
    extra_nm = np.minimum(lengths_nm, 2 * FIX_SPACING_NM) * rng.random(len(edges))
    size = node_count + airport_count
    graph = csr_array((lengths_nm + MAX_COST_PERTURBATION * extra_nm, (tails, heads)), (size, size))
    predecessors = dijkstra(graph, indices=range(airport_count), return_predecessors=True)[1]

    origins, destinations = np.nonzero(~np.eye(airport_count, dtype=bool))
    reversed_nodes = [destinations + node_count]
    while (reversed_nodes[-1] != origins).any():
        reversed_nodes.append(
            np.where(
                reversed_nodes[-1] == origins, origins, predecessors[origins, reversed_nodes[-1]]
            )
        )
    nodes = np.column_stack(reversed_nodes)
    lengths = (nodes != origins[:, None]).sum(axis=1)
    forward_indices = np.maximum(lengths[:, None] - np.arange(nodes.shape[1]), 0)
    return np.take_along_axis(nodes, forward_indices, axis=1) % node_count
