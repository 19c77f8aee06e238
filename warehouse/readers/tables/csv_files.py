"""Reads delimited text. Python decodes it, and DuckDB parses a copy with one row on each line."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.source import MAX_LINE_BYTES, read_line_blocks
from warehouse.readers.tables.base import (
    MAX_HEADER_LINE,
    TableReader,
    count_expected_names,
    create_text_relation,
    escape_path,
    make_names_unique,
    normalize_column_names,
)
from warehouse.store.database import quote_identifier

DELIMITERS = ",;\t|"
OVERFLOW_COLUMNS = ("overflow 1", "overflow 2", "overflow 3")
"""Columns beyond the header's, which catch the rows that have too many fields."""


class CsvHeader(NamedTuple):
    """A line of a file, split as a header."""

    names: list[str]
    line_number: int
    delimiter: str


class CsvReader(TableReader):
    """Reads CSV with any of `DELIMITERS`, any line ends, and title lines above the header.

    A row that is shorter than the header is padded with nulls. Malformed lines are appended to
    the temporary table `malformed_lines`.
    """

    has_typed_numbers = False

    def read_column_names(self, expected_names: Collection[str]) -> list[str]:
        """Return the normalised names in the line that has most of `expected_names`."""
        return self._find_header(expected_names).names

    def read_rows(self, expected_names: Collection[str]) -> DuckDBPyRelation:
        """Return the well-formed rows as text."""
        context, header = self.file.context, self._find_header(expected_names)
        names = make_names_unique(header.names, expected_names)
        path = context.create_scratch_path()
        with self.file.open_text() as source, path.open("w", encoding="utf-8", newline="") as copy:
            copier = _RowCopier(source, copy, header)
            copier.copy_rows()
        if copier.multiline_numbers:
            context.warnings.append(
                f"{len(copier.multiline_numbers):,} rows have a line break inside quotes, the "
                f"first at line {copier.multiline_numbers[0]}; each was read as one row"
            )
        if copier.malformed_lines:
            values = zip(*copier.malformed_lines, strict=True)
            columns = dict(zip(("row_number", "reason", "content"), values, strict=True))
            create_text_relation(context.connection, columns).insert_into("malformed_lines")
        rows = context.connection.read_csv(
            escape_path(path),
            columns=dict.fromkeys([*names, *OVERFLOW_COLUMNS], "varchar"),
            delimiter=header.delimiter,
            header=False,
            auto_detect=False,
            quotechar='"',
            escapechar='"',
            null_padding=True,
            strict_mode=False,
            max_line_size=MAX_LINE_BYTES,
            buffer_size=2 * MAX_LINE_BYTES,
        )
        return _remove_overlong_rows(rows, names, header.delimiter, copier.row_count)

    def _find_header(self, expected_names: Collection[str]) -> CsvHeader:
        lines = re.split(r"\r\n|\r|\n", self.file.head, maxsplit=MAX_HEADER_LINE)[:MAX_HEADER_LINE]
        candidates = (
            CsvHeader(normalize_column_names(_split_line(line, delimiter)), line_number, delimiter)
            for line_number, line in enumerate(lines, 1)
            for delimiter in DELIMITERS
        )
        return max(
            candidates, key=lambda header: count_expected_names(header.names, expected_names)
        )


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _remove_overlong_rows(
    rows: DuckDBPyRelation, names: list[str], delimiter: str, expected_row_count: int
) -> DuckDBPyRelation:
    """Move rows with too many fields to `malformed_lines`, and verify that no line was lost."""
    columns = list(map(quote_identifier, names))
    overflow_columns = ", ".join(map(quote_identifier, OVERFLOW_COLUMNS))
    is_overlong = f"coalesce(trim(coalesce({overflow_columns})), '') != ''"
    ((row_count, overlong_count),) = rows.aggregate(
        f"count(*), count(*) filter ({is_overlong})"
    ).fetchall()
    if row_count != expected_row_count:
        raise SectorwiseError(
            f"its {expected_row_count:,} lines parse as {row_count:,} rows; check its quotes"
        )
    if overlong_count:
        rows.select('*, row_number() over () as "row number"').filter(is_overlong).select(f"""
            "row number", 'malformed line: too many columns',
            concat_ws('{delimiter}', {", ".join(columns)}, {overflow_columns})
        """).insert_into("malformed_lines")
        rows = rows.filter(f"not ({is_overlong})")
    # `coalesce` stops at the first cell that has text, which is almost always the first.
    first_text = ", ".join(
        f"if({column} < '!', nullif(trim({column}, ' ' || chr(9)), ''), {column})"
        for column in columns
    )
    return rows.filter(f"coalesce({first_text}) is not null").select(", ".join(columns))


@dataclass
class _RowCopier:
    """Copies the rows below `header` so that each is one line and has balanced quotes.

    Otherwise a stray quote would make the parser merge all the following lines into one cell.
    """

    source: IO[str]
    destination: IO[str]
    header: CsvHeader
    row_count: int = 0
    malformed_lines: list[tuple[int, str, str]] = field(default_factory=list)
    """The line number, reason and content of each line that is not copied."""
    multiline_numbers: list[int] = field(default_factory=list)
    """The first line of each row that has a quoted line break."""
    _line_number: int = 0
    _pending_lines: deque[str] = field(default_factory=deque)

    def copy_rows(self) -> None:
        """Copy the whole of `source` to `destination`."""
        for _ in range(self.header.line_number):
            self.source.readline()
        self._line_number = self.header.line_number
        for block in read_line_blocks(self.source):
            has_empty_line = block.startswith("\n") or "\n\n" in block
            if block.endswith("\n") and '"' not in block and not has_empty_line:
                self._copy_block(block, block.count("\n"), empty_line_count=0)
                continue
            *lines, unterminated_line = block.split("\n")
            has_odd_quotes = '"' in block and any(line.count('"') % 2 for line in lines)
            if unterminated_line or has_odd_quotes:
                self._pending_lines.extend(line + "\n" for line in lines)
                self._pending_lines.append(unterminated_line)
                while self._pending_lines:
                    self._copy_next_row()
            else:
                self._copy_block(block, len(lines), lines.count(""))

    def _copy_block(self, block: str, line_count: int, empty_line_count: int) -> None:
        self.destination.write(block)
        self.row_count += line_count - empty_line_count
        self._line_number += line_count

    def _copy_next_row(self) -> None:
        line = self._pending_lines.popleft()
        self._line_number += bool(line)
        if not line.strip():
            return
        # A short last line with no line end is most likely a truncated download.
        if not line.endswith("\n") and self._is_short_row(line):
            self._reject_line(line, "the file ends in the middle of it")
            return
        if line.count('"') % 2 == 0:
            self.destination.write(line.removesuffix("\n") + "\n")
            self.row_count += 1
            return
        continuation_lines: list[str] = []
        delimiter = self.header.delimiter
        lines = self._generate_row_lines(line, continuation_lines)
        try:
            cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            self._pending_lines.extendleft(reversed(continuation_lines))
            self._reject_line(line, "unbalanced quote")
            return
        if continuation_lines:
            self.multiline_numbers.append(self._line_number)
            self._line_number += len(continuation_lines)
        writer = csv.writer(self.destination, delimiter=delimiter, lineterminator="\n")
        writer.writerow(cell.replace("\n", " ") for cell in cells)
        self.row_count += 1

    def _is_short_row(self, line: str) -> bool:
        # Quoted cells may exceed the csv module's size limit, so they are collapsed first.
        cells = re.sub(r'"[^"]*"', "x", line).split(self.header.delimiter)
        return any(cells) and len(cells) < sum(map(bool, self.header.names))

    def _generate_row_lines(self, first_line: str, continuation_lines: list[str]) -> Iterator[str]:
        """Yield `first_line` and then further lines, appending those to `continuation_lines`."""
        yield first_line
        while True:
            line = self._pending_lines.popleft() if self._pending_lines else ""
            if not (line := line or self.source.readline(MAX_LINE_BYTES)):
                return
            continuation_lines.append(line)
            yield line

    def _reject_line(self, line: str, cause: str) -> None:
        self.malformed_lines.append(
            (self._line_number, f"malformed line: {cause}", line.rstrip("\n"))
        )
