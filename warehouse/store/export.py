"""Writes a query's rows as CSV, JSON, Parquet, GeoJSON or an Excel workbook."""

import json
import math
import shutil
import tempfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.store.database import quote_identifier, quote_literal

COPY_OPTIONS = {
    "csv": "format csv, header",
    "json": "format json, array",
    "parquet": "format parquet",
}
MAX_WORKBOOK_ROWS = 1_048_575
"""Below the header."""
MAX_WORKBOOK_COLUMNS, MAX_WORKBOOK_CELL_LENGTH = 16_384, 32_767
MAX_WORKBOOK_NUMBER = 10**15
"""Excel rounds numbers to 15 digits, so larger ones are written as text."""


def export_rows(rows: DuckDBPyRelation, file_format: str, destination: Path | BinaryIO) -> None:
    """Write `rows` in `file_format`. An existing `destination` is kept if the query fails."""
    parent_directory = destination.parent if isinstance(destination, Path) else None
    with tempfile.TemporaryDirectory(dir=parent_directory) as scratch_directory:
        path = Path(
            scratch_directory, destination.name if isinstance(destination, Path) else "rows"
        )
        if file_format == "geojson":
            _write_geojson(rows, path)
        elif file_format == "xlsx":
            _write_workbook(rows, path)
        else:
            output_rows = _escape_formulas(rows) if file_format == "csv" else rows
            statement = (
                f"copy output_rows to {quote_literal(str(path))} ({COPY_OPTIONS[file_format]})"
            )
            output_rows.query("output_rows", statement)
        if isinstance(destination, Path):
            path.replace(destination)
        else:
            with path.open("rb") as stream:
                shutil.copyfileobj(stream, destination)


def _write_geojson(rows: DuckDBPyRelation, path: Path) -> None:
    """Write one feature a row, from its WKT column or else from its latitude and longitude."""
    import shapely

    if wkt_column := next((name for name in rows.columns if name.endswith("wkt")), None):
        wkt_sql = quote_identifier(wkt_column)
    elif {"latitude_deg", "longitude_deg"} <= set(rows.columns):
        wkt_sql = "format('POINT ({} {})', longitude_deg, latitude_deg)"
    else:
        raise SectorwiseError(
            "GeoJSON needs a column named wkt, or latitude_deg and longitude_deg."
        )
    property_pairs = ", ".join(
        f"{quote_literal(name)}, {quote_identifier(name)}"
        for name in rows.columns
        if name != wkt_column
    )
    features = []
    for wkt, properties_json in rows.select(f"{wkt_sql}, json_object({property_pairs})").fetchall():
        shape = shapely.orient_polygons(shapely.from_wkt(wkt))
        geometry = None if shape is None else shape.__geo_interface__
        properties = json.loads(properties_json, parse_constant=lambda _: None)
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _write_workbook(rows: DuckDBPyRelation, path: Path) -> None:
    """Write one worksheet, with times in UTC. Text is never taken for a formula or a link."""
    import xlsxwriter

    ((row_count,),) = rows.limit(MAX_WORKBOOK_ROWS + 1).aggregate("count(*)").fetchall()
    if row_count > MAX_WORKBOOK_ROWS or len(rows.columns) > MAX_WORKBOOK_COLUMNS:
        raise SectorwiseError(
            f"A worksheet holds {MAX_WORKBOOK_ROWS:,} rows and {MAX_WORKBOOK_COLUMNS:,} columns; "
            "write CSV or Parquet."
        )
    options = {"constant_memory": True, "remove_timezone": True, "tmpdir": path.parent}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet, header_format = workbook.add_worksheet(), workbook.add_format({"bold": True})
        time_formats = {
            datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
            time: workbook.add_format({"num_format": "hh:mm:ss"}),
        }
        sheet.freeze_panes(1, 0)
        for column_index, name in enumerate(rows.columns):
            sheet.set_column(column_index, column_index, max(len(name) + 2, 19))
            sheet.write_string(0, column_index, name, header_format)
        for row_index, row in enumerate(rows.fetchall(), 1):
            for column_index, value in enumerate(row):
                _write_cell(sheet, (row_index, column_index), value, time_formats)


def _write_cell(
    sheet: Any, position: tuple[int, int], value: Any, time_formats: dict[type, Any]
) -> None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return
    if isinstance(value, bool):
        sheet.write_boolean(*position, value)
    elif isinstance(value, int | float | Decimal) and abs(float(value)) < MAX_WORKBOOK_NUMBER:
        sheet.write_number(*position, value)
    # Excel's calendar is right only from March 1900.
    elif type(value) in time_formats and getattr(value, "year", 1901) > 1900:
        sheet.write_datetime(*position, value, time_formats[type(value)])
    elif len(text := str(value)) > MAX_WORKBOOK_CELL_LENGTH:
        raise SectorwiseError(
            f"A cell of row {position[0]:,} has over {MAX_WORKBOOK_CELL_LENGTH:,} characters, "
            "Excel's limit; write CSV, Parquet or GeoJSON."
        )
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        sheet.write_rich_string(*position, text[0], text[1], text[2:])
    else:
        sheet.write_string(*position, text)


def _escape_formulas(rows: DuckDBPyRelation) -> DuckDBPyRelation:
    """Prefix an apostrophe to text that a spreadsheet would evaluate, such as `=cmd()`."""
    columns = []
    for number, (name, column_type) in enumerate(zip(rows.columns, rows.types, strict=True), 1):
        cell = f"#{number}"
        if column_type.id in ("varchar", "enum"):
            cell = f"{cell}::varchar"
            is_formula = (
                rf"regexp_matches({cell}, '^[-=+@\t\r]') and try_cast({cell} as double) is null"
            )
            cell = f"if({is_formula}, '''' || {cell}, {cell})"
        header = "'" * name.startswith(tuple("-=+@")) + name
        columns.append(f"{cell} as {quote_identifier(header)}")
    return rows.select(", ".join(columns))
