"""Synthetic traffic for resolution tests: planned flights that cross near one point."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.case import ResolutionCase, TargetHotspot
from ml.resolution.changes import predict_changes
from ml.resolution.config import build_resolution_config
from tests.support.hotspots import HOTSPOT_PARAMETERS
from tests.support.traffic import move_position
from warehouse.core.epoch import to_epoch_s
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.trajectories import TimeWindow, TrajectorySet
from warehouse.settings import Settings

ISSUED_AT, CROSSING = datetime(2024, 5, 1, 12), (47.0, 8.0)
SPEED_NM_PER_MIN = 7.5


def make_crossing_plan(flight_id, bearing_deg, flight_level, position=CROSSING, arrival_min=20):
    """Return a plan from `bearing_deg` that passes `position` `arrival_min` after `ISSUED_AT`.

    Its next waypoint, 60 NM further on, is offset 15 NM to the side.
    """
    distances_nm = [*np.linspace(SPEED_NM_PER_MIN * arrival_min, 0, 4), -60, -120, -500]
    positions = [move_position(position, bearing_deg, distance_nm) for distance_nm in distances_nm]
    positions[4] = move_position(positions[4], bearing_deg + 90, 15)
    elapsed_min = (distances_nm[0] - np.array(distances_nm)) / SPEED_NM_PER_MIN
    return pd.DataFrame(positions, columns=["latitude_deg", "longitude_deg"]).assign(
        flight_id=flight_id,
        aircraft_type="A320",
        sequence=range(len(positions)),
        altitude_ft=100.0 * flight_level,
        over_at=[ISSUED_AT + timedelta(minutes=minutes) for minutes in elapsed_min],
    )


def make_baseline(plans):
    """Return the baseline of `plans` over 100 steps from `ISSUED_AT`."""
    flights = TrajectoryPredictor().prepare(pa.Table.from_pandas(pd.concat(plans)))
    window = TimeWindow(to_epoch_s(ISSUED_AT), 100)
    trajectories = TrajectorySet(flights.states, flights.scene, HOTSPOT_PARAMETERS.step_s, window)
    return HotspotBaseline(trajectories, HOTSPOT_PARAMETERS)


def make_three_flight_baseline(*extra_plans):
    """Return flights 0, 1 and 2 crossing at FL340, 350 and 360; only 1 neighbours both others."""
    plans = [make_crossing_plan(f"A{i}", 120 * i, 340 + 10 * i) for i in range(3)]
    return make_baseline([*plans, *extra_plans])


def make_random_baseline(seed, flight_count=45, centre=CROSSING):
    """Return `flight_count` flights that pass within 50 NM of `centre` at FL310 to 380."""
    rng = np.random.default_rng(seed)
    return make_baseline(
        make_crossing_plan(
            f"F{index:02d}",
            rng.uniform(0, 360),
            10 * rng.integers(31, 39),
            move_position(centre, rng.uniform(0, 360), rng.uniform(0, 50)),
            rng.uniform(12, 28),
        )
        for index in range(flight_count)
    )


def make_cases(baseline, **resolution_settings):
    """Return a case for each hotspot of `baseline` that starts more than five minutes ahead."""
    settings = Settings().apply_overrides({"resolution": resolution_settings})
    config, index, cases = build_resolution_config(settings), baseline.index, []
    for hotspot, is_member in enumerate(index.hotspot_membership):
        flights = np.flatnonzero(is_member)
        first_step = int((index.hotspot_indices == hotspot).any(axis=0).argmax())
        if first_step > 10:
            target = TargetHotspot(flights, np.full(len(flights), first_step), first_step, 75.0)
            cases.append(ResolutionCase(baseline, target, config))
    return cases


def evaluate_clearances(case, *clearances):
    """Return the trial of exactly these `clearances` on `case`."""
    return case.evaluate_changes(predict_changes(case.baseline, clearances))
