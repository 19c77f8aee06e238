"""Finds the hotspots of each ensemble member, and their probabilities. It reads no tables."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml.hotspots.ensemble import ResidualEnsemble, is_near_sectors
from ml.hotspots.scenario import ForecastScenario
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.clusters import TrackedHotspots, find_hotspots
from warehouse.features.hotspots.grid_traffic import GridTraffic, extract_grid_traffic
from warehouse.features.hotspots.matching import (
    HotspotEvents,
    MatchThresholds,
    concatenate_events,
    extract_events,
    select_by_consensus,
)
from warehouse.features.hotspots.snapshots import build_snapshots
from warehouse.settings.forecast import ForecastSettings

MAX_THREAD_COUNT = 4


class MemberHotspots(NamedTuple):
    """The hotspots of one ensemble member, with flights indexed as in the scenario."""

    traffic: GridTraffic
    hotspots: TrackedHotspots
    events: HotspotEvents
    is_in_scope: np.ndarray
    """By hotspot: whether it starts within the horizon and, if there are sectors, enters one."""


@dataclass(frozen=True)
class EnsembleForecast:
    """The hotspots of the control, which is the unperturbed member, and any other likely ones."""

    events: HotspotEvents
    member_indices: Ints
    """By hotspot, the member that it is taken from; 0 is the control."""
    hotspot_indices: Ints
    """By hotspot, its index within that member."""
    probability: Floats
    """By hotspot; NaN if there are no perturbed members."""
    control: MemberHotspots
    flight_indices: Ints
    """The flights that come near the sectors. The others are ignored."""


def find_member_hotspots(
    scenario: ForecastScenario, samples: Floats, flight_indices: Ints
) -> MemberHotspots:
    """Find the hotspots of `samples`, which are those of the ascending `flight_indices`."""
    parameters = scenario.context.parameters
    traffic = extract_grid_traffic(samples, parameters)
    traffic = traffic._replace(flight=flight_indices[traffic.flight])
    hotspots = find_hotspots(traffic, parameters)
    events = extract_events(traffic, hotspots, len(scenario.identities), parameters.step_s)
    is_in_scope = events.starts_s <= scenario.horizon_s
    if scenario.has_sectors:
        snapshots = build_snapshots(traffic, hotspots, scenario.context)
        sector_hotspots = snapshots.hotspot[snapshots.sector != NO_INDEX]
        is_in_scope &= np.isin(np.arange(len(is_in_scope)), sector_hotspots)
    return MemberHotspots(traffic, hotspots, events, is_in_scope)


def build_match_thresholds(settings: ForecastSettings) -> MatchThresholds:
    """Convert `settings.match_share` and `settings.match_within_min` to thresholds."""
    return MatchThresholds(settings.match_share, settings.match_within_min * S_PER_MIN)


def forecast_ensemble(
    scenario: ForecastScenario,
    samples: Floats,
    ensemble: ResidualEnsemble,
    settings: ForecastSettings,
) -> EnsembleForecast:
    """Forecast hotspots, sorted by start time, from the `samples` of all the scenario's flights."""
    flight_indices = np.flatnonzero(is_near_sectors(scenario, samples))
    if len(flight_indices) < len(samples):
        samples = samples[flight_indices]
    control = find_member_hotspots(scenario, samples, flight_indices)

    def find_member_events(member_index: int) -> tuple[HotspotEvents, np.ndarray]:
        perturbed = ensemble.generate_member(member_index, samples, flight_indices)
        member = find_member_hotspots(scenario, perturbed, flight_indices)
        return member.events, member.is_in_scope

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREAD_COUNT)) as pool:
        results = pool.map(find_member_events, range(1, ensemble.member_count + 1))
        member_events, masks = zip((control.events, control.is_in_scope), *results, strict=True)
    events = concatenate_events(member_events)
    event_members = np.repeat(np.arange(len(masks)), [len(mask) for mask in masks])
    selected, votes = select_by_consensus(
        events,
        event_members,
        candidates=np.flatnonzero(np.concatenate(masks)),
        thresholds=build_match_thresholds(settings),
        min_votes=settings.likely_from * ensemble.member_count,
    )
    order = np.lexsort((selected, events.starts_s[selected]))
    selected = selected[order]
    return EnsembleForecast(
        events=events.take_rows(selected),
        member_indices=event_members[selected],
        hotspot_indices=selected - np.searchsorted(event_members, event_members[selected]),
        probability=votes[order] / (ensemble.member_count or np.nan),
        control=control,
        flight_indices=flight_indices,
    )
