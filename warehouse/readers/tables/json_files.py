"""Reads JSON tables: records in an array or on lines, and pandas' object of columns."""

import json
import shutil

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.tables.base import (
    MAX_COLUMN_COUNT,
    NamedColumnsReader,
    create_text_relation,
    escape_path,
)
from warehouse.store.database import quote_literal


class JsonRecordsReader(NamedColumnsReader):
    """Reads an array of objects, or one object a line."""

    def read_relation(self) -> DuckDBPyRelation:
        """Return one text column for each key that any record has."""
        # DuckDB reads JSON only as UTF-8 without a byte-order mark.
        path = self.file.context.create_scratch_path()
        with self.file.open_text() as source, path.open("w", encoding="utf-8") as copy:
            shutil.copyfileobj(source, copy)
        # DuckDB's schema detection is avoided, because deep nesting crashes it.
        is_array = self.file.head.lstrip().startswith("[")
        keys = self.file.connection.execute(f"""
            select distinct unnest(json_keys(json))
            from read_json_objects(
                {quote_literal(escape_path(path))},
                format = '{"array" if is_array else "unstructured"}'
            )
            order by all limit {MAX_COLUMN_COUNT + 1}
        """).fetchall()
        return self.file.connection.read_json(
            escape_path(path),
            columns={name: "varchar" for (name,) in keys} or {"none": "varchar"},
            format="array" if is_array else "unstructured",
            records="true",
        )


class JsonColumnsReader(NamedColumnsReader):
    """Reads the default output of pandas' `to_json`: for each column, its values by row index."""

    def read_relation(self) -> DuckDBPyRelation:
        """Return the columns as text, aligned by row index."""
        columns = json.loads(self.file.read_text())
        if len(columns) > MAX_COLUMN_COUNT:
            raise SectorwiseError(f"it has over {MAX_COLUMN_COUNT:,} columns, the limit")
        with report_structure_errors("pandas' JSON columns"):
            row_indices = {index: None for values in columns.values() for index in values}
            return create_text_relation(
                self.file.connection,
                {name: map(values.get, row_indices) for name, values in columns.items()},
            )
