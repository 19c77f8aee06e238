"""The methods and their bounds, against brute force and SCIP's proved optimum."""

import pkgutil
from typing import get_args

import numpy as np
import pytest

from ml.balancing.bound import compute_min_overload
from ml.balancing.deadline import SearchDeadline
from ml.balancing.formulation import formulate_problem
from ml.balancing.kernels.options import price_flights
from ml.balancing.kernels.problem import count_loads
from ml.balancing.methods import METHOD_SOLVERS
from ml.balancing.search import solve_problem, start_search
from tests.support.balancing import ReferenceLoadCounter, generate_tables
from warehouse.settings.balancing import BalancingMethod, BalancingSettings


def create_settings(**overrides):
    """Return settings for one short round with no early stop, with `overrides` applied."""
    return BalancingSettings(**{"sweeps": 200, "rounds": 1, "target_gap_pct": 0} | overrides)


def compute_objective(problem, solution):
    """Return the overload and the cost of `solution`."""
    return problem.compute_overload(solution.delays), problem.compute_cost(solution.delays)


def compute_first_served_cost(problem):
    """Return the cost of the baseline's schedule for `problem`."""
    solution = solve_problem(problem, create_settings(method="first-served"))
    return problem.compute_cost(solution.delays)


@pytest.fixture(scope="module")
def large_problem():
    """A congested problem with too many flights for the `priced` method's SCIP step."""
    tables = generate_tables(
        5, flight_count=3500, max_delay_min=120, span_min=900, base_capacity=17
    )
    return formulate_problem(tables, create_settings()).problem


def test_every_method_setting_has_a_solver():
    assert tuple(METHOD_SOLVERS) == get_args(BalancingMethod)
    assert all(callable(pkgutil.resolve_name(name)) for name in METHOD_SOLVERS.values())


@pytest.mark.parametrize("seed", range(10))
def test_scip_and_priced_match_brute_force_optimum(seed):
    tables = generate_tables(seed, flight_count=6, max_delay_min=3, span_min=12)
    problem = formulate_problem(tables, create_settings()).problem
    expected_overload, expected_cost = ReferenceLoadCounter(tables).find_optimum()
    for method in ("scip", "priced"):
        solution = solve_problem(problem, create_settings(method=method))
        overload, cost = compute_objective(problem, solution)
        assert solution.min_overload == overload == expected_overload
        if not expected_overload:
            assert solution.lower_bound == cost == expected_cost
    assert compute_min_overload(problem, SearchDeadline(10)) <= expected_overload


@pytest.mark.parametrize("seed", range(12))
def test_lower_bound_and_cost_bracket_the_optimum(seed):
    fairness = 0.5 * (seed % 2)
    tables = generate_tables(seed, flight_count=30, max_delay_min=45, span_min=40, base_capacity=2)
    problem = formulate_problem(tables, create_settings(fairness=fairness)).problem
    exact_solution = solve_problem(problem, create_settings(method="scip", fairness=fairness))
    overload, optimum = compute_objective(problem, exact_solution)
    assert overload == 0
    assert exact_solution.lower_bound == pytest.approx(optimum, abs=1e-4)

    # First served proves no bound, so it reports the relaxation's.
    for method in ("first-served", "priced"):
        solution = solve_problem(problem, create_settings(method=method, fairness=fairness))
        assert 0.7 * optimum <= solution.lower_bound <= optimum + 1e-6
        assert compute_objective(problem, solution) >= (0, optimum - 1e-6)


def test_pricing_returns_minimum_priced_cost_of_each_flight():
    problem = formulate_problem(generate_tables(1, 8, max_delay_min=120), create_settings()).problem
    rng, row_count = np.random.default_rng(0), len(problem.capacities)
    prices = rng.exponential(60, row_count) * (rng.random(row_count) < 0.8)
    expected = []
    for flight in range(8):
        subproblem = problem._replace(usage_offsets=problem.usage_offsets[flight : flight + 2])
        delays = range(problem.max_delays[flight] + 1)
        expected.append(
            min(delay + prices @ count_loads(subproblem, np.array([delay])) for delay in delays)
        )
    assert price_flights(problem, prices, 0.0, 1)[0] == pytest.approx(expected)


def test_priced_is_deterministic_near_its_bound_and_beats_first_served(large_problem):
    first, second = (solve_problem(large_problem, create_settings(sweeps=600)) for _ in range(2))
    overload, cost = compute_objective(large_problem, first)
    assert overload == 0
    assert first.lower_bound <= cost < 1.05 * first.lower_bound
    assert cost < 0.8 * compute_first_served_cost(large_problem)
    assert np.array_equal(first.delays, second.delays)


@pytest.mark.parametrize("method", ["priced", "scip", "nn-dcb"])
def test_expired_deadline_still_gives_valid_schedule(large_problem, method):
    solution = solve_problem(large_problem, create_settings(method=method, time_limit_s=1e-6))
    overload, cost = compute_objective(large_problem, solution)
    assert overload == 0
    assert cost >= start_search(large_problem, create_settings()).relaxation.lower_bound


def test_quadratic_costs_lower_max_delay_and_raise_total_delay(large_problem):
    quadratic_problem = large_problem._replace(costs=large_problem.costs**2)
    linear_delays, quadratic_delays = (
        solve_problem(problem, create_settings()).delays
        for problem in (large_problem, quadratic_problem)
    )
    assert quadratic_delays.max() < linear_delays.max()
    assert quadratic_delays.sum() > linear_delays.sum()


def test_overload_of_fixed_flights_is_proved_and_other_flights_are_optimized(large_problem):
    is_fixed = np.arange(len(large_problem.max_delays)) < 300
    problem = large_problem._replace(max_delays=np.where(is_fixed, 0, large_problem.max_delays))
    solution = solve_problem(problem, create_settings(sweeps=600))
    overload, cost = compute_objective(problem, solution)
    assert overload == solution.min_overload > 0
    assert cost < 0.8 * compute_first_served_cost(problem)
