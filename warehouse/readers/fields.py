"""The definition of one column of a plain layout."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

FieldType = Literal[
    "text",
    "code",
    "keyword",
    "address",
    "number",
    "feet",
    "integer",
    "level",
    "boolean",
    "timestamp",
    "time_of_day",
    "weekdays",
    "area",
]
"""`code` is stored in upper case and `keyword` in lower case. `feet` also accepts `FL350`."""

NUMERIC_FIELD_TYPES = {"number", "feet", "integer", "level"}
SQL_TYPES = {
    "number": "double",
    "feet": "double",
    "level": "double",
    "integer": "integer",
    "boolean": "boolean",
    "timestamp": "timestamp",
    "time_of_day": "time",
}
"""The SQL type of each field type that is not stored as text."""
UNLIMITED_FL = 999


@dataclass(frozen=True)
class InputField:
    """A column of a plain layout."""

    name: str
    type: FieldType
    raw_name: str = ""
    """The column's name in the raw table, if that differs. Files may use either."""
    _: KW_ONLY
    required: bool = False
    """Whether the file must have the column."""
    nullable: bool = False
    """Whether a required column may be empty in some rows."""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    may_be_number: bool = False
    """Whether a text field can hold a number, which a dbt model parses."""

    @property
    def stored_name(self) -> str:
        """The column's name in the raw table."""
        return self.raw_name or self.name

    @property
    def accepted_names(self) -> tuple[str, ...]:
        """The names under which a file may have the column, in order of preference."""
        return (self.name, self.stored_name, *self.aliases)

    @property
    def allows_thousands(self) -> bool:
        """Whether a valid value can be large enough to have a thousands separator."""
        is_number = self.may_be_number or self.type in NUMERIC_FIELD_TYPES
        return is_number and (not self.limits or self.limits[1] >= 1000)
