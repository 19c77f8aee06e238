"""The lateral closest approach of two paths, regardless of their altitudes."""

import math

from warehouse.core.conflicts import PathConflict, build_cylinder_criteria, find_pair_conflict
from warehouse.core.jit import Floats, kernel
from warehouse.core.paths import PATH_TIME, X, Y, Z
from warehouse.core.separation import Interval

_BOUND_MARGIN_NM = 1e-3


@kernel
def find_path_approach(
    path_a: Floats, path_b: Floats, max_nm: float, during_s: Interval
) -> PathConflict:
    """Return the closest approach in `during_s`, or `NO_CONFLICT` if it is not under `max_nm`.

    Only `closest_s`, `lateral_nm` and `vertical_ft` of the result are meaningful. The search is
    fastest for paths with the same timestamps: the minimum distance between their points is an
    upper bound that excludes most segments.
    """
    bound_squared = math.inf
    for row in range(min(len(path_a), len(path_b))):
        at_s = path_a[row, PATH_TIME]
        if at_s == path_b[row, PATH_TIME] and during_s[0] <= at_s <= during_s[1]:
            distance_squared = 0.0
            for axis in (X, Y, Z):
                distance_squared += (path_b[row, axis] - path_a[row, axis]) ** 2
            bound_squared = min(bound_squared, distance_squared)
    limit_nm = min(max_nm, math.sqrt(bound_squared) + _BOUND_MARGIN_NM)
    return find_pair_conflict(path_a, path_b, build_cylinder_criteria(limit_nm, math.inf), during_s)
