"""A week of SCAT as it is published: a zip of about 13,000 flights and their airspace."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import batched

from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.formats import scat_airspace, scat_flights
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.source import MAX_DOCUMENT_BYTES, InputFile

FLIGHT_NAME_PATTERN = re.compile(r"(^|/)\d+\.json$")
AIRSPACE_NAME_PATTERN = re.compile(r"(^|/)airspace\.json$")
BATCH_FLIGHT_COUNT = 200
"""Checking rows has a fixed cost for each batch, and a batch is held in memory."""


def is_scat_week(file: InputFile) -> bool:
    """Return whether `file` is a zip with members that are named like SCAT flights."""
    if not file.head_bytes.startswith(b"PK") or not zipfile.is_zipfile(file.path):
        return False
    with zipfile.ZipFile(file.path) as archive:
        return any(map(FLIGHT_NAME_PATTERN.search, archive.namelist()))


def read_week(file: InputFile) -> Iterator[RowBatch]:
    """Yield the sectors, and then the flights in batches."""
    with zipfile.ZipFile(file.path) as archive:
        for name in filter(AIRSPACE_NAME_PATTERN.search, archive.namelist()):
            yield from scat_airspace.parse_centres(file.connection, _read_member(archive, name))
        flight_names = sorted(filter(FLIGHT_NAME_PATTERN.search, archive.namelist()))
        for names in batched(flight_names, BATCH_FLIGHT_COUNT, strict=False):
            texts = (_read_member(archive, name) for name in names)
            yield from scat_flights.parse_flights(file.connection, texts)


def _read_member(archive: zipfile.ZipFile, name: str) -> str:
    if archive.getinfo(name).file_size > MAX_DOCUMENT_BYTES:
        raise SectorwiseError(f"{name} in it is over the 1 GiB limit")
    try:
        return archive.read(name).decode("utf-8-sig")
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise SectorwiseError(f"{name} in it cannot be read ({error})") from error


FORMAT = FileFormat("scat", ("sectors", *scat_flights.KINDS), is_scat_week, read_week)
