"""Selects the table reader for a file by its first bytes."""

import re

from duckdb import DuckDBPyRelation

from warehouse.readers.errors import MappingRequiredError
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import NamedColumnsReader, TableReader, escape_path
from warehouse.readers.tables.csv_files import CsvReader
from warehouse.readers.tables.json_files import JsonColumnsReader, JsonRecordsReader
from warehouse.readers.tables.vector_files import GeoJsonReader, VectorFileReader, find_driver
from warehouse.readers.tables.workbooks import WorkbookReader, is_workbook

PARQUET_MAGIC = b"PAR1"


class ParquetReader(NamedColumnsReader):
    """Reads Parquet, with its column types."""

    def read_relation(self) -> DuckDBPyRelation:
        """Return the file's rows."""
        path = escape_path(self.file.path)
        return self.file.connection.read_parquet(path, hive_partitioning=False)


def create_table_reader(file: InputFile) -> TableReader:
    """Return the reader for the type of `file`. Text of no other type is CSV."""
    if file.head_bytes.startswith(PARQUET_MAGIC):
        return ParquetReader(file)
    if is_workbook(file):
        return WorkbookReader(file)
    if find_driver(file):
        return VectorFileReader(file)
    if "\0" in file.head[:16] or file.head.count("\0") > len(file.head) / 4:
        raise MappingRequiredError(
            f"it is neither {file.mapping.encoding} text nor a supported binary format",
            'encoding = "utf-16", if it is UTF-16 (a spreadsheet\'s "Unicode text")',
        )
    if re.match(r"\s*\{", file.head):
        if re.search(r'"(Feature|FeatureCollection|features)"', file.head):
            return GeoJsonReader(file)
        if re.match(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:', file.head):
            return JsonColumnsReader(file)
    if re.match(r"\s*(\[\s*)?\{", file.head):
        return JsonRecordsReader(file)
    return CsvReader(file)
