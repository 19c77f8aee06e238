"""Small random balancing cases, and a brute-force reference implementation of their loads."""

import itertools
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from ml.balancing.request import EARLIEST_AT, LATEST_AT
from ml.balancing.tables import BalancingTables

START_AT = datetime(2024, 3, 1, 23, 30)
MINUTE = timedelta(minutes=1)


def generate_tables(seed, flight_count, max_delay_min, span_min=30, base_capacity=1):
    """Return a case with sectors A, B and C around midnight, with A and B collapsed for a time."""
    rng = np.random.default_rng(seed)

    def sample_duration(limit_min):
        # Half of the durations are whole minutes, which coincide with window boundaries.
        return timedelta(
            minutes=int(rng.integers(limit_min)), seconds=rng.choice([0, 60 * rng.random()])
        )

    visits = []
    for flight in range(flight_count):
        entered_at = START_AT + sample_duration(span_min)
        for sector_id in rng.choice(list("ABC"), rng.integers(1, 4)):
            exited_at = entered_at + MINUTE + sample_duration(5)
            visits.append((f"F{flight}", str(sector_id), entered_at, exited_at))
            entered_at = exited_at + MINUTE * (rng.random() < 0.2)
    visits = pd.DataFrame(visits, columns=["flight_id", "sector_id", "entered_at", "exited_at"])
    flights = visits.groupby("flight_id", as_index=False).agg(
        departs_at=("entered_at", "min"), arrives_at=("exited_at", "max")
    )
    is_exempt = rng.random(flight_count) < 0.15
    flights = flights.assign(
        issued_delay_min=0, min_delay_min=0, max_delay_min=max_delay_min * ~is_exempt
    )

    collapses_at = START_AT + sample_duration(span_min)
    splits_at = collapses_at + MINUTE + sample_duration(span_min)
    reduced_from = START_AT + sample_duration(span_min)
    reduced_to = reduced_from + 9 * MINUTE
    openings = [("C", "C", EARLIEST_AT, LATEST_AT)]
    for name in "AB":
        openings += [
            (name, name, EARLIEST_AT, collapses_at),
            (name, "AB", collapses_at, splits_at),
            (name, name, splits_at, LATEST_AT),
        ]
    capacities = []
    for name in ("A", "B", "C", "AB"):
        window_min, step_min = [(5, 5), (6, 2), (7, 3), (3, 4)][rng.integers(4)]
        max_entries = base_capacity + int(rng.integers(1, 3))
        max_occupancy = rng.choice([np.nan, base_capacity + 1])
        capacities += [
            (name, window_min, step_min, max_entries, max_occupancy, EARLIEST_AT, LATEST_AT),
            (name, window_min, step_min, max_entries - 1, np.nan, reduced_from, reduced_to),
        ]
    validity_columns = ["valid_from", "valid_to"]
    limit_columns = ["window_min", "step_min", "max_entries", "max_occupancy"]
    return BalancingTables(
        flights.sort_values("departs_at", ignore_index=True),
        visits,
        pd.DataFrame(capacities, columns=["sector_id", *limit_columns, *validity_columns]),
        pd.DataFrame(openings, columns=["sector_id", "open_sector_id", *validity_columns]),
    )


class ReferenceLoadCounter:
    """Counts loads minute by minute along each route. A window is (sector, measure, start)."""

    def __init__(self, tables):
        self.routes = {
            flight_id: list(rows.itertuples())
            for flight_id, rows in tables.visits.groupby("flight_id")
        }
        self.flights = list(tables.flights.itertuples())
        self.openings = list(tables.openings.itertuples())
        self.limits = list(tables.capacities.itertuples())
        self.capacities = {}  # By window, for each one counted so far.

    def count_loads(self, delays):
        """Return each window's load under the schedule `delays`."""
        return sum(map(self.count_flight_loads, self.flights, delays, strict=True), Counter())

    def compute_overload(self, loads):
        """Return the excess of `loads` over capacity, summed over the windows."""
        return sum(max(load - self.capacities[window], 0) for window, load in loads.items())

    def find_optimum(self):
        """Return the minimum (overload, total delay), by enumerating every schedule."""
        options = [
            [
                (delay, self.count_flight_loads(flight, delay))
                for delay in range(flight.max_delay_min + 1)
            ]
            for flight in self.flights
        ]
        return min(
            (
                self.compute_overload(
                    Counter(itertools.chain(*(loads.elements() for _, loads in schedule)))
                ),
                sum(delay for delay, _ in schedule),
            )
            for schedule in itertools.product(*options)
        )

    def count_flight_loads(self, flight, delay):
        """Return the load that `flight` adds to each window when delayed by `delay` minutes."""
        loads, route, offset = Counter(), self.routes[flight.flight_id], int(delay) * MINUTE
        for previous_visit, visit in zip([None, *route], route, strict=False):
            entered_at, exited_at = visit.entered_at + offset, visit.exited_at + offset
            open_sector_id = self._get_open_sector(visit.sector_id, entered_at)
            is_entry = not (
                previous_visit
                and previous_visit.exited_at == visit.entered_at
                and self._get_open_sector(previous_visit.sector_id, entered_at) == open_sector_id
            )
            limit = next(limit for limit in self.limits if limit.sector_id == open_sector_id)
            for minute_at in pd.date_range(
                entered_at.floor("min") - 8 * MINUTE, exited_at, freq="min"
            ):
                if entered_at <= minute_at < exited_at:
                    occupied_sector_id = self._get_open_sector(visit.sector_id, minute_at)
                    self._add_load(loads, occupied_sector_id, "occupancy", minute_at, 1)
                is_window_start = minute_at.timestamp() % (60 * limit.step_min) == 0
                is_in_window = minute_at <= entered_at < minute_at + limit.window_min * MINUTE
                if is_entry and is_window_start and is_in_window:
                    self._add_load(loads, open_sector_id, "entries", minute_at, limit.window_min)
        return loads

    def _add_load(self, loads, sector_id, measure, starts_at, window_min):
        """Add one to `loads` for the window and record its capacity, if it has a capacity."""
        capacities = [
            getattr(limit, f"max_{measure}")
            for limit in self.limits
            if limit.sector_id == sector_id
            and limit.valid_from < starts_at + window_min * MINUTE
            and limit.valid_to > starts_at
        ]
        if capacities := [capacity for capacity in capacities if not np.isnan(capacity)]:
            self.capacities[sector_id, measure, starts_at] = min(capacities)
            loads[sector_id, measure, starts_at] += 1

    def _get_open_sector(self, sector_id, timestamp):
        return next(
            opening.open_sector_id
            for opening in self.openings
            if opening.sector_id == sector_id and opening.valid_from <= timestamp < opening.valid_to
        )


def index_by_window(rows, column_name):
    """Return the positive values of `column_name`, keyed like `ReferenceLoadCounter`'s loads."""
    positive_rows = rows[rows[column_name] > 0]
    return positive_rows.set_index(["sector_id", "measure", "starts_at"])[column_name].to_dict()
