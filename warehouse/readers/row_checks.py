"""Builds the query that parses a batch's cells and gives each invalid row a reason."""

from collections.abc import Mapping

from warehouse.readers.ambiguity import check_thousands_separators, resolve_repeated_hour
from warehouse.readers.batches import RowBatch
from warehouse.readers.fields import SQL_TYPES, InputField
from warehouse.readers.layouts import PERIOD_COLUMNS
from warehouse.readers.timestamps import (
    MAX_YEAR,
    MIN_YEAR,
    TIME_OF_DAY_PATTERN,
    LocalTimeSql,
    build_abbreviation_check_sql,
    build_local_check_sql,
)
from warehouse.readers.values import (
    build_cell_sql,
    build_null_check_sql,
    build_value_sql,
    is_read_as_text,
)
from warehouse.settings.loading import ColumnMapping
from warehouse.store.database import Connection, quote_identifier, quote_literal

EXPECTED_VALUES = {
    "timestamp": (
        f"an ISO 8601 or epoch time from {MIN_YEAR} to {MAX_YEAR} "
        "(for others set loading.time_format)"
    ),
    "time_of_day": "a time of day such as 06:30",
    "weekdays": "weekdays such as Mon-Fri, or numbers from 1 (Monday) to 7",
    "area": "a polygon of under 200,000 vertices in degrees of longitude and latitude",
    "address": "an ICAO address (has a spreadsheet made it a number?)",
    "boolean": "true or false",
    "integer": "a whole number",
    "level": "a flight level",
}
"""What a rejection says that a field of each type must be, if not a number."""

type RowCheck = tuple[str, str]
"""A reason for rejecting a row, and its SQL condition."""


def build_checked_rows_sql(
    connection: Connection, batch: RowBatch, columns: Mapping[InputField, str]
) -> str:
    """Return the query of the stored columns, `reject_reason` and `content` of each row.

    It reads the view `batch_rows`, in which `columns` gives each field's column. `content` is the
    cells of a rejected row as JSON.
    """
    layout, mapping = batch.layout, batch.mapping
    cells, cell_types = _build_cells(batch, columns)
    has_format_reason = "reject_reason" in batch.rows.columns and not batch.is_user_table
    cell_columns = [f"{cell} as cell_{field.name}" for field, cell in cells.items()]
    cell_columns.append(f"{'reject_reason' if has_format_reason else 'null'} as format_reason")
    if mapping.time_zone:
        cell_columns.append("row_number() over () as row_index")
    values = (
        build_value_sql(field, f"cell_{field.name}", cell_types[field], mapping)
        if field in cells
        else f"null::{SQL_TYPES.get(field.type, 'varchar')}"
        for field in layout.fields
    )
    value_columns = (
        f"{value} as {field.stored_name}"
        for field, value in zip(layout.fields, values, strict=True)
    )
    parsed_rows = f"""
        select *, {", ".join(value_columns)} from (select {", ".join(cell_columns)} from batch_rows)
    """
    if mapping.time_zone:
        parsed_rows = _convert_local_times(connection, batch, parsed_rows, cell_types)

    checks = list(check_thousands_separators(batch, columns).items())
    checks += [
        check for field in cells for check in _list_field_checks(field, cell_types[field], mapping)
    ]
    checks += layout.row_checks.items()
    cases = " ".join(
        f"when {condition} then {quote_literal(reason)}" for reason, condition in checks
    )
    stored_columns = {field.stored_name: field.stored_name for field in layout.fields}
    stored_columns |= layout.derived_columns
    content = ", ".join(f"'{field.name}': cell_{field.name}" for field in cells)
    return f"""
        select
            {", ".join(f"{sql} as {name}" for name, sql in stored_columns.items())},
            coalesce(format_reason, case {cases} end) as reject_reason,
            if(reject_reason is null, null, to_json({{{content}}})) as content
        from ({parsed_rows})
    """


def _build_cells(
    batch: RowBatch, columns: Mapping[InputField, str]
) -> tuple[dict[InputField, str], dict[InputField, str]]:
    """Return the SQL expression and the SQL type of each field's cell."""
    column_types = dict(zip(batch.rows.columns, map(str, batch.rows.types), strict=True))
    cells, cell_types = {}, {}
    for field, column in columns.items():
        column_type = column_types[column]
        cells[field] = build_cell_sql(field, quote_identifier(column), column_type)
        cell_types[field] = "VARCHAR" if is_read_as_text(field, column_type) else column_type
    if batch.layout.schedule_table:
        # A period's bound that has no date, such as 06:00, applies on every day.
        fields = {field.name: field for field in batch.layout.fields}
        for bound in ("from", "to"):
            dated_field, daily_field = fields[f"valid_{bound}"], fields[f"daily_{bound}"]
            if cell_types.get(dated_field) == "VARCHAR" and daily_field not in cells:
                cell = cells[dated_field]
                is_daily = f"regexp_full_match({cell}, '{TIME_OF_DAY_PATTERN}')"
                cells[dated_field] = f"if({is_daily}, null, {cell})"
                cells[daily_field], cell_types[daily_field] = (
                    f"if({is_daily}, {cell}, null)",
                    "VARCHAR",
                )
    return cells, cell_types


def _convert_local_times(
    connection: Connection, batch: RowBatch, parsed_rows: str, cell_types: Mapping[InputField, str]
) -> str:
    """Return `parsed_rows` with local timestamps in UTC, and each as written in `local_NAME`."""
    mapping = batch.mapping
    fields = [field for field in batch.layout.fields if field.type == "timestamp"]
    assert mapping.time_zone
    local_columns = (
        f"if({build_local_check_sql(f'cell_{field.name}', cell_types[field], mapping)}, "
        f"{field.stored_name}, null) as local_{field.name}"
        if field in cell_types
        else f"null::timestamp as local_{field.name}"
        for field in fields
    )
    local_rows = f"select *, {', '.join(local_columns)} from ({parsed_rows})"
    is_first_occurrence = resolve_repeated_hour(connection, batch.layout, local_rows, mapping)
    utc_columns = []
    for field in fields:
        local_time = LocalTimeSql(f"local_{field.name}", mapping.time_zone)
        utc_columns.append(f"""
            case
                when local_{field.name} is null then {field.stored_name}
                when {is_first_occurrence} and {local_time.is_repeated}
                    then {local_time.earliest_utc}
                else {local_time.latest_utc}
            end as {field.stored_name}
        """)
    return f"select * replace ({', '.join(utc_columns)}) from ({local_rows})"


def _list_field_checks(field: InputField, cell_type: str, mapping: ColumnMapping) -> list[RowCheck]:
    name, value, cell = field.name, field.stored_name, f"cell_{field.name}"
    invalid_reason = f"{name} is not {EXPECTED_VALUES.get(field.type, 'a number')}"
    checks = []
    if field.type == "timestamp" and cell_type == "VARCHAR" and not mapping.time_zone:
        reason = f"{name} has an ambiguous zone abbreviation (set time_zone in a mapping)"
        checks.append((reason, f"if({value} is null, {build_abbreviation_check_sql(cell)}, false)"))
    checks.append(
        (invalid_reason, f"if({value} is null, not {build_null_check_sql(field, cell)}, false)")
    )
    if field.required and not field.nullable:
        checks.append((f"{name} is missing", f"{value} is null"))
    if name in PERIOD_COLUMNS:
        # strptime gives this date to a time that has none.
        checks.append((f"{name} has no date", f"{value} > '1900-01-01' and {value} < '1900-01-02'"))
    elif field.type == "timestamp":
        checks.append(
            (invalid_reason, f"{value} not between '{MIN_YEAR}-01-01' and '{MAX_YEAR}-01-01'")
        )
    if field.type == "timestamp" and mapping.time_zone:
        local_time, zone_name = (
            LocalTimeSql(f"local_{name}", mapping.time_zone),
            mapping.time_zone.key,
        )
        checks.append((f"{name} does not exist in {zone_name}", local_time.is_skipped))
        if mapping.repeated_hour == "reject":
            checks.append((f"{name} occurs twice in {zone_name}", local_time.is_repeated))
    if field.limits:
        minimum, maximum = field.limits
        reason = f"{name} is outside {minimum:g} to {maximum:g}"
        checks.append((reason, f"{value} not between {minimum} and {maximum}"))
    if field.choices:
        reason = f"{name} is not one of {', '.join(field.choices)}"
        checks.append((reason, f"{value} not in {list(field.choices)}"))
    return checks
