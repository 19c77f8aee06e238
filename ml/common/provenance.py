"""The provenance of the tables that a job reads."""

from collections.abc import Sequence
from datetime import date

from warehouse.store.workspace import Workspace


def read_provenance(
    workspace: Workspace, *table_names: str, days: Sequence[date] | None = None
) -> set[str]:
    """Return the distinct `provenance` values in the tables `table_names`, on `days` if given."""
    condition = "true" if days is None else f"day in {[str(day) for day in days]}::date[]"
    query = " union all ".join(
        f"select distinct provenance::varchar from {name} where {condition}" for name in table_names
    )
    with workspace.connect() as connection:
        return {provenance for (provenance,) in connection.execute(query).fetchall() if provenance}
