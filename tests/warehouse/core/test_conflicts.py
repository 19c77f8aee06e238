"""The conflict search and its index, against geometry worked by hand and brute force."""

import math

import numpy as np
import pytest

from tests.support.traffic import GEOD, M_PER_NM
from warehouse.core.conflicts import (
    ConflictCriteria,
    build_cylinder_criteria,
    find_pair_conflict,
    find_path_conflicts,
)
from warehouse.core.path_index import (
    create_path_index,
    find_candidates,
    get_indexed_path,
    insert_path,
    remove_path,
)
from warehouse.core.paths import PATH_TIME, PATH_WIDTH, build_path, fill_path
from warehouse.core.separation import ALL_TIMES, build_minima
from warehouse.settings.separation import SeparationSettings

MINIMA = build_minima(SeparationSettings())
CRITERIA = ConflictCriteria(5.0, MINIMA, math.inf)
LOCATIONS = {
    "europe": (47.0, 8.0),
    "date_line": (-20.0, 180.0),
    "north_pole": (90.0, 0.0),
    "near_south_pole": (-89.9, 30.0),
}


def make_samples(location, track_deg, distances_nm, altitude_ft=35_000.0):
    """Return latitude, longitude and altitude at signed distances along a geodesic."""
    arguments = np.broadcast_arrays(
        location[1], location[0], track_deg, np.asarray(distances_nm) * M_PER_NM
    )
    longitude_deg, latitude_deg, _ = GEOD.fwd(*(np.array(values, float) for values in arguments))
    return np.column_stack(np.broadcast_arrays(latitude_deg, longitude_deg, altitude_ft))


def make_path(location, track_deg, *, at_s=300.0, step_s=30.0, altitude_ft=35_000.0, rate_fpm=0):
    """Return a 10-minute path at 450 kt that is at `location` and `altitude_ft` at `at_s`."""
    elapsed_s = np.arange(0, 600.1, step_s) - at_s
    altitudes_ft = altitude_ft + rate_fpm * elapsed_s / 60
    return build_path(make_samples(location, track_deg, elapsed_s / 8, altitudes_ft), 0.0, step_s)


def make_random_path(random, location):
    """Return a path near `location` with a random time grid. Some exceed the index's box size."""
    step_s = random.choice([7.0, 30.0, 200.0])
    point_count = int(random.integers(0, 1400 // step_s))
    speed_nm_s = random.choice([0.0, 0.06, 0.13, 0.13, 0.5])
    midpoint = make_samples(location, random.uniform(0, 360), [random.uniform(0, 70)])[0]
    samples = make_samples(
        midpoint,
        random.uniform(0, 360) + np.cumsum(random.normal(0, 0.5, point_count)),
        (np.arange(point_count) - point_count / 2) * step_s * speed_nm_s,
        random.uniform(39_000, 43_000) + np.cumsum(random.normal(0, 100, point_count)),
    )
    return build_path(samples, random.uniform(-500, 100), step_s)


def build_index(paths):
    index = create_path_index(np.full(len(paths), 200), np.full(len(paths), 1400.0))
    for path_id, path in enumerate(paths):
        insert_path(index, path_id, path)
    return index


@pytest.mark.parametrize("location", LOCATIONS.values(), ids=LOCATIONS)
def test_perpendicular_crossing_matches_analytic_solution(location):
    # The intruder is 32 s, or 4 NM, late. The relative speed is √2 / 8 NM/s.
    ownship = make_path(location, 20.0)
    intruder = make_path(location, 110.0, at_s=332.0, step_s=25.0, altitude_ft=35_300.0)
    half_duration_s = math.sqrt(5**2 - 8) / (math.sqrt(2) / 8)

    (conflict,) = find_path_conflicts(build_index([intruder]), ownship, -1, CRITERIA, ALL_TIMES)

    assert conflict["intruder_id"] == 0
    assert conflict.tolist()[1:] == pytest.approx(
        (316 - half_duration_s, 316 + half_duration_s, 316, math.sqrt(8), 300, 5, 300), abs=1e-3
    )


@pytest.mark.parametrize("location", LOCATIONS.values(), ids=LOCATIONS)
def test_pair_conflict_matches_densely_sampled_geodesics(location):
    random = np.random.default_rng(0)
    times_s = np.arange(200, 400, 0.05)
    for _ in range(5):
        tracks_deg, delay_s = random.uniform(0, 120) + np.array([0, 120]), random.uniform(-30, 30)
        samples_a = make_samples(location, tracks_deg[0], (times_s - 300) / 8)
        samples_b = make_samples(location, tracks_deg[1], (times_s - 300 - delay_s) / 8)
        distances_nm = GEOD.inv(*samples_a.T[1::-1], *samples_b.T[1::-1])[2] / M_PER_NM

        conflict = find_pair_conflict(
            make_path(location, tracks_deg[0]),
            make_path(location, tracks_deg[1], at_s=300 + delay_s, step_s=12.0),
            CRITERIA,
            ALL_TIMES,
        )

        assert conflict.lateral_nm == pytest.approx(distances_nm.min(), abs=0.005)
        assert conflict[:2] == pytest.approx(times_s[distances_nm < 5][[0, -1]], abs=0.06)


def test_conflict_starts_when_vertical_minimum_is_infringed():
    # The gap is 1,000 ft at 300 s and shrinks by 20 ft/s, so it reaches 800 ft at 310 s.
    ownship = make_path((0, 0), 90.0)
    intruder = make_path((0, 0), 270.0, altitude_ft=36_000.0, rate_fpm=-1200)

    conflict = find_pair_conflict(ownship, intruder, CRITERIA, ALL_TIMES)

    assert conflict[:5] == pytest.approx((310, 320, 310, 2.5, 800), abs=1e-3)


@pytest.mark.parametrize(
    ("altitude_a_ft", "altitude_b_ft", "expected_count"),
    [(35_000, 35_799, 1), (35_000, 35_800, 0), (41_000, 42_000, 1), (9_000, 9_000, 0)],
)
def test_vertical_minimum_depends_on_altitude(altitude_a_ft, altitude_b_ft, expected_count):
    index = build_index([make_path((0, 0), 0.0, altitude_ft=altitude_a_ft)])
    ownship = make_path((0, 0), 90.0, altitude_ft=altitude_b_ft)

    assert len(find_path_conflicts(index, ownship, -1, CRITERIA, ALL_TIMES)) == expected_count


def test_unbounded_cylinder_returns_overall_closest_approach():
    ownship = make_path((0, 0), 90.0, altitude_ft=2_000.0)
    intruder = make_path(make_samples((0, 0), 0.0, [40])[0], 270.0)
    criteria = build_cylinder_criteria(math.inf, math.inf)

    conflict = find_pair_conflict(ownship, intruder, criteria, ALL_TIMES)

    assert conflict[:5] == pytest.approx((0, 600, 300, 40, 33_000), abs=0.01)


def test_time_window_clips_conflict():
    ownship, index = make_path((0, 0), 90.0), build_index([make_path((0, 0), 270.0)])

    (conflict,) = find_path_conflicts(index, ownship, -1, CRITERIA, (304.0, 312.0))

    assert conflict.tolist()[1:5] == pytest.approx((304, 312, 304, 1), abs=1e-3)
    assert len(find_path_conflicts(index, ownship, -1, CRITERIA, (321.0, math.inf))) == 0


@pytest.mark.parametrize(
    ("release_nm", "expected_s"), [(8.0, [[50, 150], [250, 350]]), (12.0, [[50, 350]])]
)
def test_release_distance_splits_conflicts(release_nm, expected_s):
    stationary = build_path(make_samples((0, 0), 0.0, [0, 0]), 0.0, 400.0)
    oscillating = build_path(make_samples((0, 0), 0.0, [10, 0, 10, 0, 10]), 0.0, 100.0)
    criteria = CRITERIA._replace(release_nm=release_nm)

    conflicts = find_path_conflicts(build_index([stationary]), oscillating, -1, criteria, ALL_TIMES)

    intervals_s = np.column_stack([conflicts["start_s"], conflicts["end_s"]])
    np.testing.assert_allclose(intervals_s, expected_s, atol=1e-3)


@pytest.mark.parametrize("location", LOCATIONS.values(), ids=LOCATIONS)
@pytest.mark.parametrize("lateral_nm", [5.0, 40.0])
def test_index_matches_exhaustive_search_after_replacements_and_removals(location, lateral_nm):
    random = np.random.default_rng(1)
    criteria = CRITERIA._replace(lateral_nm=lateral_nm)
    paths = [make_random_path(random, location) for _ in range(80)]
    index = build_index(paths)
    for path_id in random.integers(0, len(paths), 120).tolist():
        if random.random() < 0.2:
            paths[path_id] = np.empty((0, PATH_WIDTH))
            remove_path(index, path_id)
        else:
            paths[path_id] = make_random_path(random, location)
            insert_path(index, path_id, paths[path_id])

    conflict_count = 0
    for ownship_id, path in enumerate(paths):
        expected = [
            (intruder_id, *conflict)
            for intruder_id, intruder in enumerate(paths)
            if intruder_id != ownship_id
            and (conflict := find_pair_conflict(path, intruder, criteria, ALL_TIMES)).lateral_nm
            < math.inf
        ]
        conflicts = find_path_conflicts(index, path, ownship_id, criteria, ALL_TIMES)
        np.testing.assert_array_equal(get_indexed_path(index, ownship_id), path)
        np.testing.assert_allclose(conflicts.tolist(), expected, atol=1e-5)
        conflict_count += len(conflicts)
    assert conflict_count >= 20


def test_candidates_exclude_paths_distant_in_position_altitude_or_time():
    delayed = make_path((0, 0), 0.0)
    delayed[:, PATH_TIME] += 3600
    distant = [make_path((0, 3), 0.0), make_path((0, 0), 0.0, altitude_ft=30_000.0), delayed]
    index = build_index([*distant, make_path((0, 0), 0.0)])

    candidates = find_candidates(index, make_path((0, 0), 90.0), 5.0, MINIMA, ALL_TIMES)

    assert candidates == [(3, 2, 2)]


def test_rejected_insertion_preserves_previous_path():
    path = make_path((0, 0), 0.0)
    index = create_path_index(np.array([len(path)]), np.array([600.0]))
    insert_path(index, 0, path)

    with pytest.raises(ValueError, match="point_capacities"):
        insert_path(index, 0, make_path((0, 0), 0.0, step_s=10.0))
    with pytest.raises(ValueError, match="max_durations_s"):
        insert_path(index, 0, build_path(make_samples((0, 0), 0.0, [0, 1]), 0.0, 3600.0))
    with pytest.raises(IndexError, match="path_id"):
        insert_path(index, 1, path)

    assert len(find_path_conflicts(index, path, -1, CRITERIA, ALL_TIMES)) == 1


def test_fill_path_rejects_short_buffer():
    with pytest.raises(ValueError, match="more rows"):
        fill_path(np.empty((1, PATH_WIDTH)), make_samples((0, 0), 0.0, [0, 1]), 0.0, 30.0)
