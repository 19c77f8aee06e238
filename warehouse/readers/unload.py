"""Removes loads, leaving the workspace as if it had never had them."""

from collections import Counter
from collections.abc import Collection

from warehouse.errors import SectorwiseError
from warehouse.readers.duplicates import remove_and_reactivate
from warehouse.readers.history import write_row_counts
from warehouse.readers.layouts import LAYOUTS, UPDATE_ORDER
from warehouse.readers.versions import update_versions
from warehouse.store.database import transaction
from warehouse.store.workspace import Workspace


def remove_loads(workspace: Workspace, load_ids: Collection[int]) -> int:
    """Delete the loads `load_ids`, restore what they replaced, and return their valid row count."""
    if not load_ids:
        return 0
    with workspace.connect(write=True) as connection, transaction(connection):
        connection.execute(workspace.settings.resources.as_sql)
        row_counts = dict(
            connection.execute(
                "select load_id, row_count + coalesce(known_count, 0) from raw.loads"
            ).fetchall()
        )
        if unknown_ids := sorted(set(load_ids) - row_counts.keys()):
            raise SectorwiseError(
                f"There is no load {unknown_ids[0]}; `sectorwise unload` lists them."
            )
        tables = ["raw.loads", "raw.rejected_rows", "inactive.incomplete_records"]
        tables += [
            f"raw.{layout.schedule_table}" for layout in LAYOUTS.values() if layout.schedule_table
        ]
        for table in tables:
            connection.execute(f"delete from {table} where load_id in {list(load_ids)}")
        new_row_counts: Counter[int] = Counter()
        for layout in UPDATE_ORDER:
            new_row_counts.update(
                update_versions(connection, layout, min(load_ids), load_ids).new_row_counts
                if layout.version_key
                else remove_and_reactivate(connection, layout, load_ids)
            )
        write_row_counts(connection, min(load_ids), new_row_counts)
    return sum(row_counts[load_id] for load_id in set(load_ids))
