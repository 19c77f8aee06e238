"""Simulation of one day, from its timetable to flown trajectories."""

from datetime import UTC, date, datetime, time
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats, Ints
from warehouse.core.path_index import create_path_index
from warehouse.core.prediction.state import SAMPLE_WIDTH, create_states
from warehouse.core.separation import build_minima
from warehouse.errors import SectorwiseError
from warehouse.settings.separation import SeparationSettings
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation import flow
from warehouse.simulation.airways import load_airway_network
from warehouse.simulation.flight_plans import PLAN_POINT, FiledPlans, file_plans
from warehouse.simulation.main_loop import run_main_loop
from warehouse.simulation.sectors import OUTSIDE, REGIONS, SCHEMES
from warehouse.simulation.state import (
    CLEARANCE_RECORD,
    CONFLICT_RECORD,
    FLIGHT_STRIP,
    PATH_STEP_S,
    PATH_STEPS,
    REPORT_COLUMNS,
    REPORTS,
    TICK_S,
    SimulationParameters,
    SimulationState,
)
from warehouse.simulation.timetable import (
    generate_timetable,
    sample_services,
    select_cruise_levels_ft,
)
from warehouse.simulation.weather import generate_weather

MASS_LOG_STD = 0.06
LEAD_STD_S = 45
_LOG_ROWS_PER_FLIGHT = 200


class SimulatedDay(NamedTuple):
    """The inputs and outcomes of one simulated day. A flight's index is its row of `services`."""

    date: date
    midnight_s: float
    services: Records
    filed_plans: FiledPlans
    schemes: Ints
    """Indexed by hour and column: the row of `SCHEMES` in force."""
    slot_delays_s: Floats
    take_offs_s: Floats
    final_states: Records
    reports: np.ndarray
    """Exact positions by `REPORT_COLUMNS`, before sensor noise."""
    flown_points: Records
    clearances: Records
    conflicts: Records


def get_midnight_s(day: date) -> float:
    """Return the start of the UTC `day` in epoch seconds."""
    return datetime.combine(day, time(), UTC).timestamp()


class Simulator:
    """Simulates days. Each depends only on the settings, the seed and its date."""

    def __init__(
        self, settings: SimulationSettings, seed: int, separation: SeparationSettings | None = None
    ) -> None:
        self.settings, self.seed = settings, seed
        self.region, self.network = REGIONS[settings.region], load_airway_network()
        self.minima = build_minima(separation or SeparationSettings())
        self.timetable = generate_timetable(
            self.network, self.region, settings.traffic_factor, np.random.default_rng(seed)
        )

    def create_rng(self, day: date, purpose: str) -> np.random.Generator:
        """Return an independent generator per `day` and `purpose`.

        A setting therefore affects only the random stream of the step that uses it.
        """
        return np.random.default_rng([self.seed, day.toordinal(), *purpose.encode()])

    def simulate_day(self, day: date) -> SimulatedDay:
        """Simulate `day`. Raises `SectorwiseError` if an event log overflows."""
        settings, midnight_s = self.settings, get_midnight_s(day)
        services = sample_services(self.timetable, day, self.create_rng(day, "services"))
        forecast, weather = generate_weather(
            midnight_s, settings.wind_error_kt, self.create_rng(day, "weather")
        )
        filed_plans = file_plans(services, self.network, self.region, forecast, midnight_s)
        schemes, slot_delays_s, take_offs_s = self._manage_flow(
            day, services, filed_plans, midnight_s
        )

        simulation = self.create_state(filed_plans, schemes, midnight_s)
        simulation.states["at_s"][: len(services)] = take_offs_s
        rng = self.create_rng(day, "flights")
        self._randomize_flights(simulation, services, rng)
        points = filed_plans.points
        planned_s = np.diff(points["at_s"])[np.diff(points["flight"]) == 0].sum()
        reports = np.empty((int(2 * planned_s / TICK_S), len(REPORT_COLUMNS)), np.float32)
        actual_scene = filed_plans.scene._replace(weather=weather)
        departures = np.argsort(take_offs_s, kind="stable")
        run_main_loop(simulation, actual_scene, departures, reports, int(rng.integers(2**31)))

        logs = [reports, simulation.flown_points, simulation.clearances, simulation.conflicts]
        for index, (log, count) in enumerate(zip(logs, simulation.counts[REPORTS:], strict=True)):
            if count > len(log):
                raise SectorwiseError(
                    f"Simulating {day} overflowed an event log of {len(log):,} rows; "
                    "lower simulation.traffic_factor or simulation.conflict_nm."
                )
            logs[index] = log[:count]
        outcomes = (schemes, slot_delays_s, take_offs_s, simulation.states[: len(services)])
        return SimulatedDay(day, midnight_s, services, filed_plans, *outcomes, *logs)

    def _manage_flow(
        self, day: date, services: Records, filed_plans: FiledPlans, midnight_s: float
    ) -> tuple[Ints, Floats, Floats]:
        """Return the opening schemes, slot delays and actual take-off times of `day`."""
        rng, settings = self.create_rng(day, "flow"), self.settings
        entries = filed_plans.entries.copy()
        entries["at_s"] -= midnight_s
        capacity = settings.sector_entries_per_hour
        schemes = flow.select_opening_schemes(entries, self.region, capacity, rng)
        delays_s = flow.sample_external_delays_s(
            len(services), settings.regulated_elsewhere_share, rng
        )
        delays_s = flow.allocate_slots(entries, schemes, capacity, delays_s)
        origins = self.network.routes[services["route"], 0]
        times_s = flow.sample_take_off_times_s(
            services["take_off_s"], delays_s, origins, settings, rng
        )
        return schemes, delays_s, midnight_s + times_s

    def create_state(
        self, filed_plans: FiledPlans, schemes: Ints, midnight_s: float
    ) -> SimulationState:
        """Allocate the state at midnight, with no flight airborne and empty logs."""
        flight_count = len(filed_plans.states)
        point_capacities = np.full(flight_count, PATH_STEPS)
        open_sectors = SCHEMES[schemes].reshape(len(schemes), -1)
        return SimulationState(
            states=np.concatenate([filed_plans.states, create_states(2)]),
            strips=np.zeros(flight_count, FLIGHT_STRIP),
            samples=np.empty((flight_count, PATH_STEPS, SAMPLE_WIDTH)),
            path_index=create_path_index(point_capacities, point_capacities * PATH_STEP_S),
            airborne=np.zeros(flight_count, np.int64),
            forecast=filed_plans.scene,
            region=self.region,
            parameters=SimulationParameters(
                *(float(getattr(self.settings, name)) for name in SimulationParameters._fields)
            ),
            minima=self.minima,
            midnight_s=midnight_s,
            open_sectors=open_sectors,
            clearance_rates_per_hour=np.zeros(open_sectors.shape[1]),
            flown_points=np.zeros(_LOG_ROWS_PER_FLIGHT * flight_count, PLAN_POINT),
            clearances=np.zeros(_LOG_ROWS_PER_FLIGHT * flight_count, CLEARANCE_RECORD),
            conflicts=np.zeros(_LOG_ROWS_PER_FLIGHT * flight_count, CONFLICT_RECORD),
            counts=np.zeros(5, np.int64),
        )

    def _randomize_flights(
        self, simulation: SimulationState, services: Records, rng: np.random.Generator
    ) -> None:
        """Sample each flight's performance and preferences, which its plan does not contain."""
        settings, flight_count = self.settings, len(services)
        states, strips = simulation.states[:flight_count], simulation.strips
        for name, log_std in (
            ("speed_ratio", settings.speed_spread),
            ("rate_ratio", settings.rate_spread),
            ("mass_kg", MASS_LOG_STD),
        ):
            states[name] *= np.exp(log_std * rng.standard_normal(flight_count).clip(-2.5, 2.5))
        requests_other_level = rng.random(flight_count) < settings.other_level_share
        strips["requested_level_ft"] = select_cruise_levels_ft(
            services["level_ft"] + requests_other_level * rng.choice([-2000, 2000], flight_count),
            services["ceiling_ft"],
            self.network.courses_deg[services["route"]],
        )
        strips["max_level_ft"] = services["ceiling_ft"]
        strips["early_descent_nm"] = 3 + rng.exponential(12, flight_count)
        strips["lead_s"] = rng.normal(settings.reaction_lead_s, LEAD_STD_S, flight_count)
        strips["sector"] = OUTSIDE
