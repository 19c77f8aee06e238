"""Candidate clearances for an A320 at Mach 0.76 and FL350, against values worked by hand."""

import math

import numpy as np
import pytest

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.candidates import (
    CandidateLimits,
    CandidateTiming,
    generate_candidates,
    list_candidate_clearances,
)
from warehouse.core.clearances import ClearanceKind
from warehouse.core.prediction.state import ALTITUDE, MACH, SAMPLE_WIDTH

LIMITS = CandidateLimits(
    step_s=30.0,
    uses_paper_rules=False,
    floor_ft=20_000.0,
    min_level_ft=21_000.0,
    max_level_ft=38_000.0,
    min_mach=0.74,
    max_mach=1.0,
    mach_step=0.02,
    level_rate_fpm=1000.0,
    release_after_steps=4,
)
TIMING = CandidateTiming(earliest_step=2, start_step=40, end_step=44)


def list_candidates(kind, limits=LIMITS, timing=TIMING, step_count=100):
    """Return the value, issue step and release step of each distinct candidate of `kind`."""
    path, fleet = np.zeros((step_count, SAMPLE_WIDTH)), Fleet()
    path[:, ALTITUDE], path[:, MACH] = 35_000, 0.76
    aircraft = fleet.types[fleet.match_type("A320", math.nan, math.nan).row]
    candidates = generate_candidates(path, aircraft, (1, 3, 6), timing, limits)
    clearances = list_candidate_clearances(0, candidates)
    return [clearance[2:] for clearance in clearances if clearance.kind == kind]


def test_levels_keep_parity_and_are_reached_one_minute_early():
    # At 1,000 ft/min, 2,000 ft take 4 steps, and the minute's margin takes 2 more.
    expected = [(31_000, 30, 48), (33_000, 34, 48), (37_000, 34, 48)]
    assert list_candidates(ClearanceKind.LEVEL) == expected


def test_speeds_are_clipped_to_limits():
    assert list_candidates(ClearanceKind.SPEED) == [(0.74, 2, 48), (0.78, 2, 48), (0.80, 2, 48)]


def test_directs_start_at_sector_entry_and_exclude_last_waypoint():
    assert list_candidates(ClearanceKind.DIRECT) == [(index, 2, math.inf) for index in (3, 4, 5)]


def test_choice_offset_selects_more_distant_levels():
    candidates = list_candidates(ClearanceKind.LEVEL, LIMITS._replace(choice_offset=2))
    assert [level_ft for level_ft, _, _ in candidates] == [27_000, 29_000]


def test_release_near_end_of_path_is_omitted():
    assert list_candidates(ClearanceKind.LEVEL, step_count=58)[0] == (31_000, 30, math.inf)


def test_paper_rules_allow_one_mach_step_and_no_level_in_cruise():
    limits = LIMITS._replace(uses_paper_rules=True)
    assert list_candidates(ClearanceKind.LEVEL, limits) == []
    assert list_candidates(ClearanceKind.SPEED, limits) == [(0.74, 2, 48), (0.78, 2, 48)]
    assert list_candidates(ClearanceKind.DIRECT, limits) == [(3, 2, math.inf)]


@pytest.mark.parametrize("kind", ClearanceKind)
def test_no_candidate_exists_below_floor_or_after_start(kind):
    assert list_candidates(kind, LIMITS._replace(floor_ft=36_000.0)) == []
    assert list_candidates(kind, timing=TIMING._replace(earliest_step=40)) == []
