"""Benchmark of one-hour trajectories per second on one core, against OpenAP's generator.

python -m benchmarks.trajectories
"""

import time
from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np

from apps.cli.shared import print_table
from benchmarks.peers.environments import measure_peer_rate
from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats
from warehouse.core.prediction.integrator import advance, predict_flights
from warehouse.core.prediction.state import SAMPLE_WIDTH, Scene
from warehouse.core.weather import create_still_air
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.airways import load_airway_network
from warehouse.simulation.day import Simulator, get_midnight_s
from warehouse.simulation.flight_plans import file_plans
from warehouse.simulation.weather import generate_weather

FLIGHT_COUNT = 3000
STEP_COUNT = 361


def measure_min_cpu_s(function: Callable[[], object], repeat_count: int = 5) -> float:
    """Return the minimum CPU time of `repeat_count` calls to `function`."""
    times_s = []
    for _ in range(repeat_count):
        started_s = time.process_time()
        function()
        times_s.append(time.process_time() - started_s)
    return min(times_s)


def create_airborne_flights() -> tuple[Records, Scene, float]:
    """Return the states, scene and time of flights with at least an hour left to fly.

    They are a mixed fleet on European airways, each at a random point of its route.
    """
    simulator, rng = Simulator(SimulationSettings(region="europe"), 0), np.random.default_rng(0)
    noon_s = get_midnight_s(date(2024, 7, 1)) + 12 * 3600
    forecast = generate_weather(noon_s - 12 * 3600, 0, rng)[0]
    services = simulator.timetable[: 2 * FLIGHT_COUNT]
    filed_plans = file_plans(services, load_airway_network(), simulator.region, forecast, noon_s)
    landings_s = np.zeros(len(services))
    np.maximum.at(landings_s, filed_plans.points["flight"], filed_plans.points["at_s"])
    slack_s = landings_s - filed_plans.states["at_s"] - 3900
    selected = np.flatnonzero(slack_s > 0)[:FLIGHT_COUNT]
    states = filed_plans.states[selected]
    states["at_s"] = noon_s - rng.uniform(0, slack_s[selected])
    for state in states:
        advance(state, filed_plans.scene, noon_s)
    return states, filed_plans.scene, noon_s


def run_prediction(states: Records, scene: Scene, start_s: float, samples: Floats | None) -> None:
    """Predict one hour into `samples`, or into a new buffer if it is None."""
    if samples is None:
        samples = np.empty((len(states), STEP_COUNT, SAMPLE_WIDTH))
    predict_flights(states.copy(), scene, start_s, 10.0, samples)


def main() -> None:
    """Print the prediction rate of each case."""
    states, scene, start_s = create_airborne_flights()
    buffer = np.zeros((len(states), STEP_COUNT, SAMPLE_WIDTH))
    cases = {
        "Sectorwise, still air": (scene._replace(weather=create_still_air()), buffer),
        "Sectorwise, wind grid": (scene, buffer),
        "Sectorwise, wind grid, new buffer": (scene, None),
    }
    rates = {
        name: len(states)
        / measure_min_cpu_s(partial(run_prediction, states, case_scene, start_s, samples))
        for name, (case_scene, samples) in cases.items()
    }
    assert np.isfinite(buffer).all(), "every flight must be airborne for the whole hour"
    rates["OpenAP FlightGenerator"] = measure_peer_rate("openap", "openap_flights")
    print_table(
        ["Predictor", "Flight hours a second"],
        [(name, round(rate)) for name, rate in rates.items()],
    )


if __name__ == "__main__":
    main()
