"""Finds the MTCA partners and neighbours of one path, using bounding boxes to skip most pairs."""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    VERTICAL_RATE,
)
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.hotspots.alerts import is_mtca
from warehouse.features.hotspots.parameters import HotspotParameters

BLOCK_STEPS = 8
"""The number of steps that share a bounding box."""
HALF_SIZE = 3
"""A box is a centre latitude, longitude and altitude, and from this column on its half sizes."""
DISTANCE_MARGIN = 1.05
"""Covers the error of the flat-earth distances that are used for filtering."""


class BaselineIndex(NamedTuple):
    """The prediction with no clearance, indexed for kernels."""

    samples: Floats
    boxes: Floats
    """By block and flight. Flights with disjoint boxes are not neighbours and raise no MTCA."""
    next_in_cluster: np.ndarray
    """By flight and step: a circular list of the flights that chains of neighbours connect."""
    hotspot_indices: np.ndarray
    """By flight and step: the hotspot that contains the flight, or `NO_INDEX`."""
    hotspot_membership: np.ndarray
    """By hotspot and flight: whether the flight is in the hotspot at any step."""


@kernel
def compute_bounding_boxes(path: Floats, parameters: HotspotParameters) -> Floats:
    """Return a box for each block of `path`, padded by the alert range; NaN if it is not flying."""
    boxes = np.full(((len(path) + BLOCK_STEPS - 1) // BLOCK_STEPS, 2 * HALF_SIZE), np.nan)
    minima = parameters.minima
    vertical_range_ft = max(parameters.neighbour_ft, minima.vertical_ft, minima.upper_vertical_ft)
    extrapolation_min = min(parameters.mtca_s, parameters.rate_held_s) / S_PER_MIN
    for block in range(len(boxes)):
        south_deg = west_deg = bottom_ft = math.inf
        north_deg = east_deg = top_ft = max_speed_kt = -math.inf
        for step in range(block * BLOCK_STEPS, min((block + 1) * BLOCK_STEPS, len(path))):
            latitude_deg, longitude_deg = path[step, LATITUDE], path[step, LONGITUDE]
            altitude_ft = path[step, ALTITUDE]
            if math.isnan(altitude_ft):
                continue
            if west_deg < math.inf:
                longitude_deg = west_deg + wrap_longitude_deg(longitude_deg - west_deg)
            extrapolated_ft = altitude_ft + path[step, VERTICAL_RATE] * extrapolation_min
            south_deg, north_deg = min(south_deg, latitude_deg), max(north_deg, latitude_deg)
            west_deg, east_deg = min(west_deg, longitude_deg), max(east_deg, longitude_deg)
            bottom_ft = min(bottom_ft, min(altitude_ft, extrapolated_ft))
            top_ft = max(top_ft, max(altitude_ft, extrapolated_ft))
            max_speed_kt = max(max_speed_kt, path[step, GROUNDSPEED])
        if south_deg < math.inf:
            alert_nm = parameters.mtca_nm / 2 + max_speed_kt * parameters.mtca_s / S_PER_HOUR
            padding_deg = DISTANCE_MARGIN * max(alert_nm, parameters.neighbour_nm / 2) / NM_PER_DEG
            max_latitude_deg = min(max(-south_deg, north_deg) + padding_deg, 89.9)
            longitude_padding_deg = padding_deg / math.cos(math.radians(max_latitude_deg))
            half_height_ft = (top_ft - bottom_ft + vertical_range_ft) / 2
            boxes[block, LATITUDE] = (south_deg + north_deg) / 2
            boxes[block, LONGITUDE] = wrap_longitude_deg((west_deg + east_deg) / 2)
            boxes[block, ALTITUDE] = (bottom_ft + top_ft) / 2
            boxes[block, HALF_SIZE + LATITUDE] = (north_deg - south_deg) / 2 + padding_deg
            boxes[block, HALF_SIZE + LONGITUDE] = (east_deg - west_deg) / 2 + longitude_padding_deg
            boxes[block, HALF_SIZE + ALTITUDE] = half_height_ft + parameters.level_snap_ft
    return boxes


@kernel
def wrap_longitude_deg(longitude_deg: float) -> float:
    """Wrap `longitude_deg`, which is at most one turn out of range, to ±180 with no division."""
    return longitude_deg - 360.0 * ((longitude_deg > 180) - (longitude_deg < -180))


@kernel
def scan_pair(
    ownship: Floats,
    intruder: Floats,
    step_range: tuple[int, int],
    is_near: np.ndarray,
    parameters: HotspotParameters,
) -> bool:
    """Return whether two paths raise an MTCA in the half-open `step_range`.

    For each of those steps, `is_near` is set to whether the flights may be neighbours.
    """
    has_mtca, longitude_scale = False, math.nan
    minimum_ft = max(parameters.minima.vertical_ft, parameters.minima.upper_vertical_ft)
    for step in range(step_range[0], step_range[1]):
        is_near[step] = False
        vertical_ft = (
            abs(ownship[step, ALTITUDE] - intruder[step, ALTITUDE]) - 2 * parameters.level_snap_ft
        )
        if math.isnan(vertical_ft):
            continue
        if math.isnan(longitude_scale) or step % BLOCK_STEPS == 0:
            longitude_scale = math.cos(math.radians(min(abs(ownship[step, LATITUDE]) + 1.5, 90.0)))
        north_deg = ownship[step, LATITUDE] - intruder[step, LATITUDE]
        east_deg = wrap_longitude_deg(ownship[step, LONGITUDE] - intruder[step, LONGITUDE])
        east_deg *= longitude_scale
        lateral_nm = math.sqrt(north_deg**2 + east_deg**2) * (NM_PER_DEG / DISTANCE_MARGIN)
        is_near[step] = (
            lateral_nm <= parameters.neighbour_nm and vertical_ft <= parameters.neighbour_ft
        )
        max_closing_kt = ownship[step, GROUNDSPEED] + intruder[step, GROUNDSPEED]
        max_closing_fpm = abs(ownship[step, VERTICAL_RATE]) + abs(intruder[step, VERTICAL_RATE])
        if (
            not has_mtca
            and lateral_nm < parameters.mtca_nm + max_closing_kt * parameters.mtca_s / S_PER_HOUR
            and vertical_ft - max_closing_fpm * parameters.mtca_s / S_PER_MIN <= minimum_ft
        ):
            has_mtca = is_mtca(ownship[step], intruder[step], parameters)
    return has_mtca


@kernel
def scan_traffic(
    index: BaselineIndex, flight: int, path: Floats, first_step: int, parameters: HotspotParameters
) -> tuple[np.ndarray, Ints]:
    """Compare a `path` for `flight` with the other flights' baselines, from `first_step` on.

    Returns by flight whether it raises an MTCA with `path`, and the neighbour keys. A key is
    `step * flight_count + flight`, for each possible neighbour and for `flight` when it has any.
    """
    samples, boxes, path_boxes = (
        index.samples,
        index.boxes,
        compute_bounding_boxes(path, parameters),
    )
    flight_count = len(samples)
    is_partner, is_near = np.zeros(flight_count, np.bool_), np.zeros(len(path), np.bool_)
    has_neighbour = np.zeros(len(path), np.bool_)
    neighbour_keys, key_count = np.empty(flight_count * len(path), np.int64), 0
    for block in range(first_step // BLOCK_STEPS, len(path_boxes)):
        steps = max(block * BLOCK_STEPS, first_step), min((block + 1) * BLOCK_STEPS, len(path))
        for intruder in range(0 if math.isnan(path_boxes[block, LATITUDE]) else flight_count):
            overlaps = intruder != flight
            for axis in range(HALF_SIZE):
                distance = abs(path_boxes[block, axis] - boxes[block, intruder, axis])
                if axis == LONGITUDE:
                    distance = min(distance, 360 - distance)
                size_column = HALF_SIZE + axis
                overlaps &= (
                    distance <= path_boxes[block, size_column] + boxes[block, intruder, size_column]
                )
            if overlaps:
                is_partner[intruder] |= scan_pair(
                    path, samples[intruder], steps, is_near, parameters
                )
                for step in range(steps[0], steps[1]):
                    if is_near[step]:
                        neighbour_keys[key_count] = step * flight_count + intruder
                        key_count, has_neighbour[step] = key_count + 1, True
    for step in range(len(path)):
        if has_neighbour[step]:
            neighbour_keys[key_count] = step * flight_count + flight
            key_count += 1
    return is_partner, neighbour_keys[:key_count].copy()
