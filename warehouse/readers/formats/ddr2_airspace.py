"""DDR2 airspace, whose files are meaningful only together: each brings in its companions."""

from collections.abc import Iterable, Iterator

from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.formats.companions import claim_file, list_sibling_files, normalize_file_name
from warehouse.readers.formats.ddr2_groups import read_spc
from warehouse.readers.formats.ddr2_openings import read_opening_scheme
from warehouse.readers.formats.ddr2_sectors import (
    generate_sector_rows,
    read_are,
    read_gar,
    read_gsl,
    read_sls,
)
from warehouse.readers.layouts import CONFIGURATIONS, SECTORS
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import Record, create_records_relation

SUFFIXES = (".are", ".sls", ".gar", ".gsl", ".cfg", ".cos", ".spc")


def is_ddr2_airspace(file: InputFile) -> bool:
    """Return whether `file` has the extension of a DDR2 airspace file."""
    return normalize_file_name(file.path).suffix in SUFFIXES


def read_airspace(file: InputFile) -> Iterable[RowBatch]:
    """Return the sectors or configurations of the set of files that `file` belongs to."""
    match normalize_file_name(file.path).suffix:
        case ".are":
            sls_file = _find_companion(file, ".sls")
            return read_airspace(sls_file) if sls_file else _read_standalone_blocks(file)
        case ".gar":
            return read_airspace(_require_companion(file, ".gsl"))
        case ".cfg":
            return read_airspace(_require_companion(file, ".cos"))
        case ".sls" | ".gsl":
            return _read_sectors(file)
        case ".cos":
            return _read_configurations(file)
    for suffix in (".cos", ".gsl", ".sls"):
        if companion := _find_companion(file, suffix):
            return read_airspace(companion)
    raise SectorwiseError("it only groups sectors; put their .cos, .gsl or .sls file beside it")


def _read_standalone_blocks(file: InputFile) -> Iterator[RowBatch]:
    outlines, sectors = read_are(file)
    if not any(block_slice.fl_max for slices in sectors.values() for block_slice in slices):
        raise SectorwiseError("its blocks have no levels; put its .sls file beside it")
    yield _create_sector_batch(file, generate_sector_rows(sectors, outlines, {}, {}))


def _read_sectors(file: InputFile) -> Iterator[RowBatch]:
    if not claim_file(file):
        return
    groups = read_spc(_find_companion(file, ".spc"))
    if normalize_file_name(file.path).suffix == ".sls":
        sectors, airspace_types = read_sls(file), groups.member_types
        outlines, _ = read_are(_require_companion(file, ".are"))
    else:
        sectors, airspace_types = read_gsl(file)
        outlines = read_gar(_require_companion(file, ".gar"))
    units = groups.map_sectors_to_units()
    yield _create_sector_batch(file, generate_sector_rows(sectors, outlines, units, airspace_types))


def _create_sector_batch(file: InputFile, rows: Iterable[Record]) -> RowBatch:
    if not (records := list(rows)):
        raise SectorwiseError(f"{file.path.name} holds no sector")
    return RowBatch(SECTORS, create_records_relation(file.connection, records))


def _read_configurations(file: InputFile) -> Iterator[RowBatch]:
    if claim_file(file):
        cfg_file, groups = (
            _require_companion(file, ".cfg"),
            read_spc(_require_companion(file, ".spc")),
        )
        yield RowBatch(CONFIGURATIONS, read_opening_scheme(file, cfg_file, groups))


def _require_companion(file: InputFile, suffix: str) -> InputFile:
    if companion := _find_companion(file, suffix):
        return companion
    raise SectorwiseError(f"{file.path.name} needs its {suffix} file in the same directory")


def _find_companion(file: InputFile, suffix: str) -> InputFile | None:
    """Return the file with `suffix` and the same stem, or else the only one that is unpaired."""
    siblings, file_name = list_sibling_files(file), normalize_file_name(file.path)
    if companion := siblings.get(file_name.with_suffix(suffix)):
        return companion
    candidates = [
        sibling
        for name, sibling in siblings.items()
        if name.suffix == suffix
        and (suffix == ".spc" or name.with_suffix(file_name.suffix) not in siblings)
    ]
    if len(candidates) > 1:
        names = " or ".join(sorted(candidate.path.name for candidate in candidates))
        raise SectorwiseError(
            f"{file.path.name} could go with {names}; give the files of one set the same stem, "
            "or a separate directory"
        )
    return candidates[0] if candidates else None


FORMAT = FileFormat("ddr2 airspace", ("sectors", "configurations"), is_ddr2_airspace, read_airspace)
