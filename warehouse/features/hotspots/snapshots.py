"""Snapshots: each hotspot at each of its steps, with its flights, centroid, sector and metrics."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.arrays import to_timestamp_array
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, SAMPLE_COLUMNS
from warehouse.core.sectors import Airspace, get_sector_indices, locate_volumes
from warehouse.features.hotspots.clusters import TrackedHotspots
from warehouse.features.hotspots.grid_traffic import GridTraffic
from warehouse.features.hotspots.metrics import METRIC_NAMES, MetricInputs, measure_groups
from warehouse.features.hotspots.parameters import HotspotParameters
from warehouse.features.hotspots.profiles import compute_profiles


class SnapshotContext(NamedTuple):
    """The time grid, airspace and aircraft categories that accompany a `GridTraffic`."""

    start_s: float
    """The epoch seconds of step 0."""
    airspace: Airspace
    categories: Ints
    parameters: HotspotParameters

    def compute_times_s(self, steps: Ints) -> Floats:
        """Return the epoch seconds of `steps`."""
        return self.start_s + self.parameters.step_s * steps.astype(float)


class HotspotSnapshots(NamedTuple):
    """Arrays by snapshot, sorted by hotspot and then by step."""

    hotspot: Ints
    step: Ints
    centroids: Floats
    """Latitude, longitude and altitude."""
    volume: Ints
    """The volume that contains the centroid, or `NO_INDEX`."""
    sector: Ints
    rows: Ints
    """Snapshot k has the traffic rows `rows[starts[k] : starts[k + 1]]`."""
    starts: Ints

    @property
    def row_snapshots(self) -> Ints:
        """The snapshot index of each of `rows`."""
        return np.repeat(np.arange(len(self.step)), np.diff(self.starts))


def build_snapshots(
    traffic: GridTraffic, hotspots: TrackedHotspots, context: SnapshotContext
) -> HotspotSnapshots:
    """Group the rows of `traffic` by hotspot and step, and locate each group's centroid."""
    rows = np.flatnonzero(hotspots.row_hotspots != NO_INDEX)
    rows = rows[np.argsort(hotspots.row_hotspots[rows], kind="stable")]
    hotspot_indices, steps = hotspots.row_hotspots[rows], traffic.step[rows]
    group_starts = np.flatnonzero(
        np.diff(hotspot_indices, prepend=NO_INDEX) | np.diff(steps, prepend=NO_INDEX)
    )
    starts = np.append(group_starts, len(rows))
    group_sizes = np.diff(starts)
    positions = _unwrap_longitudes(
        traffic.states[rows, : ALTITUDE + 1], np.repeat(group_starts, group_sizes)
    )
    centroids = np.add.reduceat(positions, group_starts) / group_sizes[:, None]
    centroids[:, LONGITUDE] -= 360 * np.round(centroids[:, LONGITUDE] / 360)
    hotspot_indices, steps = hotspot_indices[group_starts], steps[group_starts]
    volumes = locate_volumes(context.airspace.volumes, centroids, context.compute_times_s(steps))
    sectors = get_sector_indices(context.airspace.volumes, volumes)
    return HotspotSnapshots(hotspot_indices, steps, centroids, volumes, sectors, rows, starts)


def build_metric_inputs(traffic: GridTraffic, context: SnapshotContext) -> MetricInputs:
    """Locate each row of `traffic` in a sector, and compute the flights' vertical profiles."""
    volumes = context.airspace.volumes
    volume_indices = locate_volumes(volumes, traffic.states, context.compute_times_s(traffic.step))
    sectors = get_sector_indices(volumes, volume_indices)
    profiles = compute_profiles(traffic, sectors, context.parameters)
    return MetricInputs(traffic, profiles, context.categories, volumes.rows)


def measure_snapshots(
    inputs: MetricInputs, snapshots: HotspotSnapshots, parameters: HotspotParameters
) -> Floats:
    """Return the raw metrics, by snapshot and `METRIC_NAMES`."""
    return measure_groups(inputs, snapshots.rows, snapshots.starts, snapshots.volume, parameters)


def compute_boundaries_wkt(traffic: GridTraffic, snapshots: HotspotSnapshots) -> np.ndarray:
    """Return each snapshot's convex hull. One that spans the date line extends past ±180°."""
    row_snapshots = snapshots.row_snapshots
    if not len(row_snapshots):
        return np.empty(0, object)
    positions = _unwrap_longitudes(traffic.states[snapshots.rows], snapshots.starts[row_snapshots])
    lines = shapely.linestrings(positions[:, [LONGITUDE, LATITUDE]], indices=row_snapshots)
    return shapely.to_wkt(shapely.convex_hull(lines), rounding_precision=5)


def tabulate_snapshots(
    inputs: MetricInputs, hotspots: TrackedHotspots, context: SnapshotContext
) -> tuple[pa.Table, pa.Table]:
    """Return a table with a row per snapshot, and one with a row per snapshot and flight."""
    traffic = inputs.traffic
    snapshots = build_snapshots(traffic, hotspots, context)
    with ThreadPoolExecutor(1) as pool:
        boundaries = pool.submit(compute_boundaries_wkt, traffic, snapshots)
        metrics = measure_snapshots(inputs, snapshots, context.parameters)
    hotspot, step, airspace = snapshots.hotspot, snapshots.step, context.airspace
    is_first, is_last = step == hotspots.first_step[hotspot], step == hotspots.last_step[hotspot]
    columns = {
        "snapshot": np.arange(len(step)),
        "hotspot": hotspot,
        "snapshot_at": to_timestamp_array(context.compute_times_s(step)),
        "sector_id": pa.array(airspace.sector_ids[snapshots.sector], pa.string()),
        "unit": pa.array(airspace.units[snapshots.sector], pa.string()),
        "split_from": np.where(is_first, hotspots.split_from[hotspot], NO_INDEX),
        "merged_into": np.where(is_last, hotspots.merged_into[hotspot], NO_INDEX),
        "boundary_wkt": pa.array(boundaries.result(), pa.string()),
        **dict(zip(SAMPLE_COLUMNS, snapshots.centroids.T, strict=False)),
        **{name: pa.array(metrics[:, k], from_pandas=True) for k, name in enumerate(METRIC_NAMES)},
    }
    members = {"snapshot": snapshots.row_snapshots, "flight": traffic.flight[snapshots.rows]}
    return pa.table(columns), pa.table(members)


def get_performance_categories(aircraft_types: Iterable[str | None]) -> Ints:
    """Return the performance category of each of `aircraft_types`, from 1, or 0 for None."""
    designators = list(aircraft_types)
    categories = {}
    if any(designators):
        fleet = Fleet()
        categories = {
            designator: fleet.types["category"][fleet.match_type(designator).row]
            for designator in set(designators)
            if designator
        }
    return np.array([categories.get(designator or "", 0) for designator in designators], np.int64)


def _unwrap_longitudes(positions: Floats, reference_rows: Ints) -> Floats:
    """Shift each longitude, in place, to within 180° of that of its entry in `reference_rows`."""
    gaps_deg = positions[:, LONGITUDE] - positions[reference_rows, LONGITUDE]
    positions[:, LONGITUDE] -= 360 * np.round(gaps_deg / 360)
    return positions
