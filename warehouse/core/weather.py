"""Wind and temperature on a grid of time, altitude, latitude and longitude."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from warehouse.core.arrays import to_float_array
from warehouse.core.atmosphere import compute_isa_temperature_k
from warehouse.core.jit import Floats, kernel
from warehouse.errors import SectorwiseError

MAX_CELLS = 50_000_000


class Weather(NamedTuple):
    """A 4D weather grid. Queries outside it are clamped to its edges."""

    times_s: Floats
    altitudes_ft: Floats
    latitudes_deg: Floats
    longitudes_deg: Floats
    cells: Floats
    """Indexed by the four axes, then by east wind (kt), north wind (kt) and ISA deviation (K)."""
    is_known: bool
    """False if no weather is loaded, in which case the grid is ignored."""


def create_still_air() -> Weather:
    """Return a grid with zero wind and ISA temperature, marked as unknown weather."""
    axis = np.zeros(1)
    return Weather(axis, axis, axis, axis, np.zeros((1, 1, 1, 1, 3)), False)


def build_weather_grid(rows: pa.Table) -> Weather:
    """Build a grid from `rows` of `raw.weather`, filling missing cells by nearest neighbour."""
    if len(rows) == 0:
        return create_still_air()
    axis_names = ("valid_at", "altitude_ft", "latitude_deg", "longitude_deg")
    axes, indices = zip(
        *(np.unique(to_float_array(rows, name), return_inverse=True) for name in axis_names),
        strict=True,
    )
    shape = tuple(len(axis) for axis in axes)
    if np.prod(shape, dtype=float) > MAX_CELLS:
        raise SectorwiseError(
            f"The weather spans a grid of {' x '.join(map(str, shape))} cells, more than "
            f"{MAX_CELLS:,}: load it on a regular, coarser grid."
        )
    isa_temperatures_k = np.array(
        [compute_isa_temperature_k(altitude_ft) for altitude_ft in axes[1]]
    )
    isa_deviation_k = np.nan_to_num(
        to_float_array(rows, "temperature_k") - isa_temperatures_k[indices[1]]
    )
    cells = np.full((*shape, 3), np.nan)
    cells[indices] = np.column_stack(
        [
            to_float_array(rows, "wind_east_kt"),
            to_float_array(rows, "wind_north_kt"),
            isa_deviation_k,
        ]
    )
    is_missing = np.isnan(cells).any(axis=-1)
    if is_missing.any():
        from scipy.ndimage import distance_transform_edt

        nearest_indices = distance_transform_edt(
            is_missing, return_distances=False, return_indices=True
        )
        cells = cells[tuple(nearest_indices)]
    return Weather(axes[0], axes[1], axes[2], axes[3], cells, True)


@kernel
def _find_bracket(axis: Floats, value: float) -> tuple[int, int, float]:
    """Return the indices of `axis` on either side of `value`, and the weight of the upper one."""
    low, high = 0, len(axis) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if axis[middle] <= value else (low, middle)
    if high == low:
        return low, high, 0.0
    return low, high, min(max((value - axis[low]) / (axis[high] - axis[low]), 0.0), 1.0)


@kernel
def interpolate_weather(
    weather: Weather, at_s: float, altitude_ft: float, latitude_deg: float, longitude_deg: float
) -> tuple[float, float, float]:
    """Return the east wind (kt), north wind (kt) and ISA deviation (K), interpolated linearly."""
    east_kt = north_kt = isa_deviation_k = 0.0
    if not weather.is_known:
        return east_kt, north_kt, isa_deviation_k
    t0, t1, t_fraction = _find_bracket(weather.times_s, at_s)
    z0, z1, z_fraction = _find_bracket(weather.altitudes_ft, altitude_ft)
    y0, y1, y_fraction = _find_bracket(weather.latitudes_deg, latitude_deg)
    x0, x1, x_fraction = _find_bracket(weather.longitudes_deg, longitude_deg)
    for corner in range(16):
        t, t_weight = (t1, t_fraction) if corner & 8 else (t0, 1 - t_fraction)
        z, z_weight = (z1, z_fraction) if corner & 4 else (z0, 1 - z_fraction)
        y, y_weight = (y1, y_fraction) if corner & 2 else (y0, 1 - y_fraction)
        x, x_weight = (x1, x_fraction) if corner & 1 else (x0, 1 - x_fraction)
        weight = t_weight * z_weight * y_weight * x_weight
        east_kt += weight * weather.cells[t, z, y, x, 0]
        north_kt += weight * weather.cells[t, z, y, x, 1]
        isa_deviation_k += weight * weather.cells[t, z, y, x, 2]
    return east_kt, north_kt, isa_deviation_k
