"""SQL expressions that parse timestamps and convert local times to UTC."""

from itertools import product
from zoneinfo import ZoneInfo

from warehouse.settings.loading import ColumnMapping
from warehouse.store.database import quote_literal

EPOCH_FORMAT = "epoch"
"""The `time_format` that declares every number an epoch, whatever date its digits spell."""
MIN_YEAR, MAX_YEAR = 1974, 2100
"""Between these years, epochs in seconds, milliseconds and finer units never overlap."""
TIME_OF_DAY_PATTERN = r"\d\d?:\d\d(:\d\d)?"

_COMPACT_FORMATS = {1: "%Y%m%d", 10**4: "%Y%m%d%H%M", 10**6: "%Y%m%d%H%M%S"}
# Only these reach DuckDB's cast, which would take BST for the time of Bangladesh.
_CASTABLE_PATTERN = r"^\d{4}[-/][-+\d:T./ ]*(Z| [A-Za-z]+/[-\w/]+)?$"
# ISO 8601 forms that the cast refuses. strptime accepts one digit for two, so short forms go first.
_FALLBACK_FORMATS = [
    date + time + offset
    for date, time, offset in product(
        ("%Y-%m-%d ", "%Y%m%d "),
        ("%H", "%H%M", "%H%M%S", "%H%M%S.%f", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f"),
        ("", "%z"),
    )
] + ["%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p"]
_ZONE_SUFFIX_PATTERN = r"(?i)(\d ?(Z|UTC|GMT)|[:T][\d.,]+ ?(UTC|GMT)? ?[-+][\d:]+| [A-Z]+/[-\w/]+)$"
_ZONE_ABBREVIATION_PATTERN = r"(\d|[AP]M) ([A-Z]{1,4}T|MESZ|MEZ|MSK)$"


def build_timestamp_sql(cell: str, cell_type: str, mapping: ColumnMapping) -> str:
    """Return the SQL of the timestamp in `cell`: in UTC if it has an offset, else as written."""
    if cell_type.startswith(("TIMESTAMP", "DATE")):
        return f"{cell}::timestamp"
    is_text, time_format = cell_type == "VARCHAR", mapping.time_format
    number = f"try_cast({cell} as double)"
    if is_text:
        # A spreadsheet rounds an epoch to a text such as 1.71983E+12.
        number = f"if(contains({cell}, 'E+') and length({cell}) < 14, null, {number})"
    alternatives = [_build_numeric_timestamp_sql(number, time_format != EPOCH_FORMAT)]
    text = cell if is_text else f"try_cast({number} as bigint)::varchar"
    has_abbreviation = build_abbreviation_check_sql(text)
    if is_text and mapping.time_zone:
        local_text = rf"regexp_replace({text}, '{_ZONE_ABBREVIATION_PATTERN}', '\1')"
        text = f"if({has_abbreviation}, {local_text}, {text})"
    if time_format and time_format != EPOCH_FORMAT:
        formatted = f"try_strptime({text}, {quote_literal(time_format)})::timestamp"
        alternatives.insert(
            0, f"if({has_abbreviation}, null, {formatted})" if "%Z" in time_format else formatted
        )
    if is_text:
        alternatives += [
            f"if(regexp_matches({text}, '{_CASTABLE_PATTERN}'), "
            f"try_cast({text} as timestamptz)::timestamp, null)",
            f"if(regexp_matches({text}, '^[0-9]{{4}}'), "
            f"try_strptime({_build_normalized_iso_sql(text)}, {_FALLBACK_FORMATS})::timestamp, "
            "null)",
        ]
    return f"coalesce({', '.join(alternatives)})"


def _build_numeric_timestamp_sql(number: str, accepts_compact_dates: bool) -> str:
    """Return the SQL that reads `number` as an epoch, or as a date such as 202407011000."""
    compact_cases = [
        f"when {_build_compact_range_sql(number, scale)} "
        f"then try_strptime(({number})::bigint::varchar, '{compact_format}')"
        for scale, compact_format in _COMPACT_FORMATS.items()
        if accepts_compact_dates
    ]
    epoch_cases = [
        f"when {number} between {1e8 * per_second} and {1e10 * per_second} "
        f"then make_timestamp(({number} {conversion})::bigint)"
        for per_second, conversion in ((1, "* 1e6"), (1e3, "* 1e3"), (1e6, ""), (1e9, "/ 1e3"))
    ]
    return f"case {' '.join(compact_cases + epoch_cases)} end"


def _build_compact_range_sql(number: str, scale: int) -> str:
    return f"{number} between {MIN_YEAR * 10**4 * scale} and {MAX_YEAR * 10**4 * scale}"


def _build_normalized_iso_sql(text: str) -> str:
    """Return the SQL that rewrites `text` into the form of one of `_FALLBACK_FORMATS`."""
    normalized = f"upper({text})"
    for pattern, replacement in (
        (r"(\d)T(\d)", r"\1 \2"),
        (r",", "."),
        (r" ?(Z|UTC|GMT)$", "+00"),
        (r"( [\d:.]+) ?(?:UTC|GMT)? ?([-+])", r"\1\2"),
        (r"( [\d:.]+[-+])(\d(:\d\d)?)$", r"\10\2"),
    ):
        normalized = f"regexp_replace({normalized}, '{pattern}', '{replacement}')"
    return normalized


def build_abbreviation_check_sql(text: str) -> str:
    """Return the condition that `text` ends in an ambiguous zone abbreviation, such as BST."""
    return f"(regexp_matches({text}, '{_ZONE_ABBREVIATION_PATTERN}') and not suffix({text}, 'GMT'))"


def build_time_of_day_sql(text: str) -> str:
    """Return the SQL of the time in `text`, written as 06:30 or 0630."""
    separated = rf"regexp_replace({text}, '^(\d\d)(\d\d)$', '\1:\2')"
    return (
        f"if(regexp_full_match({separated}, '{TIME_OF_DAY_PATTERN}'), "
        f"try_cast({separated} as time), null)"
    )


def build_local_check_sql(cell: str, cell_type: str, mapping: ColumnMapping) -> str:
    """Return the condition that `cell` is a local time: no epoch, and without an offset."""
    if cell_type.startswith(("TIMESTAMP", "DATE")):
        return str("ZONE" not in cell_type)
    number, text = f"try_cast({cell} as double)", f"{cell}::varchar"
    conditions = [f"{number} is null and not regexp_matches({text}, '{_ZONE_SUFFIX_PATTERN}')"]
    if mapping.time_format != EPOCH_FORMAT:
        conditions += [_build_compact_range_sql(number, scale) for scale in _COMPACT_FORMATS]
        if mapping.time_format:
            digits = f"try_cast({number} as bigint)::varchar"
            conditions.append(
                f"try_strptime({digits}, {quote_literal(mapping.time_format)}) is not null"
            )
    return f"coalesce({' or '.join(conditions)}, false)"


class LocalTimeSql:
    """SQL expressions about `local_time`, the SQL of a timestamp in `time_zone`."""

    def __init__(self, local_time: str, time_zone: ZoneInfo) -> None:
        zone = quote_literal(time_zone.key)
        self.latest_utc = f"timezone({zone}, {local_time})::timestamp"
        """The time in UTC; of a repeated time, its second occurrence."""
        self.earliest_utc = (
            f"(timezone({zone}, {local_time} - interval 3 hours)::timestamp + interval 3 hours)"
        )
        """The first occurrence in UTC of a repeated time."""
        self.is_repeated = (
            f"({self.earliest_utc} < {self.latest_utc} "
            f"and timezone({zone}, {self.earliest_utc}::timestamptz) = {local_time})"
        )
        """Whether the time occurs twice, at the end of daylight saving."""
        self.is_skipped = f"timezone({zone}, timezone({zone}, {local_time})) != {local_time}"
        """Whether the time never occurs, at the start of daylight saving."""
