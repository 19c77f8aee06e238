"""One input file, read as bytes, as text or as a table."""

import codecs
import gzip
import io
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING

from duckdb import DuckDBPyRelation

from warehouse.errors import SectorwiseError
from warehouse.readers.options import LoadOptions
from warehouse.settings.loading import ColumnMapping
from warehouse.settings.resources import ResourcesSettings
from warehouse.store.database import Connection

if TYPE_CHECKING:
    from warehouse.readers.tables.base import TableReader

HEAD_BYTES = 65_536
MAX_DOCUMENT_BYTES = 2**30
MAX_LINE_BYTES = 2**24
BLOCK_SIZE = 2**22


@dataclass
class ReadContext:
    """What the readers of one command share."""

    connection: Connection
    options: LoadOptions
    resources: ResourcesSettings
    scratch_directory: Path
    """Emptied after each file."""
    warnings: list[str] = field(default_factory=list)
    """Clauses about the current file, for the load report."""
    consumed_paths: set[Path] = field(default_factory=set)
    """The files of multi-file formats that have been read, as arguments or as companions."""
    registered_field_types: set[str] = field(default_factory=set)
    """The field types whose parser functions `connection` has."""

    def create_scratch_path(self) -> Path:
        """Return an unused path in `scratch_directory`."""
        return self.scratch_directory / uuid.uuid4().hex


@dataclass
class InputFile:
    """A file to load. One whose name ends in `.gz` is decompressed as it is read."""

    path: Path
    context: ReadContext
    mapping: ColumnMapping = field(default_factory=ColumnMapping)
    """Gives the encoding, the worksheet and the layer."""

    @property
    def connection(self) -> Connection:
        """The connection on which to create relations."""
        return self.context.connection

    @property
    def encoding(self) -> str:
        """The codec that decodes the file. That for UTF-8 skips a byte-order mark."""
        name = codecs.lookup(self.mapping.encoding).name
        return "utf-8-sig" if name == "utf-8" else name

    @cached_property
    def head_bytes(self) -> bytes:
        """The start of the file, by which binary formats recognise it."""
        with self.open_bytes() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The start of the file as text, by which text formats recognise it."""
        return self.head_bytes.decode(self.encoding, errors="replace")

    @cached_property
    def table_reader(self) -> TableReader:
        """The reader that presents the file as a table."""
        from warehouse.readers.tables.registry import create_table_reader

        return create_table_reader(self)

    def open_bytes(self) -> IO[bytes]:
        """Open the file for reading its decompressed bytes."""
        if self.path.suffix == ".gz":
            return io.BufferedReader(gzip.GzipFile(self.path))
        return self.path.open("rb")

    def open_text(self) -> IO[str]:
        """Open the file for reading text, with every kind of line end translated to LF."""
        return io.TextIOWrapper(self.open_bytes(), self.encoding)

    def read_bytes(self, max_bytes: int = MAX_DOCUMENT_BYTES) -> bytes:
        """Return the whole file, and refuse one of more than `max_bytes`."""
        blocks, byte_count = [], self.path.stat().st_size
        if byte_count <= max_bytes:
            byte_count = 0
            with self.open_bytes() as stream:
                while byte_count <= max_bytes and (block := stream.read(BLOCK_SIZE)):
                    blocks.append(block)
                    byte_count += len(block)
        if byte_count > max_bytes:
            raise SectorwiseError(
                f"it is over the {max_bytes >> 20:,} MiB limit for its format; split it"
            )
        return b"".join(blocks)

    def read_text(self) -> str:
        """Return the whole file as text, for formats that are parsed in memory."""
        return self.read_bytes().decode(self.encoding)

    def has_columns(self, names: Collection[str]) -> bool:
        """Return whether the file is a table with all the normalised column `names`."""
        return set(names) <= set(self.table_reader.read_column_names(names))

    def read_table(self, expected_names: Collection[str]) -> DuckDBPyRelation:
        """Return the rows under normalised column names. `expected_names` locates the header."""
        return self.table_reader.read_rows(expected_names)


def read_line_blocks(text_stream: IO[str]) -> Iterator[str]:
    """Yield the rest of `text_stream` in blocks of whole lines, and refuse an overlong line."""
    while block := text_stream.read(BLOCK_SIZE):
        line_end = text_stream.readline(MAX_LINE_BYTES)
        if len(block) - block.rfind("\n") + len(line_end) > MAX_LINE_BYTES:
            raise SectorwiseError(f"it has a line of over {MAX_LINE_BYTES >> 20} MiB, the limit")
        yield block + line_end
