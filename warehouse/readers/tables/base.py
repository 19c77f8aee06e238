"""The interface of table readers, and the handling of column names that they share."""

import glob
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.source import InputFile
from warehouse.store.database import Connection, quote_identifier

MAX_COLUMN_COUNT = 2000
MAX_HEADER_LINE = 30

type Record = Mapping[str, object]


class TableReader(ABC):
    """Reads `file` as a table. Only Parquet has typed columns; text keeps its leading zeros."""

    format_name = "plain"
    """The value of `raw.loads.format` when no mapping or other format applies."""
    has_typed_numbers = True
    """Whether numbers are stored as such, so that a point in one is a decimal point."""

    def __init__(self, file: InputFile) -> None:
        self.file = file

    @abstractmethod
    def read_column_names(self, expected_names: Collection[str]) -> list[str]:
        """Return the normalised names in the header, the row with most of `expected_names`."""

    @abstractmethod
    def read_rows(self, expected_names: Collection[str]) -> DuckDBPyRelation:
        """Return the rows that are not empty, under unique normalised column names."""


class NamedColumnsReader(TableReader):
    """A reader of a file type that names its columns itself, and so has no header row."""

    @abstractmethod
    def read_relation(self) -> DuckDBPyRelation:
        """Return the rows under the file's column names."""

    @cached_property
    def _relation(self) -> DuckDBPyRelation:
        return self.read_relation()

    def read_column_names(self, expected_names: Collection[str]) -> list[str]:
        """Return the normalised column names."""
        return normalize_column_names(self._relation.columns)

    def read_rows(self, expected_names: Collection[str]) -> DuckDBPyRelation:
        """Return the rows under unique normalised column names."""
        names = make_names_unique(self.read_column_names(expected_names), expected_names)
        renamed_columns = (
            f"#{index} as {quote_identifier(name)}" for index, name in enumerate(names, 1)
        )
        return self._relation.select(", ".join(renamed_columns))


def normalize_column_name(header: str) -> str:
    """Return `header` in snake case: `Vertical Rate` and `vertical-rate` give `vertical_rate`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def normalize_column_names(headers: Iterable[str]) -> list[str]:
    """Apply `normalize_column_name` to each of `headers`."""
    return [normalize_column_name(header) for header in headers]


def make_names_unique(names: Sequence[str], expected_names: Collection[str]) -> list[str]:
    """Rename empty and repeated `names`, and refuse a repeat of one of `expected_names`."""
    if len(names) > MAX_COLUMN_COUNT:
        raise SectorwiseError(f"it has over {MAX_COLUMN_COUNT:,} columns, the limit")
    name_counts = Counter(names)
    if repeated_names := sorted(name for name in expected_names if name_counts[name] > 1):
        raise SectorwiseError(f"it has two columns named {repeated_names[0]}; remove one")
    return [
        name if name and name_counts[name] == 1 else f"{name or 'unnamed'}_column_{index}"
        for index, name in enumerate(names, 1)
    ]


def count_expected_names(names: Iterable[str], expected_names: Collection[str]) -> int:
    """Return how many of `expected_names` are among `names`."""
    return len(set(names).intersection(expected_names))


def escape_path(path: Path) -> str:
    """Return `path` for DuckDB's readers, which take brackets and asterisks as wildcards."""
    return glob.escape(str(path))


def create_text_relation(
    connection: Connection, columns: Mapping[str, Iterable[object]]
) -> DuckDBPyRelation:
    """Return a relation of `columns`, by name, with every value but None converted to text."""
    import pyarrow as pa

    arrays = {
        name: pa.array([None if value is None else str(value) for value in values], pa.string())
        for name, values in columns.items()
    }
    return connection.from_arrow(pa.table(arrays))


def create_records_relation(connection: Connection, records: Sequence[Record]) -> DuckDBPyRelation:
    """Return a relation of the non-empty `records` as text. A key that one lacks is null."""
    names = sorted(set().union(*records))
    if len(names) > MAX_COLUMN_COUNT:
        raise SectorwiseError(f"it has over {MAX_COLUMN_COUNT:,} columns, the limit")
    return create_text_relation(
        connection, {name: [record.get(name) for record in records] for name in names}
    )
