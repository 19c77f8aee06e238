"""The raw complexity metrics of a group of aircraft at one step.

To add a metric, give it a field of `ComplexityMetrics`, a value in `TYPICAL_METRICS` and a line in
`_measure_group`. Tables, calibration and pages follow `METRIC_NAMES`.
"""

import math
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Record, Records
from warehouse.core.indices import NO_INDEX, create_unset_indices
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.local_plane import compute_offset_nm
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, TRACK
from warehouse.features.hotspots.alerts import (
    compute_conflict_weights,
    is_mtca,
    predict_closest_approach,
)
from warehouse.features.hotspots.grid_traffic import GridTraffic
from warehouse.features.hotspots.parameters import HotspotParameters
from warehouse.features.hotspots.profiles import CLIMB, DESCENT, VerticalProfiles, get_yoyo_score


class ComplexityMetrics(NamedTuple):
    """A group's metrics. Those that need a missing sector or aircraft types are NaN."""

    aircraft_count: float
    density_per_nm2: float
    mtca_count: float
    ltca_count: float
    conflict_distance_weight: float
    conflict_time_weight: float
    conflict_weight: float
    lateral_edge_weight: float
    vertical_edge_weight: float
    climbing_count: float
    descending_count: float
    heading_spread_deg: float
    yoyo_score: float
    category_count: float


TYPICAL_METRICS = ComplexityMetrics(
    10.0, 0.01, 1.0, 2.0, 5.0, 5.0, 5.0, 4.0, 5.0, 2.0, 2.0, 90.0, 1.0, 4.0
)
"""Of a busy sector. They normalise `sector_complexity`, which precedes any calibration."""
METRIC_NAMES = (*ComplexityMetrics._fields, "sector_complexity")
_METRIC_COUNT = len(METRIC_NAMES)


class MetricInputs(NamedTuple):
    """The arrays from which the metrics are computed."""

    traffic: GridTraffic
    profiles: VerticalProfiles
    categories: Ints
    """Each flight's performance category, from 1; 0 is an unknown type."""
    volumes: Records


@kernel
def measure_groups(
    inputs: MetricInputs, rows: Ints, starts: Ints, volumes: Ints, parameters: HotspotParameters
) -> Floats:
    """Return `METRIC_NAMES` for each group `rows[starts[k] : starts[k + 1]]`, in `volumes[k]`."""
    values = np.empty((len(volumes), _METRIC_COUNT))
    if len(volumes) == 0:
        return values
    steps, sectors = inputs.traffic.step, inputs.profiles.sectors
    sector_count = 1
    for volume_record in inputs.volumes:
        sector_count = max(sector_count, volume_record.sector + 1)
    # The rows of each step and sector form a linked list.
    list_heads = create_unset_indices((steps[-1] + 1) * sector_count)
    list_links = create_unset_indices(len(steps))
    for row in range(len(steps) - 1, -1, -1):
        if sectors[row] != NO_INDEX:
            cell = steps[row] * sector_count + sectors[row]
            list_links[row], list_heads[cell] = list_heads[cell], row

    sector_rows = create_unset_indices(len(inputs.categories))
    for group in range(len(volumes)):
        group_rows, volume = rows[starts[group] : starts[group + 1]], volumes[group]
        for column, value in enumerate(_measure_group(inputs, group_rows, volume, parameters)):
            values[group, column] = value
        values[group, -1] = math.nan
        if volume == NO_INDEX:
            continue
        occupancy = 0
        row = list_heads[steps[group_rows[0]] * sector_count + inputs.volumes[volume].sector]
        while row != NO_INDEX:
            sector_rows[occupancy], row = row, list_links[row]
            occupancy += 1
        values[group, 0] = occupancy  # the paper's aircraft count is that of the whole sector
        values[group, -1] = 0.0
        if occupancy:
            sector_metrics = _measure_group(inputs, sector_rows[:occupancy], volume, parameters)
            values[group, -1] = _compute_sector_complexity(sector_metrics)
    return values


@kernel
def _measure_group(
    inputs: MetricInputs, rows: Ints, volume: int, parameters: HotspotParameters
) -> ComplexityMetrics:
    states = inputs.traffic.states
    sector = NO_INDEX if volume == NO_INDEX else inputs.volumes[volume].sector
    lateral_weight = vertical_weight = math.nan if volume == NO_INDEX else 0.0
    climbing_count = descending_count = yoyo_sum = category_count = 0.0
    category_mask = 1  # one bit per category; that of unknown types is preset so it never counts
    for row in rows:
        if volume != NO_INDEX:
            edge_weights = compute_edge_weights(inputs.volumes[volume], states[row], parameters)
            lateral_weight += edge_weights[0]
            vertical_weight += edge_weights[1]
        climbing_count += inputs.profiles.phases[row] == CLIMB
        descending_count += inputs.profiles.phases[row] == DESCENT
        yoyo_sum += get_yoyo_score(inputs.profiles, row, sector)
        category_bit = 1 << inputs.categories[inputs.traffic.flight[row]]
        category_count += category_mask & category_bit == 0
        category_mask |= category_bit
    mtca_count, ltca_count, distance_weight, time_weight, joint_weight = _measure_conflicts(
        states, rows, parameters
    )
    area_nm2 = max(compute_hull_area_nm2(states, rows), parameters.min_area_nm2)
    return ComplexityMetrics(
        aircraft_count=float(len(rows)),
        density_per_nm2=len(rows) / area_nm2,
        mtca_count=mtca_count,
        ltca_count=ltca_count,
        conflict_distance_weight=distance_weight,
        conflict_time_weight=time_weight,
        conflict_weight=joint_weight,
        lateral_edge_weight=lateral_weight,
        vertical_edge_weight=vertical_weight,
        climbing_count=climbing_count,
        descending_count=descending_count,
        heading_spread_deg=_compute_heading_spread_deg(states, rows),
        yoyo_score=yoyo_sum / len(rows),
        category_count=category_count if category_count else math.nan,
    )


@kernel
def compute_edge_weights(
    volume: Record, state: Floats, parameters: HotspotParameters
) -> tuple[float, float]:
    """Return the lateral and vertical weights of `state`: 0 at mid-sector, 1 beyond its limits."""
    east_nm, north_nm = compute_offset_nm(
        volume.latitude_deg, volume.longitude_deg, state[LATITUDE], state[LONGITUDE]
    )
    radius_ratio = math.hypot(east_nm, north_nm) / volume.radius_nm
    lateral_weight = 0.5 + 0.5 * math.erf(
        (radius_ratio - parameters.edge_mean) / (parameters.edge_spread * math.sqrt(2))
    )
    top_ft = parameters.top_ft if volume.lowest_ft < parameters.top_ft else volume.highest_ft
    half_height_ft = (min(volume.highest_ft, top_ft) - volume.lowest_ft) / 2
    offset_ft = abs(state[ALTITUDE] - volume.lowest_ft - half_height_ft)
    return lateral_weight, min(offset_ft / half_height_ft, 1.0)


@kernel
def _compute_sector_complexity(metrics: ComplexityMetrics) -> float:
    """Return the root mean square of the non-NaN `metrics`, each divided by its typical value."""
    square_sum = metric_count = 0.0
    for index, value in enumerate(metrics):
        if not math.isnan(value):
            square_sum += (value / TYPICAL_METRICS[index]) ** 2
            metric_count += 1
    return math.sqrt(square_sum / metric_count)


@kernel
def _measure_conflicts(
    states: Floats, rows: Ints, parameters: HotspotParameters
) -> tuple[float, ...]:
    """Return the MTCA and LTCA counts among `rows`, and the sums of their three weights."""
    mtca_count = ltca_count = distance_weight = time_weight = joint_weight = 0.0
    look_ahead_s = max(parameters.ltca_s, parameters.mtca_s)
    for i in range(len(rows)):
        for j in range(i):
            ownship, intruder = states[rows[i]], states[rows[j]]
            closest_s, closest_nm = predict_closest_approach(
                ownship, intruder, look_ahead_s, parameters
            )
            has_mtca = closest_nm < parameters.mtca_nm and is_mtca(ownship, intruder, parameters)
            if has_mtca or closest_nm < parameters.ltca_nm:
                mtca_count, ltca_count = mtca_count + has_mtca, ltca_count + (not has_mtca)
                weights = compute_conflict_weights(closest_s, closest_nm, parameters)
                distance_weight += weights[0]
                time_weight += weights[1]
                joint_weight += weights[2]
    return mtca_count, ltca_count, distance_weight, time_weight, joint_weight


@kernel
def _compute_heading_spread_deg(states: Floats, rows: Ints) -> float:
    """Return the circular standard deviation of the tracks, capped at 180° for opposed flows."""
    east_sum = north_sum = track_count = 0.0
    for row in rows:
        track_rad = math.radians(states[row, TRACK])
        if not math.isnan(track_rad):
            east_sum += math.sin(track_rad)
            north_sum += math.cos(track_rad)
            track_count += 1
    if track_count == 0:
        return math.nan
    resultant_length = min(max(math.hypot(east_sum, north_sum) / track_count, 1e-9), 1.0)
    return min(math.degrees(math.sqrt(abs(2 * math.log(resultant_length)))), 180.0)


@kernel
def compute_hull_area_nm2(states: Floats, rows: Ints) -> float:
    """Return the area of the convex hull of `states[rows]`, by the gift wrapping algorithm."""
    point_count, origin = len(rows), states[rows[0]]
    x, y = np.empty(point_count), np.empty(point_count)
    start = 0
    for i in range(point_count):
        x[i], y[i] = compute_offset_nm(
            origin[LATITUDE],
            origin[LONGITUDE],
            states[rows[i], LATITUDE],
            states[rows[i], LONGITUDE],
        )
        if x[i] < x[start] or (x[i] == x[start] and y[i] < y[start]):
            start = i
    doubled_area, vertex = 0.0, start
    for _ in range(point_count):
        next_vertex = vertex
        for i in range(point_count):
            edge_x, edge_y = x[next_vertex] - x[vertex], y[next_vertex] - y[vertex]
            point_x, point_y = x[i] - x[vertex], y[i] - y[vertex]
            cross_product = edge_x * point_y - edge_y * point_x
            if cross_product < -1e-9 or (
                cross_product <= 1e-9
                and point_x * point_x + point_y * point_y > edge_x * edge_x + edge_y * edge_y
            ):
                next_vertex = i
        doubled_area += x[vertex] * y[next_vertex] - x[next_vertex] * y[vertex]
        vertex = next_vertex
        if x[vertex] == x[start] and y[vertex] == y[start]:
            break
    return abs(doubled_area) / 2
