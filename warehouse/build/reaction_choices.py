"""`meta.reaction_choices`: the days and sectors that `features.reaction_states` is built for."""

import hashlib
from collections.abc import Sequence
from datetime import date

from warehouse.build.state import write_day_digests
from warehouse.store.database import Connection, quote_literal

CHOICES_TABLE = "meta.reaction_choices"


def read_choice_days(connection: Connection) -> list[date]:
    """Return the days that have at least one selected sector, in ascending order."""
    rows = connection.execute(f"select distinct day from {CHOICES_TABLE} order by day").fetchall()
    return [day for (day,) in rows]


def write_choices(
    connection: Connection, days: Sequence[date], sector_ids: Sequence[str | None]
) -> None:
    """Replace the selection of each of `days` with `sector_ids`, in which None means all sectors.

    An empty `sector_ids` deselects the days. The table is a build input with a digest per day,
    so a change invalidates only those days of the models that read it.
    """
    digest = hashlib.sha256(repr(list(sector_ids)).encode()).hexdigest()[:16]
    digest_sql = quote_literal(digest) if sector_ids else "null"
    for day in days:
        connection.execute(f"delete from {CHOICES_TABLE} where day = ?", [day])
        if sector_ids:
            connection.execute(
                f"insert into {CHOICES_TABLE} select ?, unnest(?)", [day, sector_ids]
            )
        digests_query = f"select date '{day}' as day, {digest_sql} as digest"
        write_day_digests(connection, CHOICES_TABLE, digests_query)
