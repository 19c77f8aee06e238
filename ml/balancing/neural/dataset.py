"""Reads the days, or parts of a day, that the networks are trained and tested on."""

from dataclasses import replace
from datetime import timedelta

from ml.balancing.dataset import BalancingCase, read_case, read_demand_days
from ml.balancing.request import BalancingPeriod, BalancingRequest
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings
from warehouse.store.workspace import Workspace

MIN_CASE_COUNT = 3
"""One each for training, validation and test."""
SHORT_CASE_DURATION = timedelta(hours=2)
"""With fewer than `MIN_CASE_COUNT` days, each day is split into cases of this duration."""
MIN_FLIGHT_RATIO = 0.1
"""A case with at most this fraction of the largest one's flights is a partial day, and dropped."""


def read_training_cases(
    workspace: Workspace, settings: BalancingSettings
) -> dict[str, BalancingCase]:
    """Return disjoint cases from the last `settings.training_days`, by start time, in order."""
    days = read_demand_days(workspace)[-settings.training_days :]
    case_duration = timedelta(days=1) if len(days) >= MIN_CASE_COUNT else SHORT_CASE_DURATION
    cases, last_error = {}, SectorwiseError("There is no demand to learn from; load some first.")
    for day in days:
        day_period = BalancingPeriod(day, day + timedelta(days=1))
        request = BalancingRequest(period=day_period, newest_run_id=0)
        try:
            day_case = read_case(workspace, request, settings)
        except SectorwiseError as error:
            last_error = error
            continue
        for period in _split_period(day_period, case_duration):
            case = _select_departures(day_case, period)
            if len(case.tables.flights):
                cases[f"{period.starts_at:%Y-%m-%d %H:%M}"] = case
    if not cases:
        raise last_error
    threshold = MIN_FLIGHT_RATIO * max(len(case.tables.flights) for case in cases.values())
    return {name: case for name, case in cases.items() if len(case.tables.flights) > threshold}


def _split_period(period: BalancingPeriod, duration: timedelta) -> list[BalancingPeriod]:
    count = (period.ends_at - period.starts_at) // duration
    starts = [period.starts_at + index * duration for index in range(count)]
    return [BalancingPeriod(starts_at, starts_at + duration) for starts_at in starts]


def _select_departures(case: BalancingCase, period: BalancingPeriod) -> BalancingCase:
    """Return `case` with only the flights that take off in `period`, and every window enforced."""
    flights, visits = case.tables.flights, case.tables.visits
    flights = flights[
        flights["departs_at"].between(period.starts_at, period.ends_at, "left")
        & (flights["status"] != "outside")
    ]
    visits = visits[visits["flight_id"].isin(flights["flight_id"])]
    tables = replace(case.tables, flights=flights, visits=visits, period=BalancingPeriod())
    return replace(case, tables=tables)
