"""Derives which rows are in force in the tables where no load replaces another.

Of equal rows in several loads, those of the earliest load are in force.
"""

from collections.abc import Collection

from warehouse.build.state import mark_days_changed
from warehouse.readers.history import build_equality_sql, list_value_columns, move_rows
from warehouse.readers.layouts import InputLayout
from warehouse.store.database import Connection


def deactivate_duplicates(
    connection: Connection, layout: InputLayout, first_load_id: int
) -> dict[int, int]:
    """Deactivate the rows of the loads from `first_load_id` on that an earlier load has.

    Mark the days that gain rows, and return the number of rows in force by load.
    """
    table, timestamp = f"raw.{layout.table}", layout.date_column
    # Loads can share rows only where their periods overlap, which is usually nowhere.
    connection.execute(f"""
        create or replace temp table new_periods as
        select
            day, load_id, min({timestamp}) as starts_at, max({timestamp}) as ends_at,
            count(*) as row_count
        from {table} where load_id >= {first_load_id} group by all
    """)
    overlaps = connection.execute(f"""
        with periods as (
            select day, load_id, min({timestamp}) as starts_at, max({timestamp}) as ends_at
            from {table}
            where load_id < {first_load_id} and day in (select day from new_periods) group by all
            union all select day, load_id, starts_at, ends_at from new_periods
        )
        select
            min(greatest(later.starts_at, earlier.starts_at)),
            max(least(later.ends_at, earlier.ends_at))
        from new_periods as later
        inner join periods as earlier
            on later.day = earlier.day and earlier.load_id < later.load_id
            and earlier.starts_at <= later.ends_at and earlier.ends_at >= later.starts_at
        group by later.day
    """).fetchall()
    moved_count = sum(
        _deactivate_in_period(
            connection, layout, first_load_id, f"{timestamp} between '{starts_at}' and '{ends_at}'"
        )
        for starts_at, ends_at in overlaps
    )
    if moved_count:
        connection.execute(f"""
            create or replace temp table new_periods as
            select day, load_id, count(*) as row_count from {table}
            where load_id >= {first_load_id} group by all
        """)
    mark_days_changed(connection, table, "new_periods")
    return dict(
        connection.execute(
            "select load_id, sum(row_count) from new_periods group by all"
        ).fetchall()
    )


def _deactivate_in_period(
    connection: Connection, layout: InputLayout, first_load_id: int, period_condition: str
) -> int:
    table, columns = f"raw.{layout.table}", list_value_columns(connection, layout.table)
    values = ", ".join(columns)
    # Hashes narrow the candidates cheaply; the values themselves decide.
    connection.execute(f"""
        create or replace temp table shared_rows as
        select {values}, min(load_id) as first_load_id from {table}
        where {period_condition} and hash({values}) in (
            select hash({values}) from {table} where {period_condition}
            group by all having min(load_id) < max(load_id)
        )
        group by all
    """)
    is_duplicate = f"""
        load_id >= {first_load_id} and {period_condition} and exists (
            from shared_rows
            where {build_equality_sql(columns, "stored", "shared_rows")}
                and stored.load_id > shared_rows.first_load_id
        )
    """
    return move_rows(connection, table, f"inactive.{layout.table}", is_duplicate)


def remove_and_reactivate(
    connection: Connection, layout: InputLayout, removed_load_ids: Collection[int]
) -> dict[int, int]:
    """Delete the rows of `removed_load_ids`, and put the earliest remaining copies in force.

    Mark the days that change, and return the number of rows in force by later load.
    """
    raw_table, inactive_table = f"raw.{layout.table}", f"inactive.{layout.table}"
    is_removed = f"load_id in {list(removed_load_ids)}"
    columns = list_value_columns(connection, layout.table)
    connection.execute(f"""
        create or replace temp table changed_days as
        select distinct day from {raw_table} where {is_removed};
        delete from {raw_table} where {is_removed};
        delete from {inactive_table} where {is_removed};
        create or replace temp table orphaned_rows as
        select {", ".join(columns)}, min(load_id) as load_id
        from (from {inactive_table} where day in (from changed_days)) as stored
        anti join (from {raw_table} where day in (from changed_days)) as active
            on {build_equality_sql(columns, "stored", "active")}
        group by all;
    """)
    is_earliest_copy = f"""exists (
        from orphaned_rows
        where {build_equality_sql(("load_id", *columns), "stored", "orphaned_rows")}
    )"""
    move_rows(connection, inactive_table, raw_table, is_earliest_copy)
    mark_days_changed(connection, raw_table, "changed_days")
    return dict(
        connection.execute(f"""
            select load_id, count(*) from {raw_table}
            where load_id > {min(removed_load_ids)} group by all
        """).fetchall()
    )
