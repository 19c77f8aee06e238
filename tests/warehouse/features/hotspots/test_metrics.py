"""Raw complexity metrics, against values derived analytically or with shapely."""

import math
from itertools import combinations

import numpy as np
import pytest
import shapely
from pytest import approx

from tests.support.hotspots import (
    HOTSPOT_PARAMETERS,
    NM_PER_DEG,
    make_airspace,
    make_square_sector,
    make_state,
    make_stationary_samples,
    make_straight_samples,
)
from warehouse.core.sectors import get_sector_indices, locate_volumes
from warehouse.features.hotspots.alerts import find_mtca_pairs, is_mtca
from warehouse.features.hotspots.clusters import find_hotspots
from warehouse.features.hotspots.grid_traffic import extract_grid_traffic
from warehouse.features.hotspots.metrics import compute_hull_area_nm2
from warehouse.features.hotspots.snapshots import (
    SnapshotContext,
    build_metric_inputs,
    get_performance_categories,
    tabulate_snapshots,
)

AIRSPACE = make_airspace(make_square_sector("A", 50))
TRIANGLE = make_state(0, 0), make_state(12, 0), make_state(0, 10)


def measure_hotspots(samples, airspace=AIRSPACE, aircraft_types=None):
    """Return the snapshots of the hotspots of `samples`, as a data frame."""
    traffic = extract_grid_traffic(samples, HOTSPOT_PARAMETERS)
    context = SnapshotContext(
        0.0,
        airspace,
        get_performance_categories(aircraft_types or [None] * len(samples)),
        HOTSPOT_PARAMETERS,
    )
    return tabulate_snapshots(
        build_metric_inputs(traffic, context), find_hotspots(traffic, HOTSPOT_PARAMETERS), context
    )[0].to_pandas()


def measure_first_snapshot(*states, **options):
    """Return the first snapshot of the hotspot that the stationary `states` form."""
    return measure_hotspots(make_stationary_samples(*states), **options).iloc[0]


def test_snapshot_has_centroid_hull_and_sector():
    row = measure_first_snapshot(*TRIANGLE)
    assert np.array([row.longitude_deg, row.latitude_deg]) * NM_PER_DEG == approx([4, 10 / 3])
    assert shapely.from_wkt(row.boundary_wkt).area * NM_PER_DEG**2 == approx(60, rel=1e-3)
    assert row.sector_id == "A"


def test_hull_and_centroid_unwrap_date_line():
    samples = make_stationary_samples(*TRIANGLE)
    samples[:, :, 1] = (samples[:, :, 1] + 179.95 + 180) % 360 - 180
    row = measure_hotspots(samples).iloc[0]
    assert row.longitude_deg == approx(-180.05 + 4 / NM_PER_DEG)
    assert row.density_per_nm2 == approx(3 / 60)
    assert shapely.from_wkt(row.boundary_wkt).length < 1


def test_aircraft_count_covers_whole_sector():
    inside, above, beside = make_state(40, 40), make_state(0, 0, 40_000), make_state(51, 0)
    assert measure_first_snapshot(*TRIANGLE, inside, above, beside).aircraft_count == 4


def test_density_divides_by_hull_area_or_minimum():
    assert measure_first_snapshot(*TRIANGLE, make_state(2, 2)).density_per_nm2 == approx(4 / 60)
    assert measure_first_snapshot(
        make_state(0, 0), make_state(0, 10), make_state(0, 20)
    ).density_per_nm2 == approx(3 / 25)


def test_hull_area_matches_shapely():
    rng = np.random.default_rng(0)
    for count in rng.integers(3, 12, 200):
        points = rng.integers(0, 5, (count, 2))  # many are duplicate or collinear
        area = compute_hull_area_nm2(
            np.array([make_state(*point) for point in points]), np.arange(count)
        )
        assert area == approx(shapely.MultiPoint(points).convex_hull.area, abs=1e-3)


SEPARATED_NEIGHBOUR = make_state(-9, 0, 36_000)


def test_head_on_pair_raises_weighted_mtca():
    # Head on at 960 kt from 14 NM: abeam, 2.75 NM apart, in 52.5 s.
    row = measure_first_snapshot(
        make_state(0, 0), make_state(2.75, 14, track_deg=180), SEPARATED_NEIGHBOUR
    )
    assert (row.mtca_count, row.ltca_count) == (1, 0)
    assert row.conflict_distance_weight == approx(2, rel=1e-3)
    assert row.conflict_time_weight == approx(150 / 52.5, rel=1e-3)
    assert row.conflict_weight == approx((2**10 + (150 / 52.5) ** 10) ** 0.1, rel=1e-3)


def test_overtaking_pair_raises_weighted_ltca():
    # Overtaking at 72 kt from 12 NM: abeam, 5 NM apart, in 600 s.
    row = measure_first_snapshot(
        make_state(0, 0), make_state(5, 12, speed_kt=408), SEPARATED_NEIGHBOUR
    )
    assert (row.mtca_count, row.ltca_count) == (0, 1)
    assert (row.conflict_distance_weight, row.conflict_time_weight) == approx((1.1, 0.25), rel=1e-3)


def test_conflict_weights_are_capped():
    row = measure_first_snapshot(
        make_state(0, 0), make_state(0, 2, track_deg=180), SEPARATED_NEIGHBOUR
    )
    assert row.conflict_distance_weight == row.conflict_time_weight == row.conflict_weight == 10


@pytest.mark.parametrize(
    ("intruder", "expected_counts"),
    [
        pytest.param(make_state(0, 14, 35_900, 180), (0, 0), id="a level above, with jitter"),
        pytest.param(
            make_state(0, 14, 36_000, 180, rate_fpm=-1000), (1, 0), id="descending through"
        ),
        pytest.param(
            make_state(0, 14, 35_000, 180, rate_fpm=3000), (0, 0), id="climbing away in time"
        ),
        pytest.param(make_state(7, 12, 35_000, 180), (0, 1), id="soon, but 7 NM apart"),
        pytest.param(make_state(8, 12, 35_000, 180), (0, 0), id="8 NM apart"),
        pytest.param(make_state(0, 14, speed_kt=460), (0, 0), id="9 NM apart after 15 min"),
    ],
)
def test_alert_counts_follow_thresholds(intruder, expected_counts):
    row = measure_first_snapshot(make_state(0, 0), intruder, make_state(-9, 0, 34_000))
    assert (row.mtca_count, row.ltca_count) == expected_counts


def test_mtca_pairs_match_brute_force():
    rng = np.random.default_rng(0)
    starts = [
        make_state(*rng.uniform(-50, 50, 2), 1000 * rng.integers(33, 44), rng.uniform(0, 360))
        for _ in range(40)
    ]
    for start in starts[:15]:
        start[5] = rng.uniform(-2500, 2500)
    samples = make_straight_samples(*starts, step_count=12)
    samples[::5, 6:] = np.nan
    expected = {
        (a, b)
        for a, b in combinations(range(40), 2)
        if any(
            is_mtca(*pair, HOTSPOT_PARAMETERS) for pair in zip(samples[a], samples[b], strict=True)
        )
    }
    assert find_mtca_pairs(samples, HOTSPOT_PARAMETERS) == expected
    assert len(expected) > 5


def test_lateral_edge_weight_follows_gaussian_cdf():
    # The mean distance from a square's centre to its outline is 1.148 half sides.
    radius_nm = 10 * (math.sqrt(2) + math.asinh(1)) / 2
    row = measure_first_snapshot(
        make_state(0, 0), make_state(0.92 * radius_nm, 0), make_state(0, 1.06 * radius_nm),
        airspace=make_airspace(make_square_sector("A", 10)),
    )  # fmt: skip
    assert row.lateral_edge_weight == approx(0 + 0.5 + 0.8413, abs=2e-3)


def test_vertical_edge_weight_grows_linearly_from_mid_level():
    states = (
        make_state(0, 0, 35_000),
        make_state(9, 0, 36_000),
        make_state(0, 9, 35_500),
        make_state(9, 9, 37_000),
    )
    shallow_airspace = make_airspace(make_square_sector("A", 50, 33_500, 36_500))
    assert measure_first_snapshot(
        *states, airspace=shallow_airspace
    ).vertical_edge_weight == approx(0 + 2 / 3 + 1 / 3 + 1)


def test_sector_limits_span_all_its_volumes():
    layers = make_airspace(
        make_square_sector("A", 50, 30_000, 34_000), make_square_sector("A", 50, 34_000, 1e6)
    )
    assert measure_first_snapshot(*TRIANGLE, airspace=layers).vertical_edge_weight == approx(
        3 * 3000 / 8000
    )


def make_climbing_samples(*climbs_ft):
    """Return samples of `TRIANGLE` whose flights change altitude by `climbs_ft` at each step."""
    samples = make_stationary_samples(*TRIANGLE, step_count=len(climbs_ft[0]) + 1)
    for flight, flight_climbs_ft in enumerate(climbs_ft):
        samples[flight, 1:, 2] += np.cumsum(flight_climbs_ft)
    return samples


def test_climb_or_descent_requires_300_fpm_for_60_s():
    rows = measure_hotspots(
        make_climbing_samples([0, 150, 150, 0, 0], [200, 0, -150, -150, -150], [-140] * 5)
    )
    assert rows["climbing_count"].tolist() == [0, 1, 1, 0, 0, 0]
    assert rows["descending_count"].tolist() == [0, 0, 1, 1, 1, 1]


def test_yoyo_score_counts_phase_changes_and_non_level_entry():
    # Cruise, climb, cruise is 2. Entering in a climb, descent, cruise is 3. Cruise is 0.
    samples = make_climbing_samples([0, 0, 200, 200, 0, 0], [200, 200, -200, -200, 0, 0], [0] * 6)
    assert measure_hotspots(samples)["yoyo_score"].tolist() == approx([5 / 3] * 7)


def test_yoyo_score_ignores_phases_outside_sector():
    samples = make_climbing_samples([200, 200, 0, 0, 0, 0])
    samples[0, :3, 0] = -51 / NM_PER_DEG
    assert measure_hotspots(samples)["yoyo_score"].tolist() == [0] * 4


@pytest.mark.parametrize(
    ("tracks_deg", "resultant_length"),
    [((90, 90, 90), 1), ((300, 0, 60), 2 / 3), ((0, 0, 180), 1 / 3)],
)
def test_heading_spread_is_circular(tracks_deg, resultant_length):
    row = measure_first_snapshot(
        *(make_state(10 * k, 0, track_deg=track) for k, track in enumerate(tracks_deg))
    )
    assert row.heading_spread_deg == approx(
        math.degrees((-2 * math.log(resultant_length)) ** 0.5), abs=1e-4
    )


def test_category_count_ignores_duplicate_and_unknown_types():
    assert (
        measure_first_snapshot(*TRIANGLE, aircraft_types=["A320", "A320", "A388"]).category_count
        == 2
    )
    assert (
        measure_first_snapshot(*TRIANGLE, aircraft_types=["A320", None, "a320"]).category_count == 1
    )


def test_sector_complexity_measures_whole_sector_as_one_group():
    # Four abreast of or behind each other, level, at mid-level and far from the outline.
    row = measure_first_snapshot(
        *TRIANGLE,
        make_state(12, 30),
        airspace=make_airspace(make_square_sector("A", 1000)),
        aircraft_types=["A320"] * 4,
    )
    ratios = 4 / 10, 4 / 240 / 0.01, 1 / 4  # aircraft, density and categories; the rest are 0
    assert row.sector_complexity == approx(math.sqrt(sum(x * x for x in ratios) / 14), rel=1e-3)


def test_metrics_are_null_without_sectors_or_types():
    row = measure_first_snapshot(*TRIANGLE, airspace=make_airspace())
    missing = {"lateral_edge_weight", "vertical_edge_weight", "category_count", "sector_complexity"}
    assert set(row.index[row.isna()]) == {"sector_id", "unit", *missing}
    assert row.aircraft_count == 3


def test_locate_volumes_matches_shapely_within_validity_period():
    ring = shapely.Point(-0.3, 0.2).buffer(2).difference(shapely.box(-1, -1, 0.5, 0.3))
    airspace = make_airspace(make_square_sector("A", 1, wkt=ring.wkt, valid_to=100))
    rng = np.random.default_rng(0)
    positions = np.column_stack([rng.uniform(-3, 3, (2000, 2)), np.full(2000, 30_000.0)])
    times_s = rng.choice([99.0, 100.0], 2000)
    sector_indices = get_sector_indices(
        airspace.volumes, locate_volumes(airspace.volumes, positions, times_s)
    )
    expected = shapely.contains_xy(ring, positions[:, 1], positions[:, 0]) & (times_s < 100)
    assert (sector_indices == 0).tolist() == expected.tolist()
