"""Tests of one simulated day: determinism, controller behaviour and output tables."""

from datetime import date

import numpy as np
import pytest
from pyproj import Geod
from scipy.spatial import KDTree
from sklearn.linear_model import LogisticRegression

from warehouse.core.arrays import to_float_array
from warehouse.core.clearances import ClearanceKind
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.day import Simulator
from warehouse.simulation.sectors import OUTSIDE
from warehouse.simulation.state import CONFLICT, ROUTINE
from warehouse.simulation.tables import DayTableBuilder

DAY = date(2024, 7, 6)
WGS84 = Geod(ellps="WGS84")


def simulate_tables(seed=0, day=DAY, **settings):
    """Simulate `day` with `settings`, and return its table builder."""
    simulator = Simulator(SimulationSettings(**settings), seed)
    return DayTableBuilder(simulator, simulator.simulate_day(day))


@pytest.fixture(scope="module")
def busy_day_builder():
    """A day with 1.5 times the traffic and a raised miss probability."""
    return simulate_tables(traffic_factor=1.5, miss_chance=0.3)


def find_losses(day):
    """Return the pairs within 4.5 NM and 500 ft in the sectors, searched on a common time grid."""
    flights, at_s, latitude, longitude, altitude_ft, speed_kt, track_deg, _ = day.reports.T
    distance_m = speed_kt * (10 - at_s % 10) * 1852 / 3600
    longitude, latitude, _ = WGS84.fwd(longitude, latitude, track_deg, distance_m)
    is_inside = (abs(latitude - 46.8) < 0.9) & (abs(longitude - 8.2) < 2.2) & (altitude_ft > 25_000)
    coordinates = np.column_stack([latitude * 60, longitude * 41, at_s // 10 * 100])[is_inside]
    pairs = KDTree(coordinates).query_pairs(4.5, output_type="ndarray")
    pairs = pairs[abs(np.diff(altitude_ft[is_inside][pairs])[:, 0]) < 500]
    return {frozenset(pair) for pair in flights[is_inside][pairs].astype(int).tolist()}


def test_output_is_deterministic_per_seed():
    first, repeated, other_seed = (simulate_tables(seed, traffic_factor=0.1) for seed in (7, 7, 8))
    for kind in ("plans", "clearances", "weather", "configurations", "conflicts"):
        assert getattr(first, f"build_{kind}")() == getattr(repeated, f"build_{kind}")()
    assert (
        next(first.iterate_track_batches())
        == next(repeated.iterate_track_batches())
        != next(other_seed.iterate_track_batches())
    )


def test_losses_of_separation_result_from_missed_conflicts(busy_day_builder):
    conflicts = busy_day_builder.day.conflicts
    missed = set(
        map(frozenset, conflicts[conflicts["is_missed"] == 1][["flight", "intruder"]].tolist())
    )
    losses = find_losses(busy_day_builder.day)
    assert len(losses & missed) >= 20
    assert len(losses - missed) <= 3


def fit_load_effect(day):
    """Return the logistic regression coefficient of a miss on the sector load."""
    model = LogisticRegression(alpha=1e-6).fit(
        day.conflicts["load"][:, None], day.conflicts["is_missed"]
    )
    return model.coef_[0, 0]


def test_fitted_load_effect_matches_setting(busy_day_builder):
    assert fit_load_effect(busy_day_builder.day) == pytest.approx(3.5, abs=1.2)
    load_independent_day = simulate_tables(traffic_factor=1.5, miss_chance=0.3, load_effect=0).day
    assert fit_load_effect(load_independent_day) == pytest.approx(0, abs=0.7)
    assert load_independent_day.conflicts["is_missed"].mean() == pytest.approx(0.3, abs=0.07)


def test_all_clearance_kinds_occur_for_routine_and_conflict_reasons(busy_day_builder):
    log = busy_day_builder.day.clearances[busy_day_builder.day.clearances["sector"] != OUTSIDE]
    for reason in (ROUTINE, CONFLICT):
        assert set(log["kind"][log["reason"] == reason]) == set(ClearanceKind)


def test_level_flight_matches_last_logged_level_clearance(busy_day_builder):
    day = busy_day_builder.day
    levels = day.clearances[day.clearances["kind"] == ClearanceKind.LEVEL]
    levels = levels[np.lexsort((levels["at_s"], levels["flight"]))]
    keys = levels["flight"] * 1e6 + levels["at_s"] - day.midnight_s
    level_reports = day.reports[(day.reports[:, 7] == 0) & (day.reports[:, 4] > 15_000)].astype(
        float
    )
    cleared_ft = levels["value"][
        np.searchsorted(keys, level_reports[:, 0] * 1e6 + level_reports[:, 1] - 9) - 1
    ]
    assert len(level_reports) > 100_000
    np.testing.assert_array_equal(level_reports[:, 4], cleared_ft)


def test_plan_versions_are_ordered_in_time_and_differ_from_flown_profile(busy_day_builder):
    plans = busy_day_builder.build_plans().to_pandas().groupby(["version", "flight_id"])
    first, last = plans.first(), plans.last()
    filed, regulated, flown = (first.loc[name] for name in ("filed", "regulated", "flown"))
    assert (filed["known_at"] < filed["off_block_at"]).all()
    assert regulated["known_at"].gt(filed["known_at"][regulated.index]).all()
    assert regulated["over_at"].gt(filed["over_at"][regulated.index]).all()
    assert (
        flown["known_at"] >= last.loc["flown", "over_at"].dt.floor("s") - np.timedelta64(1, "s")
    ).all()
    assert (plans["over_at"].diff().dropna().dt.total_seconds() >= 0).all()

    durations_s = (last["over_at"] - first["over_at"]).dt.total_seconds()
    assert 60 < (durations_s["flown"] - durations_s["filed"]).std() < 600
    assert 5 < (flown["over_at"] - filed["over_at"]).dt.total_seconds().std() / 60 < 40
    max_altitudes_ft = plans["altitude_ft"].max()
    assert 0.2 < (max_altitudes_ft["flown"] != max_altitudes_ft["filed"]).mean() < 0.8


def test_filed_levels_follow_north_south_rule(busy_day_builder):
    filed = (
        busy_day_builder.build_plans().to_pandas().query("version == 'filed'").groupby("flight_id")
    )
    southward_deg = filed["latitude"].first() - filed["latitude"].last()
    is_short = (filed["longitude"].first() - filed["longitude"].last()).abs() < 10
    max_altitudes_ft = filed["altitude_ft"].max()
    is_unambiguous = (
        is_short
        & (southward_deg.abs() > 3)
        & (max_altitudes_ft <= 41_000)
        & (max_altitudes_ft % 1000 == 0)
    )
    assert (
        (max_altitudes_ft[is_unambiguous] % 2000 == 1000) == (southward_deg[is_unambiguous] > 0)
    ).mean() > 0.99


def test_reports_have_sensor_noise_and_timestamps_within_day(busy_day_builder):
    tracks = next(busy_day_builder.iterate_track_batches())
    times_s = to_float_array(tracks, "timestamp") - busy_day_builder.day.midnight_s
    assert times_s.min() >= 0 and times_s.max() < 86_400
    assert len(tracks) == pytest.approx(0.99 * len(busy_day_builder.day.reports), rel=0.002)
    assert {35_975, 36_000, 36_025} <= set(to_float_array(tracks, "altitude"))
