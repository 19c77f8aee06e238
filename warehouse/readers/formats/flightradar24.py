"""One flight from Flightradar24, as its CSV download or its playback JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from warehouse.readers.batches import RowBatch
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.layouts import TRACKS
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import create_records_relation

CSV_COLUMNS = {"timestamp", "callsign", "position", "altitude", "speed", "direction"}


def is_flight_csv(file: InputFile) -> bool:
    """Return whether `file` has the columns of the CSV download."""
    return file.has_columns(CSV_COLUMNS)


def read_flight_csv(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points. Altitude 0 is the ground."""
    rows = file.read_table(CSV_COLUMNS)
    columns = """
        timestamp, callsign, altitude, speed as groundspeed, direction as track,
        split_part(position, ',', 1) as latitude, split_part(position, ',', 2) as longitude,
        try_cast(altitude as double) = 0 as on_ground,
        -- There is no address, and the callsign may drop out or be corrected during the flight.
        lower(coalesce(
            mode(nullif(trim(callsign), '') order by callsign) over (),
            'fr24-' || min(timestamp) over ()
        )) as aircraft_id
    """
    ignored_columns = tuple(set(rows.columns) - CSV_COLUMNS)
    yield RowBatch(
        TRACKS, rows.set_alias("flight").select(columns), ignored_columns=ignored_columns
    )


def is_playback_json(file: InputFile) -> bool:
    """Return whether `file` is a response of the flight playback service."""
    return bool(re.match(r'\s*\{\s*"result"\s*:', file.head)) and '"flight"' in file.head


def read_playback_json(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points, with the flight's address, type and aerodromes."""
    with report_structure_errors("Flightradar24's playback JSON"):
        flight = json.loads(file.read_text())["result"]["response"]["data"]["flight"]
        labels = {
            "icao24": _get_nested_value(flight, "aircraft", "identification", "modes"),
            "aircraft_id": f"fr24-{flight['identification']['id']}",
            "callsign": _get_nested_value(flight, "identification", "callsign"),
            "aircraft_type": _get_nested_value(flight, "aircraft", "model", "code"),
            "origin": _get_nested_value(flight, "airport", "origin", "code", "icao"),
            "destination": _get_nested_value(flight, "airport", "destination", "code", "icao"),
        }
        records = [
            labels
            | {name: point.get(name) for name in ("timestamp", "latitude", "longitude")}
            | {
                "altitude": _get_nested_value(point, "altitude", "feet"),
                "on_ground": _get_nested_value(point, "altitude", "feet") == 0,
                "groundspeed": _get_nested_value(point, "speed", "kts"),
                "vertical_rate": _get_nested_value(point, "verticalSpeed", "fpm"),
                "track": point.get("heading"),
            }
            for point in flight["track"]
        ]
    if records:
        yield RowBatch(TRACKS, create_records_relation(file.connection, records))


def _get_nested_value(document: Any, *keys: str) -> Any:
    """Return the value under `keys`, or None if any level of `document` is missing or null."""
    for key in keys:
        document = (document or {}).get(key)
    return document


CSV_FORMAT = FileFormat("flightradar24", ("tracks",), is_flight_csv, read_flight_csv)
PLAYBACK_FORMAT = FileFormat(
    "flightradar24 playback", ("tracks",), is_playback_json, read_playback_json
)
