"""The candidates and agent features of a hotspot's flights.

Positions are relative to the hotspot, and values are scaled to about ±1. Stored agents depend on
the order and the scale of the columns.
"""

import math
from typing import NamedTuple

import numpy as np

from ml.resolution.kernels.clustering import HotspotMembers
from ml.resolution.kernels.congestion import approximate_level_profiles, estimate_congestion
from ml.resolution.kernels.proximity import BLOCK_STEPS, BaselineIndex, wrap_longitude_deg
from warehouse.core.aircraft.performance import Records
from warehouse.core.candidates import (
    CANDIDATE_KIND_COUNT,
    CANDIDATE_WIDTH,
    CHOICE_COUNT,
    VALUE,
    CandidateLimits,
    CandidateTiming,
    generate_candidates,
)
from warehouse.core.clearances import ClearanceKind
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG, compute_offset_nm
from warehouse.core.prediction.state import (
    ALTITUDE,
    FUEL,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.features.hotspots.parameters import HotspotParameters

MEMBER_WIDTH, NEARBY_COUNT, NEARBY_WIDTH, WAYPOINT_COUNT = 30, 14, 10, 5
POSITION, HOTSPOT_ALTITUDE, SPEED, HEADING, MASS, WAYPOINTS = 0, 2, 3, 4, 5, 6
"""The first member columns. The position and each waypoint take two columns."""
WAYPOINTS_TO_ENTRY, PRESENCE, CENTRALITY, RELATIVE_ALTITUDE = range(16, 20)
CLIMB_RATE, ALONG_TRACK_OFFSET, IS_CLEARED = range(20, 23)
CAN_SLOW_DOWN, CAN_SPEED_UP, CAN_FLY_DIRECT, LEVEL_AVAILABILITY = range(23, 27)
"""From `LEVEL_AVAILABILITY`, by choice: 0 with no candidate, else 1 / (1 + congestion)."""
POSITION_SCALE_NM, NEARBY_RADIUS_NM = 500.0, 60.0


class MemberData(NamedTuple):
    """What clearances do not change. All fields but `waypoints` are by member."""

    waypoints: Records
    """`Scene.waypoints`, which the other fields index."""
    aircraft: Records
    masses_kg: Floats
    next_waypoints: Ints
    """By member and step."""
    entry_waypoints: Ints
    """The next waypoint at the entry to the hotspot's sector."""
    last_waypoints: Ints


class DecisionState(NamedTuple):
    """The members' state after the clearances that have been chosen so far."""

    paths: Floats
    remaining_hotspots: Ints
    """By member and step, from `evaluate_paths`."""
    is_kind_allowed: np.ndarray
    """By member and `ClearanceKind`."""
    earliest_step: int
    """The first step at which a further clearance may be issued."""


@kernel
def extract_features(
    index: BaselineIndex,
    members: HotspotMembers,
    data: MemberData,
    state: DecisionState,
    limits: CandidateLimits,
    parameters: HotspotParameters,
) -> tuple[Floats, Floats, Floats]:
    """Return the members' candidates and features, and the features of the nearest flights.

    A member that is no longer in the hotspot has no candidates, and its features are zero.
    """
    paths, remaining_hotspots = state.paths, state.remaining_hotspots
    member_count, step_count = remaining_hotspots.shape
    shape = member_count, CANDIDATE_KIND_COUNT, CHOICE_COUNT, CANDIDATE_WIDTH
    candidates, features = np.full(shape, np.nan), np.zeros((member_count, MEMBER_WIDTH))
    first_step, origin_member, snapshot_count = _find_hotspot_start(remaining_hotspots)
    if snapshot_count == 0:
        return candidates, features, np.zeros((NEARBY_COUNT, NEARBY_WIDTH))
    origin = paths[origin_member, first_step]

    for member in range(member_count):
        path, row, start_step, end_step = paths[member], features[member], step_count, 0
        for step in range(step_count):
            if remaining_hotspots[member, step] != NO_INDEX:
                start_step, end_step = min(start_step, step), step
                centrality = _compute_centrality(
                    paths, remaining_hotspots, member, step, parameters
                )
                row[PRESENCE] += 1 / snapshot_count
                row[CENTRALITY] += centrality / snapshot_count
        if start_step == step_count:
            continue
        observed_step = min(state.earliest_step, start_step)
        while math.isnan(path[observed_step, ALTITUDE]):
            observed_step += 1
        waypoint_indices = (
            data.next_waypoints[member, observed_step],
            data.entry_waypoints[member],
            data.last_waypoints[member],
        )
        timing = CandidateTiming(state.earliest_step, start_step, end_step)
        generated = generate_candidates(
            path, data.aircraft[member], waypoint_indices, timing, limits
        )
        for kind in range(CANDIDATE_KIND_COUNT):
            for choice in range(CHOICE_COUNT if state.is_kind_allowed[member, kind] else 0):
                for column in range(CANDIDATE_WIDTH):
                    candidates[member, kind, choice, column] = generated[kind, choice, column]

        _write_route_features(row, origin, path[observed_step], data.waypoints, waypoint_indices)
        row[HOTSPOT_ALTITUDE] = path[start_step, ALTITUDE] / 15_000 - 2
        row[MASS] = data.masses_kg[member] / 200_000 - 1
        row[CLIMB_RATE] = path[start_step, VERTICAL_RATE] / 2000
        row[RELATIVE_ALTITUDE], row[ALONG_TRACK_OFFSET] = _compute_relative_position(
            paths, remaining_hotspots, member, start_step
        )
        baseline_fuel_kg = index.samples[members.flights[member], start_step, FUEL]
        row[IS_CLEARED] = abs(path[start_step, FUEL] - baseline_fuel_kg) > 0
        levels = candidates[member, ClearanceKind.LEVEL.value]
        profiles = approximate_level_profiles(path, data.aircraft[member], levels, limits.step_s)
        congestion = estimate_congestion(index, members, paths, member, profiles, parameters)
        _write_availability_features(row, candidates[member], congestion)
    return candidates, features, _extract_nearby_features(index, members, paths, origin, first_step)


@kernel
def _find_hotspot_start(remaining_hotspots: Ints) -> tuple[int, int, int]:
    """Return the first step with a hotspot, its last member, and the number of such steps."""
    member_count, step_count = remaining_hotspots.shape
    first_step, last_member, snapshot_count = step_count, 0, 0
    for step in range(step_count - 1, -1, -1):
        for member in range(member_count):
            if remaining_hotspots[member, step] != NO_INDEX:
                snapshot_count += first_step != step
                first_step, last_member = step, member
    return first_step, last_member, snapshot_count


@kernel
def _write_route_features(
    row: Floats,
    origin: Floats,
    sample: Floats,
    waypoints: Records,
    waypoint_indices: tuple[int, int, int],
) -> None:
    """Write the position, speed and track of `sample`, and the next waypoints, into `row`."""
    next_index, entry_index, last_index = waypoint_indices
    _write_position(row, POSITION, origin, sample[LATITUDE], sample[LONGITUDE])
    row[SPEED], row[HEADING] = sample[GROUNDSPEED] / 200 - 2, sample[TRACK] / 180 - 1
    for offset in range(min(WAYPOINT_COUNT, last_index + 1 - next_index)):
        waypoint, column = waypoints[next_index + offset], WAYPOINTS + 2 * offset
        _write_position(row, column, origin, waypoint.latitude_deg, waypoint.longitude_deg)
    row[WAYPOINTS_TO_ENTRY] = (entry_index - next_index) / 10


@kernel
def _write_position(
    row: Floats, column: int, origin: Floats, latitude_deg: float, longitude_deg: float
) -> None:
    """Write the scaled east and north offsets from `origin` into `row`, starting at `column`."""
    east_nm, north_nm = compute_offset_nm(
        origin[LATITUDE], origin[LONGITUDE], latitude_deg, longitude_deg
    )
    row[column], row[column + 1] = east_nm / POSITION_SCALE_NM, north_nm / POSITION_SCALE_NM


@kernel
def _write_availability_features(row: Floats, candidates: Floats, congestion: Floats) -> None:
    """Write which of one member's `candidates` exist. The action mask reads these columns."""
    row[CAN_SLOW_DOWN] = not math.isnan(candidates[ClearanceKind.SPEED.value, 1, VALUE])
    row[CAN_SPEED_UP] = not math.isnan(candidates[ClearanceKind.SPEED.value, 2, VALUE])
    row[CAN_FLY_DIRECT] = not math.isnan(candidates[ClearanceKind.DIRECT.value, 0, VALUE])
    for choice in range(CHOICE_COUNT):
        if not math.isnan(candidates[ClearanceKind.LEVEL.value, choice, VALUE]):
            row[LEVEL_AVAILABILITY + choice] = 1 / (1 + congestion[choice])


@kernel
def _compute_centrality(
    paths: Floats, remaining_hotspots: Ints, member: int, step: int, parameters: HotspotParameters
) -> float:
    """Return the fraction of the other members of its hotspot that `member` neighbours."""
    radius_deg = parameters.neighbour_nm / NM_PER_DEG
    longitude_scale = math.cos(math.radians(paths[member, step, LATITUDE]))
    other_count = neighbour_count = 0
    for other in range(len(paths)):
        if other != member and remaining_hotspots[other, step] == remaining_hotspots[member, step]:
            north_deg = paths[other, step, LATITUDE] - paths[member, step, LATITUDE]
            east_deg = wrap_longitude_deg(
                paths[other, step, LONGITUDE] - paths[member, step, LONGITUDE]
            )
            is_near = north_deg**2 + (east_deg * longitude_scale) ** 2 <= radius_deg**2
            vertical_ft = abs(paths[other, step, ALTITUDE] - paths[member, step, ALTITUDE])
            other_count += 1
            neighbour_count += is_near and vertical_ft <= parameters.neighbour_ft + 100
    return neighbour_count / max(other_count, 1)


@kernel
def _compute_relative_position(
    paths: Floats, remaining_hotspots: Ints, member: int, step: int
) -> tuple[float, float]:
    """Return the scaled mean vertical and along-track offsets of `member` from the others."""
    ownship, other_count, vertical_ft, along_track_nm = paths[member, step], 0, 0.0, 0.0
    track_rad = math.radians(ownship[TRACK])
    for other in range(len(paths)):
        if other != member and remaining_hotspots[other, step] == remaining_hotspots[member, step]:
            intruder = paths[other, step]
            east_nm, north_nm = compute_offset_nm(
                intruder[LATITUDE], intruder[LONGITUDE], ownship[LATITUDE], ownship[LONGITUDE]
            )
            along_track_nm += east_nm * math.sin(track_rad) + north_nm * math.cos(track_rad)
            vertical_ft = vertical_ft + ownship[ALTITUDE] - intruder[ALTITUDE]
            other_count += 1
    return vertical_ft / max(other_count, 1) / 1500, along_track_nm / max(other_count, 1) / 20


@kernel
def _extract_nearby_features(
    index: BaselineIndex, members: HotspotMembers, paths: Floats, origin: Floats, step: int
) -> Floats:
    """Return the features of the flights nearest to `origin` at `step`; 1,000 ft count as 5 NM."""
    boxes, features = index.boxes[step // BLOCK_STEPS], np.zeros((NEARBY_COUNT, NEARBY_WIDTH))
    distances_nm = np.full(NEARBY_COUNT, math.inf)
    for flight in range(len(boxes)):
        if not abs(boxes[flight, LATITUDE] - origin[LATITUDE]) * NM_PER_DEG < NEARBY_RADIUS_NM:
            continue
        member = members.member_indices[flight]
        sample = index.samples[flight, step] if member == NO_INDEX else paths[member, step]
        east_nm, north_nm = compute_offset_nm(
            origin[LATITUDE], origin[LONGITUDE], sample[LATITUDE], sample[LONGITUDE]
        )
        vertical_ft = sample[ALTITUDE] - origin[ALTITUDE]
        distance_nm = math.sqrt(east_nm**2 + north_nm**2 + (vertical_ft / 200) ** 2)
        if not 0 < distance_nm < NEARBY_RADIUS_NM:
            continue
        farthest_row = 0
        for i in range(NEARBY_COUNT):
            farthest_row = i if distances_nm[i] > distances_nm[farthest_row] else farthest_row
        if distance_nm < distances_nm[farthest_row]:
            distances_nm[farthest_row], row = distance_nm, features[farthest_row]
            track_rad = math.radians(sample[TRACK])
            row[0], row[1], row[2] = 1.0, east_nm / NEARBY_RADIUS_NM, north_nm / NEARBY_RADIUS_NM
            row[3], row[4] = vertical_ft / 6000, sample[GROUNDSPEED] / 200 - 2
            row[5], row[6] = math.sin(track_rad), math.cos(track_rad)
            row[7], row[8] = sample[VERTICAL_RATE] / 2000, distance_nm / NEARBY_RADIUS_NM
            row[9] = member != NO_INDEX
    return features
