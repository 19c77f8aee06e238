"""OpenSky Network state vectors, in SI units: its tables and the responses of its REST API."""

import re
from collections.abc import Iterator
from itertools import batched

from warehouse.readers.batches import RowBatch
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.layouts import TRACKS
from warehouse.readers.mapping import list_mapped_columns
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import create_text_relation
from warehouse.settings.loading import ColumnMapping

REQUIRED_COLUMNS = {"time", "icao24", "lat", "lon", "baroaltitude"}
MAPPING = ColumnMapping(
    columns={
        "timestamp": "time",
        "altitude": "baroaltitude",
        "groundspeed": "velocity",
        "track": "heading",
        "vertical_rate": "vertrate",
        "last_position": "lastposupdate",
    },
    units={"altitude": "m", "groundspeed": "m/s", "vertical_rate": "m/s"},
)
STATE_INDICES = {
    "icao24": 0,
    "callsign": 1,
    "lastposupdate": 3,
    "lon": 5,
    "lat": 6,
    "baroaltitude": 7,
    "onground": 8,
    "velocity": 9,
    "heading": 10,
    "vertrate": 11,
}
"""The index in a REST state vector of each table column that is read."""
MAX_RESPONSE_BYTES = 2**28
BATCH_ROW_COUNT = 500_000


def is_state_table(file: InputFile) -> bool:
    """Return whether `file` has the columns of OpenSky's state vector table."""
    return file.has_columns(REQUIRED_COLUMNS)


def read_state_table(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points of a CSV or Parquet table."""
    yield RowBatch(
        TRACKS, file.read_table(list_mapped_columns(MAPPING) | TRACKS.accepted_names), MAPPING
    )


def is_rest_response(file: InputFile) -> bool:
    """Return whether `file` starts with a response of `/states/all`."""
    return bool(re.match(r'\s*\{\s*("time"\s*:\s*\d+\s*,\s*)?"states"\s*:\s*(\[|null)', file.head))


def read_rest_responses(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points of one response, or of several on successive lines."""
    import msgspec

    with report_structure_errors("responses of OpenSky's REST API"):
        text = file.read_bytes(MAX_RESPONSE_BYTES).decode(file.encoding)
        responses = msgspec.json.Decoder(msgspec.Raw).decode_lines(text)
        timed_states = (
            (response["time"], state)
            for response in map(msgspec.json.decode, responses)
            for state in response["states"] or ()
        )
        for batch in batched(timed_states, BATCH_ROW_COUNT, strict=False):
            columns = {"time": [time for time, _ in batch]} | {
                name: [state[index] for _, state in batch] for name, index in STATE_INDICES.items()
            }
            yield RowBatch(TRACKS, create_text_relation(file.connection, columns), MAPPING)


TABLE_FORMAT = FileFormat("opensky", ("tracks",), is_state_table, read_state_table)
REST_FORMAT = FileFormat("opensky rest", ("tracks",), is_rest_response, read_rest_responses)
