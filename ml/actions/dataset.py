"""Reads the sector visits that the models train on and score."""

import ibis
import pandas as pd

from ml.common.sampling import take_first_days
from warehouse.store.workspace import TableGetter, Workspace

VISIT_KEY = ["flight_id", "sector_id", "entered_at"]


def read_training_visits(workspace: Workspace, max_visits: int, seed: int) -> pd.DataFrame:
    """Return all usable visits, or about `max_visits` from a seeded sample of whole flights."""
    with workspace.open_tables() as get_table:
        visits = get_table("features.entry_exit_actions")
        visit_count = visits.count().execute()
        if visit_count > max_visits:
            flight_hash = (visits.flight_id + str(seed)).hash().abs() % visit_count
            visits = visits.filter(flight_hash < max_visits)
        return _join_context(visits, get_table)


def read_unscored_visits(workspace: Workspace, model_run_id: int) -> tuple[pd.DataFrame, bool]:
    """Return the first batch of visits unscored by `model_run_id`, and whether more remain."""
    with workspace.open_tables() as get_table:
        scored = get_table("results.action_predictions")
        scored = scored.filter(scored.model_run_id.coalesce(scored.run_id) == model_run_id)
        visits, has_more = take_first_days(
            get_table("features.entry_exit_actions").anti_join(scored, VISIT_KEY)
        )
        return _join_context(visits, get_table), has_more


def read_waypoints(workspace: Workspace, visits: pd.DataFrame) -> pd.DataFrame:
    """Return the published waypoints of the plans of the flights in `visits`.

    Each row has the tracked flight's `flight_id`, and the half-open period from `valid_from` to
    `valid_to` in which its plan revision is in force.
    """
    with workspace.open_tables() as get_table:
        flights = get_table("marts.flights").select("flight_id", "plan_flight_id")
        flights = flights.semi_join(ibis.memtable(visits[["flight_id"]]), "flight_id")
        revisions = get_table("intermediate.int_plan_revisions")
        revisions = revisions.filter(revisions.valid_from.notnull())
        points = get_table("marts.plan_points").rename(plan_flight_id="flight_id")
        points = points.filter(points.waypoint.re_search("^[A-Z]"))
        revision_points = points.inner_join(
            revisions,
            ["plan_flight_id", "version", points.known_at.identical_to(revisions.known_at)],
        ).select(
            *("plan_flight_id", "valid_from", "valid_to", "sequence"),
            *("waypoint", "latitude_deg", "longitude_deg"),
        )
        return (
            revision_points.inner_join(flights, "plan_flight_id").drop("plan_flight_id").execute()
        )


def _join_context(visits: ibis.Table, get_table: TableGetter) -> pd.DataFrame:
    """Return `visits` with their history, surroundings and wind features, in order of entry."""
    for name in ("entry_histories", "entry_surroundings", "entry_winds"):
        visits = visits.inner_join(get_table(f"features.{name}").drop("day"), VISIT_KEY)
    return visits.order_by("entered_at", "flight_id", "sector_id").execute()
