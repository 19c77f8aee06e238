"""The neighbour search: the paper's test for each pair, and then a probe along both routes."""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.conflicts import build_cylinder_criteria, find_pair_conflict
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.paths import PATH_WIDTH, fill_path
from warehouse.core.separation import Interval
from warehouse.core.units import S_PER_HOUR
from warehouse.features.path_approach import find_path_approach
from warehouse.features.reactions.evolutions import (
    EvolutionApproach,
    compute_steady_approach_nm,
    find_worst_approach,
    project_pair,
)
from warehouse.features.reactions.routes import ROUTE_STEP_S, project_route
from warehouse.features.reactions.rules import NeighbourRules
from warehouse.features.reactions.sightings import Deviations
from warehouse.features.reactions.vertical_profiles import (
    find_profile_loss,
    is_altitude_range_near,
    predict_profile,
)

APPROACH_FEATURES = (
    *EvolutionApproach._fields,
    # The closest approach if neither course nor speed changes.
    "steady_nm",
    # The closest approach along both routes while the vertical minimum is infringed, capped at
    # twice `closest_nm`; its time; and the time at which they come within `resolution_nm`.
    *("route_nm", "route_s", "route_near_s"),
    # `route_nm` after each of `TRIAL_CLEARANCES`; NaN unless `route_nm` is within `closest_nm`.
    *("slower_nm", "faster_nm", "shortcut_nm"),
)
TRIAL_CLEARANCES = ((0.96, 0), (1.04, 0), (1.0, 2))
"""Speed factors and skipped waypoint counts: about Mach 0.03 slower and faster, and a direct."""
_ROW_WIDTH = 2 + len(APPROACH_FEATURES)
_CACHE_SIZE = 256


class RoutePathCache(NamedTuple):
    """A direct-mapped cache of projected routes, since a sighting takes part in many pairs."""

    rows: Ints
    """By slot: the row of the sighting whose route it holds, or -1."""
    paths: Floats
    samples: Floats
    """A scratch buffer for `project_route`."""


@kernel
def find_neighbours(
    sightings: Records,
    ownship_rows: Ints,
    waypoints: Floats,
    deviations: Deviations,
    rules: NeighbourRules,
) -> Floats:
    """Return a row for each of `sightings[ownship_rows]` and each of its neighbours.

    The columns are an index into `ownship_rows`, the neighbour's row in `sightings`, and then
    `APPROACH_FEATURES`. `sightings` are sorted by time, and only simultaneous ones are compared.
    """
    point_count = int(rules.route_s / ROUTE_STEP_S) + 1
    cache = RoutePathCache(
        np.full(_CACHE_SIZE, -1),
        np.empty((_CACHE_SIZE, point_count, PATH_WIDTH)),
        np.empty((point_count, 3)),
    )
    ownship_path = np.empty((point_count, PATH_WIDTH))
    trial_paths = np.empty((len(TRIAL_CLEARANCES), point_count, PATH_WIDTH))
    rotations = _build_rotations(deviations.course_deg)
    max_turn_rad = math.radians(np.abs(deviations.course_deg).max())
    max_speed_change_kt = np.abs(deviations.speed_kt).max()

    neighbours = []
    first_row = end_row = 0
    for ownship_index, ownship_row in enumerate(ownship_rows):
        ownship, has_path, has_trial_paths = sightings[ownship_row], False, False
        ownship_profile = predict_profile(ownship, rules)
        # No evolution moves the ownship farther than `max_drift_nm` from its steady position.
        max_drift_kt = ownship.groundspeed_kt * max_turn_rad + max_speed_change_kt
        max_drift_nm = max_drift_kt * rules.closest_s / S_PER_HOUR
        if not first_row <= ownship_row < end_row:
            first_row, end_row = _find_simultaneous_rows(sightings, ownship_row)
        for intruder_row in range(first_row, end_row):
            intruder = sightings[intruder_row]
            intruder_profile = predict_profile(intruder, rules)
            if intruder.flight == ownship.flight or not is_altitude_range_near(
                ownship_profile, intruder_profile, rules.minima
            ):
                continue
            pair = project_pair(ownship, intruder)
            steady_nm = compute_steady_approach_nm(pair, rules.closest_s)
            if steady_nm > rules.closest_nm + max_drift_nm:
                continue
            approach = find_worst_approach(
                ownship, intruder, pair, rotations, deviations.speed_kt, rules
            )
            if not approach.lateral_nm <= rules.closest_nm:
                continue

            loss_s = find_profile_loss(
                ownship_profile, intruder_profile, (0.0, rules.route_s), rules.minima
            )
            if not has_path:
                # Copied, because an intruder's route may evict it from the cache.
                _copy_path(_get_route_path(cache, ownship, ownship_row, waypoints), ownship_path)
                has_path = True
            intruder_path = _get_route_path(cache, intruder, intruder_row, waypoints)
            route_nm, route_s = _find_route_approach(ownship_path, intruder_path, loss_s, rules)
            near_s = rules.route_s
            if route_nm < rules.resolution_nm:
                near_s = _find_near_time(ownship_path, intruder_path, loss_s, rules)
            trials_nm = (math.nan, math.nan, math.nan)
            if route_nm <= rules.closest_nm:
                if not has_trial_paths:
                    _fill_trial_paths(ownship, ownship_path, waypoints, cache.samples, trial_paths)
                    has_trial_paths = True
                trials_nm = (
                    _find_route_approach(trial_paths[0], intruder_path, loss_s, rules)[0],
                    _find_route_approach(trial_paths[1], intruder_path, loss_s, rules)[0],
                    _find_route_approach(trial_paths[2], intruder_path, loss_s, rules)[0],
                )
            indices = (float(ownship_index), float(intruder_row))
            neighbours.append(
                (*indices, *approach[:], steady_nm, route_nm, route_s, near_s, *trials_nm)
            )

    table = np.empty((len(neighbours), _ROW_WIDTH))
    for row, neighbour in enumerate(neighbours):
        for column in range(_ROW_WIDTH):
            table[row, column] = neighbour[column]
    return table


@kernel
def _build_rotations(angles_deg: Floats) -> Floats:
    """Return a row with the sine and the cosine of each of `angles_deg`."""
    rotations = np.empty((len(angles_deg), 2))
    for row, angle_deg in enumerate(angles_deg):
        rotations[row, 0] = math.sin(math.radians(angle_deg))
        rotations[row, 1] = math.cos(math.radians(angle_deg))
    return rotations


@kernel
def _find_simultaneous_rows(sightings: Records, row: int) -> tuple[int, int]:
    """Return the half-open range of the rows that have the timestamp of `sightings[row]`."""
    at_s, first_row, end_row = sightings[row].at_s, row, row
    while first_row > 0 and sightings[first_row - 1].at_s == at_s:
        first_row -= 1
    while end_row < len(sightings) and sightings[end_row].at_s == at_s:
        end_row += 1
    return first_row, end_row


@kernel
def _get_route_path(cache: RoutePathCache, sighting: Record, row: int, waypoints: Floats) -> Floats:
    """Return the path of the projected route of `sighting`, cached under its `row`."""
    slot = row % _CACHE_SIZE
    if cache.rows[slot] != row:
        project_route(sighting, waypoints, 1.0, 0, cache.samples)
        fill_path(cache.paths[slot], cache.samples, 0.0, ROUTE_STEP_S)
        cache.rows[slot] = row
    return cache.paths[slot]


@kernel
def _copy_path(source: Floats, destination: Floats) -> None:
    """Copy with loops, which numba compiles much faster than a slice assignment."""
    for row in range(len(source)):
        for column in range(PATH_WIDTH):
            destination[row, column] = source[row, column]


@kernel
def _fill_trial_paths(
    ownship: Record, ownship_path: Floats, waypoints: Floats, samples: Floats, trial_paths: Floats
) -> None:
    """Project the route under each of `TRIAL_CLEARANCES`. `samples` is a scratch buffer."""
    has_skippable_point = ownship.next_point < ownship.end_point - 1
    for trial, (speed_factor, skip_count) in enumerate(TRIAL_CLEARANCES):
        if speed_factor == 1 and not has_skippable_point:
            _copy_path(ownship_path, trial_paths[trial])
        else:
            project_route(ownship, waypoints, speed_factor, skip_count, samples)
            fill_path(trial_paths[trial], samples, 0.0, ROUTE_STEP_S)


@kernel
def _find_route_approach(
    path_a: Floats, path_b: Floats, loss_s: Interval, rules: NeighbourRules
) -> tuple[float, float]:
    """Return `route_nm` and `route_s` for paths that infringe the vertical minimum in `loss_s`."""
    max_nm = 2 * rules.closest_nm
    conflict = find_path_approach(path_a, path_b, max_nm, loss_s)
    if conflict.lateral_nm == math.inf:
        return max_nm, rules.route_s
    return conflict.lateral_nm, conflict.closest_s


@kernel
def _find_near_time(
    path_a: Floats, path_b: Floats, loss_s: Interval, rules: NeighbourRules
) -> float:
    """Return the first time in `loss_s` within `rules.resolution_nm`, or else `rules.route_s`."""
    criteria = build_cylinder_criteria(rules.resolution_nm, math.inf)
    conflict = find_pair_conflict(path_a, path_b, criteria, loss_s)
    return conflict.start_s if conflict.lateral_nm < math.inf else rules.route_s
