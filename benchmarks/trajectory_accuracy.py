"""Benchmark of the predictor's errors on real flights. Requires SECTORWISE_TEST_DATA.

python -m benchmarks.trajectory_accuracy
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyproj import Geod

from apps.cli.shared import print_table, print_text
from benchmarks.timing import get_real_data_directory
from warehouse.build.builder import build_workspace
from warehouse.core.arrays import to_float_array
from warehouse.core.prediction.predictor import Flights, TrajectoryPredictor
from warehouse.core.prediction.state import (
    ALTITUDE,
    FUEL,
    GROUNDSPEED,
    SAMPLE_COLUMNS,
    VERTICAL_RATE,
)
from warehouse.core.units import M_PER_NM, MPS_PER_KT, S_PER_DAY
from warehouse.readers.load import load_files
from warehouse.settings.prediction import PredictionSettings
from warehouse.store.workspace import Workspace

WGS84 = Geod(ellps="WGS84")
LOOK_AHEADS_MIN = (2, 5, 10, 15, 20)
START_INTERVAL_S = 60
STILL_AIR = PredictionSettings(wind_from_plan_times=False)
PLAN_REVISIONS_SQL = """
    select points.*, revisions.valid_from, revisions.valid_to
    from intermediate.int_plan_revisions as revisions
    inner join marts.plan_points as points
        on revisions.plan_flight_id = points.flight_id and revisions.version = points.version
        and revisions.known_at is not distinct from points.known_at
    where revisions.valid_from is not null
"""


def fetch_table(workspace: Workspace, sql: str) -> pa.Table:
    """Return the result of `sql` as an Arrow table."""
    with workspace.connect() as connection:
        return connection.sql(sql).to_arrow_table()


def read_airborne_profiles(workspace: Workspace, version: str) -> pa.Table:
    """Return the profiles of `version` from their second point.

    On long-haul profiles the first leg includes up to 50 minutes on the ground.
    """
    return fetch_table(
        workspace,
        f"""
        select distinct on (flight_id, sequence) * from raw.plan_points
        where version = '{version}' and sequence > 1 order by flight_id, sequence
        """,
    )


def compute_flight_time_errors(workspace: Workspace) -> pd.DataFrame:
    """Return each method's error as a percentage of the flown time, which no method reads."""
    filed, flown = (read_airborne_profiles(workspace, version) for version in ("filed", "flown"))

    def compute_listed_durations_s(profiles: pa.Table) -> pd.Series:
        times_s = pd.Series(to_float_array(profiles, "over_at")).groupby(
            profiles["flight_id"].to_numpy()
        )
        return times_s.last() - times_s.first()

    def predict_durations_s(flights: Flights) -> np.ndarray:
        states = flights.states
        final_states = flights.predict(states["at_s"].max() + S_PER_DAY, 0).final_states
        return final_states["ended_s"] - states["at_s"]

    flown_s = compute_listed_durations_s(flown)
    estimates_s = {
        "Filed plan": predict_durations_s(TrajectoryPredictor().prepare(filed)),
        "Filed plan, still air": predict_durations_s(TrajectoryPredictor(STILL_AIR).prepare(filed)),
        "Flown route, still air": predict_durations_s(
            TrajectoryPredictor(STILL_AIR).prepare(flown)
        ),
        "Plan's own times": compute_listed_durations_s(filed),
    }
    labels = flown.to_pandas().groupby("flight_id")[["origin", "destination", "aircraft_type"]]
    errors = {name: 100 * (estimate_s / flown_s - 1) for name, estimate_s in estimates_s.items()}
    return labels.first().assign(flown_min=flown_s / 60, **errors)


def compute_fuel_errors(workspace: Workspace) -> pd.Series:
    """Return each jet's percentage fuel error against OpenAP along the same trajectory."""
    from openap import FuelFlow

    flights = TrajectoryPredictor(STILL_AIR).prepare(read_airborne_profiles(workspace, "flown"))
    flights.states["at_s"] = 0
    errors = {}
    for flight_id, state, samples in zip(
        flights.flight_ids, flights.states, flights.predict(0, S_PER_DAY).samples, strict=True
    ):
        aircraft, samples = flights.scene.aircraft[state["aircraft"]], samples[samples[:, 0] < 99]
        if aircraft["is_jet"]:
            flows_kg_s = FuelFlow(str(aircraft["designator"]), use_synonym=True).enroute(
                mass=np.maximum(state["mass_kg"] - samples[:-1, FUEL], aircraft["empty_mass_kg"]),
                tas=samples[1:, GROUNDSPEED],
                alt=samples[1:, ALTITUDE],
                vs=samples[1:, VERTICAL_RATE],
                acc=np.diff(samples[:, GROUNDSPEED]) * MPS_PER_KT / 10,
            )
            errors[flight_id.as_py()] = 100 * (samples[-1, FUEL] / (10 * flows_kg_s.sum()) - 1)
    return pd.Series(errors)


def compute_look_ahead_errors(workspace: Workspace, *, uses_plans: bool) -> pd.DataFrame:
    """Return the position errors from one point per minute, using the plan then in force."""
    points = fetch_table(
        workspace,
        """
        select points.*, aircraft_type, plan_flight_id from marts.track_points as points
        join marts.flights using (flight_id) order by flight_id, recorded_at
        """,
    ).to_pandas()
    plans = fetch_table(workspace, PLAN_REVISIONS_SQL).to_pandas()
    rows: list[dict[str, float]] = []
    for flight_id, track in points.groupby("flight_id"):
        flight_plans = plans[plans["flight_id"] == track["plan_flight_id"].iloc[0]]
        rows += _iterate_track_errors(
            track, flight_plans.assign(flight_id=flight_id) if uses_plans else flight_plans[:0]
        )
    return pd.DataFrame(rows)


def _iterate_track_errors(track: pd.DataFrame, plans: pd.DataFrame) -> Iterator[dict[str, float]]:
    """Yield the predictor's and dead reckoning's errors for each start point and look-ahead."""
    points, predictor = pa.Table.from_pandas(track), TrajectoryPredictor()
    times_s = to_float_array(points, "recorded_at")
    for row in np.unique(times_s // START_INTERVAL_S, return_index=True)[1][1:]:
        point, now_s = track.iloc[row], times_s[row]
        if now_s + 60 * LOOK_AHEADS_MIN[0] > times_s[-1]:
            return
        recorded_at = point["recorded_at"]
        is_in_force = (plans["valid_from"] <= recorded_at) & (recorded_at < plans["valid_to"])
        active_plan = pa.Table.from_pandas(plans[is_in_force])
        flights = predictor.prepare(active_plan if len(active_plan) else None, points, now_s)
        predicted = flights.predict(now_s, 60 * LOOK_AHEADS_MIN[-1], 60)
        final_state = predicted.final_states[0]
        for minutes in LOOK_AHEADS_MIN:
            if now_s + 60 * minutes > times_s[-1]:
                break
            *truth, true_ft = (
                np.interp(now_s + 60 * minutes, times_s, track[name])
                for name in ("longitude_deg", "latitude_deg", "altitude_ft")
            )
            latitude, longitude, altitude_ft = predicted.samples[0, minutes, :3]
            if np.isnan(latitude):  # predicted to have landed
                latitude, longitude, altitude_ft = final_state[list(SAMPLE_COLUMNS[:3])].tolist()
            flown_m = point["groundspeed_kt"] * MPS_PER_KT * 60 * minutes
            dead_reckoning = WGS84.fwd(
                point["longitude_deg"], point["latitude_deg"], point["track_deg"], flown_m
            )
            dead_reckoning_ft = np.clip(
                point["altitude_ft"] + point["vertical_rate_fpm"] * minutes, 0, 41_000
            )
            yield {
                "minutes": minutes,
                "Predictor (NM)": WGS84.inv(longitude, latitude, *truth)[2] / M_PER_NM,
                "Dead reckoning (NM)": WGS84.inv(*dead_reckoning[:2], *truth)[2] / M_PER_NM,
                "Predictor (ft)": abs(altitude_ft - true_ft),
                "Dead reckoning (ft)": abs(dead_reckoning_ft - true_ft),
            }


def print_frame(title: str, frame: pd.DataFrame) -> None:
    """Print `frame` under `title`, rounded to two decimals."""
    print_text(f"\n{title}")
    rows = frame.round(2).reset_index()
    print_table(list(map(str, rows.columns)), rows.itertuples(index=False))


def main() -> None:
    """Print the flight time, fuel and position errors."""
    data_directory = get_real_data_directory()
    with tempfile.TemporaryDirectory() as temporary_directory:
        profiles, radar = (
            Workspace(Path(temporary_directory, "profiles")),
            Workspace(Path(temporary_directory, "radar")),
        )
        load_files(profiles, "plans", [data_directory / "formats/*.ALL_FT+"])
        time_errors = compute_flight_time_errors(profiles)
        print_frame(
            "ALL_FT+: error in flight time (%)",
            time_errors.assign(fuel=compute_fuel_errors(profiles)),
        )
        absolute_errors = time_errors.iloc[:, 4:].abs()
        summary = absolute_errors.agg(["median", "mean", "max"])
        print_frame(
            "Absolute errors",
            pd.concat([summary, (absolute_errors <= 5).sum().to_frame("within 5%").T]),
        )

        load_files(radar, "tracks", [data_directory / "scat"])
        build_workspace(radar, quiet=True)
        for title, uses_plans in (("with plans", True), ("with no plan", False)):
            errors = compute_look_ahead_errors(radar, uses_plans=uses_plans).groupby("minutes")
            print_frame(f"SCAT {title}: median error", errors.median().assign(cases=errors.size()))
            print_frame(f"SCAT {title}: mean error", errors.mean())


if __name__ == "__main__":
    main()
