"""A mutable space-time index of paths: the broad phase of the conflict search.

Time is divided into buckets and space into cubic cells. A path has one entry per bucket, which
holds its bounding box in that bucket. Entries are chained in a hash table under the bucket and the
cell that contains the centre of the box (a loose grid). A query therefore reads a few cells per
bucket, and its cost depends on the local traffic density and not on the number of paths.
"""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.geodesy import WGS84_RADIUS_NM
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.paths import (
    PATH_ALTITUDE,
    PATH_TIME,
    PATH_WIDTH,
    X,
    Y,
    Z,
    find_segment,
    interpolate_column,
)
from warehouse.core.separation import (
    ALL_TIMES,
    Interval,
    SeparationMinima,
    compute_vertical_limit_ft,
)

BUCKET_S = 120.0
CELL_NM = 64.0
MAX_BOX_NM = 24.0
"""A bucket at 720 kt. Larger boxes go to their bucket's overflow cell, which every query reads."""
_OVERFLOW_CELL = 1 << 20
_ROUNDING_MARGIN = 1e-5
"""In NM or ft. Boxes are padded by this, so that rounding cannot exclude a conflict."""
_NO_ENTRY = -1

# The columns of `PathIndex.extents`, of `PathIndex.entries` and of a box.
_FIRST_POINT, _POINT_COUNT, _FIRST_ENTRY, _ENTRY_COUNT = range(4)
_PATH_ID, _BUCKET, _SLOT, _NEXT_ENTRY = range(4)
_MIN, _MAX = range(2)

type Candidate = tuple[int, int, int]
"""A path id, and the first and last bucket in which that path may be in conflict."""


class PathIndex(NamedTuple):
    """The arrays of the index. Use the functions of this module to read and modify them."""

    extents: Ints
    """By path id: its ranges of `points` and of `entries`. An extra row ends the last ranges."""
    points: Floats
    entries: Ints
    boxes: Floats
    """By entry, minimum or maximum, and path column up to `PATH_ALTITUDE`."""
    slots: Ints
    """The hash table: the first entry of each chain. Its length is a power of two."""


@kernel
def create_path_index(point_capacities: Ints, max_durations_s: Floats) -> PathIndex:
    """Allocate an empty index for the path ids `range(len(point_capacities))`.

    A path may have up to `point_capacities[path_id]` points and span `max_durations_s[path_id]`.
    """
    extents = np.zeros((len(point_capacities) + 1, 4), np.int64)
    point_total = entry_total = 0
    for path_id in range(len(point_capacities)):
        point_total += point_capacities[path_id]
        entry_total += math.ceil(max_durations_s[path_id] / BUCKET_S) + 1
        extents[path_id + 1, _FIRST_POINT] = point_total
        extents[path_id + 1, _FIRST_ENTRY] = entry_total
    slot_count = 64
    while slot_count < entry_total:
        slot_count *= 2
    return PathIndex(
        extents,
        np.empty((point_total, PATH_WIDTH)),
        np.empty((entry_total, 4), np.int64),
        np.empty((entry_total, 2, PATH_ALTITUDE + 1)),
        np.full(slot_count, _NO_ENTRY, np.int64),
    )


@kernel
def get_indexed_path(index: PathIndex, path_id: int) -> Floats:
    """Return a view of the path stored under `path_id`, which is empty if there is none."""
    first_point = index.extents[path_id, _FIRST_POINT]
    return index.points[first_point : first_point + index.extents[path_id, _POINT_COUNT]]


@kernel
def insert_path(index: PathIndex, path_id: int, path: Floats) -> None:
    """Store a copy of `path` under `path_id`, replacing any previous path with that id."""
    extents, points, entries, boxes, slots = index
    _check_path_id(extents, path_id)
    first_point, first_entry = extents[path_id, _FIRST_POINT], extents[path_id, _FIRST_ENTRY]
    first_bucket, end_bucket = _get_bucket_range(path, ALL_TIMES)
    if len(path) > extents[path_id + 1, _FIRST_POINT] - first_point:
        raise ValueError("`path` has more points than `point_capacities[path_id]`.")
    if end_bucket - first_bucket > extents[path_id + 1, _FIRST_ENTRY] - first_entry:
        raise ValueError("`path` is longer than `max_durations_s[path_id]`.")

    remove_path(index, path_id)
    for row in range(len(path)):
        for column in range(PATH_WIDTH):
            points[first_point + row, column] = path[row, column]
    for bucket in range(first_bucket, end_bucket):
        entry = first_entry + bucket - first_bucket
        _fill_box(boxes, entry, path, bucket)
        slot = _hash_box(boxes, entry, bucket) & (len(slots) - 1)
        entries[entry, _PATH_ID], entries[entry, _BUCKET] = path_id, bucket
        entries[entry, _SLOT], entries[entry, _NEXT_ENTRY] = slot, slots[slot]
        slots[slot] = entry
    extents[path_id, _POINT_COUNT] = len(path)
    extents[path_id, _ENTRY_COUNT] = end_bucket - first_bucket


@kernel
def remove_path(index: PathIndex, path_id: int) -> None:
    """Remove the path stored under `path_id`, if there is one."""
    extents, _, entries, _, slots = index
    _check_path_id(extents, path_id)
    first_entry = extents[path_id, _FIRST_ENTRY]
    for entry in range(first_entry, first_entry + extents[path_id, _ENTRY_COUNT]):
        slot = entries[entry, _SLOT]
        if slots[slot] == entry:
            slots[slot] = entries[entry, _NEXT_ENTRY]
            continue
        previous_entry = slots[slot]
        while entries[previous_entry, _NEXT_ENTRY] != entry:
            previous_entry = entries[previous_entry, _NEXT_ENTRY]
        entries[previous_entry, _NEXT_ENTRY] = entries[entry, _NEXT_ENTRY]
    extents[path_id, _POINT_COUNT] = extents[path_id, _ENTRY_COUNT] = 0


@kernel
def find_candidates(
    index: PathIndex,
    path: Floats,
    lateral_nm: float,
    minima: SeparationMinima,
    during_s: Interval,
) -> list[Candidate]:
    """Return the indexed paths that may be in conflict with `path` in `during_s`, sorted by id.

    The result includes every path that comes within `lateral_nm` while infringing the vertical
    minimum of `minima`, and may include others.
    """
    _, _, entries, boxes, slots = index
    candidates = [(0, 0, 0) for _ in range(0)]  # an empty list whose type numba can infer
    query_box = np.empty((1, 2, PATH_ALTITUDE + 1))
    search_nm = lateral_nm + MAX_BOX_NM / 2
    for bucket in range(*_get_bucket_range(path, during_s)):
        _fill_box(query_box, 0, path, bucket)
        if query_box[0, _MAX, PATH_ALTITUDE] < minima.floor_ft:
            continue
        first_x, count_x = _get_cell_range(query_box, X, search_nm)
        first_y, count_y = _get_cell_range(query_box, Y, search_nm)
        first_z, count_z = _get_cell_range(query_box, Z, search_nm)
        cell_x, cell_y, cell_z = _OVERFLOW_CELL, 0, 0
        for cell_number in range(count_x * count_y * count_z + 1):
            entry = slots[_hash_cell(bucket, cell_x, cell_y, cell_z) & (len(slots) - 1)]
            while entry != _NO_ENTRY:
                if entries[entry, _BUCKET] == bucket and _is_box_near(
                    boxes, entry, query_box, lateral_nm, minima
                ):
                    _add_candidate(candidates, entries[entry, _PATH_ID], bucket)
                entry = entries[entry, _NEXT_ENTRY]
            # After the overflow cell, iterate over the cell range with `cell_x` varying fastest.
            if cell_number == 0:
                cell_x, cell_y, cell_z = first_x, first_y, first_z
            elif cell_x + 1 < first_x + count_x:
                cell_x += 1
            elif cell_y + 1 < first_y + count_y:
                cell_x, cell_y = first_x, cell_y + 1
            else:
                cell_x, cell_y, cell_z = first_x, first_y, cell_z + 1
    return candidates


@kernel
def _check_path_id(extents: Ints, path_id: int) -> None:
    if not 0 <= path_id < len(extents) - 1:
        raise IndexError("`path_id` is outside the range that the index was created for.")


@kernel
def _get_bucket_range(path: Floats, during_s: Interval) -> tuple[int, int]:
    """Return the half-open range of the buckets that `path` spans within `during_s`."""
    if len(path) < 2:
        return 0, 0
    start_s, end_s = max(path[0, PATH_TIME], during_s[0]), min(path[-1, PATH_TIME], during_s[1])
    if not start_s < end_s:
        return 0, 0
    return math.floor(start_s / BUCKET_S), math.ceil(end_s / BUCKET_S)


@kernel
def _fill_box(boxes: Floats, row: int, path: Floats, bucket: int) -> None:
    """Write the bounding box of the part of `path` within `bucket` to `boxes[row]`."""
    start_s = max(bucket * BUCKET_S, path[0, PATH_TIME])
    end_s = min((bucket + 1) * BUCKET_S, path[-1, PATH_TIME])
    first_segment = last_segment = find_segment(path, start_s)
    while path[last_segment + 1, PATH_TIME] < end_s:
        last_segment += 1
    for column in range(PATH_ALTITUDE + 1):
        start_value = interpolate_column(path, first_segment, column, start_s)[0]
        end_value = interpolate_column(path, last_segment, column, end_s)[0]
        low, high = min(start_value, end_value), max(start_value, end_value)
        for point in range(first_segment + 1, last_segment + 1):
            low, high = min(low, path[point, column]), max(high, path[point, column])
        boxes[row, _MIN, column] = low - _ROUNDING_MARGIN
        boxes[row, _MAX, column] = high + _ROUNDING_MARGIN


@kernel
def _get_cell(coordinate_nm: float) -> int:
    """Return the cell number along an axis. Clamping to the Earth admits infinite coordinates."""
    return math.floor(max(-WGS84_RADIUS_NM, min(WGS84_RADIUS_NM, coordinate_nm)) / CELL_NM)


@kernel
def _get_cell_range(query_box: Floats, axis: int, search_nm: float) -> tuple[int, int]:
    """Return the first cell and the cell count within `search_nm` of `query_box` along `axis`."""
    first_cell = _get_cell(query_box[0, _MIN, axis] - search_nm)
    return first_cell, _get_cell(query_box[0, _MAX, axis] + search_nm) - first_cell + 1


@kernel
def _hash_cell(bucket: int, cell_x: int, cell_y: int, cell_z: int) -> int:
    return bucket * 49_979_687 + cell_x * 73_856_093 + cell_y * 19_349_663 + cell_z * 83_492_791


@kernel
def _hash_box(boxes: Floats, entry: int, bucket: int) -> int:
    """Return the hash of the cell at the centre of `boxes[entry]`, or of the overflow cell."""
    for axis in (X, Y, Z):
        if boxes[entry, _MAX, axis] - boxes[entry, _MIN, axis] > MAX_BOX_NM:
            return _hash_cell(bucket, _OVERFLOW_CELL, 0, 0)
    return _hash_cell(
        bucket,
        _get_cell((boxes[entry, _MIN, X] + boxes[entry, _MAX, X]) / 2),
        _get_cell((boxes[entry, _MIN, Y] + boxes[entry, _MAX, Y]) / 2),
        _get_cell((boxes[entry, _MIN, Z] + boxes[entry, _MAX, Z]) / 2),
    )


@kernel
def _is_box_near(
    boxes: Floats, entry: int, query_box: Floats, lateral_nm: float, minima: SeparationMinima
) -> bool:
    """Return whether `boxes[entry]` is within the conflict limits of `query_box` on every axis."""
    max_altitude_ft = max(boxes[entry, _MAX, PATH_ALTITUDE], query_box[0, _MAX, PATH_ALTITUDE])
    vertical_ft = compute_vertical_limit_ft(max_altitude_ft, minima)
    is_near = True
    for column in range(PATH_ALTITUDE + 1):
        limit = vertical_ft if column == PATH_ALTITUDE else lateral_nm
        is_near &= boxes[entry, _MIN, column] - query_box[0, _MAX, column] <= limit
        is_near &= query_box[0, _MIN, column] - boxes[entry, _MAX, column] <= limit
    return is_near


@kernel
def _add_candidate(candidates: list[Candidate], path_id: int, bucket: int) -> None:
    """Insert `path_id` into the sorted `candidates`, or extend its bucket range to `bucket`."""
    low, high = 0, len(candidates)
    while low < high:
        middle = (low + high) // 2
        if candidates[middle][0] < path_id:
            low = middle + 1
        else:
            high = middle
    if low < len(candidates) and candidates[low][0] == path_id:
        candidates[low] = (path_id, candidates[low][1], bucket)
    else:
        candidates.insert(low, (path_id, bucket, bucket))
