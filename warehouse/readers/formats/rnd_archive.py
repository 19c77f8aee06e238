"""The EUROCONTROL R&D archive: a month's flights, with their filed and actual points."""

import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.core.units import FT_PER_FL
from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.formats.companions import claim_file, list_sibling_files, normalize_file_name
from warehouse.readers.layouts import PLANS
from warehouse.readers.source import InputFile

POINT_COLUMNS = {
    "ectrl_id",
    "sequence_number",
    "time_over",
    "flight_level",
    "latitude",
    "longitude",
}
FLIGHT_COLUMNS = {
    "ectrl_id",
    "adep",
    "ades",
    "ac_type",
    "filed_off_block_time",
    "actual_off_block_time",
}
CROSSING_COLUMNS = {"ectrl_id", "sequence_number", "entry_time", "exit_time"}
VERSIONS_BY_KEYWORD = {"filed": "filed", "actual": "flown"}


def is_archive_file(file: InputFile) -> bool:
    """Return whether `file` holds the archive's flights, points or airspace crossings."""
    return "ectrl" in file.head.lower() and any(
        map(file.has_columns, (POINT_COLUMNS, FLIGHT_COLUMNS, CROSSING_COLUMNS))
    )


def read_archive_file(file: InputFile) -> Iterator[RowBatch]:
    """Yield plan points. A file of flights brings in its points; crossings add nothing to those."""
    if file.has_columns(POINT_COLUMNS):
        yield from _read_points(file)
    elif file.has_columns(FLIGHT_COLUMNS):
        if not (point_files := _find_companions(file, POINT_COLUMNS)):
            raise SectorwiseError(
                "it needs that period's Flight_Points files in the same directory"
            )
        for point_file in point_files:
            yield from _read_points(point_file)


def _read_points(file: InputFile) -> Iterator[RowBatch]:
    keywords = [keyword for keyword in VERSIONS_BY_KEYWORD if keyword in file.path.name.lower()]
    if len(keywords) != 1:
        raise SectorwiseError(f"the name {file.path.name} must say either Filed or Actual")
    if not claim_file(file):
        return
    points = file.read_table(POINT_COLUMNS)
    file.connection.register("archive_points", points)
    _create_flights_table(file)
    level = "replace(flight_level::varchar, ',', '.')"
    points_query = f"""
        select
            ectrl_id::varchar as flight_id, '{VERSIONS_BY_KEYWORD[keywords[0]]}' as version,
            null::varchar as callsign, adep as origin, ades as destination,
            ac_type as aircraft_type,
            {_build_timestamp_sql(f"{keywords[0]}_off_block_time")} as off_block_at,
            sequence_number as sequence, latitude, longitude,
            {_build_timestamp_sql("time_over")} as over_at,
            coalesce((try_cast({level} as double) * {FT_PER_FL})::varchar, {level}) as altitude_ft
        from archive_points left join archive_flights using (ectrl_id)
    """
    ignored_columns = tuple(set(points.columns) - POINT_COLUMNS)
    yield RowBatch(PLANS, file.connection.sql(points_query), ignored_columns=ignored_columns)


def _create_flights_table(points_file: InputFile) -> None:
    """Create `archive_flights`. Without a file of flights it is empty, and points lack labels."""
    names = sorted(FLIGHT_COLUMNS)
    columns = ", ".join(f"{name} varchar" for name in names)
    points_file.connection.execute(f"create or replace temp table archive_flights ({columns})")
    for flights_file in _find_companions(points_file, FLIGHT_COLUMNS):
        flights_file.read_table(FLIGHT_COLUMNS).select(*names).insert_into("archive_flights")


def _build_timestamp_sql(column: str) -> str:
    """Return the SQL that reorders a day-first time, and leaves any other to the shared parser."""
    text = f"{column}::varchar"
    time_formats = "['%d-%m-%Y %H:%M:%S', '%d-%m-%Y %H:%M']"
    return f"coalesce(try_strptime({text}, {time_formats})::varchar, {text})"


def _find_companions(file: InputFile, columns: set[str]) -> list[InputFile]:
    """Return the files beside `file` that have `columns` and the same dates in their names."""
    dates = _parse_dates(normalize_file_name(file.path))
    return [
        sibling
        for name, sibling in list_sibling_files(file).items()
        if name.name.startswith("flight")
        and _parse_dates(name) == dates
        and sibling.has_columns(columns)
    ]


def _parse_dates(file_name: Path) -> list[str]:
    return re.findall(r"\d{6,8}", file_name.name)


FORMAT = FileFormat("r&d archive", ("plans", "tracks"), is_archive_file, read_archive_file)
