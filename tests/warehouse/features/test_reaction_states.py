"""The reaction-state features against geometry worked by hand, and against brute force."""

from itertools import product

import numpy as np
import pytest
import shapely

from tests.support.hotspots import make_airspace
from tests.support.traffic import move_position
from warehouse.features.reactions.recorded_traffic import (
    RecordedTraffic,
    build_selection_mask,
    compute_states,
)
from warehouse.features.reactions.routes import assign_next_points
from warehouse.features.reactions.rules import rules_of
from warehouse.features.reactions.sightings import (
    NO_DEVIATIONS,
    compute_step_changes,
    estimate_deviations,
    resample_reports,
    sightings_of,
)
from warehouse.features.reactions.states import describe
from warehouse.settings import Settings

RULES = rules_of(Settings())
NM_PER_DEG = 60.04
DEFAULT_COLUMNS = {"at_s": 0, "altitude_ft": 35_000, "groundspeed_kt": 480, "vertical_rate_fpm": 0}


def make_sightings(east_nm, north_nm, track_deg, **columns):
    """Return sightings near the equator, where planar geometry is accurate enough."""
    positions = {
        "latitude_deg": np.divide(north_nm, NM_PER_DEG),
        "longitude_deg": np.divide(east_nm, NM_PER_DEG),
    }
    flights = {"flight": np.arange(len(east_nm)), "track_deg": track_deg}
    return sightings_of(**DEFAULT_COLUMNS | positions | flights | columns)


def compute_first_state(sightings, deviations=NO_DEVIATIONS, waypoints_nm=()):
    """Return the features of the first sighting. `waypoints_nm` are east and north offsets."""
    waypoints = np.reshape(waypoints_nm, (-1, 2))[:, ::-1] / NM_PER_DEG
    return describe(sightings, np.array([0]), deviations, RULES, waypoints.copy()).to_pylist()[0]


def test_perpendicular_crossing_matches_analytic_features():
    # At 8 NM a minute the ownship reaches the crossing in 5 min, and the intruder in 6.
    (neighbour,) = compute_first_state(make_sightings([0, 48], [-40, 0], [0, 270]))["neighbours"]
    distance_nm = np.hypot(48, 40)
    expected = {
        **dict.fromkeys(("lateral_nm", "steady_nm"), 4 * np.sqrt(2)),
        **dict.fromkeys(("closest_s", "route_s"), 330),
        "route_near_s": 300,
        "crossing_s": 300,
        "crossing_nm": 8,
        "vertical_ft": 0,
        "crossing_sin": -1,
        "crossing_cos": 0,
        "distance_nm": distance_nm,
        "bearing_sin": 48 / distance_nm,
        "bearing_cos": 40 / distance_nm,
        "aspect_sin": -40 / distance_nm,
        "aspect_cos": 48 / distance_nm,
    }
    assert {name: neighbour[name] for name in expected} == pytest.approx(
        expected, rel=0.01, abs=0.01
    )
    # Routes use the ellipsoid, on which a degree of latitude is 0.6% shorter at the equator.
    for name, speed_factor in {"route_nm": 1, "slower_nm": 0.96, "faster_nm": 1.04}.items():
        assert neighbour[name] == pytest.approx(
            (48 * speed_factor - 40) / np.hypot(1, speed_factor), abs=0.25
        )


@pytest.mark.parametrize(
    ("columns", "is_neighbour"),
    [
        ({}, True),
        ({"altitude_ft": [35_000, 36_000]}, False),
        ({"altitude_ft": [35_000, 35_900]}, False),  # within the level tolerance
        ({"altitude_ft": [42_000, 43_000]}, True),  # the upper minimum
        ({"altitude_ft": [35_000, 32_000], "vertical_rate_fpm": [0, 1000]}, True),
        (
            {"altitude_ft": [35_000, 32_000], "vertical_rate_fpm": [0, 1000], "cleared_ft": 34_000},
            False,
        ),
        (
            {"altitude_ft": [35_000, 33_000], "vertical_rate_fpm": [0, 2000]},
            False,
        ),  # climbs through the level before the crossing
        ({"at_s": [0, 5]}, False),
    ],
)
def test_neighbour_requires_vertical_infringement(columns, is_neighbour):
    assert (
        compute_first_state(make_sightings([0, 48], [-40, 0], [0, 270], **columns))[
            "neighbour_count"
        ]
        == is_neighbour
    )


def test_flight_in_trail_is_neighbour_only_while_closing():
    counts = [
        compute_first_state(
            make_sightings([0, 0.5], [0, 20], [0, 0], groundspeed_kt=[480, speed_kt])
        )["neighbour_count"]
        for speed_kt in (400, 500)
    ]
    assert counts == [1, 0]


def test_head_on_pair_across_date_line_has_zero_miss_distance():
    distant_position = move_position((60, 179), 80, 250)
    reciprocal_deg = 263.6 + 3.7  # the meridians converge by 7.3 degrees over this leg
    pair = make_sightings(
        [0, 0],
        [0, 0],
        [80, reciprocal_deg],
        latitude_deg=[60, distant_position[0]],
        longitude_deg=[179, distant_position[1]],
    )
    (neighbour,) = compute_first_state(pair)["neighbours"]
    assert neighbour["lateral_nm"] < 1
    assert neighbour["closest_s"] == pytest.approx(250 / 16 * 60, rel=0.01)


def compute_brute_force_nm(ownship, intruder, deviations):
    """Return the worst miss distance by sampling each evolution; shapely finds the crossing."""
    times_s = np.arange(0, 1900, 0.5)[:, None]

    def sample_path(flight, turn_deg=0, speed_change_kt=0):
        track_rad = np.radians(flight["track_deg"] + turn_deg)
        start = np.array([flight["longitude_deg"], flight["latitude_deg"]]) * NM_PER_DEG
        speed_nm_s = (flight["groundspeed_kt"] + speed_change_kt) / 3600
        return start + times_s * speed_nm_s * np.array(
            [np.sin(track_rad), np.cos(track_rad)]
        ), speed_nm_s

    intruder_path, intruder_speed_nm_s = sample_path(intruder)
    min_lateral_nm = np.inf
    for turn_deg, speed_change_kt in product(*deviations):
        ownship_path, speed_nm_s = sample_path(ownship, turn_deg, speed_change_kt)
        distance_nm = np.hypot(*(intruder_path - ownship_path).T)
        closest_s = distance_nm.argmin() / 2
        rays = [
            shapely.LineString([path[0], path[0] + 10 * (path[-1] - path[0])])
            for path in (ownship_path, intruder_path)
        ]
        crossing = rays[0].intersection(rays[1])
        if (
            abs(np.sin(np.radians(intruder["track_deg"] - ownship["track_deg"] - turn_deg)))
            < 0.0872
        ):
            crossing_s = closest_s
        elif crossing.is_empty:
            continue
        else:
            crossing_s = min(
                rays[0].project(crossing) / speed_nm_s,
                rays[1].project(crossing) / intruder_speed_nm_s,
            )
        if crossing_s <= 1200 and 0 < closest_s <= 1800:
            min_lateral_nm = min(min_lateral_nm, distance_nm.min())
    return min_lateral_nm


def test_worst_evolution_matches_brute_force():
    random, neighbour_count = np.random.default_rng(0), 0
    deviations = estimate_deviations(random.normal(0, 1.5, 2000), random.normal(0, 5, 2000), 20)
    assert [len(changes) for changes in deviations] == [21, 21]
    for _ in range(16):
        track_rad, lead_nm = np.radians(random.uniform(0, 360, 2)), random.uniform(-5, 50, 2)
        east_nm, north_nm = -lead_nm * np.sin(track_rad), -lead_nm * np.cos(track_rad)
        pair = make_sightings(
            east_nm, north_nm, np.degrees(track_rad), groundspeed_kt=random.uniform(380, 500, 2)
        )
        min_lateral_nm = compute_brute_force_nm(*pair, deviations)
        actual_nm = [
            neighbour["lateral_nm"]
            for neighbour in compute_first_state(pair, deviations)["neighbours"]
        ]
        assert actual_nm == pytest.approx(
            [min_lateral_nm] if min_lateral_nm <= 15 else [], abs=0.05
        )
        neighbour_count += len(actual_nm)
    assert 4 <= neighbour_count <= 12


def test_deviations_are_zero_and_bin_medians():
    changes = np.random.default_rng(1).normal(size=20 * 501)
    medians = np.median(np.sort(changes).reshape(20, -1), axis=1)
    course_deg, speed_kt = estimate_deviations(changes, changes[:0], 20)
    assert sorted(course_deg) == pytest.approx(sorted([0, *medians]), abs=0.01)
    assert list(speed_kt) == [0]


def test_step_changes_are_per_flight_and_wrap_at_north():
    reports = make_sightings([0] * 3, [0] * 3, [359, 3, 90], flight=[0, 0, 1], at_s=[0, 10, 20])
    reports["groundspeed_kt"] = [400, 406, 300]
    assert [list(values) for values in compute_step_changes(reports)] == [[10], [2], [3]]


def test_resampling_extrapolates_without_using_next_report():
    reports = make_sightings(
        [0, 30], [0, 0], [0, 90], flight=[0, 0], at_s=[3, 103], vertical_rate_fpm=600
    )
    sightings = resample_reports(reports, 0.0, 110.0, 20.0)
    assert list(sightings["at_s"]) == [5, 10, 15, 20, 105]
    assert list(sightings["altitude_ft"]) == [35_020, 35_070, 35_120, 35_170, 35_020]
    assert list(sightings["longitude_deg"][:4]) == [0] * 4
    assert sightings["latitude_deg"][3] * NM_PER_DEG == pytest.approx(17 * 8 / 60, rel=0.01)


def test_route_probe_follows_turns_and_detects_direct():
    route_nm = [(0, -60), (0, -30), (-200, -30), (0, 60)]
    pair = make_sightings([0, 40], [-40, 0], [0, 270], next_point=[0, 0], end_point=[4, 0])
    waypoints = np.fliplr(route_nm) / NM_PER_DEG
    assign_next_points(pair, waypoints)
    state = compute_first_state(pair, waypoints_nm=route_nm)
    assert (state["waypoint_nm"], state["destination_nm"]) == pytest.approx((10, 100), abs=0.1)
    (neighbour,) = state["neighbours"]
    assert (neighbour["steady_nm"], neighbour["route_nm"]) == pytest.approx((0, 30), abs=0.1)

    off_route = make_sightings([0], [-25], [0], next_point=0, end_point=4)
    assign_next_points(off_route, waypoints)
    assert off_route["next_point"][0] == 3


def test_extrapolation_past_waypoint_advances_next_point():
    waypoints = np.fliplr([(0, -60), (0, -39), (0, 60)]) / NM_PER_DEG
    # One report each, 5 minutes before the crossing. The ownship passes its waypoint after 7.5 s.
    reports = make_sightings([0, 40], [-40, 0], [0, 270], next_point=[0, 0], end_point=[3, 0])
    traffic = RecordedTraffic(reports, waypoints, make_airspace().volumes, np.array([True]))
    (states,) = compute_states(traffic, 0, 60, Settings())
    ownship_states = states.filter(states["flight"].to_numpy() == 0).to_pylist()
    assert [state["waypoint_nm"] for state in ownship_states[:3]] == pytest.approx(
        [1, 0.33, 98.7], abs=0.05
    )
    assert [state["neighbours"][0]["route_nm"] for state in ownship_states] == pytest.approx(
        [0] * 12, abs=0.3
    )


def test_flight_beyond_last_waypoint_keeps_its_track():
    route_nm = [(0, -90), (0, -60)]
    pair = make_sightings([0, 40], [-40, 0], [0, 270], next_point=[0, 0], end_point=[2, 0])
    assign_next_points(pair, np.fliplr(route_nm) / NM_PER_DEG)
    (neighbour,) = compute_first_state(pair, waypoints_nm=route_nm)["neighbours"]
    assert neighbour["route_nm"] == pytest.approx(0, abs=0.3)


def test_neighbour_lists_hold_three_most_urgent_overall_and_in_sector():
    sightings = make_sightings(
        [0] * 6, [0, 50, 20, 40, 30, 60], [0, *[180] * 5], sector=[1, 1, 2, 2, -1, 1]
    )
    state = compute_first_state(sightings)
    assert (state["neighbour_count"], state["sector_neighbour_count"]) == (5, 2)
    assert [neighbour["flight"] for neighbour in state["neighbours"]] == [2, 4, 3]
    assert [neighbour["flight"] for neighbour in state["sector_neighbours"]] == [1, 5]


def test_route_features_are_unaffected_by_cache_eviction():
    # Rows 0 and 1024 map to the same cache slot. The flights in between are at another level.
    east_nm, north_nm, track_deg = np.zeros((3, 1026))
    north_nm[0], east_nm[-2:], track_deg[-2:] = -40, [48, 44], 270
    altitude_ft = np.where(np.hypot(east_nm, north_nm) > 0, 35_000, 20_000)
    sightings = make_sightings(east_nm, north_nm, track_deg, altitude_ft=altitude_ft)

    actual, expected = (
        compute_first_state(rows)["neighbours"] for rows in (sightings, sightings[[0, -2, -1]])
    )

    assert len(expected) == 2
    assert [row["route_nm"] for row in actual] == [row["route_nm"] for row in expected]


@pytest.mark.parametrize(
    ("sector_ids", "selected_ids", "expected"),
    [
        (["A", "B", None], ["B"], [False, True, False]),
        (["A", "B", None], None, [True, True, False]),
        ([None], None, [True]),
        ([None], [], [False]),
    ],
)
def test_selection_mask_includes_outside_only_without_sectors(sector_ids, selected_ids, expected):
    assert build_selection_mask(sector_ids, selected_ids).tolist() == expected
