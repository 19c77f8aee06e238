"""Recognises a file that is loaded a second time, so that repeating a command changes nothing."""

from pathlib import PurePath

from warehouse.readers.history import (
    build_digest_sql,
    build_equality_sql,
    build_loaded_rows_sql,
    list_value_columns,
)
from warehouse.readers.layouts import InputLayout
from warehouse.readers.staging import StagedFile
from warehouse.store.database import Connection, fetch_scalar, quote_literal


def is_repeated_load(staged_file: StagedFile, rejected_count: int) -> bool:
    """Return whether an existing load has the same file name and rows, and no later rival.

    Such a file can make no difference, whichever other loads are removed later.
    """
    connection, load_id = staged_file.connection, staged_file.load_id
    candidate = connection.execute(f"""
        select load_id from raw.loads
        where parse_filename(file) = {quote_literal(PurePath(staged_file.label).name)}
            and row_count + coalesce(known_count, 0) = {staged_file.accepted_count}
            and rejected_count = {rejected_count}
        order by file = {quote_literal(staged_file.label)} desc, load_id desc limit 1
    """).fetchone()
    if not candidate:
        return False
    (earlier_load_id,) = candidate
    return _has_equal_rows(
        connection, "raw.rejected_rows", ["reason", "content"], earlier_load_id, load_id
    ) and all(
        _repeats_rows(connection, layout, earlier_load_id, load_id)
        for layout in staged_file.layouts
    )


def _repeats_rows(
    connection: Connection, layout: InputLayout, earlier_load_id: int, load_id: int
) -> bool:
    loaded_rows = build_loaded_rows_sql(layout)
    columns = list_value_columns(connection, layout.schedule_table or layout.table)
    staged_rows = f"""
        select {"distinct" if layout.version_key else ""} * exclude (reject_reason, content)
        from staged_{layout.table} where reject_reason is null
    """
    all_rows = f"(from {loaded_rows} union all by name {staged_rows})"
    if not _has_equal_rows(connection, all_rows, columns, earlier_load_id, load_id):
        return False
    if not layout.version_key:
        return True
    later_rows = f"from {loaded_rows} where load_id > {earlier_load_id} and load_id < {load_id}"
    is_rival = build_equality_sql(layout.version_key, "earlier", "later")
    if layout.schedule_table:
        # A recurring row can expand to the period of any other row of its sector.
        is_rival = f"""
            earlier.sector_id = later.sector_id
            and ({is_rival} or coalesce(earlier.time_zone, later.time_zone) is not null)
        """
    return not connection.execute(f"""
        from (from {loaded_rows} where load_id = {earlier_load_id}) as earlier
        semi join ({later_rows}) as later on {is_rival}
        limit 1
    """).fetchall()


def _has_equal_rows(
    connection: Connection, relation: str, columns: list[str], first_id: int, second_id: int
) -> bool:
    digest = build_digest_sql(columns)
    first_digest, second_digest = (
        fetch_scalar(connection, f"select {digest} from {relation} where load_id = {load_id}")
        for load_id in (first_id, second_id)
    )
    return first_digest == second_digest
