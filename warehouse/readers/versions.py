"""Derives which rows are in force in the tables where a later load replaces an earlier one.

A version is the rows of one load that share a value of the layout's `version_key`. The latest
complete version of each key is in force, or the latest of all if each had a rejected row.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from warehouse.build.state import mark_days_changed
from warehouse.errors import SectorwiseError
from warehouse.readers.history import (
    build_digest_sql,
    build_equality_sql,
    build_history_sql,
    list_value_columns,
    move_rows,
)
from warehouse.readers.layouts import InputLayout
from warehouse.readers.schedules import expand_schedules, has_schedules
from warehouse.store.database import Connection, fetch_scalar

MIN_OTHER_DAY_HOURS = 20
"""A version that starts this much earlier or later than the last is probably another flight."""
MAX_SHIFTED_SHARE = 0.1
"""A few flights do move by a day; more than this share of a file do not."""


@dataclass(frozen=True)
class VersionChanges:
    """The effect of some loads on the versions that were in force before each."""

    new_row_counts: dict[int, int]
    """By load, the rows of versions that differ from the previous one."""
    replaced_count: int = 0
    warnings: tuple[str, ...] = ()


def update_versions(
    connection: Connection,
    layout: InputLayout,
    first_load_id: int,
    removed_load_ids: Collection[int] = (),
) -> VersionChanges:
    """Put the right versions in force, and mark the days whose rows change.

    The loads from `first_load_id` on have just been appended to the raw table; or, if there are
    `removed_load_ids`, of which it is the lowest, those are deleted here. The temporary table
    `version_changes` describes each version from `first_load_id` on afterwards.
    """
    scope = _create_scope(connection, layout, first_load_id)
    old_rows = scope if removed_load_ids else f"{scope} and load_id < {first_load_id}"
    connection.execute(f"""
        create or replace temp table old_digests as
        {_build_day_digests_sql(connection, layout, old_rows)}
    """)
    for table in (f"raw.{layout.table}", f"inactive.{layout.table}") if removed_load_ids else ():
        connection.execute(f"delete from {table} where load_id in {list(removed_load_ids)}")
    if has_schedules(connection, layout):
        expand_schedules(connection, layout)
    _create_version_tables(connection, layout, scope, first_load_id)
    is_active = f"""exists (
        from active_versions
        where {build_equality_sql(("load_id", *layout.version_key), "stored", "active_versions")}
    )"""
    raw_table, inactive_table = f"raw.{layout.table}", f"inactive.{layout.table}"
    placeholder_query = f"select count(*) from {raw_table} where {layout.placeholder_condition}"
    old_placeholder_count = fetch_scalar(connection, placeholder_query)
    move_rows(connection, raw_table, inactive_table, f"{scope} and not {is_active}")
    move_rows(connection, inactive_table, raw_table, f"{scope} and {is_active}")
    connection.execute(f"""
        create or replace temp table changed_days as
        with new_digests as ({_build_day_digests_sql(connection, layout, scope)})
        (from old_digests except from new_digests) union (from new_digests except from old_digests)
    """)
    mark_days_changed(connection, raw_table, "changed_days")
    replaced_placeholder_count = (
        0 if fetch_scalar(connection, placeholder_query) else old_placeholder_count
    )
    return _summarize_changes(connection, layout, first_load_id, replaced_placeholder_count)


def _create_scope(connection: Connection, layout: InputLayout, first_load_id: int) -> str:
    """Return the condition on the rows that the loads from `first_load_id` on can affect."""
    if not layout.date_column:
        return "true"
    record_column = layout.version_key[0]
    connection.execute(f"""
        create or replace temp table affected_records as
        select distinct {record_column} from {build_history_sql(layout)}
        where load_id >= {first_load_id}
    """)
    return f"{record_column} in (from affected_records)"


def _build_day_digests_sql(connection: Connection, layout: InputLayout, condition: str) -> str:
    digest = build_digest_sql(list_value_columns(connection, layout.table))
    return f"""
        select {"day" if layout.date_column else "null::date"} as day, {digest} as digest
        from raw.{layout.table} where {condition} group by all having count(*) > 0
    """


def _create_version_tables(
    connection: Connection, layout: InputLayout, scope: str, first_load_id: int
) -> None:
    """Create the temporary tables `versions`, `active_versions` and `version_changes`."""
    key = ", ".join(layout.version_key)
    incomplete_records = f"inactive.incomplete_records where table_name = '{layout.table}'"
    # A rejected row whose record is unknown may belong to any version of its load.
    is_incomplete = (
        f"""
        (load_id, {layout.version_key[0]}) in (
            select load_id, record_id from {incomplete_records} and record_id is not null
        )
        or load_id in (select load_id from {incomplete_records} and record_id is null)
        """
        if layout.has_multirow_versions
        else "false"
    )
    connection.execute(f"""
        create or replace temp table versions as
        select *, load_id + if({is_incomplete}, 0, 1::bigint << 32) as priority
        from (
            select
                {key}, load_id, count(*) as row_count,
                {build_digest_sql(list_value_columns(connection, layout.table))} as digest,
                min({layout.date_column or "null::timestamp"}) as starts_at,
                bool_and({layout.placeholder_condition}) as is_placeholder
            from {build_history_sql(layout)} where {scope} group by {key}, load_id
        );

        create or replace temp table active_versions as
        select {key}, arg_max(load_id, priority) as load_id from versions
        where not is_placeholder or (select bool_and(is_placeholder) from versions)
        group by {key};

        create or replace temp table version_changes as
        with previous_versions as (
            select
                {", ".join(f"later.{name}" for name in layout.version_key)}, later.load_id,
                arg_max(earlier, earlier.priority) as previous
            from versions as later
            inner join versions as earlier
                on {build_equality_sql(layout.version_key, "later", "earlier")}
                and earlier.load_id < later.load_id
            where later.load_id >= {first_load_id}
            group by all
        )
        select
            versions.*, previous,
            digest is distinct from previous.digest as is_new,
            is_new and priority > previous.priority as is_replacement
        from versions
        left join previous_versions
            on {build_equality_sql(layout.version_key, "versions", "previous_versions")}
            and versions.load_id = previous_versions.load_id
        where versions.load_id >= {first_load_id};
    """)


def _summarize_changes(
    connection: Connection, layout: InputLayout, first_load_id: int, replaced_placeholder_count: int
) -> VersionChanges:
    record_column = layout.version_key[0]
    new_row_counts = dict(
        connection.execute(
            "select load_id, sum(row_count) from version_changes where is_new group by all"
        ).fetchall()
    )
    if layout.schedule_table:
        new_row_counts |= connection.execute(f"""
            select load_id, count(*) from raw.{layout.schedule_table}
            where load_id >= {first_load_id} group by all
        """).fetchall()
    ((replaced_count, withheld_records, split_records),) = connection.execute(f"""
        select
            coalesce(sum(previous.row_count) filter (is_replacement), 0),
            list(distinct {record_column}::varchar) filter (is_new and not is_replacement),
            list(distinct {record_column}::varchar)
                filter (is_replacement and previous.load_id >= {first_load_id})
        from version_changes
    """).fetchall()
    warnings = []
    if withheld_records:
        warnings.append(
            f"The earlier rows stay in force for {_describe_records(layout, withheld_records)}, "
            "because some of the new rows were rejected; correct those and load the file again."
        )
    if split_records and layout.has_multirow_versions:
        warnings.append(
            f"Several of these files have rows for {_describe_records(layout, split_records)}, and "
            "the last replaces the others. If they are parts of one whole, join the files."
        )
    if replaced_placeholder_count:
        warnings.append("The stand-in sectors are no longer in force.")
    return VersionChanges(
        new_row_counts, replaced_count + replaced_placeholder_count, tuple(warnings)
    )


def _describe_records(layout: InputLayout, record_ids: list[str]) -> str:
    others = f" and {len(record_ids) - 1:,} more" if len(record_ids) > 1 else ""
    return f"{layout.version_key[0]} {min(record_ids)}{others}"


def refuse_unintended_replacements(
    connection: Connection, layout: InputLayout, replacement_errors: Mapping[int, str]
) -> None:
    """Check the `version_changes` of new loads for flights that should not be replaced.

    A load in `replacement_errors` may replace nothing, and fails with that clause. Files that
    number their flights afresh each day would replace each other's, and are refused too.
    """
    if layout.version_key[0] != "flight_id":
        return
    violation = connection.execute(f"""
        select load_id, file, flight_id, previous.starts_at, is_forbidden
        from (
            select
                *,
                is_replacement and load_id in {[0, *replacement_errors]} as is_forbidden,
                abs(epoch(starts_at - previous.starts_at)) >= 3600 * {MIN_OTHER_DAY_HOURS}
                    as is_shifted
            from version_changes
            qualify is_forbidden or is_shifted and avg(coalesce(is_shifted, false)::integer)
                over (partition by load_id) > {MAX_SHIFTED_SHARE}
        )
        inner join raw.loads using (load_id)
        order by all limit 1
    """).fetchone()
    if not violation:
        return
    load_id, file, flight_id, previous_start, is_forbidden = violation
    cause = (
        f"it would replace the plan of flight {flight_id}, and {replacement_errors[load_id]}"
        if is_forbidden
        else f"flights such as {flight_id} would replace those of the same flight_id on "
        f"{previous_start:%Y-%m-%d}; give each day's flights distinct ids, or if the earlier "
        "dates were wrong, `sectorwise unload` that file first"
    )
    raise SectorwiseError(f"Nothing was loaded because of {file}: {cause}.")
