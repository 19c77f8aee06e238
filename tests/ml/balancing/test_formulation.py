"""The formulation, the checker and the diagnostics, against the brute-force load counter."""

import numpy as np
import pytest

from ml.balancing.checker import check_schedule
from ml.balancing.diagnostics import find_delay_causes, simulate_replay_overload
from ml.balancing.formulation import formulate_problem
from ml.balancing.kernels.problem import UNLIMITED_CAPACITY, count_loads
from ml.balancing.solution import schedule_first_served
from tests.support.balancing import ReferenceLoadCounter, generate_tables, index_by_window
from warehouse.settings.balancing import BalancingSettings

SETTINGS = BalancingSettings()


@pytest.mark.parametrize("seed", range(8))
def test_solver_and_checker_loads_match_reference(seed):
    tables = generate_tables(seed, flight_count=25, max_delay_min=50)
    formulation, reference = formulate_problem(tables, SETTINGS), ReferenceLoadCounter(tables)
    problem = formulation.problem
    delays = np.random.default_rng(seed).integers(problem.max_delays + 1)
    expected = reference.count_loads(delays)

    loads = count_loads(problem, delays) * (problem.capacities < UNLIMITED_CAPACITY)
    assert index_by_window(formulation.rows.to_pandas().assign(load=loads), "load") == expected
    windows = check_schedule(tables, tables.flights[["flight_id"]].assign(delay_min=delays))
    assert index_by_window(windows, "load_after") == expected
    expected_overload = reference.compute_overload(expected)
    assert windows["overload"].sum() == problem.compute_overload(delays) == expected_overload


def test_checker_rejects_delay_above_flight_limit():
    tables = generate_tables(0, flight_count=5, max_delay_min=3)
    with pytest.raises(AssertionError, match="allowed delay"):
        check_schedule(tables, tables.flights[["flight_id"]].assign(delay_min=4))


def test_delay_causes_are_the_full_windows_of_each_shorter_delay():
    tables = generate_tables(3, flight_count=25, max_delay_min=90)
    formulation, reference = formulate_problem(tables, SETTINGS), ReferenceLoadCounter(tables)
    delays = schedule_first_served(formulation.problem)
    causes = find_delay_causes(formulation, tables.flights["flight_id"], delays)
    loads = reference.count_loads(delays)

    assert causes["is_main"].sum() == np.count_nonzero(delays) > 3
    for flight, delay in zip(reference.flights, delays, strict=True):
        other_loads = loads - reference.count_flight_loads(flight, delay)
        flight_causes = causes[causes["flight_id"] == flight.flight_id]
        assert (flight_causes.loc[flight_causes["is_main"], "last_delay_min"] == delay - 1).all()
        for shorter_delay in range(delay):
            expected = {
                window
                for window, load in reference.count_flight_loads(flight, shorter_delay).items()
                if other_loads[window] + load > reference.capacities[window]
            }
            reported = flight_causes.query("first_delay_min <= @shorter_delay <= last_delay_min")
            assert expected
            assert set(index_by_window(reported.assign(count=1), "count")) == expected


def test_replay_adds_overload_only_with_noise():
    problem = formulate_problem(
        generate_tables(3, flight_count=25, max_delay_min=90), SETTINGS
    ).problem
    delays = schedule_first_served(problem)
    overload = problem.compute_overload(delays)
    assert (
        simulate_replay_overload(problem, delays, BalancingSettings(replay_noise_min=0)) == overload
    )
    assert simulate_replay_overload(problem, delays, SETTINGS) > overload + 1
