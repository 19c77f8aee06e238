"""Clustering against scikit-learn's DBSCAN, and the tracking of clusters over time."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import haversine_distances

from tests.support.hotspots import (
    HOTSPOT_PARAMETERS,
    NM_PER_DEG,
    make_state,
    make_stationary_samples,
)
from warehouse.features.hotspots.clusters import find_clusters, find_hotspots, track_clusters
from warehouse.features.hotspots.grid_traffic import GridTraffic, extract_grid_traffic


def group_rows_by_label(labels):
    """Return the set of rows of each label other than -1."""
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels) - {-1}}


def cluster_with_dbscan(states):
    """Return DBSCAN's labels for `states`, with the default neighbour thresholds."""
    levels_ft = states[:, 2].round(-3)
    levels_ft = np.where(abs(levels_ft - states[:, 2]) <= 100, levels_ft, states[:, 2])
    distances_nm = np.degrees(haversine_distances(np.radians(states[:, :2]))) * NM_PER_DEG
    distances_nm[abs(levels_ft - levels_ft[:, None]) > 1000] = 1e9
    return DBSCAN(eps=15, min_samples=3, metric="precomputed").fit_predict(distances_nm)


def count_verified_clusters(traffic):
    """Assert that the clusters of `traffic` equal DBSCAN's at each step, and count them."""
    labels, count = find_clusters(traffic, HOTSPOT_PARAMETERS), 0
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for rows in np.split(np.arange(len(labels)), np.flatnonzero(np.diff(traffic.step)) + 1):
            expected = group_rows_by_label(cluster_with_dbscan(traffic.states[rows]))
            assert group_rows_by_label(labels[rows]) == expected
            count += len(expected)
    return count


def test_clusters_match_dbscan_on_real_tracks(real_data):
    points = pd.read_json(real_data / "swiss" / "tracks_2018-08-01.json.gz")
    elapsed_s = (points["timestamp"] - points["timestamp"].min()).dt.total_seconds().astype(int)
    points = points.assign(step=elapsed_s // 30)[elapsed_s % 30 == 0].sort_values(
        ["step", "icao24"]
    )
    columns = ["latitude", "longitude", "altitude", "groundspeed", "track", "vertical_rate"]
    traffic = GridTraffic(
        pd.factorize(points["icao24"], sort=True)[0],
        points["step"].to_numpy(copy=True),
        np.array(points[columns], float, order="C"),
    )
    assert count_verified_clusters(traffic) > 1000


@pytest.mark.parametrize(("latitude_deg", "longitude_deg"), [(47, 8), (-30, 180), (89, 0)])
def test_clusters_match_dbscan_at_date_line_and_pole(latitude_deg, longitude_deg):
    rng, shape = np.random.default_rng(0), (80, 20)
    samples = np.zeros((*shape, 8))
    samples[:, :, 0] = latitude_deg + rng.uniform(-1, 1, shape)
    longitude_deg += rng.uniform(-1, 1, shape) / np.cos(np.radians(latitude_deg))
    samples[:, :, 1] = (longitude_deg + 180) % 360 - 180
    samples[:, :, 2] = rng.integers(33, 38, shape) * 1000 + rng.integers(-6, 7, shape) * 25
    assert count_verified_clusters(extract_grid_traffic(samples, HOTSPOT_PARAMETERS)) > 50


@pytest.mark.parametrize(
    ("third_state", "step_count", "expected_count"),
    [
        pytest.param(make_state(28, 0, 36_075), 2, 1, id="a chain, with jitter"),
        pytest.param(make_state(28, 0, 36_200), 2, 0, id="too high"),
        pytest.param(make_state(29.1, 0), 2, 0, id="too far"),
        pytest.param(make_state(28, 0), 1, 0, id="too brief"),
    ],
)
def test_hotspot_requires_three_neighbours_for_two_steps(third_state, step_count, expected_count):
    traffic = extract_grid_traffic(
        make_stationary_samples(
            make_state(0, 0), make_state(14, 0, 34_950), third_state, step_count=step_count
        ),
        HOTSPOT_PARAMETERS,
    )
    assert len(find_hotspots(traffic, HOTSPOT_PARAMETERS).first_step) == expected_count


def test_traffic_below_floor_forms_no_hotspot():
    traffic = extract_grid_traffic(
        make_stationary_samples(*(make_state(east, 0, 5000) for east in range(3))),
        HOTSPOT_PARAMETERS,
    )
    assert len(find_hotspots(traffic, HOTSPOT_PARAMETERS).first_step) == 0


def track_encoded_clusters(*snapshots):
    """Track `snapshots`, each a string with a cluster letter or a dot per flight.

    Return the same strings with hotspot indices in place of letters, and the hotspots.
    """
    flight_count = len(snapshots[0])
    step, flight = (
        np.array(axis) for axis in np.divmod(np.arange(flight_count * len(snapshots)), flight_count)
    )
    clusters = [
        -1 if letter == "." else k * flight_count + text.index(letter)
        for k, text in enumerate(snapshots)
        for letter in text
    ]
    hotspots = track_clusters(
        GridTraffic(flight, step, np.zeros((len(step), 6))), np.array(clusters), HOTSPOT_PARAMETERS
    )
    rows = hotspots.row_hotspots.reshape(-1, flight_count)
    return ["".join(str(n) if n >= 0 else "." for n in row) for row in rows], hotspots


def test_hotspot_persists_when_flights_join_and_leave():
    assert track_encoded_clusters("aaa..", "aaaa.", ".aaaa")[0] == ["000..", "0000.", ".0000"]


def test_single_shared_flight_links_only_unambiguous_clusters():
    assert track_encoded_clusters("aaa..", "..aaa")[0] == ["000..", "..000"]
    ambiguous, _ = track_encoded_clusters("aaa....", "aaa....", "b.ccbbc", "b.ccbbc")
    assert ambiguous == ["000....", "000....", "1.22112", "1.22112"]


def test_larger_part_of_split_retains_hotspot_index():
    labels, hotspots = track_encoded_clusters("aaaaaaa", "aaabbbb", "aaabbbb")
    assert labels == ["0000000", "1110000", "1110000"]
    assert hotspots.split_from.tolist() == [-1, 0]


def test_merge_ends_smaller_hotspot():
    labels, hotspots = track_encoded_clusters("aaabbbb", "aaabbbb", "aaaaaaa")
    assert labels == ["0001111", "0001111", "1111111"]
    assert (hotspots.merged_into.tolist(), hotspots.last_step.tolist()) == ([1, -1], [1, 2])


def test_gap_of_one_step_ends_hotspot():
    assert track_encoded_clusters("aaa", "aaa", "...", "aaa", "aaa")[0] == [
        "000",
        "000",
        "...",
        "111",
        "111",
    ]
