"""Paths: timestamped polylines in earth-centred coordinates, the input of the conflict search.

A path is an array with a row per point and the columns `X`, `Y`, `Z` (NM from the Earth's centre
to the WGS84 surface), `PATH_ALTITUDE` (ft) and `PATH_TIME` (s, strictly increasing), all finite.
Segment `i` is the constant-velocity motion from point `i` to point `i + 1`. These coordinates have
no discontinuity at the date line and no singularity at the poles.
"""

import numpy as np

from warehouse.core.geodesy import to_ecef_nm
from warehouse.core.jit import Floats, kernel

PATH_WIDTH = 5
X, Y, Z, PATH_ALTITUDE, PATH_TIME = range(PATH_WIDTH)


@kernel
def set_path_point(
    path: Floats, row: int, position: tuple[float, float, float], at_s: float
) -> None:
    """Write `position` (latitude, longitude and altitude) and `at_s` to `path[row]`."""
    path[row, X], path[row, Y], path[row, Z] = to_ecef_nm(position[0], position[1])
    path[row, PATH_ALTITUDE], path[row, PATH_TIME] = position[2], at_s


@kernel
def fill_path(path: Floats, samples: Floats, start_s: float, step_s: float) -> Floats:
    """Convert `samples` into the buffer `path`, and return the rows written.

    The first three columns of `samples` are latitude, longitude and altitude. Its rows are
    `step_s` apart, starting at `start_s`.
    """
    if len(samples) > len(path):
        raise ValueError("`samples` has more rows than `path`.")
    for row in range(len(samples)):
        position = (samples[row, 0], samples[row, 1], samples[row, 2])
        set_path_point(path, row, position, start_s + row * step_s)
    return path[: len(samples)]


@kernel
def build_path(samples: Floats, start_s: float, step_s: float) -> Floats:
    """Convert `samples` to a new path. The parameters are those of `fill_path`."""
    return fill_path(np.empty((len(samples), PATH_WIDTH)), samples, start_s, step_s)


@kernel
def find_segment(path: Floats, at_s: float) -> int:
    """Return the index of the segment that contains `at_s`, or else of the nearest one in time."""
    low, high = 0, len(path) - 2
    while low < high:
        middle = (low + high + 1) // 2
        if path[middle, PATH_TIME] <= at_s:
            low = middle
        else:
            high = middle - 1
    return low


@kernel
def interpolate_column(path: Floats, segment: int, column: int, at_s: float) -> tuple[float, float]:
    """Return the value of `column` at `at_s` on `segment`, and its rate of change per second."""
    start_s, start_value = path[segment, PATH_TIME], path[segment, column]
    rate = (path[segment + 1, column] - start_value) / (path[segment + 1, PATH_TIME] - start_s)
    return start_value + rate * (at_s - start_s), rate
