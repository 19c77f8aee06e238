"""Converts a finished plan to the rows of the `results.planning_*` tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ml.planning.actions import (
    ClearanceAction,
    DelayAction,
    PlanningAction,
    count_instructions,
)
from ml.planning.day_plan import DayPlan
from ml.planning.losses import (
    AFTER_STAGE,
    BEFORE_STAGE,
    PAIR_COLUMNS,
    POSITION_COLUMNS,
    is_pair_in,
    tabulate_samples,
)
from warehouse.core.arrays import to_timestamp_array
from warehouse.core.clearances import CLEARANCE_KIND_NAMES, Clearance, ClearanceKind
from warehouse.core.phraseology import format_clearance, format_position, format_release
from warehouse.core.prediction.state import ALTITUDE, SAMPLE_COLUMNS
from warehouse.core.sectors import Airspace, get_sector_indices, locate_volumes
from warehouse.core.trajectories import Trajectory
from warehouse.core.units import S_PER_MIN
from warehouse.store.traffic import TrafficScenario


def build_result_tables(
    scenario: TrafficScenario, plan: DayPlan, losses_by_stage: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Return the rows of each planning table, by table name."""
    identities = scenario.identities.select(["flight_id", "callsign", "version"]).to_pandas()
    flight_ids = identities["flight_id"].to_numpy()
    action_rows = _generate_action_rows(plan, identities, scenario.list_waypoint_names())
    tables = {
        "planning_flights": _tabulate_flights(plan, identities),
        "planning_points": _tabulate_points(plan, flight_ids),
        "planning_actions": pd.DataFrame(action_rows),
        "planning_conflicts": _tabulate_losses(losses_by_stage, flight_ids, scenario.airspace),
    }
    return {name: _convert_timestamps(rows) for name, rows in tables.items()}


def _tabulate_flights(plan: DayPlan, identities: pd.DataFrame) -> pd.DataFrame:
    delays_s = np.array([flight.trajectory.delay_s for flight in plan.flights])
    durations_s = np.array([flight.duration_s for flight in plan.flights])
    fuel_kg = np.array([flight.fuel_kg for flight in plan.flights])
    return identities[["flight_id", "callsign"]].assign(
        basis=identities["version"].fillna("track"),
        action_count=[count_instructions(flight.actions) for flight in plan.flights],
        starts_at=plan.trajectories.states["at_s"] + delays_s,
        delay_s=delays_s,
        duration_s=durations_s,
        added_s=durations_s - [baseline.duration_s for baseline in plan.baselines],
        fuel_kg=fuel_kg,
        added_fuel_kg=fuel_kg - [baseline.fuel_kg for baseline in plan.baselines],
    )


def _tabulate_points(plan: DayPlan, flight_ids: np.ndarray) -> pd.DataFrame:
    """Return the planned samples of every flight, and the baseline samples of changed flights."""
    planned = [flight.trajectory for flight in plan.flights]
    replaced = [
        plan.baselines[flight.flight_index].trajectory for flight in plan.flights if flight.actions
    ]
    samples = tabulate_samples([*planned, *replaced], plan.step_s)
    is_baseline = np.arange(len(samples)) >= sum(len(trajectory.path) for trajectory in planned)
    return samples[list(SAMPLE_COLUMNS[:-2])].assign(
        stage=pd.Categorical.from_codes(is_baseline.astype(int), [AFTER_STAGE, BEFORE_STAGE]),
        flight_id=pd.Categorical.from_codes(samples["flight"], flight_ids),
        predicted_at=samples["at_s"],
    )


def _generate_action_rows(
    plan: DayPlan, identities: pd.DataFrame, waypoint_names: Sequence[str | None]
) -> Iterator[dict[str, Any]]:
    """Yield the rows of `results.planning_actions`, by flight and issue time."""
    flight_ids, callsigns = identities["flight_id"].tolist(), identities["callsign"].tolist()
    for flight_index, flight in enumerate(plan.flights):
        trajectory = flight.trajectory
        for action in sorted(flight.actions, key=_get_issue_step):
            if isinstance(action, DelayAction):
                columns = _build_delay_columns(plan, trajectory)
            else:
                columns = _build_clearance_columns(plan, trajectory, action, waypoint_names)
            cause, sample = action.cause, trajectory.path[_get_issue_step(action)]
            yield {
                "flight_id": flight_ids[flight_index],
                "callsign": callsigns[flight_index],
                "source": cause.source,
                **columns,
                "cause_flight_id": flight_ids[cause.intruder],
                "cause_callsign": callsigns[cause.intruder],
                "cause_at": round(cause.closest_s),
                "cause_lateral_nm": cause.lateral_nm,
                "probability": cause.probability,
                **dict(zip(POSITION_COLUMNS, sample, strict=False)),
            }


def _get_issue_step(action: PlanningAction) -> int:
    return 0 if isinstance(action, DelayAction) else int(action.clearance.issue_step)


def _build_delay_columns(plan: DayPlan, trajectory: Trajectory) -> dict[str, Any]:
    return {
        "kind": "delay",
        "issue_at": plan.trajectories.states["at_s"][trajectory.flight],
        "phrase": f"DELAY DEPARTURE BY {trajectory.delay_s / S_PER_MIN:g} MIN",
        "release_at": math.nan,
        "release_phrase": None,
    }


def _build_clearance_columns(
    plan: DayPlan,
    trajectory: Trajectory,
    action: ClearanceAction,
    waypoint_names: Sequence[str | None],
) -> dict[str, Any]:
    clearance, release_s, release_phrase = action.clearance, math.nan, None
    if _is_released(trajectory, clearance):
        release_s = (trajectory.first_step + clearance.release_step) * plan.step_s
        release_phrase = format_release(clearance, trajectory.path[int(clearance.release_step) :])
    return {
        "kind": CLEARANCE_KIND_NAMES[clearance.kind],
        "issue_at": (trajectory.first_step + _get_issue_step(action)) * plan.step_s,
        "phrase": _format_instruction(plan, trajectory, action, waypoint_names),
        "release_at": release_s,
        "release_phrase": release_phrase,
    }


def _is_released(trajectory: Trajectory, clearance: Clearance) -> bool:
    """Return False if `clearance` lasts until the flight ends or a later one supersedes it."""
    is_superseded = any(
        later.kind == clearance.kind
        and clearance.issue_step < later.issue_step <= clearance.release_step
        for later in trajectory.clearances
    )
    return clearance.release_step < len(trajectory.path) and not is_superseded


def _format_instruction(
    plan: DayPlan,
    trajectory: Trajectory,
    action: ClearanceAction,
    waypoint_names: Sequence[str | None],
) -> str:
    clearance, waypoint_name = action.clearance, ""
    if clearance.kind == ClearanceKind.DIRECT:
        waypoint = plan.trajectories.scene.waypoints[int(clearance.value)]
        position = format_position(waypoint["latitude_deg"], waypoint["longitude_deg"])
        waypoint_name = waypoint_names[int(clearance.value)] or position
    baseline_path = plan.baselines[trajectory.flight].trajectory.path
    closest_step = int(action.cause.closest_s // plan.step_s) - trajectory.first_step
    baseline_ft = baseline_path[np.clip(closest_step, 0, len(baseline_path) - 1), ALTITUDE]
    sample = trajectory.path[int(clearance.issue_step)]
    return format_clearance(clearance, sample, clearance.value - baseline_ft, waypoint_name)


def _tabulate_losses(
    losses_by_stage: Mapping[str, pd.DataFrame], flight_ids: np.ndarray, airspace: Airspace
) -> pd.DataFrame:
    rows = pd.concat(
        [
            losses.assign(stage=stage, is_new=~is_pair_in(losses, losses_by_stage[BEFORE_STAGE]))
            for stage, losses in losses_by_stage.items()
        ],
        ignore_index=True,
    )
    positions = np.array(rows[POSITION_COLUMNS], float, order="C")
    volume_indices = locate_volumes(
        airspace.volumes, positions, np.array(rows["loss_started_s"], float)
    )
    return (
        rows.drop(columns=PAIR_COLUMNS)
        .assign(
            **{f"{name}_id": flight_ids[rows[name]] for name in PAIR_COLUMNS},
            sector_id=airspace.sector_ids[get_sector_indices(airspace.volumes, volume_indices)],
        )
        .rename(columns=lambda name: name[:-2] + "_at" if name.endswith("_s") else name)
    )


def _convert_timestamps(rows: pd.DataFrame) -> pd.DataFrame:
    """Convert each `_at` column of `rows` from epoch seconds to timestamps."""
    return rows.assign(
        **{
            name: to_timestamp_array(rows[name].to_numpy(float)).to_numpy(zero_copy_only=False)
            for name in rows
            if name.endswith("_at")
        }
    )
