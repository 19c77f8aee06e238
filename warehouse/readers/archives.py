"""Reads the members of archives and compressed files, within limits on their number and size."""

import bz2
import gzip
import io
import lzma
import string
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from compression import zstd
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from warehouse.errors import SectorwiseError
from warehouse.readers.discovery import is_hidden
from warehouse.readers.source import BLOCK_SIZE, InputFile

MAX_MEMBER_COUNT = 100_000
MAX_COMPRESSION_RATIO = 200
MIN_UNPACKED_LIMIT_BYTES = 2**28
"""An archive may always unpack to this size, whatever its compression ratio."""
GZIP_MAGIC = b"\x1f\x8b"
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
TAR_SUFFIXES = (".tar", ".tar.aa", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")
ZIP_SUFFIXES = (".zip", ".kmz")
ARCHIVE_ERRORS = (
    EOFError,
    NotImplementedError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)
"""What the libraries raise for a damaged archive, or for an unsupported compression method."""
_RANDOM_ACCESS_MAGICS = (b"PAR1", b"PK\x03\x04", b"SQLite format 3")

type ArchiveMember = tuple[PurePosixPath, IO[bytes]]


def is_streamable_archive(path: Path) -> bool:
    """Return whether `path` is a tar or zip archive, which `read_members` can stream."""
    return path.name.lower().endswith((*TAR_SUFFIXES, *ZIP_SUFFIXES))


def needs_unpacking(file: InputFile) -> bool:
    """Return whether `file` must be unpacked. Readers stream gzipped text themselves."""
    suffix = file.path.suffix
    if is_streamable_archive(file.path) or suffix.lower() == ".7z":
        return True
    if suffix == ".gz":
        return file.head_bytes.startswith(_RANDOM_ACCESS_MAGICS)
    # Some services name a gzipped file after its content alone.
    return suffix.lower() in DECOMPRESSORS or file.head_bytes.startswith(GZIP_MAGIC)


def unpack_archive(path: Path, output_directory: Path) -> dict[str, Path]:
    """Write the members of `path` under `output_directory`, and return their paths by name.

    Members of one directory stay side by side, so that companion files find each other.
    """
    writer = _MemberWriter(path, output_directory)
    if path.suffix.lower() == ".7z":
        _unpack_7z(path, writer)
    else:
        for name, stream in read_members(path):
            with stream:
                writer.append_blocks(
                    writer.create_file(name), iter(partial(stream.read, BLOCK_SIZE), b"")
                )
    visible_paths = {name: path for name, path in writer.paths.items() if not is_hidden(name)}
    if not visible_paths:
        raise SectorwiseError("it holds no files")
    return {str(name): visible_paths[name] for name in sorted(visible_paths, key=str)}


def read_members(path: Path) -> Generator[ArchiveMember]:
    """Yield the name and stream of each file in `path`. A stream is valid until the next."""
    suffix = path.suffix.lower()
    if path.name.lower().endswith(TAR_SUFFIXES):
        yield from _read_tar_members(path)
    elif suffix in ZIP_SUFFIXES:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if member.flag_bits & 1:
                    raise SectorwiseError("it has a password; unpack it yourself")
                if not member.is_dir():
                    yield _parse_member_name(member.filename), archive.open(member)
    elif suffix in DECOMPRESSORS:
        yield PurePosixPath(path.stem), DECOMPRESSORS[suffix](path)
    else:
        yield PurePosixPath(path.name), DECOMPRESSORS[".gz"](path)


def _parse_member_name(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _list_parts(path: Path) -> list[Path]:
    """Return the parts `.tar.aa`, `.tar.ab` and so on of a split tar, or else only `path`."""
    if not path.name.endswith(".tar.aa"):
        return [path]
    candidates = [path.with_suffix(f".a{letter}") for letter in string.ascii_lowercase]
    parts = [candidate for candidate in candidates if candidate.exists()]
    for part, expected_part in zip(parts, candidates, strict=False):
        if part != expected_part:
            raise SectorwiseError(f"its part {expected_part.name} is missing")
    return parts


def _read_tar_members(path: Path) -> Iterator[ArchiveMember]:
    decompress = DECOMPRESSORS.get(path.suffix.lower(), lambda stream: stream)
    truncation_error = SectorwiseError("it is truncated or damaged, or its last part is missing")
    with (
        _ConcatenatedFiles(_list_parts(path)) as parts,
        decompress(io.BufferedReader(parts, BLOCK_SIZE)) as stream,
        tarfile.open(fileobj=stream, mode="r|", stream=True) as archive,  # type: ignore[call-overload]
    ):
        try:
            for member in archive:
                if member.isfile():
                    yield _parse_member_name(member.name), archive.extractfile(member)
        except tarfile.ReadError as error:
            raise truncation_error from error
        # tarfile takes a missing or damaged header for the end, which is really a run of zeros.
        if archive.fileobj.tell() <= archive.offset or any(archive.fileobj.read(BLOCK_SIZE)):
            raise truncation_error
        stream.read(BLOCK_SIZE)  # Reaching the end verifies the checksum of a compressed stream.


class _ConcatenatedFiles(io.RawIOBase):
    """The files `paths`, read as one stream."""

    def __init__(self, paths: list[Path]) -> None:
        self._streams = [path.open("rb", buffering=0) for path in paths]

    def readable(self) -> bool:
        """Return True."""
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer` from the first file that has bytes left, and return how many it gave."""
        return next((count for stream in self._streams if (count := stream.readinto(buffer))), 0)

    def close(self) -> None:
        """Close every file."""
        for stream in self._streams:
            stream.close()
        super().close()


class _MemberWriter:
    """Writes the members of the archive at `archive_path`, and enforces the limits."""

    def __init__(self, archive_path: Path, output_directory: Path) -> None:
        archive_bytes = sum(part.stat().st_size for part in _list_parts(archive_path))
        self.paths: dict[PurePosixPath, Path] = {}
        self._output_directory = output_directory
        self._directories: dict[PurePosixPath, Path] = {}
        self._remaining_bytes = max(MIN_UNPACKED_LIMIT_BYTES, MAX_COMPRESSION_RATIO * archive_bytes)

    def create_file(self, name: PurePosixPath) -> Path:
        """Create the empty file of the member `name`, and return its path."""
        if len(self.paths) >= MAX_MEMBER_COUNT:
            raise SectorwiseError(f"it holds over {MAX_MEMBER_COUNT:,} files, the limit; split it")
        # Directories are numbered, so that no name in an archive decides where a file is written.
        directory = self._directories.setdefault(
            name.parent, self._output_directory / str(len(self._directories))
        )
        directory.mkdir(parents=True, exist_ok=True)
        self.paths[name] = directory / name.name
        self.paths[name].touch(exist_ok=False)
        return self.paths[name]

    def append_blocks(self, path: Path, blocks: Iterable[bytes]) -> None:
        """Append `blocks` to the file at `path`, which `create_file` returned."""
        with path.open("ab") as output:
            for block in blocks:
                self._remaining_bytes -= output.write(block)
                if self._remaining_bytes < 0:
                    raise SectorwiseError(
                        f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit; "
                        "unpack it yourself if you trust it"
                    )


def _unpack_7z(path: Path, writer: _MemberWriter) -> None:
    import py7zr
    from py7zr.io import NullIO, WriterFactory

    class MemberOutput(NullIO):
        def __init__(self, name: str) -> None:
            self.path = writer.create_file(_parse_member_name(name))

        def write(self, data: bytes | bytearray) -> int:
            writer.append_blocks(self.path, [bytes(data)])
            return len(data)

    class MemberOutputFactory(WriterFactory):
        def create(self, filename: str) -> MemberOutput:
            return MemberOutput(filename)

    try:
        # Given a stream and not a path, py7zr extracts in this thread and so propagates errors.
        with path.open("rb") as stream, py7zr.SevenZipFile(stream) as archive:
            archive.extractall(factory=MemberOutputFactory())
    except py7zr.PasswordRequired as error:
        raise SectorwiseError("it has a password; unpack it yourself") from error
    except (py7zr.exceptions.ArchiveError, struct.error) as error:
        raise SectorwiseError(f"it is not a valid 7z archive ({error})") from error
