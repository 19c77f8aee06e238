"""The list of file formats, in the order in which they are tried."""

from collections.abc import Iterable

from warehouse.readers.formats import (
    all_ft,
    ddr2_airspace,
    flightradar24,
    opensky,
    readsb_history,
    rnd_archive,
    scat_airspace,
    scat_flights,
    scat_week,
    so6,
)
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.source import InputFile

ARCHIVE_FORMATS = (readsb_history.DAY_FORMAT, scat_week.FORMAT)
"""Archives of thousands of files, which are read as one load without being unpacked."""
DOCUMENT_FORMATS = (
    all_ft.FORMAT,
    ddr2_airspace.FORMAT,
    flightradar24.PLAYBACK_FORMAT,
    opensky.REST_FORMAT,
    readsb_history.TRACE_FORMAT,
    scat_flights.FORMAT,
    scat_airspace.FORMAT,
    so6.FORMAT,
)
"""Formats that are recognised by their name or first bytes."""
TABLE_FORMATS = (flightradar24.CSV_FORMAT, opensky.TABLE_FORMAT, rnd_archive.FORMAT)
"""Formats that are recognised by their columns. A user's mapping takes precedence over them."""


def find_format(formats: Iterable[FileFormat], file: InputFile) -> FileFormat | None:
    """Return the first of `formats` that accepts the command's kind and recognises `file`."""
    kind = file.context.options.kind
    matches = (
        file_format
        for file_format in formats
        if kind in file_format.kinds and file_format.is_match(file)
    )
    return next(matches, None)
