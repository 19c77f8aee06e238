"""Matches hotspots between a forecast and observations, or between ensemble members."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints
from warehouse.features.hotspots.clusters import TrackedHotspots
from warehouse.features.hotspots.grid_traffic import GridTraffic


class HotspotEvents(NamedTuple):
    """Hotspots reduced to the start times and flights that matching compares."""

    starts_s: Floats
    members: csr_array
    """By hotspot and flight: 1 if the flight is in the hotspot at any step."""

    def take_rows(self, rows: Ints) -> Self:
        """Return the events at the indices `rows`."""
        return type(self)(self.starts_s[rows], self.members[rows])


class MatchThresholds(NamedTuple):
    """The conditions under which two hotspots match."""

    min_shared_fraction: float
    """Of the flights of each."""
    max_start_gap_s: float


def build_events(
    starts_s: Floats, hotspot_indices: Ints, flight_indices: Ints, flight_count: int
) -> HotspotEvents:
    """Build events from pairs of `hotspot_indices` and `flight_indices`, which may repeat."""
    keys = np.unique(hotspot_indices * flight_count + flight_indices)
    pairs = np.divmod(keys, max(flight_count, 1))
    shape = len(starts_s), flight_count
    return HotspotEvents(starts_s, csr_array((np.ones(len(keys), np.int64), pairs), shape=shape))


def extract_events(
    traffic: GridTraffic, hotspots: TrackedHotspots, flight_count: int, step_s: float
) -> HotspotEvents:
    """Reduce `hotspots` to events whose start times are relative to step 0."""
    rows = np.flatnonzero(hotspots.row_hotspots != NO_INDEX)
    starts_s = hotspots.first_step.astype(float) * step_s
    return build_events(starts_s, hotspots.row_hotspots[rows], traffic.flight[rows], flight_count)


def concatenate_events(parts: Sequence[HotspotEvents]) -> HotspotEvents:
    """Concatenate `parts`, which must index flights identically."""
    starts_s, members = zip(*parts, strict=True)
    return HotspotEvents(np.concatenate(starts_s), vstack(members, format="csr"))


def match_events(left: HotspotEvents, right: HotspotEvents, thresholds: MatchThresholds) -> Ints:
    """Return the index in `right` of each `left` event's one-to-one match, or `NO_INDEX`."""
    matches = np.full(len(left.starts_s), NO_INDEX)
    is_matched = np.zeros(len(right.starts_s), bool)
    for left_index, right_index in zip(
        *_find_candidate_pairs(left, right, thresholds), strict=True
    ):
        if matches[left_index] == NO_INDEX and not is_matched[right_index]:
            matches[left_index], is_matched[right_index] = right_index, True
    return matches


def select_by_consensus(
    events: HotspotEvents,
    event_members: Ints,
    candidates: Ints,
    thresholds: MatchThresholds,
    min_votes: float,
) -> tuple[Ints, Ints]:
    """Return the selected `candidates`, and the count of perturbed members that contain each.

    `event_members` gives each event's ensemble member, 0 being the control. Every candidate of the
    control is selected; any other needs `min_votes`. An event votes for at most one candidate.
    """
    pair_candidates, pair_events = _find_candidate_pairs(
        events.take_rows(candidates), events, thresholds
    )
    is_perturbed = event_members[pair_events] > 0
    pair_candidates, pair_events = pair_candidates[is_perturbed], pair_events[is_perturbed]
    voters_by_candidate = np.split(
        pair_events[np.argsort(pair_candidates, kind="stable")],
        np.bincount(pair_candidates, minlength=len(candidates)).cumsum(),
    )
    member_count = event_members.max(initial=0) + 1
    keys = np.unique(pair_candidates * member_count + event_members[pair_events])
    max_votes = np.bincount(keys // member_count, minlength=len(candidates))
    is_control, is_eligible = event_members[candidates] == 0, max_votes >= min_votes
    order = np.lexsort((-max_votes, ~is_control, ~is_eligible))
    is_unused, vote_counts = np.ones(len(event_members), bool), {}
    for index in order[(is_control | is_eligible)[order]]:
        voters = voters_by_candidate[index][is_unused[voters_by_candidate[index]]]
        if is_control[index] or (is_unused[candidates[index]] and len(voters) >= min_votes):
            voters = voters[np.unique(event_members[voters], return_index=True)[1]]
            if is_control[index] or len(voters) >= min_votes:
                is_unused[voters], vote_counts[candidates[index]] = False, len(voters)
    return np.array(list(vote_counts), np.int64), np.array(list(vote_counts.values()), np.int64)


def _find_candidate_pairs(
    left: HotspotEvents, right: HotspotEvents, thresholds: MatchThresholds
) -> tuple[Ints, Ints]:
    """Return the pairs within `thresholds`, by descending shared fraction, then by start gap."""
    flight_count = min(left.members.shape[1], right.members.shape[1])
    shared_counts = (left.members[:, :flight_count] @ right.members[:, :flight_count].T).tocoo()
    left_rows, right_rows = shared_counts.coords
    fractions = shared_counts.data / np.maximum(
        np.diff(left.members.indptr)[left_rows], np.diff(right.members.indptr)[right_rows]
    )
    gaps_s = np.abs(left.starts_s[left_rows] - right.starts_s[right_rows])
    pairs = np.flatnonzero(
        (fractions >= thresholds.min_shared_fraction) & (gaps_s <= thresholds.max_start_gap_s)
    )
    sort_keys = right_rows[pairs], left_rows[pairs], gaps_s[pairs], -fractions[pairs]
    pairs = pairs[np.lexsort(sort_keys)]
    return left_rows[pairs].astype(np.int64), right_rows[pairs].astype(np.int64)
