"""Checks a solution, and converts it to totals and to rows of the result tables."""

from dataclasses import dataclass

import pandas as pd

from ml.balancing.checker import check_schedule
from ml.balancing.dataset import HELD_BY_COLUMNS
from ml.balancing.delay_limits import MINUTE
from ml.balancing.diagnostics import find_delay_causes, simulate_replay_overload
from ml.balancing.formulation import BalancingFormulation
from ml.balancing.solution import BalancingSolution, compute_gap_pct
from ml.balancing.tables import BalancingTables
from warehouse.settings.balancing import BalancingSettings


@dataclass(frozen=True)
class ScheduleTotals:
    """Columns of `results.schedules`. An overloaded schedule has no `lower_bound` or `gap_pct`."""

    is_valid: bool
    flight_count: int
    delayed_count: int
    total_delay_min: int
    max_delay_min: int
    fairness: float
    cost: float
    lower_bound: float | None
    gap_pct: float | None
    overload_before: int
    overload_after: int
    least_overload: int
    replay_overload: float


def evaluate_solution(
    tables: BalancingTables,
    formulation: BalancingFormulation,
    solution: BalancingSolution,
    settings: BalancingSettings,
) -> tuple[ScheduleTotals, dict[str, pd.DataFrame]]:
    """Return the totals of `solution`, and its rows by table of `results`.

    Validity comes from the independent checker, not from the method that found `solution`.
    """
    problem, delays = formulation.problem, solution.delays
    flights = tables.flights.assign(delay_min=delays)
    loads = check_schedule(tables, flights[["flight_id", "delay_min"]])
    overload = int(loads["overload"].sum())
    if overload != (solver_overload := problem.compute_overload(delays)):
        raise AssertionError(
            f"The checker counts an overload of {overload}, and the solver {solver_overload}."
        )

    is_listed = (flights["status"] != "outside").to_numpy()
    causes = find_delay_causes(formulation, flights["flight_id"], delays)
    slots = _build_slot_list(flights[is_listed], causes)
    visits = tables.visits.merge(slots[["flight_id", "delay_min"]], on="flight_id")
    visit_delays = visits.pop("delay_min").to_numpy() * MINUTE
    visits["entered_at"] += visit_delays
    visits["exited_at"] += visit_delays

    cost = problem.compute_cost(delays[is_listed])
    lower_bound = max(solution.lower_bound - problem.compute_cost(delays[~is_listed]), 0.0)
    initial_overloads = (loads["load_before"] - loads["capacity"]).clip(lower=0)
    totals = ScheduleTotals(
        is_valid=not overload,
        flight_count=len(slots),
        delayed_count=int((slots["delay_min"] > 0).sum()),
        total_delay_min=int(slots["delay_min"].sum()),
        max_delay_min=int(slots["delay_min"].max()),
        fairness=settings.fairness,
        cost=cost,
        lower_bound=None if overload else lower_bound,
        gap_pct=None if overload else compute_gap_pct(cost, lower_bound),
        overload_before=int(initial_overloads[loads["is_in_period"]].sum()),
        overload_after=overload,
        least_overload=solution.min_overload,
        replay_overload=simulate_replay_overload(problem, delays, settings),
    )
    return totals, {
        "ground_delays": slots,
        "balanced_visits": visits,
        "balanced_loads": loads,
        "delay_causes": causes,
    }


def _build_slot_list(flights: pd.DataFrame, causes: pd.DataFrame) -> pd.DataFrame:
    """Return rows of `ground_delays`. A delay with no cause in this run keeps its issued cause."""
    main_causes = causes[causes["is_main"]].set_index("flight_id").add_prefix("held_by_")
    flights = flights.set_index("flight_id")
    keeps_cause = (flights["delay_min"] > 0) & ~flights.index.isin(main_causes.index)
    held_by = pd.concat([main_causes[HELD_BY_COLUMNS], flights.loc[keeps_cause, HELD_BY_COLUMNS]])
    slots = flights[["delay_min", "departs_at", "status"]].join(held_by)
    slots["new_departs_at"] = slots["departs_at"] + slots["delay_min"].to_numpy() * MINUTE
    return slots.reset_index()
