"""Random weather for one day: the forecast that is loaded, and the actual weather flown in."""

import numpy as np

from warehouse.core.jit import Floats
from warehouse.core.units import S_PER_DAY, S_PER_HOUR
from warehouse.core.weather import Weather

TIMES_S = np.arange(0, S_PER_DAY, 3 * S_PER_HOUR, dtype=np.float64)
ALTITUDES_FT = np.array([0.0, 18_000, 35_000, 45_000])
ALTITUDE_FACTORS = np.array([0.15, 0.55, 1.0, 0.7])
LATITUDES_DEG = np.arange(28, 65, 3, dtype=np.float64)
LONGITUDES_DEG = np.arange(-18, 39, 4, dtype=np.float64)
JET_STREAM_MEAN = np.array([28.0, 0.0, 0.0])
JET_STREAM_STD = np.array([20.0, 20.0, 3.0])
"""East wind (kt), north wind (kt) and ISA deviation (K) at the jet stream's altitude."""


def generate_weather(
    midnight_s: float, error_kt: float, rng: np.random.Generator
) -> tuple[Weather, Weather]:
    """Return the forecast and the actual weather, which differ by about `error_kt`.

    The forecast is a westerly flow with long waves. The error consists of short waves.
    """
    altitude_factors = ALTITUDE_FACTORS[:, None, None, None]
    forecast = altitude_factors * (
        JET_STREAM_MEAN + JET_STREAM_STD * _generate_wave_fields(45, rng)
    )
    error = (
        altitude_factors
        * error_kt
        * JET_STREAM_STD
        / JET_STREAM_STD[0]
        * _generate_wave_fields(18, rng)
    )
    axes = (midnight_s + TIMES_S, ALTITUDES_FT, LATITUDES_DEG, LONGITUDES_DEG)
    return Weather(*axes, forecast.round(1), True), Weather(*axes, forecast + error, True)


def _generate_wave_fields(
    wavelength_deg: float, rng: np.random.Generator, wave_count: int = 6
) -> Floats:
    """Return three smooth unit-variance fields, by time, altitude, latitude and longitude."""
    coordinates = np.meshgrid(
        TIMES_S / S_PER_DAY * 10, [0], LATITUDES_DEG, LONGITUDES_DEG, indexing="ij"
    )
    wave_numbers = rng.normal(0, 2 * np.pi / wavelength_deg, (4, 3, wave_count))
    phases = np.tensordot(np.stack(coordinates, axis=-1), wave_numbers, 1)
    phases += rng.uniform(0, 2 * np.pi, (3, wave_count))
    return np.sqrt(2 / wave_count) * np.cos(phases).sum(axis=-1)
