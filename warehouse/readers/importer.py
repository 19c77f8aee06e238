"""Imports the files of one command: finds out how to read each, and appends its rows."""

import glob
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb

from warehouse.errors import SectorwiseError
from warehouse.readers.archives import ARCHIVE_ERRORS, needs_unpacking, unpack_archive
from warehouse.readers.batches import RowBatch
from warehouse.readers.discovery import is_auxiliary
from warehouse.readers.errors import MappingRequiredError
from warehouse.readers.formats import readsb_history
from warehouse.readers.formats.registry import (
    ARCHIVE_FORMATS,
    DOCUMENT_FORMATS,
    TABLE_FORMATS,
    find_format,
)
from warehouse.readers.layouts import LAYOUTS, TRACKS, InputLayout
from warehouse.readers.mapping import (
    list_candidate_mappings,
    list_mapped_columns,
    list_missing_fields,
    match_columns,
    select_mapping,
)
from warehouse.readers.repeats import is_repeated_load
from warehouse.readers.report import LoadReport
from warehouse.readers.source import InputFile, ReadContext
from warehouse.readers.staging import StagedFile
from warehouse.settings.loading import LoadingSettings
from warehouse.store.database import fetch_scalar, quote_literal

MAX_ARCHIVE_DEPTH = 3
_READ_ERRORS = (
    SectorwiseError,
    duckdb.Error,
    OSError,
    RecursionError,
    UnicodeError,
    json.JSONDecodeError,
    *ARCHIVE_ERRORS,
)


class FileImporter:
    """Appends files to the raw tables as new loads, within the caller's transaction.

    It leaves every valid row in force; the caller then derives what is.
    """

    def __init__(self, context: ReadContext, settings: LoadingSettings, report: LoadReport) -> None:
        self._context, self._settings, self._report = context, settings, report
        self._connection, self._layout = context.connection, LAYOUTS[context.options.kind]
        self._scratch_root = context.scratch_directory
        self._mapping_name: str | None = None
        self.first_load_id: int = fetch_scalar(
            self._connection, "select coalesce(max(load_id), 0) + 1 from raw.loads"
        )
        self.layouts: set[InputLayout] = set()
        """The layouts that the files gave rows of."""
        self.replacement_errors: dict[int, str] = {}
        """By load, the `RowBatch.replacement_error` of those that may replace nothing."""
        self._connection.execute("""
            create temp table malformed_lines (row_number bigint, reason varchar, content varchar)
        """)

    def import_files(self, paths: Mapping[str, Path], depth: int = 0) -> None:
        """Import `paths`, by the label that names each to the user, from `depth` archives deep."""
        is_groupable = self._layout is TRACKS and depth == 0
        groups = readsb_history.group_files(paths.values()) if is_groupable else {}
        grouped_paths = {path: root for root, members in groups.items() for path in members}
        for label, path in paths.items():
            if root := grouped_paths.get(path):
                if members := groups.pop(root, None):
                    with self._report_errors(str(root), root.name):
                        batches = readsb_history.read_files(self._context, members)
                        self._import_batches(str(root), readsb_history.DAY_FORMAT.name, batches)
            elif is_auxiliary(path.name):
                self._report.skipped_files.append(label)
            else:
                self._import_file(path, label, depth)

    def _import_file(self, path: Path, label: str, depth: int) -> None:
        with tempfile.TemporaryDirectory(dir=self._scratch_root) as scratch_directory:
            self._context.scratch_directory = Path(scratch_directory)
            file = InputFile(path, self._context)
            with self._report_errors(label, path.name):
                if archive_format := find_format(ARCHIVE_FORMATS, file):
                    self._import_batches(label, archive_format.name, archive_format.read(file))
                    return
                if not needs_unpacking(file):
                    self._import_batches(label, *self._read_file(file))
                    return
                if depth >= MAX_ARCHIVE_DEPTH:
                    raise SectorwiseError(f"archives may nest {MAX_ARCHIVE_DEPTH} deep; unpack it")
                members = unpack_archive(path, Path(scratch_directory))
            self.import_files(
                {f"{label}/{name}": path for name, path in members.items()}, depth + 1
            )

    def _read_file(self, file: InputFile) -> tuple[str, Iterable[RowBatch]]:
        """Return the format name and the rows of `file`, by a format, a mapping or the layout."""
        if not file.head.strip():
            raise SectorwiseError("it is empty")
        # Documents have no columns to match, so only a mapping's encoding applies to them.
        mappings = list_candidate_mappings(file, self._settings).values()
        document = replace(
            file,
            mapping=next((mapping for mapping in mappings if not mapping.columns), file.mapping),
        )
        if document_format := find_format(DOCUMENT_FORMATS, document):
            return document_format.name, document_format.read(document)

        self._mapping_name, file = select_mapping(file, self._settings)
        layout, mapping, reader = self._layout, file.mapping, file.table_reader
        expected_names = layout.accepted_names | list_mapped_columns(mapping)
        columns = match_columns(layout, mapping, reader.read_column_names(expected_names))
        is_mapped = self._mapping_name and not list_missing_fields(layout, columns)
        if not is_mapped and (table_format := find_format(TABLE_FORMATS, file)):
            return table_format.name, table_format.read(file)
        batch = RowBatch(
            layout,
            file.read_table(expected_names),
            mapping,
            is_user_table=True,
            has_typed_numbers=reader.has_typed_numbers,
        )
        return f"mapping {self._mapping_name}" if self._mapping_name else reader.format_name, [
            batch
        ]

    def _import_batches(self, label: str, format_name: str, batches: Iterable[RowBatch]) -> None:
        """Record `batches` as one load, unless they have no rows or repeat an earlier load."""
        report, load_id = self._report, self.first_load_id + len(self._report.load_ids)
        staged_file = StagedFile(self._context, load_id, label, self._settings, report)
        replacement_error = None
        for batch in batches:
            staged_file.stage_batch(batch)
            replacement_error = replacement_error or batch.replacement_error
        staged_file.record_malformed_lines(self._layout.kind)
        rejected_count = self._count_rejected_rows(staged_file)
        report.warnings += [f"In {label}, {warning}." for warning in self._context.warnings]
        self._context.warnings.clear()
        report.excluded_count += staged_file.excluded_count
        if not staged_file.accepted_count + rejected_count + staged_file.excluded_count:
            report.skipped_files.append(label)
            return
        report.file_count += 1
        report.row_counts |= {layout.kind: 0 for layout in staged_file.layouts}
        if not staged_file.accepted_count + rejected_count:
            return
        if is_repeated_load(staged_file, rejected_count):
            report.known_count += staged_file.accepted_count
            tables = ["raw.rejected_rows", "inactive.incomplete_records"]
            for table in tables + [f"raw.{layout.table}" for layout in staged_file.layouts]:
                self._connection.execute(f"delete from {table} where load_id = {load_id}")
            return
        staged_file.flush_batches()
        texts = (self._layout.kind, label, format_name, self._context.options.provenance)
        self._connection.execute(f"""
            insert into raw.loads (
                load_id, kind, file, format, provenance, loaded_at,
                row_count, known_count, rejected_count
            )
            values (
                {load_id}, {", ".join(map(quote_literal, texts))}, now()::timestamp,
                {staged_file.accepted_count}, 0, {rejected_count}
            )
        """)
        report.load_ids.append(load_id)
        self.layouts.update(staged_file.layouts)
        if replacement_error:
            self.replacement_errors[load_id] = replacement_error

    def _count_rejected_rows(self, staged_file: StagedFile) -> int:
        """Add the file's rejected rows to the report, and refuse a file that has no others."""
        rejections = self._connection.execute(f"""
            select reason, count(*), arg_min(content, row_number) from raw.rejected_rows
            where load_id = {staged_file.load_id} group by reason order by count(*) desc, reason
        """).fetchall()
        if rejections and not staged_file.accepted_count + staged_file.excluded_count:
            causes = (f"{reason}, as in {content[:200]}" for reason, _, content in rejections[:2])
            raise SectorwiseError(f"no row is usable; {'; '.join(causes)}")
        rejected_counts = {reason: row_count for reason, row_count, _ in rejections}
        self._report.rejected_counts.update(rejected_counts)
        return sum(rejected_counts.values())

    @contextmanager
    def _report_errors(self, label: str, file_name: str) -> Iterator[None]:
        """Turn any failure to read the file `label` into a message that names it and the remedy."""
        self._mapping_name = None
        try:
            yield
        except _READ_ERRORS as error:
            cause = self._describe_error(error, file_name)
            raise SectorwiseError(f"Nothing was loaded because of {label}: {cause}.") from error

    def _describe_error(self, error: Exception, file_name: str) -> str:
        if isinstance(error, RecursionError):
            return "its JSON nests more than about 1,000 deep, the limit"
        if isinstance(error, UnicodeDecodeError):
            error = MappingRequiredError(
                f"it is not {error.encoding} text (it has the byte {error.object[error.start]:#x})",
                'its encoding, such as encoding = "cp1252" for a CSV file from Excel on Windows',
            )
        if not isinstance(error, MappingRequiredError):
            return str(error).partition("\n")[0].rstrip(".")
        if self._mapping_name:
            return f"{error}; in [loading.mappings.{self._mapping_name}] set {error.setting}"
        return (
            f"{error}; add [loading.mappings.NAME] to sectorwise.toml with "
            f"files = {json.dumps(glob.escape(file_name), ensure_ascii=False)}, "
            f'kind = "{self._layout.kind}" and {error.setting}'
        )
