"""Reads observed hotspot snapshots, for calibration and scoring."""

from datetime import datetime
from typing import TYPE_CHECKING

import pandas as pd

from ml.common.sampling import sample_days, take_first_days
from warehouse.features.hotspots.metrics import METRIC_NAMES
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    import ibis

MAX_REFERENCE_SNAPSHOTS = 50_000
SNAPSHOT_COLUMNS = ("day", "hotspot_id", "snapshot_at", "sector_id", "unit", *METRIC_NAMES)
# A snapshot's metrics depend on its flights' whole sector visits, so those flights must have ended.
SNAPSHOTS_AS_OF_QUERY = f"""
    with incomplete as (
        select hotspot_id
        from (
            select hotspot_id, unnest(flight_ids) as flight_id from features.hotspot_snapshots
            where snapshot_at between $until - interval 1 day and $until
        )
        semi join (from marts.flights where last_seen_at > $until) using (flight_id)
    )

    select {", ".join(SNAPSHOT_COLUMNS)}
    from features.hotspot_snapshots anti join incomplete using (hotspot_id)
    where snapshot_at <= $until
    order by snapshot_at desc, hotspot_id
    limit {MAX_REFERENCE_SNAPSHOTS}
"""


def read_snapshots(workspace: Workspace) -> pd.DataFrame:
    """Read all observed snapshots, or a sample of days beyond `complexity.max_snapshots`."""
    max_rows = workspace.settings.complexity.max_snapshots
    with workspace.open_tables() as get_table:
        return _fetch_sorted(sample_days(get_table("features.hotspot_snapshots"), max_rows))


def read_unscored_snapshots(workspace: Workspace, model_run_id: int) -> tuple[pd.DataFrame, bool]:
    """Read the first batch of hotspots unscored by `model_run_id`, and whether more remain."""
    with workspace.open_tables() as get_table:
        snapshots = get_table("features.hotspot_snapshots").select(*SNAPSHOT_COLUMNS)
        scores = get_table("results.hotspot_snapshot_scores")
        scores = scores.filter(scores.model_run_id.fill_null(scores.run_id) == model_run_id)
        unscored = snapshots.anti_join(scores, ["hotspot_id", "snapshot_at"])
        batch, has_more = take_first_days(snapshots.semi_join(unscored.view(), "hotspot_id"))
        return _fetch_sorted(batch), has_more


def read_snapshots_as_of(workspace: Workspace, until: datetime) -> pd.DataFrame:
    """Read the latest snapshots that depend on no report recorded after `until`."""
    with workspace.connect() as connection:
        return connection.execute(SNAPSHOTS_AS_OF_QUERY, {"until": until}).df()


def _fetch_sorted(snapshots: ibis.Table) -> pd.DataFrame:
    ordered = snapshots.select(*SNAPSHOT_COLUMNS).order_by("snapshot_at", "hotspot_id")
    return pd.DataFrame(ordered.to_pandas())
