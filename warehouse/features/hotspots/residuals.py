"""Measures the residuals of predicted trajectories, and applies them to other trajectories."""

import math

import numpy as np

from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import NM_PER_DEG, compute_offset_nm
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.units import S_PER_HOUR, S_PER_MIN

DELAY_ERROR, CROSS_TRACK_ERROR, ALTITUDE_ERROR = range(3)
"""The columns of a residual: seconds late, NM right of the predicted path, and feet above it."""


@kernel
def measure_residuals(predicted: Floats, flown: Floats, step_s: float) -> Floats:
    """Return the residual of each `flown` sample from the nearest point of its `predicted` path.

    Both are `samples[flight, step, column]`. A residual is NaN where either is missing.
    """
    flight_count, step_count, _ = predicted.shape
    residuals = np.full((flight_count, step_count, 3), np.nan)
    for flight in range(flight_count):
        path = predicted[flight]
        for step in range(step_count):
            latitude_deg = flown[flight, step, LATITUDE]
            longitude_deg = flown[flight, step, LONGITUDE]
            if math.isnan(latitude_deg):
                continue
            cos_latitude = math.cos(math.radians(latitude_deg))
            nearest_step, min_squared_deg = -1, math.inf
            for path_step in range(step_count):
                east_deg = abs(path[path_step, LONGITUDE] - longitude_deg)
                east_deg = min(east_deg, 360 - east_deg) * cos_latitude
                squared_deg = (path[path_step, LATITUDE] - latitude_deg) ** 2 + east_deg**2
                if squared_deg < min_squared_deg:
                    nearest_step, min_squared_deg = path_step, squared_deg
            if nearest_step < 0:
                continue
            point = path[nearest_step]
            east_nm, north_nm = compute_offset_nm(
                point[LATITUDE], point[LONGITUDE], latitude_deg, longitude_deg
            )
            track_rad = math.radians(point[TRACK])
            sine, cosine = math.sin(track_rad), math.cos(track_rad)
            along_s = (east_nm * sine + north_nm * cosine) / point[GROUNDSPEED] * S_PER_HOUR
            if abs(along_s) <= step_s:  # otherwise the sample lies beyond an end of the path
                path_ft = point[ALTITUDE] + point[VERTICAL_RATE] * along_s / S_PER_MIN
                residuals[flight, step, DELAY_ERROR] = (step - nearest_step) * step_s - along_s
                residuals[flight, step, CROSS_TRACK_ERROR] = east_nm * cosine - north_nm * sine
                residuals[flight, step, ALTITUDE_ERROR] = flown[flight, step, ALTITUDE] - path_ft
    return residuals


@kernel
def perturb_samples(
    samples: Floats, residuals: Floats, draws: Ints, step_s: float, output: Floats
) -> None:
    """Write each flight of `samples` to `output`, displaced by `residuals[draws[flight]]`."""
    flight_count, step_count, column_count = output.shape
    for flight in range(flight_count):
        for step in range(step_count):
            draw, lead = draws[flight], min(step, residuals.shape[1] - 1)
            source_step = step - residuals[draw, lead, DELAY_ERROR] / step_s
            # A flight delayed at its first sample is extrapolated backwards, by up to two steps.
            lower = min(max(math.floor(source_step), 0), step_count - 2)
            fraction = source_step - lower
            is_airborne = not math.isnan(samples[flight, lower, 0] + samples[flight, lower + 1, 0])
            if not (is_airborne and -2 <= fraction <= 1):
                for column in range(column_count):
                    output[flight, step, column] = math.nan
                continue
            for column in range(column_count):
                output[flight, step, column] = samples[flight, lower, column]
            latitude_deg = samples[flight, lower, LATITUDE]
            longitude_deg = samples[flight, lower, LONGITUDE]
            latitude_deg += fraction * (samples[flight, lower + 1, LATITUDE] - latitude_deg)
            longitude_deg += fraction * wrap_angle_deg(
                samples[flight, lower + 1, LONGITUDE] - longitude_deg
            )
            right_deg = residuals[draw, lead, CROSS_TRACK_ERROR] / NM_PER_DEG
            track_rad = math.radians(samples[flight, lower, TRACK])
            longitude_deg += right_deg * math.cos(track_rad) / math.cos(math.radians(latitude_deg))
            output[flight, step, LATITUDE] = latitude_deg - right_deg * math.sin(track_rad)
            output[flight, step, LONGITUDE] = (
                longitude_deg if abs(longitude_deg) <= 180 else wrap_angle_deg(longitude_deg)
            )
            climb_ft = samples[flight, lower + 1, ALTITUDE] - samples[flight, lower, ALTITUDE]
            error_ft = residuals[draw, lead, ALTITUDE_ERROR]
            if climb_ft == 0:  # level flight stays on a flight level, whatever the residual
                error_ft = 1000 * np.rint(error_ft / 1000)
            output[flight, step, ALTITUDE] += fraction * climb_ft + error_ft
