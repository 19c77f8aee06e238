"""Replays a plan with random errors in each flight's start time and airspeed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.planning.day_plan import DayPlan
from ml.planning.losses import check_separation
from warehouse.core.clearances import ClearanceKind
from warehouse.core.trajectories import Trajectory
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.separation import SeparationSettings


class ReplayLosses(NamedTuple):
    """The losses of separation without and with the plan, under the same errors."""

    unplanned: pd.DataFrame
    planned: pd.DataFrame


def replay_plan(
    plan: DayPlan, settings: PlanningSettings, separation: SeparationSettings, seed: int
) -> list[ReplayLosses]:
    """Return the losses of `settings.replays` replays, with the errors that `settings` gives."""
    rng, flight_count, replays = np.random.default_rng(seed), len(plan.flights), []
    for _ in range(settings.replays):
        timing_errors_s = rng.normal(0, settings.timing_error_s, flight_count)
        speed_factors = rng.normal(1, settings.speed_error, flight_count)
        unplanned, planned = [], []
        for baseline, flight, *errors in zip(
            plan.baselines, plan.flights, timing_errors_s, speed_factors, strict=True
        ):
            trajectory = _perturb_trajectory(plan, baseline.trajectory, *errors)
            unplanned.append(trajectory)
            if flight.actions:
                trajectory = _perturb_trajectory(plan, flight.trajectory, *errors)
            planned.append(trajectory)
        replays.append(
            ReplayLosses(
                check_separation(unplanned, plan.step_s, separation),
                check_separation(planned, plan.step_s, separation),
            )
        )
    return replays


def _perturb_trajectory(
    plan: DayPlan, trajectory: Trajectory, timing_error_s: float, speed_factor: float
) -> Trajectory:
    """Predict `trajectory` again with a shifted start and a scaled airspeed.

    Clearances keep their times relative to the start, and `speed_factor` scales cleared speeds too.
    """
    clearances = [
        clearance._replace(value=clearance.value * speed_factor)
        if clearance.kind == ClearanceKind.SPEED
        else clearance
        for clearance in trajectory.clearances
    ]
    return plan.trajectories.predict_alternative(
        trajectory.flight,
        clearances,
        delay_s=trajectory.delay_s + timing_error_s,
        speed_factor=speed_factor,
    )
