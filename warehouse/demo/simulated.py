"""The simulated demo's data, which needs no download."""

from warehouse.readers.report import LoadReport
from warehouse.simulation.run import simulate_days
from warehouse.store.workspace import Workspace

CREDIT = "Every flight, sector and clearance in this demo is simulated; only the airports are real."
DAY_COUNT = 5
"""Enough for the jobs to train, validate and test on separate days."""


def load_simulated_days(workspace: Workspace) -> list[LoadReport]:
    """Simulate and load the demo's days, unless the workspace has simulated tracks already."""
    with workspace.create().connect() as connection:
        if connection.execute(
            "from raw.track_points where provenance = 'simulated' limit 1"
        ).fetchall():
            return []
    return simulate_days(workspace, DAY_COUNT).loads
