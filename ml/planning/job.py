"""The entry points of `sectorwise plan`."""

import logging
import math
from collections.abc import Iterator
from datetime import date

import pandas as pd

from ml.common.days import read_full_days
from ml.planning.day_plan import DayPlan
from ml.planning.evaluation import (
    compute_cost_metrics,
    compute_loss_metrics,
    compute_replay_metrics,
)
from ml.planning.losses import AFTER_STAGE, BEFORE_STAGE, POLICY_STAGE, check_separation
from ml.planning.policy import PolicyRollout
from ml.planning.replay import replay_plan
from ml.planning.search import resolve_losses
from ml.planning.tables import build_result_tables
from ml.reactions.controller import LearnedController, load_controller
from warehouse.errors import SectorwiseError
from warehouse.features.reactions.rules import rules_of
from warehouse.settings.planning import PlanningSettings
from warehouse.store.database import fetch_scalar
from warehouse.store.runs import JobResult
from warehouse.store.traffic import TrafficScenario, read_traffic_for_day
from warehouse.store.workspace import Workspace

DEMO_MAX_FLIGHT_HOURS = 600
CLEARANCE_LOG_QUERY = "select exists (from marts.controller_actions where source = 'logged')"

log = logging.getLogger(__name__)


def plan_day(
    workspace: Workspace,
    day: date,
    settings: PlanningSettings,
    seed: int = 0,
    max_flight_hours: float = math.inf,
) -> JobResult:
    """Plan the earliest `max_flight_hours` of `day`, and replay it with errors from `seed`."""
    scenario = read_scenario(workspace, day, settings, max_flight_hours)
    controller = _load_optional_controller(workspace) if settings.use_reactions else None
    plan, losses_by_stage = build_plan(workspace, scenario, controller, settings)
    if settings.replays:
        log.info("Replaying the plan with errors.")
    replays = replay_plan(plan, settings, workspace.settings.separation, seed)
    tables = build_result_tables(scenario, plan, losses_by_stage)
    flights = tables["planning_flights"]
    return JobResult(
        job="planning",
        command="plan",
        settings=settings,
        seed=seed,
        provenance=scenario.flight_provenance,
        data={
            "day": day,
            "flight_count": len(flights),
            "flight_count_by_basis": flights["basis"].value_counts().to_dict(),
            "max_flight_hours": max_flight_hours if max_flight_hours < math.inf else None,
            "reaction_model": controller and controller.parameters.model_name,
            "total_delay_s": float(flights["delay_s"].sum()),
        },
        metrics=[
            *compute_loss_metrics(tables["planning_conflicts"], list(losses_by_stage)),
            *compute_cost_metrics(flights),
            *compute_replay_metrics(replays, losses_by_stage[BEFORE_STAGE]),
        ],
        tables=tables,
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Yield a plan of the first `DEMO_MAX_FLIGHT_HOURS` of the last full day."""
    day, settings = read_full_days(workspace)[-1], workspace.settings.planning
    yield plan_day(workspace, day, settings, max_flight_hours=DEMO_MAX_FLIGHT_HOURS)


def read_scenario(
    workspace: Workspace, day: date, settings: PlanningSettings, max_flight_hours: float = math.inf
) -> TrafficScenario:
    """Read the flights of `day`, simplifying the tracks of unplanned flights as `settings` say."""
    return read_traffic_for_day(
        workspace,
        day,
        max_flight_hours=max_flight_hours,
        track_tolerance_nm=settings.track_tolerance_nm,
        track_tolerance_ft=settings.track_tolerance_ft,
    )


def build_plan(
    workspace: Workspace,
    scenario: TrafficScenario,
    controller: LearnedController | None,
    settings: PlanningSettings,
) -> tuple[DayPlan, dict[str, pd.DataFrame]]:
    """Apply the reactions of `controller`, if any, and then the search.

    Return the plan, and the losses of separation that the independent check finds at each stage.
    """
    separation = workspace.settings.separation
    plan = DayPlan(scenario.flights, settings, separation)

    def check_current_plan() -> pd.DataFrame:
        return check_separation(plan.trajectories.current, plan.step_s, separation)

    losses_by_stage = {BEFORE_STAGE: check_current_plan()}
    loss_count = len(losses_by_stage[BEFORE_STAGE])
    log.info("Predicted %d flights, with %d losses of separation.", len(plan.flights), loss_count)
    if controller:
        log.info("Applying the learned reactions.")
        with workspace.connect() as connection:
            has_clearance_log = fetch_scalar(connection, CLEARANCE_LOG_QUERY)
        rules = rules_of(workspace.settings)
        rollout = PolicyRollout(plan, controller, rules, has_clearance_log=has_clearance_log)
        rollout.apply_reactions()
        losses_by_stage[POLICY_STAGE] = check_current_plan()
    log.info("Searching for actions that resolve the remaining losses.")
    resolve_losses(plan)
    return plan, losses_by_stage | {AFTER_STAGE: check_current_plan()}


def _load_optional_controller(workspace: Workspace) -> LearnedController | None:
    """Return the latest learned controller, or None if none has been trained."""
    try:
        return load_controller(workspace)
    except SectorwiseError:
        return None
