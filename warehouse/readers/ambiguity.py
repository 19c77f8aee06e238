"""Refuses columns that have two readings, unless a setting or the row order decides."""

from collections.abc import Mapping

from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.errors import MappingRequiredError
from warehouse.readers.fields import InputField
from warehouse.readers.layouts import TRACKS, InputLayout
from warehouse.readers.timestamps import EPOCH_FORMAT, MAX_YEAR, MIN_YEAR, LocalTimeSql
from warehouse.readers.values import build_grouped_number_pattern
from warehouse.settings.loading import ColumnMapping
from warehouse.store.database import Connection, quote_identifier, quote_literal

SAMPLE_ROW_COUNT = 20_000


def check_thousands_separators(
    batch: RowBatch, columns: Mapping[InputField, str]
) -> dict[str, str]:
    """Refuse a column whose first rows have a value such as 1,200 or 1.200, which may be 1200.

    Another value, such as 0,5, can show that the character is a decimal mark. Return the row
    checks, each a reason and a condition on `cell_NAME`, that reject such a value in a later row.
    """
    column_types = dict(zip(batch.rows.columns, batch.rows.types, strict=True))
    candidates = [
        (field, column, separator)
        for field, column in columns.items()
        if field.allows_thousands and column_types[column] == "VARCHAR"
        for separator in ("," if batch.has_typed_numbers else ",.")
    ]
    if not candidates or not batch.is_user_table or batch.mapping.thousands_separator is not None:
        return {}
    aggregates = []
    for field, column, separator in candidates:
        cell = f"trim({quote_identifier(column)})"
        is_grouped = _build_grouped_check_sql(field, cell, separator)
        is_decimal = rf"regexp_full_match({cell}, '[-+]?\d*[{separator}]\d+') and not {is_grouped}"
        aggregates.append(f"(max({cell}) filter ({is_grouped}), bool_or({is_decimal}))")
    (findings,) = batch.rows.limit(SAMPLE_ROW_COUNT).aggregate(", ".join(aggregates)).fetchall()
    row_checks = {}
    for (field, column, separator), (example, is_decimal) in zip(candidates, findings, strict=True):
        if is_decimal:
            continue
        setting = f'loading.thousands_separator = "{separator}", or "" if it is a decimal mark'
        if example:
            raise SectorwiseError(
                f"{column} {example} may have a thousands separator or a decimal mark; in "
                f"sectorwise.toml set {setting} (a mapping can set it for some files only)"
            )
        reason = f"{field.name} may have a thousands separator (set {setting})"
        row_checks[reason] = _build_grouped_check_sql(field, f"cell_{field.name}", separator)
    return row_checks


def _build_grouped_check_sql(field: InputField, cell: str, separator: str) -> str:
    """Return the condition that `cell` is a valid value if `separator` groups its thousands."""
    pattern = quote_literal(build_grouped_number_pattern(separator))
    number = f"try_cast(replace(replace({cell}, '{separator}', ''), ',', '.') as double)"
    max_value = field.limits[1] if field.limits else 2**31
    return f"""
        if(
            contains({cell}, '{separator}'),
            regexp_full_match({cell}, {pattern}) and abs({number}) <= {max_value},
            false
        )
    """


def refuse_ambiguous_timestamps(batch: RowBatch, columns: Mapping[InputField, str]) -> None:
    """Refuse a column whose ten-digit values are all valid both as epochs and as YYYYMMDDHH."""
    timestamp_columns = [column for field, column in columns.items() if field.type == "timestamp"]
    if batch.mapping.time_format or not timestamp_columns:
        return
    example_queries = []
    for column in timestamp_columns:
        number = f"try_cast(try_cast({quote_identifier(column)} as double) as bigint)"
        is_date = (
            f"{number} // 1000000 between {MIN_YEAR} and {MAX_YEAR} "
            f"and try_strptime({number}::varchar, '%Y%m%d%H') is not null"
        )
        has_ten_digits = f"filter ({number} between 1e9 and 1e10)"
        example_queries.append(
            f"if(bool_and({is_date}) {has_ten_digits}, min({number}) {has_ten_digits}, null)"
        )
    (examples,) = (
        batch.rows.limit(SAMPLE_ROW_COUNT).aggregate(", ".join(example_queries)).fetchall()
    )
    for column, example in zip(timestamp_columns, examples, strict=True):
        if example:
            raise MappingRequiredError(
                f"{column} {example} may be a date and hour or epoch seconds",
                f'time_format = "%Y%m%d%H", or "{EPOCH_FORMAT}"',
            )


def resolve_repeated_hour(
    connection: Connection, layout: InputLayout, parsed_rows_sql: str, mapping: ColumnMapping
) -> str:
    """Return the condition that a row's repeated local times are their first occurrence.

    `parsed_rows_sql` has a `row_index`, and `local_NAME` for each timestamp field. Tracks decide
    by their row order if it is chronological but for one step back, which an aircraft spans.
    """
    if mapping.repeated_hour or not mapping.time_zone:
        return str(mapping.repeated_hour == "first")
    repeated_times = {
        field.name: f"min(local_{field.name}) filter "
        f"({LocalTimeSql(f'local_{field.name}', mapping.time_zone).is_repeated})"
        for field in layout.fields
        if field.type == "timestamp"
    }
    (examples,) = connection.execute(
        f"select {', '.join(repeated_times.values())} from ({parsed_rows_sql})"
    ).fetchall()
    if not any(examples):
        return "false"
    if layout is TRACKS:
        is_repeated = LocalTimeSql("local_timestamp", mapping.time_zone).is_repeated
        ((step_count, step_index),) = connection.execute(f"""
            with steps as (
                select
                    row_index, local_timestamp,
                    coalesce(icao24, aircraft_key, flight_id) as aircraft_id,
                    {is_repeated} as is_repeated,
                    local_timestamp < lag(local_timestamp) over (order by row_index)
                        as is_step_back,
                    lag({is_repeated}) over (order by row_index) as follows_repeated
                from ({parsed_rows_sql}) where local_timestamp is not null
            ),
            aircraft as (
                select
                    min(row_index) as first_index, max(row_index) as last_index,
                    min(local_timestamp) filter (is_repeated) as repeated_at
                from steps group by aircraft_id
            )
            select
                count(*),
                min(row_index) filter (
                    is_repeated and follows_repeated
                    and exists (
                        from aircraft where row_index between first_index + 1 and last_index
                    )
                    and (select count(distinct year(repeated_at)) from aircraft) = 1
                )
            from steps where is_step_back
        """).fetchall()
        if step_count == 1 and step_index is not None:
            return f"row_index < {step_index}"
    name, example = next(pair for pair in zip(repeated_times, examples, strict=True) if pair[1])
    raise MappingRequiredError(
        f"{name} {example} occurs twice in {mapping.time_zone.key}, as daylight saving ends, "
        "and the row order does not show which is meant",
        'repeated_hour = "first", "second" or "reject"',
    )
