"""SQL expressions that parse a cell as each type of field, however the value is spelled."""

import re
import string
from collections.abc import Collection
from functools import partial

from duckdb.func import FunctionNullHandling

from warehouse.core.units import FT_PER_FL, M_PER_FT, MPS_PER_FPM, MPS_PER_KT
from warehouse.errors import SectorwiseError
from warehouse.readers.fields import NUMERIC_FIELD_TYPES, SQL_TYPES, UNLIMITED_FL, InputField
from warehouse.readers.timestamps import build_time_of_day_sql, build_timestamp_sql
from warehouse.readers.weekdays import parse_weekdays
from warehouse.settings.loading import ColumnMapping
from warehouse.store.database import Connection, quote_literal

NULL_TOKENS = r"['', 'na', 'n/a', '#n/a', 'nan', 'nat', 'null', 'none', '-', '\n']"
UNIT_FACTORS = {
    "ft": {"ft": 1, "m": 1 / M_PER_FT, "fl": FT_PER_FL},
    "fl": {"fl": 1, "ft": 1 / FT_PER_FL, "m": 1 / M_PER_FT / FT_PER_FL},
    "kt": {"kt": 1, "m/s": 1 / MPS_PER_KT, "km/h": 1 / 3.6 / MPS_PER_KT},
    "fpm": {"ft/min": 1, "m/s": 1 / MPS_PER_FPM},
}
"""For each stored unit, the factor that converts each input unit to it."""
_ASCII_CHARACTERS = string.ascii_letters + string.digits + "+,-.:"
_FULL_WIDTH_CHARACTERS = "".join(chr(ord(character) + 0xFEE0) for character in _ASCII_CHARACTERS)
_SPACE_SEPARATOR_PATTERN = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"


def register_parser_functions(connection: Connection, field_types: Collection[str]) -> None:
    """Define on `connection` the Python functions that the SQL of `field_types` calls."""
    create_function = partial(
        connection.create_function, null_handling=FunctionNullHandling.SPECIAL
    )
    if "area" in field_types:
        from warehouse.readers.areas import clean_area

        create_function(
            "clean_area",
            lambda wkt, swap_axes: wkt and clean_area(wkt, swap_axes),
            ["varchar", "boolean"],
            "varchar",
        )
    if "weekdays" in field_types:
        create_function(
            "parse_weekdays", lambda text: text and parse_weekdays(text), ["varchar"], "varchar"
        )


def is_read_as_text(field: InputField, column_type: str) -> bool:
    """Return whether a column of the SQL `column_type` is converted to text before parsing."""
    return (
        column_type in ("VARCHAR", "TIME")
        or column_type.startswith("ENUM")
        or field.type == "time_of_day"
        or field.type not in SQL_TYPES
    )


def build_cell_sql(field: InputField, column: str, column_type: str) -> str:
    """Return the SQL of the cell in `column`, trimmed, or null if it is empty."""
    if column_type in ("DOUBLE", "FLOAT"):
        cell = f"nullif({column}, 'nan'::{column_type})"
    elif column_type == "VARCHAR":
        trimmed = f"trim({column}, ' ' || chr(0) || chr(9) || chr(160))"
        if field.type != "text" or field.may_be_number:
            trimmed = f"translate({trimmed}, '{_FULL_WIDTH_CHARACTERS}', '{_ASCII_CHARACTERS}')"
        # These functions are slow, and almost no cell needs them.
        cell = (
            f"if(ascii({column}) between 33 and 126 and ascii({column}[-1]) between 33 and 126, "
            f"{column}, {trimmed})"
        )
    else:
        cell = column
    return f"nullif({cell}::varchar, '')" if is_read_as_text(field, column_type) else cell


def build_null_check_sql(field: InputField, cell: str) -> str:
    """Return the condition that `cell` states that it has no value."""
    if field.type in ("text", "keyword"):
        return f"{cell} is null"
    return f"({cell} is null or lower({cell}::varchar) in {NULL_TOKENS})"


def build_grouped_number_pattern(separator: str) -> str:
    """Return the regular expression of a number whose thousands are grouped by `separator`."""
    decimal_mark = "," if separator == "." else "."
    return rf"[-+]?[1-9]\d{{0,2}}({re.escape(separator)}\d{{3}})+([{decimal_mark}]\d+)?"


def build_value_sql(field: InputField, cell: str, cell_type: str, mapping: ColumnMapping) -> str:
    """Return the SQL of the value in `cell`, which is null if it is missing or unparsable.

    A timestamp without an offset is returned as written: `mapping.time_zone` is not applied.
    """
    if field.type in NUMERIC_FIELD_TYPES:
        return _build_number_sql(field, cell, cell_type, mapping)
    match field.type:
        case "code":
            return (
                f"if(upper({cell}) in ('NAN', 'NULL', 'NONE', 'N/A'), null, "
                f"nfc_normalize(upper({cell})))"
            )
        case "keyword":
            return f"lower({cell})"
        case "address":
            # A spreadsheet turns 040123 into 40123, which is reversible, and 4e1234 into
            # 4.00E+1234, which is not.
            return (
                f"case when length({cell}) < 6 and regexp_full_match({cell}, '[0-9]+') "
                f"then lpad({cell}, 6, '0') when not contains({cell}, '+') "
                f"and not contains({cell}, '.') and not {build_null_check_sql(field, cell)} "
                f"then lower({cell}) end"
            )
        case "boolean":
            return (
                f"coalesce(try_cast({cell} as boolean), "
                f"case try_cast({cell} as double) when 0 then false when 1 then true end)"
            )
        case "timestamp":
            return build_timestamp_sql(cell, cell_type, mapping)
        case "time_of_day":
            return build_time_of_day_sql(cell)
        case "weekdays":
            return f"parse_weekdays({cell})"
        case "area":
            return f"clean_area(replace({cell}, chr(160), ' '), {bool(mapping.swap_axes)})"
    return f"nfc_normalize(replace({_build_ungrouped_sql(field, cell, mapping)}, chr(160), ' '))"


def _build_number_sql(field: InputField, cell: str, cell_type: str, mapping: ColumnMapping) -> str:
    is_text = cell_type == "VARCHAR"
    number = _build_decimal_sql(field, cell, mapping) if is_text else f"try_cast({cell} as double)"
    if unit := mapping.units.get(field.name):
        number = f"round({number} * {_get_unit_factor(field, unit)}, 4)"
        if field.type == "level":
            number = f"if({number} > {UNLIMITED_FL}, {UNLIMITED_FL}, {number})"
    if field.type == "integer":
        return f"if({number} % 1 = 0, try_cast({number} as integer), null)"
    alternatives = [f"if(isfinite({number}), {number}, null)"]
    # A named level states its unit, so the mapping's does not apply to it.
    flight_level = f"try_cast(regexp_extract({cell}, '^(?i)FL? ?([0-9]+)$', 1) as double)"
    if field.type == "feet" and is_text:
        alternatives.append(f"{FT_PER_FL} * {flight_level}")
    if field.type == "level":
        name = f"upper({cell}::varchar)"
        alternatives += [flight_level] if is_text else []
        alternatives.append(
            f"case when {name} in ('UNL', 'UNLIMITED', 'INF', 'INFINITY') then {UNLIMITED_FL} "
            f"when {name} in ('GND', 'SFC', '-INF', '-INFINITY') then 0 end"
        )
    return f"coalesce({', '.join(alternatives)})"


def _build_decimal_sql(field: InputField, cell: str, mapping: ColumnMapping) -> str:
    """Return the SQL of the number in the text `cell`, with either decimal mark."""
    cell = _build_ungrouped_sql(field, cell, mapping)
    spaced_group = quote_literal(rf"{_SPACE_SEPARATOR_PATTERN}(\d{{3}})\b")
    ungrouped = rf"regexp_replace({cell}, {spaced_group}, '\1', 'g')"
    normalized = f"translate({ungrouped}, ',\N{MINUS SIGN}', '.-')"
    return f"coalesce(try_cast({cell} as double), try_cast({normalized} as double))"


def _build_ungrouped_sql(field: InputField, cell: str, mapping: ColumnMapping) -> str:
    """Return the SQL of the text `cell` without the mapping's thousands separator."""
    if not field.allows_thousands or not (separator := mapping.thousands_separator):
        return cell
    pattern = quote_literal(build_grouped_number_pattern(separator))
    return f"if(regexp_full_match({cell}, {pattern}), replace({cell}, '{separator}', ''), {cell})"


def _get_unit_factor(field: InputField, unit: str) -> float:
    stored_unit = "fl" if field.type == "level" else field.stored_name.rpartition("_")[2]
    if unit not in (factors := UNIT_FACTORS.get(stored_unit, {})):
        raise SectorwiseError(f"its mapping gives {field.name} in {unit}, which it cannot be")
    return factors[unit]
