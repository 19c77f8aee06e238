"""A day of readsb's history, as ADSB.lol and ADS-B Exchange publish it: traces and heatmaps.

The day's files are one load, whether they are loose or in an archive.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO

from warehouse.errors import SectorwiseError
from warehouse.readers.archives import GZIP_MAGIC, is_streamable_archive, read_members
from warehouse.readers.batches import RowBatch
from warehouse.readers.discovery import is_auxiliary
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.source import InputFile, ReadContext

TRACE_NAME_PATTERN = re.compile(r"trace_(full|recent)_~?[0-9a-fA-F]{6}\.json(\.gz)?")
HEATMAP_NAME_PATTERN = re.compile(r"\d\d\.bin\.ttf")
DAY_SUBDIRECTORIES = ("traces", "heatmap", "acas")
MAX_TRACE_BYTES, MAX_HEATMAP_BYTES = 2**26, 2**28
"""Before and after decompression."""
MAX_FILE_COUNT = 500_000
MAX_MEMORY_GB = 1.0
"""DuckDB retains each batch's dropped staging table until the commit; this makes it spill them."""
PROBED_MEMBER_COUNT = 20
"""An archive is a day if one of its first so many files is a trace or a heatmap."""

type MemberLister = Callable[[], Iterator[tuple[PurePath, IO[bytes]]]]


def group_files(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Return the readsb files among `paths` by their day's directory, or a single one by itself."""
    groups, other_paths = defaultdict(list), defaultdict(list)
    for path in paths:
        day_directory = next(
            (parent.parent for parent in path.parents[:2] if parent.name in DAY_SUBDIRECTORIES),
            None,
        )
        if _is_history_file(path):
            groups[day_directory or path.parent].append(path)
        elif path.parent.name == "acas":
            other_paths[day_directory].append(path)
    return {
        members[0] if len(members) == 1 else directory: members + other_paths[directory]
        for directory, members in groups.items()
    }


def read_files(context: ReadContext, paths: list[Path]) -> Iterator[RowBatch]:
    """Yield the track points of `paths`, one group of `group_files`."""

    def open_files() -> Iterator[tuple[PurePath, IO[bytes]]]:
        for path in paths:
            with path.open("rb") as stream:
                yield path, stream

    return _read_day(context, open_files)


def is_day_archive(file: InputFile) -> bool:
    """Return whether `file` is a tar or zip archive of readsb files."""
    if not is_streamable_archive(file.path):
        return False
    with closing(read_members(file.path)) as members:
        return any(_is_history_file(name) for name, _ in islice(members, PROBED_MEMBER_COUNT))


def read_day_archive(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points in the archive `file`, which is streamed and not unpacked."""
    return _read_day(file.context, partial(read_members, file.path))


def is_trace(file: InputFile) -> bool:
    """Return whether `file` is a JSON object with a `trace`, whatever its name."""
    return file.head.lstrip().startswith("{") and bool(re.search(r'"trace"\s*:\s*\[', file.head))


def read_trace(file: InputFile) -> Iterator[RowBatch]:
    """Yield the track points of the one trace in `file`."""
    from warehouse.readers.formats.readsb_traces import decode_traces

    return decode_traces(file.context, [(file.path.name, file.read_bytes(MAX_TRACE_BYTES))])


def _is_history_file(path: PurePath) -> bool:
    return bool(
        TRACE_NAME_PATTERN.fullmatch(path.name) or HEATMAP_NAME_PATTERN.fullmatch(path.name)
    )


def _read_day(context: ReadContext, list_members: MemberLister) -> Iterator[RowBatch]:
    """Yield the traces, or else the heatmaps. Both would give each position twice."""
    from warehouse.readers.formats.readsb_heatmaps import decode_heatmap
    from warehouse.readers.formats.readsb_traces import decode_traces

    file_counts: Counter[str] = Counter()

    def read_documents(
        name_pattern: re.Pattern[str], max_bytes: int
    ) -> Iterator[tuple[str, bytes | None]]:
        file_counts.clear()
        for path, stream in list_members():
            if name_pattern.fullmatch(path.name):
                file_counts["read"] += 1
                if file_counts["read"] > MAX_FILE_COUNT:
                    raise SectorwiseError(f"it has over {MAX_FILE_COUNT:,} traces, the limit")
                yield path.name, _read_document(path.name, stream, max_bytes)
            elif not is_auxiliary(path.name) and not path.name.startswith("."):
                file_counts["skipped"] += 1

    memory_gb = min(context.resources.memory_gb, MAX_MEMORY_GB)
    context.connection.execute(context.resources.model_copy(update={"memory_gb": memory_gb}).as_sql)
    if not context.options.prefers_heatmaps:
        yield from decode_traces(context, read_documents(TRACE_NAME_PATTERN, MAX_TRACE_BYTES))
    source_name = "traces" if file_counts["read"] else "heatmaps"
    if not file_counts["read"]:
        for name, content in read_documents(HEATMAP_NAME_PATTERN, MAX_HEATMAP_BYTES):
            yield decode_heatmap(context, name, content)
    context.connection.execute(context.resources.as_sql)
    if not file_counts["read"]:
        raise SectorwiseError("it has no heatmaps; leave out --heatmaps to load its traces")
    if file_counts["skipped"]:
        context.warnings.append(
            f"{file_counts['read']:,} {source_name} were read, and {file_counts['skipped']:,} "
            "other files were not"
        )


def _read_document(name: str, stream: IO[bytes], max_bytes: int) -> bytes | None:
    """Return the content of `stream`, decompressed if it is gzip, or None if that is damaged."""
    content = stream.read(max_bytes + 1)
    is_complete = True
    if content.startswith(GZIP_MAGIC) and len(content) <= max_bytes:
        decompressor = zlib.decompressobj(wbits=31)
        try:
            content = decompressor.decompress(content, max_bytes + 1)
        except zlib.error:
            return None
        is_complete = decompressor.eof
    if len(content) > max_bytes:
        raise SectorwiseError(f"{name} is over the {max_bytes >> 20} MiB limit for its format")
    return content if is_complete else None


DAY_FORMAT = FileFormat("readsb", ("tracks",), is_day_archive, read_day_archive)
TRACE_FORMAT = FileFormat("readsb", ("tracks",), is_trace, read_trace)
