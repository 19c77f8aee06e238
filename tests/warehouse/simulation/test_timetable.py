"""Tests of the timetable, the airway network and cruise level selection."""

from datetime import date

import numpy as np
import pytest
from pyproj import Geod

from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.airways import load_airway_network
from warehouse.simulation.day import Simulator
from warehouse.simulation.timetable import sample_services, select_cruise_levels_ft


def count_services(day, **settings):
    """Return the number of services on `day`, asserting that their identifiers are unique."""
    timetable = Simulator(SimulationSettings(**settings), 0).timetable
    services = sample_services(timetable, day, np.random.default_rng(0))
    assert len(set(services["callsign"])) == len(set(services["icao24"])) == len(services)
    return len(services)


def test_service_count_depends_on_weekday_season_and_settings():
    tuesday, saturday, winter = date(2024, 7, 23), date(2024, 7, 27), date(2024, 1, 23)
    assert count_services(winter) < 0.75 * count_services(tuesday) < 0.7 * count_services(saturday)
    assert count_services(tuesday, traffic_factor=2) == pytest.approx(
        2 * count_services(tuesday), abs=1
    )
    assert count_services(date(2024, 7, 25), region="europe") == pytest.approx(35_000, rel=0.02)


def test_routes_connect_all_airport_pairs_with_small_extension():
    network = load_airway_network()
    airport_count = len(network.airports.codes)
    start, end = network.routes[:, 0], network.routes[:, -1]
    assert len(set(zip(start, end, strict=True))) == airport_count * (airport_count - 1)
    longitudes, latitudes = network.longitudes_deg, network.latitudes_deg
    endpoints = longitudes[start], latitudes[start], longitudes[end], latitudes[end]
    direct_nm = Geod(ellps="WGS84").inv(*endpoints)[2] / 1852
    assert 1.005 < np.median(network.along_nm[:, -1] / direct_nm) < 1.06


def test_cruise_levels_respect_parity_ceiling_and_spacing_above_fl410():
    preferred_ft = np.array([36_200, 36_200, 45_000, 44_500, 44_500])
    ceilings_ft = np.array([41_000, 41_000, 41_000, 51_000, 51_000])
    levels_ft = select_cruise_levels_ft(
        preferred_ft, ceilings_ft, np.array([180, 0, 350, 100, 280])
    )
    assert levels_ft.tolist() == [37_000, 36_000, 40_000, 45_000, 43_000]
