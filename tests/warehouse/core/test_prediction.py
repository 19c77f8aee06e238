"""Tests of the trajectory predictor against geodesics, ICAO tables and OpenAP."""

import numpy as np
import pyarrow as pa
import pytest
from pyproj import Geod

from warehouse.core.arrays import to_timestamp_array
from warehouse.core.prediction import state
from warehouse.core.prediction.integrator import advance
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.weather import Weather
from warehouse.settings.prediction import PredictionSettings

WGS84 = Geod(ellps="WGS84")
A320_AT_FL350_KT = 0.78 * 576.42  # the speed of sound there, from the ICAO table
EASTWARD = [(0, 0, 35_000), (0, 20, 35_000)]
DOG_LEG = [(46, 0, 35_000), (46, 2, 35_000), (47, 4, 35_000), (46, 6, 35_000), (46, 14, 35_000)]
WHOLE_FLIGHT = [(51.5, 0, 0), (50, 2, 35_000), (48, 7, 35_000), (46, 8, 35_000), (41.8, 12.2, 0)]


def make_plan(route, aircraft_type="A320", start_s=0.0):
    """Return the plan of one flight through `route`, with a time at its first waypoint only."""
    columns = np.array(route, dtype=float).T
    return pa.table(
        {
            "flight_id": ["F"] * len(route),
            "aircraft_type": [aircraft_type] * len(route),
            "sequence": range(len(route)),
            **dict(zip(("latitude_deg", "longitude_deg", "altitude_ft"), columns, strict=True)),
            "over_at": to_timestamp_array(np.array([start_s] + [np.nan] * (len(route) - 1))),
        }
    )


def make_points(*rows):
    """Return track points from `rows` of time, position and, optionally, motion."""
    names = ("latitude_deg", "longitude_deg", "altitude_ft", "groundspeed_kt", "track_deg")
    times_s, *columns = np.array(rows, dtype=float).T
    values = dict(zip((*names, "vertical_rate_fpm"), columns, strict=False))
    return pa.table(
        {"flight_id": ["F"] * len(rows), "recorded_at": to_timestamp_array(times_s), **values}
    )


def predict_samples(flights, horizon_s=3600, start_s=0):
    """Return the predicted samples of the first of `flights`."""
    return flights.predict(start_s, horizon_s).samples[0]


def compute_distances_nm(samples, latitude, longitude):
    """Return the geodesic distance from each of `samples` to a position."""
    ones = np.ones(np.shape(samples[..., 0]))
    positions = samples[..., state.LONGITUDE], samples[..., state.LATITUDE]
    return WGS84.inv(*positions, longitude * ones, latitude * ones)[2] / 1852


def make_uniform_weather(east_kt, north_kt, isa_deviation_k=0.0):
    """Return a weather grid with a single cell."""
    cells = np.array([east_kt, north_kt, isa_deviation_k], dtype=float).reshape(1, 1, 1, 1, 3)
    return Weather(*[np.zeros(1)] * 4, cells, True)


@pytest.mark.parametrize("endpoints", [(46, 6, 55, 30), (60, 175, 58, -160), (87, 0, 80, 180)])
def test_cruise_follows_geodesic_at_cruise_mach(endpoints):
    final_sample = predict_samples(
        TrajectoryPredictor().prepare(
            make_plan([(*endpoints[:2], 35_000), (*endpoints[2:], 35_000)])
        )
    )[-1]
    course_deg = WGS84.inv(endpoints[1], endpoints[0], endpoints[3], endpoints[2])[0]
    longitude, latitude, _ = WGS84.fwd(
        endpoints[1], endpoints[0], course_deg, A320_AT_FL350_KT * 1852
    )
    assert compute_distances_nm(final_sample, latitude, longitude) < 0.3


@pytest.mark.parametrize(
    ("weather", "expected_kt"),
    [
        ((60, 0), A320_AT_FL350_KT + 60),
        ((0, 100), np.sqrt(A320_AT_FL350_KT**2 - 100**2)),
        ((0, 0, 10), A320_AT_FL350_KT * np.sqrt(228.81 / 218.81)),
    ],
)
def test_weather_changes_groundspeed_but_not_track(weather, expected_kt):
    final_sample = predict_samples(
        TrajectoryPredictor(weather=make_uniform_weather(*weather)).prepare(make_plan(EASTWARD))
    )[-1]
    assert final_sample[state.GROUNDSPEED] == pytest.approx(expected_kt, abs=0.1)
    assert final_sample[state.LATITUDE] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "planned_kt", "expected_kt"),
    [
        ({}, 520, 520),
        ({}, 100, A320_AT_FL350_KT),
        ({"settings": PredictionSettings(wind_from_plan_times=False)}, 520, A320_AT_FL350_KT),
        ({"weather": make_uniform_weather(0, 0)}, 520, A320_AT_FL350_KT),
    ],
)
def test_wind_is_inferred_from_plausible_plan_times_without_weather(
    options, planned_kt, expected_kt
):
    times_s = np.array([0, 3600 * WGS84.inv(0, 0, 20, 0)[2] / 1852 / planned_kt])
    timed_plan = (
        make_plan(EASTWARD).drop("over_at").append_column("over_at", to_timestamp_array(times_s))
    )
    final_sample = predict_samples(TrajectoryPredictor(**options).prepare(timed_plan))[-1]
    assert final_sample[state.GROUNDSPEED] == pytest.approx(expected_kt, abs=0.2)


def test_full_flight_has_climb_cruise_and_descent():
    trajectories = (
        TrajectoryPredictor().prepare(make_plan(WHOLE_FLIGHT, start_s=95)).predict(0, 9000)
    )
    samples, final_state = trajectories.samples[0], trajectories.final_states[0]
    airborne_steps = np.flatnonzero(np.isfinite(samples[:, state.ALTITUDE]))
    cruising_s = trajectories.times_s[samples[:, state.ALTITUDE] == 35_000]
    assert airborne_steps[0] == 10
    assert cruising_s[0] == pytest.approx(final_state["top_of_climb_s"], abs=10)
    assert cruising_s[-1] == pytest.approx(final_state["top_of_descent_s"], abs=10)
    assert 90 < compute_distances_nm(samples[int(cruising_s[-1] / 10)], 41.8, 12.2) < 150
    assert compute_distances_nm(samples[airborne_steps[-1]], 41.8, 12.2) < 0.5
    assert final_state["altitude_ft"] < 100
    # 250 kt calibrated is 289 kt true at FL100.
    assert samples[samples[:, state.ALTITUDE] < 9500, state.GROUNDSPEED].max() < 290
    assert len(trajectories.to_table()) == len(airborne_steps)


def test_fuel_burn_matches_openap():
    from openap import FuelFlow

    flights = TrajectoryPredictor().prepare(make_plan(WHOLE_FLIGHT))
    samples = predict_samples(flights, 6900)
    speeds_kt, fuel_kg = samples[:, state.GROUNDSPEED], samples[:, state.FUEL]
    flows_kg_s = FuelFlow("A320").enroute(
        mass=flights.states["mass_kg"][0] - fuel_kg[:-1],
        tas=speeds_kt[1:],
        alt=samples[1:, state.ALTITUDE],
        vs=samples[1:, state.VERTICAL_RATE],
        acc=np.diff(speeds_kt) * 1852 / 3600 / 10,
    )
    assert fuel_kg[-1] == pytest.approx(flows_kg_s.sum() * 10, rel=0.005)


def test_higher_mass_reduces_climb_rate_and_increases_fuel_burn():
    light, heavy = (
        predict_samples(
            TrajectoryPredictor().prepare(
                make_plan(WHOLE_FLIGHT).append_column("mass_kg", [[kg] * 5])
            ),
            600,
        )[-1]
        for kg in (55_000, 75_000)
    )
    assert heavy[state.ALTITUDE] < light[state.ALTITUDE] - 2000
    assert heavy[state.FUEL] > light[state.FUEL]


def test_step_climb_and_descent_reach_exact_planned_levels():
    route = [(0, 0, 33_000), (0, 1, 33_000), (0, 2, 37_000), (1, 3, 35_000), (0, 9, 35_000)]
    altitudes_ft = predict_samples(TrajectoryPredictor().prepare(make_plan(route)))[
        :, state.ALTITUDE
    ]
    assert (altitudes_ft[40], altitudes_ft.max(), altitudes_ft[-1]) == (33_000, 37_000, 35_000)


def test_samples_are_independent_of_step_size():
    flights = TrajectoryPredictor().prepare(make_plan(WHOLE_FLIGHT))
    np.testing.assert_allclose(
        flights.predict(0, 3600, 60).samples[0], predict_samples(flights)[::6]
    )


def test_prediction_terminates_on_random_and_degenerate_routes():
    rng = np.random.default_rng(0)
    for spread_deg in np.repeat([0, 0.01, 0.2, 1], 10):
        route = rng.normal([46, 8, 20_000], [spread_deg, spread_deg, 5000], (8, 3))
        trajectories = TrajectoryPredictor().prepare(make_plan(route)).predict(0, 30_000, 600)
        assert np.isfinite(
            trajectories.final_states[["ended_s", "latitude_deg", "fuel_kg"]].tolist()
        ).all()


def test_clear_level_holds_until_expiry_or_final_descent():
    flights = TrajectoryPredictor().prepare(make_plan(WHOLE_FLIGHT))
    advance(flights.states[0], flights.scene, 2000.0)
    state.clear_level(flights.states[0], flights.scene, 37_000.0, np.inf)
    trajectories = flights.predict(0, 9000)
    assert trajectories.samples[0, 500, state.ALTITUDE] == 37_000
    assert trajectories.final_states["altitude_ft"][0] < 100
    state.clear_level(flights.states[0], flights.scene, 33_000.0, 2600.0)
    assert predict_samples(flights)[[250, 350], state.ALTITUDE].tolist() == [33_000, 35_000]


@pytest.mark.parametrize(("cleared_mach", "expected_mach"), [(0.75, 0.75), (0.95, 0.82)])
def test_clear_mach_clamps_to_envelope(cleared_mach, expected_mach):
    flights = TrajectoryPredictor().prepare(make_plan(EASTWARD))
    state.clear_mach(flights.states[0], flights.scene, cleared_mach)
    assert predict_samples(flights)[-1, state.MACH] == pytest.approx(expected_mach)


def test_clear_direct_skips_intermediate_waypoints():
    flights = TrajectoryPredictor().prepare(make_plan(DOG_LEG))
    assert compute_distances_nm(predict_samples(flights), 47, 4).min() < 4
    state.clear_direct(flights.states[0], 3)
    assert compute_distances_nm(predict_samples(flights), 47, 4).min() > 55
    assert compute_distances_nm(predict_samples(flights), 46, 6).min() < 1


def test_clear_heading_resumes_route_after_expiry():
    flights = TrajectoryPredictor().prepare(make_plan(EASTWARD))
    state.clear_heading(flights.states[0], 120.0, 300.0)
    samples = predict_samples(flights)
    assert samples[25, state.TRACK] == pytest.approx(120, abs=0.1)
    assert 88 < samples[50, state.TRACK] < 90


def test_observed_level_speed_and_direct_override_plan():
    course_deg = WGS84.inv(2.2, 46, 6, 46)[0]
    points = make_points((0, 46, 2.2, 36_975, 500, course_deg, 64))
    samples = predict_samples(TrajectoryPredictor().prepare(make_plan(DOG_LEG), points), 1000)
    assert samples[-1, [state.ALTITUDE, state.GROUNDSPEED]] == pytest.approx([37_000, 500], abs=1)
    assert samples[:, state.LATITUDE].max() < 46.1


def test_extrapolation_without_plan_ignores_points_after_now():
    past_points = [(0, 0, 0, 30_000), (30, 0, 0.06, 30_500)]
    flights = TrajectoryPredictor().prepare(
        points=make_points(*past_points, (40, 5, 5, 10_000)), now_s=35
    )
    samples = predict_samples(flights, 600, start_s=30)
    np.testing.assert_array_equal(
        samples,
        predict_samples(TrajectoryPredictor().prepare(points=make_points(*past_points)), 600, 30),
    )
    assert flights.is_stand_in.tolist() == [True]
    assert samples[-1, [state.LATITUDE, state.ALTITUDE]] == pytest.approx([0, 32_000], abs=1e-6)
    assert samples[-1, state.LONGITUDE] == pytest.approx(0.06 * 21, rel=0.03)


@pytest.mark.parametrize("now_s", [-1, 0, 1000])
def test_prepare_omits_flight_without_plan_or_recent_motion(now_s):
    points = make_points((0, 0, 0, 30_000), (30, 0, 0.06, 30_000))
    assert (
        TrajectoryPredictor().prepare(points=points, now_s=now_s).predict(0, 60).samples.shape[0]
        == 0
    )
