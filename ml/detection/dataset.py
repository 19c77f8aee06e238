"""Reads the records: potential conflicts, each with the scenario variables of its period."""

import ibis
import pandas as pd

from ml.common.sampling import sample_days, take_first_days
from ml.detection.scoring import RECORD_KEY
from ml.detection.variables import TARGET, VARIABLES
from warehouse.store.workspace import TableGetter, Workspace


def read_training_records(workspace: Workspace, max_records: int) -> pd.DataFrame:
    """Return all records, or about `max_records` from a sample of whole days."""
    with workspace.open_tables() as get_table:
        conflicts = sample_days(get_table("features.potential_conflicts"), max_records)
        return _join_scenario_variables(conflicts, get_table)


def read_unscored_records(workspace: Workspace, model_run_id: int) -> tuple[pd.DataFrame, bool]:
    """Return the first batch of records unscored by `model_run_id`, and whether more remain."""
    with workspace.open_tables() as get_table:
        scored = get_table("results.conflict_probabilities")
        scored = scored.filter(scored.model_run_id.coalesce(scored.run_id) == model_run_id)
        conflicts, has_more = take_first_days(
            get_table("features.potential_conflicts").anti_join(scored, RECORD_KEY)
        )
        return _join_scenario_variables(conflicts, get_table), has_more


def _join_scenario_variables(conflicts: ibis.Table, get_table: TableGetter) -> pd.DataFrame:
    """Return records in time order, with group numbers for the sector's `hour` and `period`."""
    input_names = [name for name in VARIABLES if name != TARGET]
    joined = conflicts.left_join(
        get_table("features.scenario_variables"), ["sector_id", "period_at"]
    )
    metadata_names = ["period_at", "routine_share", "label_source", "provenance"]
    selected = joined.select(
        *RECORD_KEY, *metadata_names, *input_names, **{TARGET: joined.is_detected}
    )
    records = selected.order_by("probed_at", *RECORD_KEY[:-1]).to_pyarrow().to_pandas()
    hours = records["period_at"].dt.floor("h")
    return records.astype(dict.fromkeys(VARIABLES, float)).assign(
        hour=records.groupby(["sector_id", hours]).ngroup(),
        period=records.groupby(["sector_id", "period_at"]).ngroup(),
    )
