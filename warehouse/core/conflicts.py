"""The conflict search: when, and how closely, one path approaches others.

`warehouse.core.path_index` is the broad phase. The narrow phase, here, iterates over two paths in
time order and solves each pair of simultaneous segments exactly, so it also detects conflicts
between samples. Lateral distances are chords, which are within 0.01 NM of the WGS84 geodesic up
to 100 NM.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.core.jit import Floats, kernel
from warehouse.core.path_index import BUCKET_S, PathIndex, find_candidates, get_indexed_path
from warehouse.core.paths import PATH_ALTITUDE, PATH_TIME, X, Y, Z, find_segment, interpolate_column
from warehouse.core.separation import (
    Interval,
    SeparationMinima,
    Vector,
    compute_lateral_distance_nm,
    compute_vertical_limit_ft,
    find_closest_approach,
    find_lateral_interval,
    find_vertical_loss,
    intersect_intervals,
)


class ConflictCriteria(NamedTuple):
    """A pair is in conflict while it is within `lateral_nm` and infringes the vertical minimum."""

    lateral_nm: float
    minima: SeparationMinima
    """Defines the vertical minimum and the floor. Its `lateral_nm` is not used."""
    release_nm: float
    """Hysteresis: a conflict is closed at the first sample with a greater lateral distance, and
    earlier interruptions are part of it. If infinite, a pair has at most one conflict."""


class PathConflict(NamedTuple):
    """A conflict between two paths. Distances cover only the times that meet the criteria."""

    start_s: float
    end_s: float
    closest_s: float
    """The earliest time of the minimum lateral distance."""
    lateral_nm: float
    vertical_ft: float
    """Like `lateral_nm`, the absolute distance at `closest_s`."""
    max_lateral_nm: float
    max_vertical_ft: float


NO_CONFLICT = PathConflict(math.nan, math.nan, math.nan, math.inf, math.nan, math.nan, math.nan)
CONFLICT_DTYPE = np.dtype(
    [("intruder_id", np.int64), *((name, np.float64) for name in PathConflict._fields)]
)


@kernel
def build_cylinder_criteria(lateral_nm: float, vertical_ft: float) -> ConflictCriteria:
    """Return criteria with fixed limits, either of which may be infinite, at all altitudes."""
    minima = SeparationMinima(lateral_nm, vertical_ft, vertical_ft, math.inf, 0.0, -math.inf)
    return ConflictCriteria(lateral_nm, minima, math.inf)


@kernel
def find_path_conflicts(
    index: PathIndex, path: Floats, ownship_id: int, criteria: ConflictCriteria, during_s: Interval
) -> NDArray[np.void]:
    """Return the conflicts in `during_s` between `path` and the paths in `index`.

    The result has `CONFLICT_DTYPE` and is sorted by `intruder_id` and time. `path` need not be in
    the index. The path stored under `ownship_id` is skipped; pass -1 to skip none. The index is
    not modified, so threads may query it concurrently.
    """
    matches = []
    candidates = find_candidates(index, path, criteria.lateral_nm, criteria.minima, during_s)
    for intruder_id, first_bucket, last_bucket in candidates:
        if intruder_id == ownship_id:
            continue
        intruder_path = get_indexed_path(index, intruder_id)
        from_s, to_s = intersect_intervals(
            during_s, (first_bucket * BUCKET_S, (last_bucket + 1) * BUCKET_S)
        )
        while from_s < to_s:
            conflict, from_s = _find_next_conflict(path, intruder_path, criteria, (from_s, to_s))
            if conflict.lateral_nm < math.inf:
                matches.append((intruder_id, conflict))

    records = np.empty(len(matches), CONFLICT_DTYPE)
    for row, (intruder_id, conflict) in enumerate(matches):
        record = records[row]
        record["intruder_id"] = intruder_id
        record["start_s"], record["end_s"], record["closest_s"] = conflict[:3]
        record["lateral_nm"], record["vertical_ft"] = conflict[3:5]
        record["max_lateral_nm"], record["max_vertical_ft"] = conflict[5:]
    return records


@kernel
def find_pair_conflict(
    path_a: Floats, path_b: Floats, criteria: ConflictCriteria, during_s: Interval
) -> PathConflict:
    """Return the first conflict in `during_s` between two paths, or else `NO_CONFLICT`.

    Test for a conflict with `lateral_nm < math.inf`.
    """
    return _find_next_conflict(path_a, path_b, criteria, during_s)[0]


@kernel
def _find_next_conflict(
    path_a: Floats, path_b: Floats, criteria: ConflictCriteria, during_s: Interval
) -> tuple[PathConflict, float]:
    """Return the first conflict in `during_s`, and the time of its release or else infinity."""
    conflict = NO_CONFLICT
    if len(path_a) < 2 or len(path_b) < 2:
        return conflict, math.inf
    from_s = max(path_a[0, PATH_TIME], path_b[0, PATH_TIME], during_s[0])
    end_s = min(path_a[-1, PATH_TIME], path_b[-1, PATH_TIME], during_s[1])
    segment_a, segment_b = find_segment(path_a, from_s), find_segment(path_b, from_s)
    while from_s < end_s:
        to_s = min(path_a[segment_a + 1, PATH_TIME], path_b[segment_b + 1, PATH_TIME], end_s)
        can_release = conflict.lateral_nm < math.inf and criteria.release_nm < math.inf
        if from_s < to_s and (
            can_release or _is_segment_near(path_a, segment_a, path_b, segment_b, criteria)
        ):
            position_a, velocity_a = interpolate_motion(path_a, segment_a, from_s)
            position_b, velocity_b = interpolate_motion(path_b, segment_b, from_s)
            offset_nm = subtract_vectors(position_b, position_a)
            velocity_nm_s = subtract_vectors(velocity_b, velocity_a)
            if can_release and (
                compute_lateral_distance_nm(offset_nm, velocity_nm_s, 0.0) > criteria.release_nm
            ):
                return conflict, from_s
            conflict = _extend_conflict(
                conflict,
                offset_nm,
                velocity_nm_s,
                interpolate_column(path_a, segment_a, PATH_ALTITUDE, from_s),
                interpolate_column(path_b, segment_b, PATH_ALTITUDE, from_s),
                criteria,
                (from_s, to_s),
            )
        segment_a += path_a[segment_a + 1, PATH_TIME] <= to_s
        segment_b += path_b[segment_b + 1, PATH_TIME] <= to_s
        from_s = to_s
    return conflict, math.inf


@kernel
def _is_segment_near(
    path_a: Floats, segment_a: int, path_b: Floats, segment_b: int, criteria: ConflictCriteria
) -> bool:
    """Return whether the bounding boxes of two segments are within the limits of `criteria`."""
    for column in range(PATH_ALTITUDE, -1, -1):
        start_a, end_a = path_a[segment_a, column], path_a[segment_a + 1, column]
        start_b, end_b = path_b[segment_b, column], path_b[segment_b + 1, column]
        max_a, max_b = max(start_a, end_a), max(start_b, end_b)
        limit = criteria.lateral_nm
        if column == PATH_ALTITUDE:
            limit = compute_vertical_limit_ft(max(max_a, max_b), criteria.minima)
        if max(min(start_a, end_a) - max_b, min(start_b, end_b) - max_a) > limit:
            return False
    return True


@kernel
def _extend_conflict(
    conflict: PathConflict,
    offset_nm: Vector,
    velocity_nm_s: Vector,
    profile_a: tuple[float, float],
    profile_b: tuple[float, float],
    criteria: ConflictCriteria,
    during_s: Interval,
) -> PathConflict:
    """Return `conflict` merged with the part of `during_s` that meets `criteria`, if any.

    The relative motion and each profile (altitude in ft, rate in ft/s) hold at `during_s[0]`.
    """
    from_s, to_s = during_s
    lateral_s = intersect_intervals(
        (0.0, to_s - from_s), find_lateral_interval(offset_nm, velocity_nm_s, criteria.lateral_nm)
    )
    if not lateral_s[0] < lateral_s[1]:
        return conflict
    loss_s = find_vertical_loss(*profile_a, *profile_b, lateral_s, criteria.minima)
    if not loss_s[0] < loss_s[1]:
        return conflict

    start_s, _, closest_s, lateral_nm, vertical_ft, max_lateral_nm, max_vertical_ft = conflict
    if lateral_nm == math.inf:
        start_s, max_lateral_nm, max_vertical_ft = from_s + loss_s[0], 0.0, 0.0
    gap_ft, gap_rate_ft_s = profile_b[0] - profile_a[0], profile_b[1] - profile_a[1]
    # Both distances are convex in time, so their maxima are at the ends of the interval.
    for elapsed_s in loss_s:
        distance_nm = compute_lateral_distance_nm(offset_nm, velocity_nm_s, elapsed_s)
        max_lateral_nm = max(max_lateral_nm, distance_nm)
        max_vertical_ft = max(max_vertical_ft, abs(gap_ft + gap_rate_ft_s * elapsed_s))
    elapsed_s, distance_nm = find_closest_approach(offset_nm, velocity_nm_s, loss_s)
    if distance_nm < lateral_nm:
        closest_s, lateral_nm = from_s + elapsed_s, distance_nm
        vertical_ft = abs(gap_ft + gap_rate_ft_s * elapsed_s)
    end_s = from_s + loss_s[1]
    return PathConflict(
        start_s, end_s, closest_s, lateral_nm, vertical_ft, max_lateral_nm, max_vertical_ft
    )


@kernel
def interpolate_motion(path: Floats, segment: int, at_s: float) -> tuple[Vector, Vector]:
    """Return the position in NM and the velocity in NM/s at `at_s` on `segment`."""
    x_nm, x_nm_s = interpolate_column(path, segment, X, at_s)
    y_nm, y_nm_s = interpolate_column(path, segment, Y, at_s)
    z_nm, z_nm_s = interpolate_column(path, segment, Z, at_s)
    return (x_nm, y_nm, z_nm), (x_nm_s, y_nm_s, z_nm_s)


@kernel
def subtract_vectors(left: Vector, right: Vector) -> Vector:
    """Return `left` minus `right`."""
    return left[0] - right[0], left[1] - right[1], left[2] - right[2]
