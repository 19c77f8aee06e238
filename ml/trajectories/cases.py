"""Predicts cases with the trajectory predictor: by plan, straight on, or with a learned intent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml.trajectories.dataset import TrackDataset
from ml.trajectories.intent import ROUTE_LEADS_S, apply_intent, classify_phases
from ml.trajectories.offsets import LEADS_S, convert_to_offsets
from ml.trajectories.tracks import STATE_COLUMNS
from warehouse.core.aircraft.performance import Records
from warehouse.core.arrays import to_timestamp_array
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.integrator import advance
from warehouse.core.prediction.predictor import Flights
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, Scene
from warehouse.core.units import S_PER_DAY
from warehouse.store.workspace import Workspace

PLAN_POINTS_QUERY = """
    select
        cases.flight_id, points.aircraft_type, sequence, over_at,
        points.latitude_deg, points.longitude_deg, points.altitude_ft
    from cases
    inner join intermediate.int_plan_revisions as revisions
        on cases.plan_flight_id = revisions.plan_flight_id
        and recorded_at >= revisions.valid_from and recorded_at < revisions.valid_to
    inner join marts.plan_points as points
        on revisions.plan_flight_id = points.flight_id and revisions.version = points.version
        and revisions.known_at is not distinct from points.known_at
"""


class PredictionCases(NamedTuple):
    """Rows of a dataset's tracks, each treated as a separate flight last reported at that row."""

    dataset: TrackDataset
    rows: Ints

    def read_plan_points(self, workspace: Workspace) -> pa.Table:
        """Read the points of each case's plan in force. Their flight_id is the case's index."""
        with workspace.connect() as connection:
            connection.register("cases", self._to_reports())
            return connection.sql(PLAN_POINTS_QUERY).to_arrow_table()

    def classify_phases(self) -> Ints:
        """Return each case's index in `PHASES`."""
        phases = [classify_phases(flights) for _, flights in self._prepare_flights_by_day()]
        return self._restore_case_order(np.concatenate(phases))

    def predict_offsets(self, plan_points: pa.Table | None = None) -> Floats:
        """Predict the offsets at `LEADS_S`, along `plan_points` or else straight on."""
        daily_flights = [flights for _, flights in self._prepare_flights_by_day(plan_points)]
        return self._integrate_flights(daily_flights)

    def predict_with_intent(self, offsets: Floats, is_enabled: np.ndarray) -> Floats:
        """Predict the offsets at `LEADS_S` as a forecast would, with `offsets` as the intent."""
        states = self.dataset.tracks.states[self.rows]
        offsets = offsets[:, np.isin(LEADS_S, ROUTE_LEADS_S)]
        daily_flights = [
            apply_intent(flights, np.arange(len(cases)), states[cases], offsets[cases], is_enabled)
            for cases, flights in self._prepare_flights_by_day()
        ]
        return self._integrate_flights(daily_flights)

    @property
    def _days(self) -> Ints:
        return (self.dataset.tracks.times_s[self.rows] // S_PER_DAY).astype(np.int64)

    def _to_reports(self) -> pa.Table:
        tracks, rows = self.dataset.tracks, self.rows
        flights = self.dataset.flights.iloc[self.dataset.flight_rows[rows]]
        columns = {
            "flight_id": np.arange(len(rows)),
            "recorded_at": to_timestamp_array(tracks.times_s[rows]),
            **dict(zip(STATE_COLUMNS, tracks.states[rows].T, strict=True)),
        }
        for name in ("aircraft_type", "plan_flight_id"):
            columns[name] = pa.array(flights[name], pa.string(), from_pandas=True)
        return pa.table(columns)

    def _prepare_flights_by_day(
        self, plan_points: pa.Table | None = None
    ) -> Iterator[tuple[Ints, Flights]]:
        """Yield each day's case indices and flights, as rates and weather differ by day."""
        reports, days = self._to_reports(), self._days
        for day in np.unique(days).tolist():
            cases, day_points = np.flatnonzero(days == day), None
            if plan_points:
                day_points = plan_points.filter(pc.is_in(plan_points["flight_id"], pa.array(cases)))
            yield cases, self.dataset.predictors[day].prepare(day_points, reports.take(cases))

    def _restore_case_order(self, values: np.ndarray) -> np.ndarray:
        """Reorder `values`, which are sorted by day, to the order of `rows`."""
        return values[np.argsort(np.argsort(self._days, kind="stable"))]

    def _integrate_flights(self, daily_flights: list[Flights]) -> Floats:
        positions = np.concatenate(
            [_sample_positions(flights.states, flights.scene, LEADS_S) for flights in daily_flights]
        )
        states = self.dataset.tracks.states[self.rows]
        return convert_to_offsets(states, self._restore_case_order(positions))


@kernel
def _sample_positions(states: Records, scene: Scene, leads_s: Floats) -> Floats:
    """Advance `states` in place to each of `leads_s`. A flight stays at the end of its route."""
    positions = np.empty((len(states), len(leads_s), 3))
    for flight, state in enumerate(states):
        start_s = state.at_s
        for lead, position in enumerate(positions[flight]):
            advance(state, scene, start_s + leads_s[lead])
            position[LATITUDE], position[LONGITUDE] = state.latitude_deg, state.longitude_deg
            position[ALTITUDE] = state.altitude_ft
    return positions
