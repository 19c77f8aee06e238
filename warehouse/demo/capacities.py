"""Invented capacities for the Swiss demo's open sectors, a little below their real peaks."""

from warehouse.demo.assumed import load_assumed_rows
from warehouse.readers.report import LoadReport
from warehouse.store.workspace import Workspace

WINDOWS = {"window_min": 60, "step_min": 20}
# The maximum entries in a window and the maximum occupancy.
COMBINED_LIMITS, LAYER_LIMITS = (45, 12), (30, 8)
COMBINED_SUFFIX = "1-6"
"""Ends the name of an open sector that combines all six layers."""


def load_assumed_capacities(workspace: Workspace) -> LoadReport:
    """Load an assumed capacity for each open sector of the loaded opening scheme."""
    with workspace.connect() as connection:
        names = connection.execute(
            "select distinct open_sector_id from raw.configurations order by all"
        ).fetchall()
    rows = []
    for (name,) in names:
        max_entries, max_occupancy = (
            COMBINED_LIMITS if name.endswith(COMBINED_SUFFIX) else LAYER_LIMITS
        )
        limits = {"max_entries": max_entries, "max_occupancy": max_occupancy}
        rows.append({"sector_id": name, "scenario": "assumed", **WINDOWS, **limits})
    return load_assumed_rows(workspace, "capacities", rows)
