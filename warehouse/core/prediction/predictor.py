"""The table interface of the predictor: plans and track points in, trajectories out."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.core.aircraft.fleet import Fleet
from warehouse.core.aircraft.performance import Records
from warehouse.core.arrays import to_float_array, to_timestamp_array
from warehouse.core.geodesy import compute_course_and_distance
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.prediction.initial_state import IntentThresholds, initialize_flights
from warehouse.core.prediction.integrator import predict_flights
from warehouse.core.prediction.state import (
    LATITUDE,
    SAMPLE_COLUMNS,
    SAMPLE_WIDTH,
    WAYPOINT,
    Scene,
    create_states,
)
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.core.weather import Weather, create_still_air
from warehouse.settings.prediction import PredictionSettings

_POSITION_COLUMNS = ("latitude_deg", "longitude_deg", "altitude_ft")
_MOTION_COLUMNS = ("groundspeed_kt", "track_deg", "vertical_rate_fpm")
_compute_courses_and_distances = np.vectorize(compute_course_and_distance, otypes=[float, float])


class PredictedTrajectories(NamedTuple):
    """Predicted flights, sampled on a common time grid."""

    flight_ids: pa.Array
    times_s: Floats
    samples: Floats
    """Indexed by flight, time and `SAMPLE_COLUMNS`; NaN where the flight is not airborne."""
    final_states: Records
    """With `top_of_climb_s`, `top_of_descent_s` and `ended_s` set if the grid includes them."""

    def to_table(self) -> pa.Table:
        """Return one row per flight and time at which it is airborne."""
        flights, steps = np.nonzero(~np.isnan(self.samples[:, :, LATITUDE]))
        return pa.table(
            {
                "flight_id": self.flight_ids.take(flights),
                "predicted_at": to_timestamp_array(self.times_s[steps]),
                **dict(zip(SAMPLE_COLUMNS, self.samples[flights, steps].T, strict=True)),
            }
        )


class Flights(NamedTuple):
    """Initialised flights. Kernels take `states` and `scene`."""

    flight_ids: pa.Array
    states: Records
    scene: Scene
    is_stand_in: np.ndarray
    """By flight, whether it uses the performance model of a different type."""
    plan_rows: Ints
    """For each of `scene.waypoints`, its row index in the plans table, which holds its name."""

    def predict(
        self, start_s: float, horizon_s: float, step_s: float = 10
    ) -> PredictedTrajectories:
        """Predict from `start_s` to `start_s + horizon_s` inclusive, without mutating `states`."""
        times_s = start_s + step_s * np.arange(int(horizon_s // step_s) + 1, dtype=float)
        states = self.states.copy()
        samples = np.empty((len(states), len(times_s), SAMPLE_WIDTH))
        predict_flights(states, self.scene, float(start_s), float(step_s), samples)
        return PredictedTrajectories(self.flight_ids, times_s, samples, states)


@dataclass(frozen=True)
class TrajectoryPredictor:
    """Converts tables of plans and track points to `Flights`."""

    settings: PredictionSettings = field(default_factory=PredictionSettings)
    fleet: Fleet = field(default_factory=Fleet)
    weather: Weather = field(default_factory=create_still_air)

    def prepare(
        self, plans: pa.Table | None = None, points: pa.Table | None = None, now_s: float = np.inf
    ) -> Flights:
        """Initialise each flight from its last point up to `now_s`, or else its first waypoint.

        Both tables have flight_id, latitude_deg, longitude_deg and altitude_ft, and may have
        aircraft_type and mass_kg. `plans` holds one version per flight, with sequence and over_at.
        `points` has recorded_at, and may have groundspeed_kt, track_deg and vertical_rate_fpm. The
        result is sorted by flight_id, and omits flights with neither a usable plan nor a recent
        observation.
        """
        id_columns = [table["flight_id"] for table in (plans, points) if table is not None]
        chunks = [chunk for ids in id_columns for chunk in ids.cast(id_columns[0].type).chunks]
        flight_ids = pa.chunked_array(chunks, id_columns[0].type).unique().drop_null().sort()
        states = create_states(len(flight_ids))
        attributes = _AircraftAttributes(len(flight_ids))
        waypoints, plan_rows = np.zeros(0, WAYPOINT), np.zeros(0, np.int64)
        if plans is not None:
            waypoints, plan_rows = _read_plans(plans, flight_ids, states, attributes)
            if not self.settings.wind_from_plan_times:
                waypoints["over_s"] = np.nan
        if points is not None:
            self._read_points(points, flight_ids, now_s, states, attributes)

        is_recent = states["at_s"] >= now_s - self.settings.stale_after_s
        is_observed = (states["groundspeed_kt"] > 0) & (is_recent | np.isinf(now_s))
        has_plan = states["end_point"] - states["first_point"] > 1
        states["end_point"][~has_plan] = states["first_point"][~has_plan]
        is_stand_in = attributes.assign_models(self.fleet, states)
        selected = np.flatnonzero((has_plan & np.isfinite(states["at_s"])) | is_observed)
        states = states[selected]
        scene = Scene(waypoints, self.fleet.types, self.weather)
        initialize_flights(states, scene, build_intent_thresholds(self.settings))
        return Flights(flight_ids.take(selected), states, scene, is_stand_in[selected], plan_rows)

    def _read_points(
        self,
        points: pa.Table,
        flight_ids: pa.Array,
        now_s: float,
        states: Records,
        attributes: _AircraftAttributes,
    ) -> None:
        """Copy each flight's last point up to `now_s` into `states` and `attributes`.

        Motion that is not reported is derived from the last `settings.history_s` of the track.
        """
        times_s = to_float_array(points, "recorded_at")
        rows, start_indices = _group_rows_by_flight(
            points, flight_ids, np.where(times_s <= now_s, times_s, np.nan)
        )
        flights = np.flatnonzero(np.diff(start_indices))
        last_rows = rows[start_indices[flights + 1] - 1]
        earlier_rows = rows[
            _find_history_starts(times_s[rows], start_indices, self.settings.history_s)[flights]
        ]
        latitude, longitude, altitude_ft = (
            to_float_array(points, name) for name in _POSITION_COLUMNS
        )
        reverse_course_deg, distance_nm = _compute_courses_and_distances(
            latitude[last_rows],
            longitude[last_rows],
            latitude[earlier_rows],
            longitude[earlier_rows],
        )
        elapsed_s = np.maximum(times_s[last_rows] - times_s[earlier_rows], 1e-9)
        derived = (
            distance_nm / elapsed_s * S_PER_HOUR,
            (reverse_course_deg + 180) % 360,
            (altitude_ft[last_rows] - altitude_ft[earlier_rows]) / elapsed_s * S_PER_MIN,
        )
        reported = [to_float_array(points, name)[last_rows] for name in _MOTION_COLUMNS]
        motion = np.where(np.isfinite(reported), reported, derived)
        has_track = np.isfinite(reported[1]) | (distance_nm > 0)
        is_moving = (motion[0] > 0) & has_track
        flights, last_rows = flights[is_moving], last_rows[is_moving]
        observations = (
            times_s[last_rows],
            latitude[last_rows],
            longitude[last_rows],
            altitude_ft[last_rows],
        )
        for name, values in zip(
            ("at_s", *_POSITION_COLUMNS, *_MOTION_COLUMNS),
            (*observations, *motion[:, is_moving]),
            strict=True,
        ):
            states[name][flights] = values
        attributes.merge_rows(points, flights, last_rows)
        attributes.max_speed_kt[flights] = np.fmax(
            attributes.max_speed_kt, states["groundspeed_kt"]
        )[flights]
        attributes.max_altitude_ft[flights] = np.fmax(
            attributes.max_altitude_ft[flights], altitude_ft[last_rows]
        )


def build_intent_thresholds(settings: PredictionSettings) -> IntentThresholds:
    """Copy the intent thresholds of `settings` into a tuple that kernels accept."""
    return IntentThresholds(*(float(getattr(settings, name)) for name in IntentThresholds._fields))


class _AircraftAttributes:
    """By flight, the type, mass, maximum speed and maximum altitude read from the input tables."""

    def __init__(self, flight_count: int) -> None:
        self.designators = np.full(flight_count, None)
        self.mass_kg, self.max_speed_kt, self.max_altitude_ft = np.full((3, flight_count), np.nan)

    def merge_rows(self, table: pa.Table, flights: Ints, rows: Ints) -> None:
        """Merge the mass and type in `rows` of `table` into the attributes of `flights`.

        The greater mass and the first non-null type take precedence.
        """
        self.mass_kg[flights] = np.fmax(
            self.mass_kg[flights], to_float_array(table, "mass_kg")[rows]
        )
        if "aircraft_type" in table.column_names:
            new_designators = table["aircraft_type"].take(rows).to_pylist()
            old_designators = self.designators[flights]
            self.designators[flights] = [
                old or new for old, new in zip(old_designators, new_designators, strict=True)
            ]

    def assign_models(self, fleet: Fleet, states: Records) -> np.ndarray:
        """Set `aircraft` and `mass_kg` in `states`, and return the mask of stand-in models."""
        matches = list(
            map(
                fleet.match_type,
                self.designators,
                self.max_speed_kt,
                self.max_altitude_ft,
                strict=True,
            )
        )
        states["aircraft"] = [match.row for match in matches]
        typical_kg = fleet.types["typical_mass_kg"][states["aircraft"]]
        states["mass_kg"] = np.where(self.mass_kg > 0, self.mass_kg, typical_kg)
        return np.array([match.is_stand_in for match in matches], dtype=bool)


def _group_rows_by_flight(
    table: pa.Table, flight_ids: pa.Array, sort_keys: Floats
) -> tuple[Ints, Ints]:
    """Return the valid row indices, sorted by flight and `sort_keys`, and each flight's start.

    A row is valid if its flight is in `flight_ids` and its position and sort key are finite.
    """
    ids = table["flight_id"].cast(flight_ids.type)
    flights = pc.index_in(ids, flight_ids).fill_null(-1).to_numpy()
    is_valid = np.isfinite(
        sort_keys + sum(to_float_array(table, name) for name in _POSITION_COLUMNS)
    ) & (flights >= 0)
    rows = np.flatnonzero(is_valid)
    rows = rows[np.lexsort((sort_keys[rows], flights[rows]))]
    return rows, np.searchsorted(flights[rows], np.arange(len(flight_ids) + 1))


def _read_plans(
    plans: pa.Table, flight_ids: pa.Array, states: Records, attributes: _AircraftAttributes
) -> tuple[Records, Ints]:
    """Return the waypoints of `plans` and their row indices, updating `states` and `attributes`."""
    rows, start_indices = _group_rows_by_flight(
        plans, flight_ids, to_float_array(plans, "sequence")
    )
    waypoints = np.zeros(len(rows), WAYPOINT)
    for name in _POSITION_COLUMNS:
        waypoints[name] = to_float_array(plans, name)[rows]
    states["first_point"], states["end_point"] = start_indices[:-1], start_indices[1:]
    flights = np.flatnonzero(np.diff(start_indices))
    times_s = waypoints["over_s"] = to_float_array(plans, "over_at")[rows]
    states["at_s"][flights] = times_s[start_indices[flights]]
    attributes.merge_rows(plans, flights, rows[start_indices[flights]])
    attributes.max_altitude_ft[flights] = np.maximum.reduceat(
        waypoints["altitude_ft"], start_indices[flights]
    )
    attributes.max_speed_kt = _estimate_cruise_speeds_kt(waypoints, times_s, start_indices)
    return waypoints, rows


@kernel
def _estimate_cruise_speeds_kt(waypoints: Records, times_s: Floats, start_indices: Ints) -> Floats:
    """Return each plan's mean speed, plus 10% to offset the slower climb and descent."""
    speeds_kt = np.empty(len(start_indices) - 1)
    for flight in range(len(speeds_kt)):
        length_nm = duration_s = 0.0
        for index in range(start_indices[flight] + 1, start_indices[flight + 1]):
            start, end = waypoints[index - 1], waypoints[index]
            length_nm += compute_course_and_distance(
                start.latitude_deg, start.longitude_deg, end.latitude_deg, end.longitude_deg
            )[1]
            duration_s += times_s[index] - times_s[index - 1]
        speeds_kt[flight] = 1.1 * length_nm / duration_s * S_PER_HOUR
    return speeds_kt


@kernel
def _find_history_starts(times_s: Floats, start_indices: Ints, history_s: float) -> Ints:
    """Return the index of each flight's earliest point within `history_s` of its last point.

    It is before the last point whenever the flight has more than one.
    """
    history_starts = start_indices[1:].copy()
    for flight in range(len(history_starts)):
        last_index = start_indices[flight + 1] - 1
        index = max(last_index - 1, start_indices[flight])
        while (
            index > start_indices[flight] and times_s[index - 1] >= times_s[last_index] - history_s
        ):
            index -= 1
        history_starts[flight] = index
    return history_starts
