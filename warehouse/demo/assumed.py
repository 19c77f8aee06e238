"""Loads generated rows through a temporary CSV file, like any other input."""

import csv
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from warehouse.readers.load import load_files
from warehouse.readers.report import LoadReport
from warehouse.store.workspace import Workspace


def load_assumed_rows(
    workspace: Workspace, kind: str, rows: Sequence[Mapping[str, object]]
) -> LoadReport:
    """Load `rows`, which are in the plain layout of `kind`, with the provenance `assumed`."""
    with tempfile.TemporaryDirectory() as scratch_directory:
        path = Path(scratch_directory, f"assumed_{kind}.csv")
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return load_files(workspace, kind, [path], provenance="assumed")
