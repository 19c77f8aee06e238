"""Medium-term and long-term conflict alerts (MTCA, LTCA), by extrapolating aircraft states."""

import math

import numpy as np

from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import Floats, kernel
from warehouse.core.local_plane import NM_PER_DEG, compute_offset_nm
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.separation import (
    find_closest_approach,
    find_vertical_loss,
    snap_to_flight_level,
)
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.hotspots.parameters import HotspotParameters


@kernel
def predict_closest_approach(
    ownship: Floats, intruder: Floats, look_ahead_s: float, parameters: HotspotParameters
) -> tuple[float, float]:
    """Return the time and distance at which two states are closest without vertical separation.

    Both are infinite if the vertical minimum holds throughout `look_ahead_s`.
    """
    ownship_ft, ownship_ft_s = _get_vertical_motion(
        ownship[ALTITUDE], ownship[VERTICAL_RATE], parameters
    )
    intruder_ft, intruder_ft_s = _get_vertical_motion(
        intruder[ALTITUDE], intruder[VERTICAL_RATE], parameters
    )
    level_off_s, minima = min(parameters.rate_held_s, look_ahead_s), parameters.minima
    evolving_loss_s = find_vertical_loss(
        ownship_ft, ownship_ft_s, intruder_ft, intruder_ft_s, (0.0, level_off_s), minima
    )
    ownship_ft += ownship_ft_s * level_off_s
    intruder_ft += intruder_ft_s * level_off_s
    level_loss_s = find_vertical_loss(
        ownship_ft, 0.0, intruder_ft, 0.0, (level_off_s, look_ahead_s), minima
    )
    closest_s = closest_nm = math.inf
    if evolving_loss_s[0] >= evolving_loss_s[1] and level_loss_s[0] >= level_loss_s[1]:
        return closest_s, closest_nm

    east_nm, north_nm = compute_offset_nm(
        ownship[LATITUDE], ownship[LONGITUDE], intruder[LATITUDE], intruder[LONGITUDE]
    )
    # Meridians converge, so both tracks are rotated to the north of the pair's midpoint.
    longitude_gap_deg = wrap_angle_deg(intruder[LONGITUDE] - ownship[LONGITUDE])
    rotation_deg = longitude_gap_deg * math.sin(math.radians(ownship[LATITUDE])) / 2
    ownship_rad, ownship_kt = math.radians(ownship[TRACK] + rotation_deg), ownship[GROUNDSPEED]
    intruder_rad, intruder_kt = math.radians(intruder[TRACK] - rotation_deg), intruder[GROUNDSPEED]
    velocity_nm_s = (
        (intruder_kt * math.sin(intruder_rad) - ownship_kt * math.sin(ownship_rad)) / S_PER_HOUR,
        (intruder_kt * math.cos(intruder_rad) - ownship_kt * math.cos(ownship_rad)) / S_PER_HOUR,
        0.0,
    )
    for interval_s in (evolving_loss_s, level_loss_s):
        if interval_s[0] < interval_s[1] and math.isfinite(velocity_nm_s[0]):
            approach = find_closest_approach((east_nm, north_nm, 0.0), velocity_nm_s, interval_s)
            if approach[1] < closest_nm:
                closest_s, closest_nm = approach
    return closest_s, closest_nm


@kernel
def _get_vertical_motion(
    altitude_ft: float, rate_fpm: float, parameters: HotspotParameters
) -> tuple[float, float]:
    """Return the altitude and the rate in ft/s. A rate under `evolving_fpm` is level flight."""
    if abs(rate_fpm) >= parameters.evolving_fpm:
        return altitude_ft, rate_fpm / S_PER_MIN
    return snap_to_flight_level(altitude_ft, parameters.level_snap_ft), 0.0


@kernel
def is_mtca(ownship: Floats, intruder: Floats, parameters: HotspotParameters) -> bool:
    """Return whether the states `ownship` and `intruder` raise a medium-term conflict alert."""
    _, closest_nm = predict_closest_approach(ownship, intruder, parameters.mtca_s, parameters)
    return closest_nm < parameters.mtca_nm


@kernel
def compute_conflict_weights(
    closest_s: float, closest_nm: float, parameters: HotspotParameters
) -> tuple[float, float, float]:
    """Return the distance, time and joint weights. The first two are 1 at the MTCA thresholds."""
    norm, cap = parameters.weight_norm, parameters.weight_cap
    distance_weight = min(parameters.mtca_nm / max(closest_nm, 1e-9), cap)
    time_weight = min(parameters.mtca_s / max(closest_s, 1e-9), cap)
    joint_weight = (distance_weight**norm + time_weight**norm) ** (1 / norm)
    return distance_weight, time_weight, min(joint_weight, cap)


@kernel
def find_mtca_partners(samples: Floats, ownship: int, parameters: HotspotParameters) -> np.ndarray:
    """Return a mask of the flights of `samples` that raise an MTCA with `ownship` at any step."""
    flight_count, step_count, _ = samples.shape
    mtca_s, minima = parameters.mtca_s, parameters.minima
    is_partner = np.zeros(flight_count, np.bool_)
    for intruder in range(flight_count):
        for step in range(0 if intruder == ownship else step_count):
            # Cheap bounds reject most pairs, including those with a NaN sample.
            speed_sum_kt = (
                samples[ownship, step, GROUNDSPEED] + samples[intruder, step, GROUNDSPEED]
            )
            gap_deg = abs(samples[ownship, step, LATITUDE] - samples[intruder, step, LATITUDE])
            if not gap_deg * NM_PER_DEG < parameters.mtca_nm + speed_sum_kt * mtca_s / S_PER_HOUR:
                continue
            rate_sum_fpm = abs(samples[ownship, step, VERTICAL_RATE])
            rate_sum_fpm += abs(samples[intruder, step, VERTICAL_RATE])
            gap_ft = abs(samples[ownship, step, ALTITUDE] - samples[intruder, step, ALTITUDE])
            gap_ft -= rate_sum_fpm * mtca_s / S_PER_MIN + 2 * parameters.level_snap_ft
            if gap_ft > max(minima.vertical_ft, minima.upper_vertical_ft):
                continue
            if is_mtca(samples[ownship, step], samples[intruder, step], parameters):
                is_partner[intruder] = True
                break
    return is_partner


def find_mtca_pairs(samples: Floats, parameters: HotspotParameters) -> set[tuple[int, int]]:
    """Return the pairs of flights that raise an MTCA at any step, the lower index first."""
    return {
        (int(partner), flight)
        for flight in range(len(samples))
        for partner in np.flatnonzero(find_mtca_partners(samples[: flight + 1], flight, parameters))
    }
