"""The unit in which formats hand rows to the importer."""

from dataclasses import dataclass, field

from duckdb import DuckDBPyRelation

from warehouse.readers.layouts import InputLayout
from warehouse.settings.loading import ColumnMapping


@dataclass(frozen=True)
class RowBatch:
    """Rows of one layout, in any SQL types, that have not been parsed or checked yet."""

    layout: InputLayout
    rows: DuckDBPyRelation
    """A format rejects a row by giving it a value in the column `reject_reason`."""
    mapping: ColumnMapping = field(default_factory=ColumnMapping)
    """The names, units and time zone of columns that are not in the plain layout."""
    is_user_table: bool = False
    """Whether no format fixes its units and spellings, so that they must be checked."""
    has_typed_numbers: bool = True
    """Whether a point in a number is always a decimal point."""
    ignored_columns: tuple[str, ...] = ()
    """Columns of the file that are not in `rows`."""
    excluded_count: int = 0
    """Rows that the format left out of `rows` because the track filter excludes them."""
    replacement_error: str | None = None
    """If set, the load fails with this clause when the rows would replace others."""
