"""Reads what happened after a scenario's issue time. Only for residuals and verification."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ml.hotspots.scenario import ForecastScenario
from warehouse.core.epoch import from_epoch_s
from warehouse.core.jit import Floats
from warehouse.features.hotspots.matching import HotspotEvents, build_events
from warehouse.store.database import fetch_scalar
from warehouse.store.workspace import Workspace

FLIGHT_INDICES_SQL = """
    create temp table flight_indices as
    with seen as (
        select flight, tracklets.flight_id
        from identities
        asof inner join intermediate.int_flight_tracklets as tracklets
            on identities.aircraft_id = tracklets.aircraft_id and seen_at >= first_report_at
    ),

    unseen as (
        select flight, tracked_flight_id as flight_id
        from identities inner join marts.flight_plans as plans on plan_flight_id = plans.flight_id
        where seen_at is null and tracked_flight_id is not null
    )

    select flight_id, min(flight) as flight from (from seen union all from unseen) group by 1
"""
FLOWN_POINTS_QUERY = """
    select
        flight, ((epoch(sampled_at) - {start_s}) / {step_s})::bigint as step,
        latitude_deg, longitude_deg, altitude_ft
    from marts.resampled_points inner join flight_indices using (flight_id)
    where sampled_at between '{start_at}' and '{end_at}'
"""
TRACKED_DURATION_QUERY = """
    select coalesce(epoch(max(sampled_at)) - {start_s}, 0) from marts.resampled_points
    where sampled_at between '{start_at}' and '{end_at}'
"""
HOTSPOT_MEMBERS_QUERY = """
    with members as (
        select hotspot_id, snapshot_at, sector_id, unnest(flight_ids) as flight_id
        from features.hotspot_snapshots
        where snapshot_at between '{start_at}' and '{end_at}'
    )

    select
        dense_rank() over (order by hotspot_id) - 1 as hotspot,
        epoch(min(snapshot_at) over hotspots) - {start_s} as starts_s,
        count(sector_id) over hotspots > 0 as is_in_sector,
        -- Flights that are missing from the scenario are indexed after its own.
        coalesce(flight, {flight_count} + dense_rank() over (order by flight_id)) as flight
    from members left join flight_indices using (flight_id)
    window hotspots as (partition by hotspot_id)
"""


class GroundTruth(NamedTuple):
    """Flown tracks and observed hotspots, on a scenario's grid and with its flight indices."""

    flown: Floats
    """By flight and step: latitude, longitude and altitude."""
    events: HotspotEvents
    is_in_sector: np.ndarray
    """By event."""
    tracked_s: float
    """The time from the scenario's start to the last tracked sample within its span."""


def read_ground_truth(workspace: Workspace, scenario: ForecastScenario) -> GroundTruth:
    """Read the tracks and hotspots that were observed during the span of `scenario`."""
    start_s, step_s = scenario.context.start_s, scenario.context.parameters.step_s
    flight_count = len(scenario.identities)
    parameters = {
        "start_s": start_s,
        "step_s": step_s,
        "start_at": from_epoch_s(start_s),
        "end_at": from_epoch_s(start_s + step_s * (scenario.step_count - 1)),
        "flight_count": flight_count,
    }
    identities = scenario.identities.append_column("flight", pa.array(np.arange(flight_count)))
    with workspace.connect() as connection:
        connection.register("identities", identities)
        connection.execute(FLIGHT_INDICES_SQL)
        points = connection.execute(FLOWN_POINTS_QUERY.format(**parameters)).fetchnumpy()
        tracked_s = fetch_scalar(connection, TRACKED_DURATION_QUERY.format(**parameters))
        members = connection.execute(HOTSPOT_MEMBERS_QUERY.format(**parameters)).fetchnumpy()

    flown = np.full((flight_count, scenario.step_count, 3), np.nan)
    flights, steps, *coordinates = points.values()
    flown[flights, steps] = np.column_stack(coordinates)
    _, first_rows = np.unique(members["hotspot"], return_index=True)
    events = build_events(
        members["starts_s"][first_rows],
        members["hotspot"],
        members["flight"],
        flight_count=int(members["flight"].max(initial=flight_count)) + 1,
    )
    return GroundTruth(flown, events, members["is_in_sector"][first_rows], tracked_s)
