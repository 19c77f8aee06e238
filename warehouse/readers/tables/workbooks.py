"""Reads Excel workbooks through calamine."""

import re
import zipfile
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.errors import MappingRequiredError
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import (
    MAX_HEADER_LINE,
    TableReader,
    count_expected_names,
    create_text_relation,
    make_names_unique,
    normalize_column_names,
)

MAX_WORKBOOK_BYTES = 2**28
"""Before and after decompression."""
MAX_CELL_COUNT = 20_000_000
"""Of the rectangle from A1 to a sheet's last cell, all of which calamine allocates."""
_XLS_MAGIC, _ZIP_MAGIC = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"


class SheetHeader(NamedTuple):
    """A row of a worksheet, taken as a header."""

    sheet_name: str
    row_index: int
    names: list[str]
    match_count: int


def is_workbook(file: InputFile) -> bool:
    """Return whether `file` is an .xls, .xlsx or .xlsm workbook, whatever its name."""
    if file.head_bytes.startswith(_ZIP_MAGIC) and zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    return file.head_bytes.startswith(_XLS_MAGIC)


class WorkbookReader(TableReader):
    """Reads the one visible worksheet that has the expected columns, or the mapping's `sheet`."""

    format_name = "workbook"

    def read_column_names(self, expected_names: Collection[str]) -> list[str]:
        """Return the normalised names in the best header of any worksheet."""
        return self._rank_headers(expected_names)[0].names

    def read_rows(self, expected_names: Collection[str]) -> DuckDBPyRelation:
        """Return the rows below the header as text. A formula gives its last computed value."""
        header, *other_headers = self._rank_headers(expected_names)
        if other_headers and other_headers[0].match_count == header.match_count > 0:
            raise MappingRequiredError(
                f"its sheets {header.sheet_name} and {other_headers[0].sheet_name} both have "
                "the columns",
                f'sheet = "{header.sheet_name}"',
            )
        if other_headers:
            other_names = ", ".join(other.sheet_name for other in other_headers)
            self.file.context.warnings.append(
                f"the sheet {header.sheet_name} was read, and not {other_names}"
            )
        text_rows = (
            list(map(_format_cell, row))
            for row in self._sheets[header.sheet_name][header.row_index + 1 :]
        )
        rows = [row for row in text_rows if any(row)]
        names = make_names_unique(header.names, expected_names)
        return create_text_relation(
            self.file.connection,
            {name: [row[index] for row in rows] for index, name in enumerate(names)},
        )

    def _rank_headers(self, expected_names: Collection[str]) -> list[SheetHeader]:
        """Return the best header of each worksheet, best first."""
        best_headers = []
        for sheet_name, rows in self._sheets.items():
            headers = []
            for row_index, row in enumerate(rows[:MAX_HEADER_LINE]):
                names = normalize_column_names(map(_format_cell, row))
                match_count = count_expected_names(names, expected_names)
                headers.append(SheetHeader(sheet_name, row_index, names, match_count))
            best_headers.append(max(headers, key=lambda header: header.match_count))
        return sorted(best_headers, key=lambda header: -header.match_count)

    @cached_property
    def _sheets(self) -> dict[str, list[list[object]]]:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        content = self.file.read_bytes(MAX_WORKBOOK_BYTES)
        if content.startswith(_ZIP_MAGIC):
            _check_workbook_size(content)
        try:
            workbook = CalamineWorkbook.from_filelike(BytesIO(content))
            sheet_names = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
            if (selected_name := self.file.mapping.sheet) is not None:
                if selected_name not in workbook.sheet_names:
                    raise SectorwiseError(
                        f"it has no sheet {selected_name} (it has {', '.join(sheet_names)})"
                    )
                sheet_names = [selected_name]
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in sheet_names
            }
        except CalamineError as error:
            raise SectorwiseError(f"it cannot be read as a workbook ({error})") from error
        if not any(sheets.values()):
            raise SectorwiseError("it is empty")
        return {name: rows for name, rows in sheets.items() if rows}  # type: ignore[misc]


def _check_workbook_size(content: bytes) -> None:
    """Refuse the .xlsx file `content` if reading it would exhaust the memory."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise SectorwiseError(
                f"it unpacks to over {MAX_WORKBOOK_BYTES >> 20} MiB, the limit for a workbook; "
                "save it as CSV"
            )
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            column_letters, max_row = set(), 0
            # Cells that have a style but no value close themselves, and are not allocated.
            for match in re.finditer(
                rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>', archive.read(name)
            ):
                column_letters.add(match[1])
                max_row = max(max_row, int(match[2]))
            if max_row * max(map(_parse_column_number, column_letters), default=0) > MAX_CELL_COUNT:
                raise SectorwiseError(
                    f"a sheet spans over {MAX_CELL_COUNT:,} cells, the limit; save it as CSV"
                )


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _format_cell(value: object) -> str:
    """Return `value` as CSV would have it, but without rounding or a local date format."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()
