"""Queries over every valid row that a load gave, in force or not.

Each such row is in `raw.TABLE` while it is in force and in `inactive.TABLE` otherwise. Loading
deletes no row; it only moves rows between the two.
"""

from collections.abc import Iterable, Mapping

from warehouse.readers.layouts import InputLayout
from warehouse.store.database import Connection


def list_value_columns(connection: Connection, table: str) -> list[str]:
    """Return the columns of the raw `table` other than `load_id`."""
    return [name for name in connection.table(f"raw.{table}").columns if name != "load_id"]


def build_history_sql(layout: InputLayout) -> str:
    """Return the relation of all the rows of the layout's table, in force or not."""
    return f"(from raw.{layout.table} union all from inactive.{layout.table})"


def build_loaded_rows_sql(layout: InputLayout) -> str:
    """Return `build_history_sql`, with schedules as they were loaded and not as expanded."""
    if not layout.schedule_table:
        return build_history_sql(layout)
    schedules = f"raw.{layout.schedule_table}"
    return f"""(
        from {build_history_sql(layout)} where load_id not in (select load_id from {schedules})
        union all by name from {schedules}
    )"""


def build_digest_sql(columns: Iterable[str]) -> str:
    """Return an aggregate that identifies a multiset of rows by their values in `columns`."""
    # The outer hash stops two rows that exchange a value from keeping the same sum.
    return f"sum(hash(hash({', '.join(columns)})))"


def build_equality_sql(columns: Iterable[str], left: str, right: str) -> str:
    """Return the condition that the relations `left` and `right` agree in `columns`, nulls too."""
    return " and ".join(f"{left}.{name} is not distinct from {right}.{name}" for name in columns)


def move_rows(connection: Connection, source: str, destination: str, condition: str) -> int:
    """Move the rows of the table `source`, aliased `stored`, that meet `condition`; count them."""
    rows = f"from {source} as stored where {condition}"
    ((row_count,),) = connection.execute(
        f"insert into {destination} {rows} order by all"
    ).fetchall()
    if row_count:
        connection.execute(f"delete {rows}")
    return row_count


def write_row_counts(
    connection: Connection, first_load_id: int, new_row_counts: Mapping[int, int]
) -> None:
    """Divide the valid rows of each load from `first_load_id` on into stored and already known.

    `new_row_counts` has the stored rows by load. Loads of format 1 have no `known_count`, and stay
    as they are.
    """
    values = ", ".join(map(str, [(0, 0), *new_row_counts.items()]))
    connection.execute(f"""
        update raw.loads
        set row_count = new_count, known_count = row_count + known_count - new_count
        from (
            select load_id, coalesce(new_count, 0) as new_count
            from raw.loads
            left join (values {values}) as counts (load_id, new_count) using (load_id)
        ) as counts
        where loads.load_id = counts.load_id and loads.load_id >= {first_load_id}
            and known_count is not null
    """)
