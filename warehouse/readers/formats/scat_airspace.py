"""The files that come with each week of SCAT flights: its sectors and its weather."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from warehouse.core.units import FT_PER_FL
from warehouse.readers.batches import RowBatch
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.fields import UNLIMITED_FL
from warehouse.readers.formats import scat_flights
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.layouts import SECTORS
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import Record, create_records_relation
from warehouse.store.database import Connection

WEATHER_FILE_PREFIX = "grib_meteo"


def is_scat_companion(file: InputFile) -> bool:
    """Return whether `file` is SCAT's list of centres or its weather."""
    is_centre_list = re.match(r'\s*\[\s*\{[^{]*"(centre_id|points|sectors)"\s*:', file.head)
    return bool(is_centre_list) or file.path.name.startswith(WEATHER_FILE_PREFIX)


def read_companion(file: InputFile) -> Iterator[RowBatch]:
    """Yield the sectors. The weather is skipped, because no available source states its units."""
    if not file.path.name.startswith(WEATHER_FILE_PREFIX):
        yield from parse_centres(file.connection, file.read_text())


def parse_centres(connection: Connection, text: str) -> Iterator[RowBatch]:
    """Yield the sectors of the centres in the JSON `text`."""
    with report_structure_errors("SCAT airspace"):
        records = list(_generate_volumes(json.loads(text)))
    if records:
        yield RowBatch(SECTORS, create_records_relation(connection, records))


def _generate_volumes(centres: list[dict[str, Any]]) -> Iterator[Record]:
    sectors = [(centre["name"], sector) for centre in centres for sector in centre["sectors"]]
    unit_counts = Counter(name for _, name in {(unit, sector["name"]) for unit, sector in sectors})
    for unit, sector in sectors:
        name = sector["name"]
        for volume in sector["volumes"]:
            vertices = [f"{vertex['lon']} {vertex['lat']}" for vertex in volume["coordinates"]]
            yield {
                "sector": name if unit_counts[name] == 1 else f"{unit}-{name}",
                "unit": unit,
                "fl_min": volume["min_alt"] / FT_PER_FL,
                "fl_max": min(volume["max_alt"] / FT_PER_FL, UNLIMITED_FL),
                "wkt": f"POLYGON (({', '.join(vertices + vertices[:1])}))",
            }


FORMAT = FileFormat(
    "scat airspace", ("sectors", *scat_flights.KINDS), is_scat_companion, read_companion
)
