"""The encounter search against brute force with pyproj, and against cases worked by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest

from tests.support.traffic import GEOD, M_PER_NM
from warehouse.features.encounters import find_encounters
from warehouse.settings.separation import SeparationSettings

STEP_S = 0.05
POSITION_COLUMNS = ("latitude_deg", "longitude_deg", "altitude_ft")


def make_random_tracks(seed, longitude_deg):
    """Return random-walk tracks in a small area around FL410, with independent timestamps."""
    random = np.random.default_rng(seed)
    flights = []
    for _ in range(12):
        at_s = random.uniform(0, 60) + np.cumsum(random.uniform(3, 25, 20))
        track_rad = random.uniform(0, 6.3) + np.cumsum(random.normal(0, 0.2, 20))
        step_deg = np.diff(at_s, prepend=at_s[0]) / 480
        flights.append(
            {
                "at_s": at_s,
                "latitude_deg": random.uniform(0, 0.4) + np.cumsum(step_deg * np.cos(track_rad)),
                "longitude_deg": longitude_deg + np.cumsum(step_deg * np.sin(track_rad)),
                "altitude_ft": random.uniform(39_000, 43_000)
                + np.cumsum(random.normal(0, 200, 20)),
            }
        )
    return flights


def build_segments(flights):
    """Return the columns of `TrackSegments` for a list of tracks."""
    return pd.concat(
        pd.DataFrame(
            {"flight": number, "starts_s": flight["at_s"][:-1], "ends_s": flight["at_s"][1:]}
            | {f"start_{name}": flight[name][:-1] for name in POSITION_COLUMNS}
            | {f"end_{name}": flight[name][1:] for name in POSITION_COLUMNS}
        )
        for number, flight in enumerate(flights)
    )


def make_parallel_tracks(times_s):
    """Return two tracks at the same level, 3 NM apart, with reports at `times_s`."""
    times_s = np.array(times_s, float)
    return [
        {
            "at_s": times_s,
            "latitude_deg": np.full(len(times_s), latitude_deg),
            "longitude_deg": times_s / 480,
            "altitude_ft": np.full(len(times_s), 35_000.0),
        }
        for latitude_deg in (0, 0.05)
    ]


def sample_pair(track_a, track_b):
    """Return the distances during the encounter and the times of the loss, every `STEP_S`."""
    start_s = max(track_a["at_s"][0], track_b["at_s"][0])
    at_s = np.arange(start_s, min(track_a["at_s"][-1], track_b["at_s"][-1]), STEP_S)
    (a_latitude, a_longitude, a_ft), (b_latitude, b_longitude, b_ft) = (
        [np.interp(at_s, flight["at_s"], flight[name]) for name in POSITION_COLUMNS]
        for flight in (track_a, track_b)
    )
    lateral_nm = GEOD.inv(a_longitude, a_latitude, b_longitude, b_latitude)[2] / M_PER_NM
    vertical_ft = abs(a_ft - b_ft)
    is_close = (lateral_nm < 10) & (vertical_ft < 2000)
    is_loss = (lateral_nm < 5) & (
        vertical_ft < np.where(np.maximum(a_ft, b_ft) > 41_200, 1800, 800)
    )
    return lateral_nm[is_close], at_s[is_loss]


@pytest.mark.parametrize(("seed", "longitude_deg"), [(0, 8), (1, 179.9), (2, -70)])
def test_encounters_match_brute_force(seed, longitude_deg):
    flights = make_random_tracks(seed, longitude_deg)
    segments = build_segments(flights).sample(frac=1, random_state=seed)
    for column in ("start_longitude_deg", "end_longitude_deg"):
        segments[column] = (segments[column] + 180) % 360 - 180
    intervals = pd.DataFrame(find_encounters(segments, (0, 600), SeparationSettings()))

    loss_count = 0
    for flight_a, flight_b in itertools.combinations(range(len(flights)), 2):
        close_nm, loss_s = sample_pair(flights[flight_a], flights[flight_b])
        pair_intervals = intervals[
            (intervals["flight_a"] == flight_a) & (intervals["flight_b"] == flight_b)
        ]
        assert pair_intervals.empty == (len(close_nm) == 0)
        assert pair_intervals["loss_started_s"].notna().any() == (len(loss_s) > 0)
        if len(close_nm):
            assert pair_intervals["lateral_nm"].min() == pytest.approx(close_nm.min(), abs=0.02)
        if len(loss_s):
            loss_count += 1
            period_s = [
                pair_intervals["loss_started_s"].min(),
                pair_intervals["loss_ended_s"].max(),
            ]
            assert period_s == pytest.approx([loss_s[0], loss_s[-1]], abs=2 * STEP_S)
    assert loss_count >= 3


def test_long_segments_yield_one_interval_per_slice():
    segments = build_segments(make_parallel_tracks([50, 900]))

    intervals = find_encounters(segments, (0, 800), SeparationSettings())

    assert intervals["started_s"].tolist() == [50, 120, 240, 360, 480, 600, 720]
    assert intervals["loss_ended_s"].tolist() == [120, 240, 360, 480, 600, 720, 800]


def test_track_gap_and_zero_length_segment_are_not_interpolated():
    segments = build_segments(make_parallel_tracks([0, 10, 10, 20, 50, 60]))
    segments = segments[(segments["flight"] == 0) | (segments["starts_s"] != 20)]

    intervals = find_encounters(segments, (0, 120), SeparationSettings())

    assert intervals["started_s"].tolist() == [0, 50]
    assert intervals["ended_s"].tolist() == [20, 60]


@pytest.mark.parametrize(("gap_s", "interval_count"), [(0, 2), (19, 2), (21, 1), (120, 1)])
def test_interruption_within_a_slice_splits_interval_if_longer_than_gap(gap_s, interval_count):
    """The vertical distance is 2,000 ft or more from 40 s to 60 s."""
    tracks = make_parallel_tracks([0, 10, 30, 50, 70, 110])
    tracks[1]["altitude_ft"] += [1500, 1500, 1500, 2500, 1500, 1500]
    settings = SeparationSettings(encounter_gap_s=gap_s)

    intervals = find_encounters(build_segments(tracks), (0, 120), settings)

    assert intervals["started_s"] == pytest.approx([0, 60][:interval_count])
    assert intervals["ended_s"] == pytest.approx([40, 110][-interval_count:])


@pytest.mark.parametrize("seed", range(3))
def test_vertical_distance_of_exactly_the_limit_is_no_encounter(seed):
    """The second flight repeatedly descends to exactly 2,000 ft above the first."""
    random = np.random.default_rng(seed)
    tracks = make_parallel_tracks(np.cumsum(random.uniform(3, 25, 400)))
    tracks[1]["altitude_ft"] += 2000 + np.arange(400) % 2 * random.uniform(25, 900, 400)

    intervals = find_encounters(build_segments(tracks), (0, 6000), SeparationSettings())

    assert len(intervals["started_s"]) == 0
