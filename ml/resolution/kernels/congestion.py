"""Estimates the congestion of each candidate level from an approximate vertical profile."""

import math

import numpy as np

from ml.resolution.kernels.clustering import HotspotMembers
from ml.resolution.kernels.proximity import (
    BLOCK_STEPS,
    HALF_SIZE,
    BaselineIndex,
    wrap_longitude_deg,
)
from warehouse.core.aircraft.performance import Record
from warehouse.core.atmosphere import interpolate_at_altitude
from warehouse.core.candidates import ISSUE_STEP, RELEASE_STEP, VALUE
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, kernel
from warehouse.core.local_plane import NM_PER_DEG
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, VERTICAL_RATE
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.alerts import is_mtca
from warehouse.features.hotspots.parameters import HotspotParameters

MTCA_WEIGHT, NEIGHBOUR_WEIGHT = 2.0, 0.015
"""The congestion for each flight that would raise an MTCA, and for each step with a neighbour."""
BOX_SCALE = 0.7
"""Boxes extend to the alert range, and only flights that come much closer are examined."""
PROFILE_ALTITUDE, PROFILE_RATE = range(2)
"""The columns of a profile, in ft and ft/min."""


@kernel
def approximate_level_profiles(
    path: Floats, aircraft: Record, level_candidates: Floats, step_s: float
) -> Floats:
    """Return by step and choice the vertical profile while it differs from `path`, else NaN."""
    profiles, step_min = np.full((len(path), len(level_candidates), 2), np.nan), step_s / S_PER_MIN
    for choice in range(len(level_candidates)):
        level_ft = level_candidates[choice, VALUE]
        if math.isnan(level_ft):
            continue
        issue_step = int(level_candidates[choice, ISSUE_STEP])
        altitude_ft = path[issue_step, ALTITUDE]
        for step in range(issue_step + 1, len(path)):
            is_in_force = step <= level_candidates[choice, RELEASE_STEP]
            change_ft = (level_ft if is_in_force else path[step, ALTITUDE]) - altitude_ft
            if math.isnan(path[step, ALTITUDE]) or (not is_in_force and abs(change_ft) < 1):
                break
            rates_fpm = aircraft.climb_fpm if change_ft > 0 else aircraft.descent_fpm
            rate_fpm = math.copysign(
                interpolate_at_altitude(rates_fpm, altitude_ft) if change_ft else 1.0, change_ft
            )
            reaches_target = abs(change_ft) <= abs(rate_fpm) * step_min
            altitude_ft += change_ft if reaches_target else rate_fpm * step_min
            profiles[step, choice, PROFILE_ALTITUDE] = altitude_ft
            profiles[step, choice, PROFILE_RATE] = 0.0 if reaches_target else rate_fpm
    return profiles


@kernel
def estimate_congestion(
    index: BaselineIndex,
    members: HotspotMembers,
    paths: Floats,
    member: int,
    profiles: Floats,
    parameters: HotspotParameters,
) -> Floats:
    """Return by choice the weighted count of new MTCAs and neighbours on the `member`'s profile."""
    boxes, choice_count = index.boxes, profiles.shape[1]
    path, ownship, congestion = paths[member], members.flights[member], np.zeros(choice_count)
    lookahead_steps = int(parameters.mtca_s / parameters.step_s)
    start_step, end_step, bottom_ft, top_ft = _compute_profile_bounds(profiles, parameters)
    has_mtca, state = np.zeros((boxes.shape[1], choice_count), np.bool_), np.empty(path.shape[1])
    for block in range(start_step // BLOCK_STEPS, (end_step + BLOCK_STEPS - 1) // BLOCK_STEPS):
        latitude_deg = boxes[block, ownship, LATITUDE]
        longitude_deg = boxes[block, ownship, LONGITUDE]
        longitude_scale = math.cos(math.radians(latitude_deg))
        block_start = max(block * BLOCK_STEPS, start_step)
        block_end = min((block + 1) * BLOCK_STEPS, end_step)
        for intruder in range(boxes.shape[1]):
            column = HALF_SIZE + LATITUDE
            limit_deg = BOX_SCALE * (boxes[block, ownship, column] + boxes[block, intruder, column])
            if not abs(boxes[block, intruder, LATITUDE] - latitude_deg) <= limit_deg:
                continue
            column = HALF_SIZE + LONGITUDE
            limit_deg = BOX_SCALE * (boxes[block, ownship, column] + boxes[block, intruder, column])
            offset_deg = wrap_longitude_deg(boxes[block, intruder, LONGITUDE] - longitude_deg)
            if abs(offset_deg) > limit_deg or intruder == ownship:
                continue
            centre_ft = boxes[block, intruder, ALTITUDE]
            half_height_ft = boxes[block, intruder, HALF_SIZE + ALTITUDE]
            if not bottom_ft - half_height_ft <= centre_ft <= top_ft + half_height_ft:
                continue
            intruder_member = members.member_indices[intruder]
            intruder_path = (
                index.samples[intruder] if intruder_member == NO_INDEX else paths[intruder_member]
            )
            for step in range(block_start, block_end):
                north_deg = intruder_path[step, LATITUDE] - path[step, LATITUDE]
                east_deg = longitude_scale * wrap_longitude_deg(
                    intruder_path[step, LONGITUDE] - path[step, LONGITUDE]
                )
                lateral_nm = math.sqrt(north_deg**2 + east_deg**2) * NM_PER_DEG
                for choice in range(choice_count if lateral_nm <= parameters.neighbour_nm else 0):
                    vertical_ft = abs(
                        profiles[step, choice, PROFILE_ALTITUDE] - intruder_path[step, ALTITUDE]
                    )
                    is_neighbour = vertical_ft <= parameters.neighbour_ft
                    congestion[choice] += NEIGHBOUR_WEIGHT * is_neighbour
                    if has_mtca[intruder, choice] or lateral_nm > 1.5 * parameters.mtca_nm:
                        continue
                    # The pair is laterally close at `step`, so an MTCA would precede it.
                    steps = max(step - lookahead_steps, 0), step
                    if _has_new_mtca(
                        path, profiles[:, choice], intruder_path, steps, state, parameters
                    ):
                        has_mtca[intruder, choice] = True
                        congestion[choice] += MTCA_WEIGHT
    return congestion


@kernel
def _compute_profile_bounds(
    profiles: Floats, parameters: HotspotParameters
) -> tuple[int, int, float, float]:
    """Return the step range and altitude range of `profiles`, extended by the MTCA look-ahead."""
    step_count, choice_count, _ = profiles.shape
    lookahead_steps = int(parameters.mtca_s / parameters.step_s)
    start_step, end_step, bottom_ft, top_ft = step_count, 0, math.inf, -math.inf
    for step in range(step_count):
        for choice in range(choice_count):
            altitude_ft = profiles[step, choice, PROFILE_ALTITUDE]
            if not math.isnan(altitude_ft):
                start_step = min(start_step, step)
                end_step = min(step + lookahead_steps + 1, step_count)
                change_ft = profiles[step, choice, PROFILE_RATE] * parameters.mtca_s / S_PER_MIN
                bottom_ft = min(bottom_ft, min(altitude_ft, altitude_ft + change_ft))
                top_ft = max(top_ft, max(altitude_ft, altitude_ft + change_ft))
    return start_step, end_step, bottom_ft, top_ft


@kernel
def _has_new_mtca(
    path: Floats,
    profile: Floats,
    intruder_path: Floats,
    steps: tuple[int, int],
    state_buffer: Floats,
    parameters: HotspotParameters,
) -> bool:
    """Return whether `profile` raises an MTCA that `path` does not, in the inclusive `steps`.

    Only a loss of vertical separation that is extrapolated to the last of `steps` is considered.
    """
    first_step, closest_step = steps
    for step in range(first_step, closest_step + 1):
        offset_ft = profile[step, PROFILE_ALTITUDE] - intruder_path[step, ALTITUDE]
        relative_fpm = profile[step, PROFILE_RATE] - intruder_path[step, VERTICAL_RATE]
        step_change_ft = relative_fpm * parameters.step_s / S_PER_MIN
        vertical_ft = abs(offset_ft + step_change_ft * (closest_step - step)) - abs(step_change_ft)
        if vertical_ft < parameters.minima.vertical_ft:
            for column in range(len(state_buffer)):
                state_buffer[column] = path[step, column]
            state_buffer[ALTITUDE] = profile[step, PROFILE_ALTITUDE]
            state_buffer[VERTICAL_RATE] = profile[step, PROFILE_RATE]
            if is_mtca(state_buffer, intruder_path[step], parameters) and not is_mtca(
                path[step], intruder_path[step], parameters
            ):
                return True
    return False
