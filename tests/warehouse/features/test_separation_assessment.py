"""The assessment of encounters against brute force with pyproj, and cases worked by hand."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

from tests.support.traffic import GEOD, M_PER_NM, make_straight_track, move_position
from tests.warehouse.features.test_encounters import (
    POSITION_COLUMNS,
    build_segments,
    make_parallel_tracks,
    make_random_tracks,
)
from warehouse.errors import SectorwiseError
from warehouse.features.separation_assessment import (
    SEPARATION_STATUSES,
    UNCERTAINTY_COLUMNS,
    assess_encounters,
)
from warehouse.settings import Settings
from warehouse.settings.separation import SeparationSettings

VISIT_COLUMNS = ["flight", "volume_name", "entered_s", "exited_s"]


def assess_tracks(tracks, uncertainty=None, visits=(), **settings):
    """Return the intervals of `tracks` in the first 600 s, smallest separation ratio first."""
    uncertainty = dict.fromkeys(UNCERTAINTY_COLUMNS, 0.0) | (uncertainty or {})
    intervals = assess_encounters(
        build_segments(tracks).assign(**uncertainty),
        pd.DataFrame(visits, columns=VISIT_COLUMNS),
        (0, 600),
        SeparationSettings(**settings),
    )
    return pd.DataFrame(intervals).sort_values("min_separation_ratio")


def get_status(intervals):
    return SEPARATION_STATUSES[int(intervals["status_code"].max())]


def make_abreast_tracks(lateral_nm, altitudes_ft=(35_000, 35_000), step_s=10):
    """Return two level, parallel tracks that are `lateral_nm` apart for 600 s."""
    tracks = make_parallel_tracks(np.arange(0, 601, step_s))
    tracks[1]["latitude_deg"][:] = move_position((0, 0), 0, lateral_nm)[0]
    for track, altitude_ft in zip(tracks, altitudes_ft, strict=True):
        track["altitude_ft"][:] = altitude_ft
    return tracks


def make_crossing_track(track_deg, rate_fpm=0):
    """Return a track at 450 kt that passes 50°N 20°E at FL350 after 300 s."""
    longitude_deg, latitude_deg, course_deg = GEOD.fwd(20, 50, track_deg + 180, 37.5 * M_PER_NM)
    options = {"rate_fpm": rate_fpm, "altitude_ft": 35_000 - 5 * rate_fpm}
    rows = make_straight_track("a", 0, (latitude_deg, longitude_deg), course_deg, 600, **options)
    columns = rows[["latitude", "longitude", "altitude"]].to_numpy().T
    return dict(zip(POSITION_COLUMNS, columns, strict=True), at_s=10.0 * rows.index.to_numpy())


@pytest.mark.parametrize(("seed", "offset_ft"), [(0, 0), (1, -21_500), (2, -30_000)])
def test_ratio_and_loss_times_match_brute_force(seed, offset_ft):
    """The offsets centre the tracks on FL410, the terminal ceiling and just above the floor."""
    tracks = make_random_tracks(seed, 8)
    for track in tracks:
        track["altitude_ft"] += offset_ft
    pairs = assess_tracks(tracks).query("status_code > 0").groupby(["flight_a", "flight_b"])

    loss_count = 0
    for pair in itertools.combinations(range(len(tracks)), 2):
        times_s = [tracks[flight]["at_s"] for flight in pair]
        at_s = np.arange(max(map(min, times_s)), min(map(max, times_s)), 0.02)
        (latitude_a, longitude_a, a_ft), (latitude_b, longitude_b, b_ft) = (
            [
                np.interp(at_s, tracks[flight]["at_s"], tracks[flight][name])
                for name in POSITION_COLUMNS
            ]
            for flight in pair
        )
        lateral_nm = GEOD.inv(longitude_a, latitude_a, longitude_b, latitude_b)[2] / M_PER_NM
        vertical_ft, higher_ft = abs(a_ft - b_ft), np.maximum(a_ft, b_ft)
        minimum_ft = np.where(higher_ft > 41_200, 2000, 1000)
        ratios = np.maximum(
            lateral_nm / np.where(higher_ft < 19_500, 3, 5),
            vertical_ft / minimum_ft + (vertical_ft >= minimum_ft - 200),
        )
        ratios[(np.minimum(a_ft, b_ft) < 10_000) | (lateral_nm >= 10)] = math.inf
        if ratios.min(initial=math.inf) > 1.9:
            continue
        intervals = pairs.get_group(pair)
        assert intervals["min_separation_ratio"].min() == pytest.approx(ratios.min(), abs=0.003)
        loss_s = at_s[ratios < 1]
        # A track's first and last segments cannot confirm a loss.
        is_inner = np.all([(times[1] < loss_s) & (loss_s < times[-2]) for times in times_s], 0)
        expected = "loss" if is_inner.any() else "uncertain" if len(loss_s) else "separated"
        assert get_status(intervals) == expected
        if len(loss_s):
            loss_count += 1
            period_s = [intervals["loss_started_s"].min(), intervals["loss_ended_s"].max()]
            assert period_s == pytest.approx([loss_s[0], loss_s[-1]], abs=0.1)
    assert loss_count >= 2


@pytest.mark.parametrize(
    ("lateral_nm", "vertical_ft", "uncertainty", "expected"),
    [
        # Two equal, independent errors of 0.5 NM combine to 0.71 NM, and two of 200 ft to 283 ft.
        (4.2, 0, {"lateral_noise_nm": 0.5}, "loss"),
        (4.4, 0, {"lateral_noise_nm": 0.5}, "uncertain"),
        (5.6, 0, {"lateral_noise_nm": 0.5}, "uncertain"),
        (5.8, 0, {"lateral_noise_nm": 0.5}, "separated"),
        (1, 500, {"vertical_noise_ft": 200}, "loss"),
        (1, 550, {"vertical_noise_ft": 200}, "uncertain"),
        (1, 1050, {"vertical_noise_ft": 200}, "uncertain"),
        (1, 1100, {"vertical_noise_ft": 200}, "separated"),
        (1, 800, {}, "separated"),
        (1, 1000, {"lateral_noise_nm": 9}, "separated"),
        # The interpolation error is zero at a report, and greatest between two.
        (4.9, 0, {"lateral_interpolation_nm": 2}, "loss"),
        (7.7, 0, {"lateral_interpolation_nm": 2}, "uncertain"),
        (7.9, 0, {"lateral_interpolation_nm": 2}, "separated"),
    ],
)
def test_status_depends_on_uncertainty(lateral_nm, vertical_ft, uncertainty, expected):
    tracks = make_abreast_tracks(lateral_nm, (35_000, 35_000 + vertical_ft))
    assert get_status(assess_tracks(tracks, uncertainty)) == expected


@pytest.mark.parametrize(("step_s", "expected"), [(60, "loss"), (200, "uncertain")])
def test_sparse_reports_cannot_confirm_a_loss(step_s, expected):
    assert get_status(assess_tracks(make_abreast_tracks(1, step_s=step_s))) == expected


@pytest.mark.parametrize(
    ("times_s", "expected"),
    [
        pytest.param([0, 200, 210, 220, 420], "uncertain", id="three reports between gaps"),
        pytest.param([200, 210, 220], "uncertain", id="three reports alone"),
        pytest.param([0, 200, 210, 220, 230, 430], "loss", id="four reports"),
        pytest.param([-40, -20, 5, 25], "loss", id="two reports before the period"),
        pytest.param([560, 580, 605], "loss", id="last report after the period"),
    ],
)
def test_loss_needs_reports_on_both_sides_of_a_segment(times_s, expected):
    assert get_status(assess_tracks(make_parallel_tracks(times_s))) == expected


@pytest.mark.parametrize(
    ("altitudes_ft", "lateral_nm", "expected"),
    [
        ((15_000, 15_000), 4, ("separated", 3, True)),
        ((10_000, 10_000), 2, ("loss", 3, True)),
        ((19_400, 19_600), 4, ("loss", 5, False)),
        ((9900, 10_100), 2, ("not_assessed", 3, True)),
    ],
)
def test_default_minima_depend_on_level(altitudes_ft, lateral_nm, expected):
    intervals = assess_tracks(make_abreast_tracks(lateral_nm, altitudes_ft))
    worst = intervals.iloc[0]
    assert (get_status(intervals), worst.lateral_minimum_nm, worst.is_minimum_assumed) == expected


def test_volume_minimum_applies_only_while_both_flights_are_inside():
    volumes = {"approach": {"sectors": ["APP"], "lateral_nm": 2.5}, "all": {"lateral_nm": 4}}
    visits = [(1, "approach", 0, 433), (0, "approach", 0, 600)]

    intervals = assess_tracks(make_abreast_tracks(3, (5000, 5000)), None, visits, volumes=volumes)

    assert intervals["loss_started_s"].min() == pytest.approx(433)
    assert set(intervals["lateral_minimum_nm"]) == {2.5, 4}
    assert not intervals["is_minimum_assumed"].any()


def test_minimum_above_encounter_limit_widens_the_search():
    volumes = {"oceanic": {"fl_min": 285, "lateral_nm": 23}}
    intervals = assess_tracks(make_abreast_tracks(20), volumes=volumes)
    assert get_status(intervals) == "loss"
    assert intervals["min_separation_ratio"].min() == pytest.approx(20 / 23, abs=1e-3)


def test_volume_without_levels_is_rejected():
    volumes = {"empty": {"fl_min": 200, "fl_max": 100, "lateral_nm": 3}}
    with pytest.raises(SectorwiseError, match=r"separation\.volumes\.empty.*fl_min = 200"):
        Settings.from_mapping({"separation": {"volumes": volumes}})


@pytest.mark.parametrize("angle_deg", [20, 90, 180])
def test_geometry_of_crossing_matches_trigonometry(angle_deg):
    tracks = [make_crossing_track(350), make_crossing_track(350 + angle_deg, rate_fpm=-1500)]

    worst = assess_tracks(tracks).iloc[0]

    assert worst.worst_s == pytest.approx(300, abs=0.1)
    assert worst.crossing_angle_deg == pytest.approx(angle_deg, abs=0.1)
    assert worst.closure_rate_kt == pytest.approx(900 * math.sin(math.radians(angle_deg / 2)), 1e-3)
    assert [worst.vertical_rate_a_fpm, worst.vertical_rate_b_fpm] == pytest.approx([0, -1500])
