"""Converts a forecast's traffic and hotspots to the baseline and targets of resolution cases."""

from collections.abc import Iterator

import numpy as np

from ml.hotspots.ensemble_forecast import MemberHotspots, find_member_hotspots
from ml.hotspots.scenario import ForecastScenario
from ml.resolution.baseline import HotspotBaseline
from ml.resolution.case import TargetHotspot
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats
from warehouse.core.sectors import get_sector_indices, locate_volumes
from warehouse.core.trajectories import TimeWindow, TrajectorySet
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.calibration import ComplexityCalibration, SnapshotMetrics
from warehouse.features.hotspots.grid_traffic import GridTraffic
from warehouse.features.hotspots.snapshots import (
    HotspotSnapshots,
    build_metric_inputs,
    build_snapshots,
    measure_snapshots,
)
from warehouse.settings.resolution import ResolutionSettings

FALLBACK_LEAD_FRACTION = 0.3
"""The minimum lead as a fraction of the horizon, if the horizon is shorter than `lead_min`."""


def build_baseline(scenario: ForecastScenario, settings: ResolutionSettings) -> HotspotBaseline:
    """Build the baseline of `scenario`, extended `settings.beyond_min` past its span."""
    flights, parameters = scenario.flights, scenario.context.parameters
    span_s = scenario.span_s + settings.beyond_min * S_PER_MIN
    window = TimeWindow(scenario.context.start_s, int(span_s // parameters.step_s) + 1)
    trajectories = TrajectorySet(flights.states, flights.scene, parameters.step_s, window)
    return HotspotBaseline(trajectories, parameters)


def compute_min_lead_s(scenario: ForecastScenario, settings: ResolutionSettings) -> float:
    """Return how far ahead a hotspot of `scenario` must start to enter the dataset."""
    lead_s = settings.lead_min * S_PER_MIN
    return lead_s if lead_s < scenario.horizon_s else FALLBACK_LEAD_FRACTION * scenario.horizon_s


def find_targets(
    scenario: ForecastScenario, calibration: ComplexityCalibration, min_lead_s: float
) -> Iterator[TargetHotspot]:
    """Yield the hotspots of the unperturbed prediction that start at least `min_lead_s` ahead."""
    samples = scenario.predict_samples()
    control = find_member_hotspots(scenario, samples, np.arange(len(samples)))
    hotspot_indices = np.flatnonzero(control.is_in_scope & (control.events.starts_s >= min_lead_s))
    if not len(hotspot_indices):
        return
    row_hotspots = control.hotspots.row_hotspots
    selected_hotspots = control.hotspots._replace(
        row_hotspots=np.where(np.isin(row_hotspots, hotspot_indices), row_hotspots, NO_INDEX)
    )
    snapshots = build_snapshots(control.traffic, selected_hotspots, scenario.context)
    scores_pct = score_complexity_pct(scenario, control.traffic, snapshots, calibration)
    for hotspot_index in hotspot_indices.tolist():
        complexity_pct = float(scores_pct[snapshots.hotspot == hotspot_index].mean())
        yield build_target(scenario, samples, control, hotspot_index, complexity_pct)


def score_complexity_pct(
    scenario: ForecastScenario,
    traffic: GridTraffic,
    snapshots: HotspotSnapshots,
    calibration: ComplexityCalibration,
) -> Floats:
    """Return the complexity of each of the `snapshots` of `traffic`, from 0 to 100."""
    context, airspace = scenario.context, scenario.context.airspace
    metrics = measure_snapshots(
        build_metric_inputs(traffic, context), snapshots, context.parameters
    )
    sector_ids, units = airspace.sector_ids[snapshots.sector], airspace.units[snapshots.sector]
    return calibration.score_snapshots(SnapshotMetrics(metrics, sector_ids, units))


def build_target(
    scenario: ForecastScenario,
    samples: Floats,
    control: MemberHotspots,
    hotspot_index: int,
    complexity_pct: float,
) -> TargetHotspot:
    """Build the target for `hotspot_index` of `control`, the hotspots of `samples`."""
    rows = np.flatnonzero(control.hotspots.row_hotspots == hotspot_index)
    flights, first_indices = np.unique(control.traffic.flight[rows], return_index=True)
    volumes, entry_steps = scenario.context.airspace.volumes, []
    for flight, join_step in zip(flights, control.traffic.step[rows[first_indices]], strict=True):
        times_s = scenario.context.compute_times_s(np.arange(join_step + 1))
        volume_indices = locate_volumes(volumes, samples[flight, : join_step + 1], times_s)
        sectors = get_sector_indices(volumes, volume_indices)
        outside_steps = np.flatnonzero(sectors != sectors[-1])
        entry_steps.append(join_step if sectors[-1] == NO_INDEX else outside_steps.max(initial=0))
    first_step = int(control.hotspots.first_step[hotspot_index])
    return TargetHotspot(flights, np.array(entry_steps, np.int64), first_step, complexity_pct)
