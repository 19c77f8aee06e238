"""A season's timetable of services, and the subset that operates on a given day."""

from datetime import date
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats, Ints
from warehouse.core.units import S_PER_DAY, S_PER_HOUR
from warehouse.simulation.airways import AirwayNetwork
from warehouse.simulation.sectors import SimulatedRegion

# Relative traffic by UTC hour of entry into the region, and by weekday from Monday.
HOURLY_WEIGHTS = np.array(
    [1, 1, 1, 4, 10, 15, 16, 18, 20, 22, 22, 23, 22, 20, 18, 17, 17, 16, 16, 17, 15, 11, 4, 1]
)
WEEKDAY_FACTORS = (0.99, 0.95, 0.97, 0.99, 1.03, 1.06, 1.03)
WINTER_REDUCTION = 0.3
PEAK_DAY_OF_YEAR = 205
SERVICES_PER_FLIGHT = 1.25
"""The timetable is larger than one day's traffic, so each day samples different services."""
OPERATORS = ("SIM", "SMA", "SMB", "SMC", "SMD", "SME", "SMF", "SMG", "SMH", "SMJ", "SMK", "SML")
MIN_ROUTE_NM = 130
CLIMB_DISTANCE_NM = 200
FULL_CROSSING_NM = 110
TYPICAL_SPEED_KT = 440


class FleetMixEntry(NamedTuple):
    """An aircraft type's relative frequency, range of route lengths and mean cruise level."""

    share: float
    min_route_nm: float
    max_route_nm: float
    mean_level_ft: float


FLEET_MIX = {
    "A320": FleetMixEntry(22, 0, 2400, 36_500),
    "A319": FleetMixEntry(12, 0, 2000, 37_500),
    "A321": FleetMixEntry(8, 0, 2400, 34_500),
    "A20N": FleetMixEntry(6, 0, 2600, 37_000),
    "B738": FleetMixEntry(27, 0, 2600, 37_200),
    "B737": FleetMixEntry(3, 0, 2200, 38_500),
    "BCS3": FleetMixEntry(2, 0, 1800, 38_000),
    "B752": FleetMixEntry(1, 600, 2600, 37_500),
    "E190": FleetMixEntry(6, 0, 1100, 36_500),
    "CRJ9": FleetMixEntry(4, 0, 900, 35_000),
    "DH8D": FleetMixEntry(12, 0, 400, 23_000),
    "AT76": FleetMixEntry(12, 0, 300, 18_000),
    "GLF6": FleetMixEntry(1.2, 300, 2600, 43_500),
    "C550": FleetMixEntry(1, 0, 1000, 38_000),
    "A333": FleetMixEntry(1, 1300, 9000, 38_000),
    "B77W": FleetMixEntry(1, 1800, 9000, 34_500),
    "B789": FleetMixEntry(1, 1800, 9000, 39_000),
    "A359": FleetMixEntry(0.6, 1800, 9000, 39_000),
    "A388": FleetMixEntry(0.3, 2600, 9000, 38_000),
}

SERVICE = np.dtype(
    [
        ("callsign", "U7"),
        ("icao24", "U6"),
        ("aircraft_type", "U4"),
        ("route", np.int64),  # a row of `AirwayNetwork.routes`
        ("take_off_s", float),  # as scheduled, after midnight
        ("level_ft", float),
        ("ceiling_ft", float),
    ]
)


def compute_traffic_fraction(day: date) -> float:
    """Return the traffic on `day` relative to an average summer day."""
    season_phase = 2 * np.pi * (day.timetuple().tm_yday - PEAK_DAY_OF_YEAR) / 365.25
    return WEEKDAY_FACTORS[day.weekday()] * (1 - WINTER_REDUCTION * (1 - np.cos(season_phase)) / 2)


def sample_services(timetable: Records, day: date, rng: np.random.Generator) -> Records:
    """Return the random subset of `timetable` that operates on `day`."""
    count = max(round(len(timetable) * compute_traffic_fraction(day) / SERVICES_PER_FLIGHT), 1)
    return timetable[np.sort(rng.choice(len(timetable), count, replace=False))]


def generate_timetable(
    network: AirwayNetwork, region: SimulatedRegion, traffic_factor: float, rng: np.random.Generator
) -> Records:
    """Return `SERVICE` records that cross `region`, each airborne within one UTC day."""
    count = round(region.summer_flights * traffic_factor * SERVICES_PER_FLIGHT)
    services = np.zeros(count, SERVICE)
    services["route"], services["take_off_s"] = _sample_routes(network, region, count, rng)
    lengths_nm = network.along_nm[services["route"], -1]

    shares, min_route_nm, max_route_nm, mean_levels_ft = np.array(list(FLEET_MIX.values())).T
    type_weights = shares * (
        (min_route_nm <= lengths_nm[:, None]) & (lengths_nm[:, None] < max_route_nm)
    )
    type_indices = (
        type_weights.cumsum(axis=1) < rng.random((count, 1)) * type_weights.sum(axis=1)[:, None]
    ).sum(1)
    services["aircraft_type"] = np.array(list(FLEET_MIX))[type_indices]
    fleet = Fleet()
    ceilings_ft = fleet.types["ceiling_ft"][[fleet.match_type(name).row for name in FLEET_MIX]]
    services["ceiling_ft"] = np.minimum(ceilings_ft[type_indices], 7000 + 80 * lengths_nm)
    services["level_ft"] = select_cruise_levels_ft(
        rng.normal(mean_levels_ft[type_indices], 1250),
        services["ceiling_ft"],
        network.courses_deg[services["route"]],
    )

    operators = rng.integers(len(OPERATORS), size=count)
    for operator, code in enumerate(OPERATORS):
        service_indices = np.flatnonzero(operators == operator)
        services["callsign"][service_indices] = [
            code + _format_flight_number(index) for index in range(len(service_indices))
        ]
    services["icao24"] = [f"f{0xA0000 + index:05x}" for index in range(count)]
    return services


def select_cruise_levels_ft(preferred_ft: Floats, ceiling_ft: Floats, course_deg: Floats) -> Floats:
    """Return the level nearest to `preferred_ft`, at most `ceiling_ft`, valid for `course_deg`.

    The north/south rule assigns odd levels southbound and even levels northbound.
    """
    southbound = np.array([*range(11_000, 42_000, 2000), 45_000, 49_000])
    northbound = np.array([*range(12_000, 42_000, 2000), 43_000, 47_000, 51_000])
    is_southbound = (course_deg >= 90) & (course_deg < 270)
    levels_ft = np.where(is_southbound[:, None], southbound, northbound)
    deviations_ft = np.where(
        levels_ft > ceiling_ft[:, None], np.inf, abs(levels_ft - preferred_ft[:, None])
    )
    return levels_ft[np.arange(len(levels_ft)), deviations_ft.argmin(axis=1)].astype(float)


def _format_flight_number(index: int) -> str:
    """Return a flight number of at most four characters for an operator's service `index`."""
    return str(100 + index) if index < 9900 else f"{index // 26 % 1000}{chr(65 + index % 26)}"


def _compute_route_weights(network: AirwayNetwork) -> Floats:
    """Return gravity-model weights that decay with distance, fitted to the airports' weights."""
    lengths_nm, endpoints = network.along_nm[:, -1], network.routes[:, [0, -1]]
    weights = np.exp(-np.minimum(lengths_nm, 1500) / 700) * (lengths_nm > MIN_ROUTE_NM)
    for _ in range(10):
        scale_factors = network.airports.weights / np.bincount(endpoints[:, 0], weights)
        weights *= np.sqrt(scale_factors[endpoints].prod(axis=1))
    return weights


def _sample_routes(
    network: AirwayNetwork, region: SimulatedRegion, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Sample `count` routes through `region`, and take-off times that follow `HOURLY_WEIGHTS`."""
    is_inside = (
        (region.south_deg <= network.latitudes_deg)
        & (network.latitudes_deg < region.north_deg)
        & (region.west_deg <= network.longitudes_deg)
        & (network.longitudes_deg < region.east_deg)
    )[network.routes]
    lengths_nm = network.along_nm[:, -1]
    to_region_nm = network.along_nm[np.arange(len(lengths_nm)), is_inside.argmax(axis=1)]
    inside_nm = (
        np.diff(network.along_nm) * (0.5 * is_inside[:, 1:] + 0.5 * is_inside[:, :-1])
    ).sum(1)
    is_local = np.minimum(to_region_nm, lengths_nm - to_region_nm - inside_nm) < CLIMB_DISTANCE_NM
    weights = _compute_route_weights(network) * np.where(is_local, region.local_weight, 1)
    weights *= np.minimum(inside_nm / FULL_CROSSING_NM, 1) ** 3  # penalise short crossings
    before_s = to_region_nm / TYPICAL_SPEED_KT * S_PER_HOUR
    after_s = (lengths_nm - to_region_nm) / TYPICAL_SPEED_KT * S_PER_HOUR

    hours = rng.choice(24, count, p=HOURLY_WEIGHTS / HOURLY_WEIGHTS.sum())
    entry_times_s = (hours + rng.random(count)) * S_PER_HOUR
    routes = np.zeros(count, np.int64)
    for hour in range(24):
        middle_s = np.clip(hour + 0.5, 1, 22.5) * S_PER_HOUR
        feasible_weights = weights * (
            (before_s < middle_s - 1800) & (middle_s + after_s < S_PER_DAY - 2700)
        )
        routes[hours == hour] = rng.choice(
            len(weights), (hours == hour).sum(), p=feasible_weights / feasible_weights.sum()
        )
    latest_s = S_PER_DAY - 2700 - (before_s + after_s)[routes]
    take_off_s = np.clip(entry_times_s - before_s[routes], 1800, latest_s)
    return routes, take_off_s // 300 * 300
