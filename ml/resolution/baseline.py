"""One forecast's traffic with no clearance, with the clusters and MTCAs that it contains."""

from functools import cached_property

import numpy as np

from ml.resolution.kernels.proximity import BaselineIndex, compute_bounding_boxes, scan_traffic
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats
from warehouse.core.trajectories import TrajectorySet
from warehouse.features.hotspots.clusters import find_clusters, track_clusters
from warehouse.features.hotspots.grid_traffic import extract_grid_traffic
from warehouse.features.hotspots.parameters import HotspotParameters


class HotspotBaseline:
    """The lazily computed hotspot analysis of `trajectories`, which must have a window.

    All the cases of one forecast share an instance.
    """

    def __init__(self, trajectories: TrajectorySet, parameters: HotspotParameters) -> None:
        assert trajectories.window is not None
        self.trajectories, self.parameters = trajectories, parameters
        self.start_s, self.step_count = trajectories.window
        self._mtca_partners: dict[int, np.ndarray] = {}

    @property
    def samples(self) -> Floats:
        """The baseline paths, by flight, step and `SAMPLE_COLUMNS`."""
        return self.trajectories.baseline_samples

    @cached_property
    def index(self) -> BaselineIndex:
        """The bounding boxes, clusters and hotspots of `samples`."""
        return build_baseline_index(self.samples, self.parameters)

    def get_mtca_partners(self, flight: int) -> np.ndarray:
        """Return by flight whether its baseline raises an MTCA with that of `flight`."""
        if flight not in self._mtca_partners:
            self._mtca_partners[flight], _ = scan_traffic(
                self.index, flight, self.samples[flight], 0, self.parameters
            )
        return self._mtca_partners[flight]


def build_baseline_index(samples: Floats, parameters: HotspotParameters) -> BaselineIndex:
    """Cluster `samples[flight, step, column]`, and index the result for the kernels."""
    traffic = extract_grid_traffic(samples, parameters)
    flights, steps, (flight_count, step_count, _) = traffic.flight, traffic.step, samples.shape
    clusters = find_clusters(traffic, parameters._replace(min_flights=2.0))
    rows = np.flatnonzero(clusters != NO_INDEX)
    rows = rows[np.argsort(clusters[rows], kind="stable")]
    # A cluster's label is its first row, which closes the circular list after its last row.
    has_successor = np.diff(clusters[rows], append=NO_INDEX) == 0
    next_rows = np.where(has_successor, np.roll(rows, -1), clusters[rows])
    next_in_cluster = np.repeat(np.arange(flight_count, dtype=np.int32)[:, None], step_count, 1)
    next_in_cluster[flights[rows], steps[rows]] = flights[next_rows]

    cluster_sizes = np.bincount(clusters[rows], minlength=len(clusters) + 1)
    large_clusters = np.where(cluster_sizes[clusters] >= parameters.min_flights, clusters, NO_INDEX)
    hotspots = track_clusters(traffic, large_clusters, parameters)
    rows = np.flatnonzero(hotspots.row_hotspots != NO_INDEX)
    hotspot_indices = np.full((flight_count, step_count), NO_INDEX, np.int32)
    hotspot_indices[flights[rows], steps[rows]] = hotspots.row_hotspots[rows]
    membership = np.zeros((len(hotspots.first_step), flight_count), bool)
    membership[hotspots.row_hotspots[rows], flights[rows]] = True
    boxes = np.stack([compute_bounding_boxes(path, parameters) for path in samples], axis=1)
    return BaselineIndex(samples, boxes, next_in_cluster, hotspot_indices, membership)
