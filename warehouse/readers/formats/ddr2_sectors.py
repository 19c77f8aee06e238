"""DDR2 sectors: airblocks (.are, .gar), and the sectors that stack them (.sls, .gsl)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.text_lines import split_lines
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import Record

ARC_MIN_PER_DEG = 60
ELEMENTARY_TYPE = "ES"
MAX_LISTED_BLOCKS = 50


class BlockSlice(NamedTuple):
    """An airblock between two levels, added to a sector (`+`) or subtracted from it (`-`)."""

    block_name: str
    sign: str
    fl_min: float
    fl_max: float


type BlockOutlines = dict[str, str]
"""The WKT of each airblock."""
type SectorSlices = dict[str, list[BlockSlice]]


def read_are(file: InputFile) -> tuple[BlockOutlines, SectorSlices]:
    """Return the airblocks, and the sectors that their headers define without a .sls file.

    A block named `sector:block` belongs to that sector, and swapped levels subtract it.
    """
    outlines: BlockOutlines = {}
    sectors = defaultdict(list)
    lines = split_lines(file, None)
    with report_structure_errors(f"airblocks in {file.path.name}"):
        for header in lines:
            vertex_count, name = int(header[0]), header[-1]
            vertices = [
                (float(longitude) / ARC_MIN_PER_DEG, float(latitude) / ARC_MIN_PER_DEG)
                for latitude, longitude in islice(lines, vertex_count)
            ]
            # Each block also has a unique key, since several may share a name.
            block_key = f"{name} {len(outlines)}"
            outlines[name] = outlines[block_key] = _format_wkt(name, vertices, vertex_count)
            bottom, top = float(header[4]), float(header[5])
            sectors[name.partition(":")[0]].append(
                BlockSlice(block_key, "+" if bottom <= top else "-", *sorted((bottom, top)))
            )
    return outlines, sectors


def read_gar(file: InputFile) -> BlockOutlines:
    """Return the airblocks, whose vertices are in degrees."""
    vertex_counts, vertices, name = {}, defaultdict(list), ""
    with report_structure_errors(f"airblocks in {file.path.name}"):
        for tag, *fields in split_lines(file, ";"):
            if tag == "A":
                name = fields[0]
                vertex_counts[name] = int(fields[1])
            elif tag == "P":
                vertices[name].append((float(fields[1]), float(fields[0])))
        return {
            name: _format_wkt(name, vertices[name], count) for name, count in vertex_counts.items()
        }


def _format_wkt(block_name: str, vertices: list[tuple[float, float]], expected_count: int) -> str:
    if len(vertices) != expected_count:
        raise ValueError(f"block {block_name} has {len(vertices)} of its {expected_count} points")
    return f"POLYGON (({', '.join(f'{x} {y}' for x, y in [*vertices, vertices[0]])}))"


def read_sls(file: InputFile) -> SectorSlices:
    """Return the slices of each airspace. The file does not give their types."""
    sectors = defaultdict(list)
    with report_structure_errors(f"sectors in {file.path.name}"):
        for sector, sign, block_name, lower, upper, *_ in split_lines(file, None):
            sectors[sector].append(_parse_slice(block_name, sign, lower, upper))
    return sectors


def read_gsl(file: InputFile) -> tuple[SectorSlices, dict[str, str]]:
    """Return the slices of each airspace, and the type of each that has one."""
    sectors, airspace_types, sector = defaultdict(list), {}, ""
    with report_structure_errors(f"sectors in {file.path.name}"):
        for tag, *fields in split_lines(file, ";"):
            if tag == "S":
                sector = fields[0]
                if fields[4:]:
                    airspace_types[sector] = fields[4]
            elif tag == "A":
                sectors[sector].append(_parse_slice(*fields[:4]))
    return sectors, airspace_types


def _parse_slice(block_name: str, sign: str, lower: str, upper: str) -> BlockSlice:
    if sign not in ("+", "-"):
        raise ValueError(f"block {block_name} has {sign} for its sign")
    return BlockSlice(block_name, sign, float(lower), float(upper))


def generate_sector_rows(
    sectors: SectorSlices,
    outlines: BlockOutlines,
    units: Mapping[str, str],
    airspace_types: Mapping[str, str],
) -> Iterator[Record]:
    """Yield plain sector rows. A sector that lacks a block is rejected whole.

    Airspace of another type, such as a FIR, overlaps the sectors and is rejected too, unless the
    file has nothing else. A name that is not in `airspace_types` is a FIR if it ends in FIR or UIR.
    """
    types = {
        name: airspace_types.get(name)
        or ("FIR" if name.endswith(("FIR", "UIR")) else ELEMENTARY_TYPE)
        for name in sectors
    }
    other_types = (
        {
            name: airspace_type
            for name, airspace_type in types.items()
            if airspace_type != ELEMENTARY_TYPE
        }
        if ELEMENTARY_TYPE in types.values()
        else {}
    )
    missing_blocks = {
        name: sorted({block_slice.block_name for block_slice in slices} - outlines.keys())
        for name, slices in sectors.items()
        if name not in other_types
    }
    all_missing = sorted(set().union(*missing_blocks.values()))
    omitted_count = len(all_missing) - MAX_LISTED_BLOCKS
    missing_list = ", ".join(all_missing[:MAX_LISTED_BLOCKS]) + f" and {omitted_count:,} more" * (
        omitted_count > 0
    )
    for name, slices in sectors.items():
        row = {"sector": name, "unit": units.get(name), "fl_min": None, "fl_max": None, "wkt": None}
        if name in other_types:
            yield row | {
                "reject_reason": f"airspace is a {other_types[name]}, not an elementary sector"
            }
        elif missing_blocks[name]:
            yield row | {
                "wkt": f"missing: {' '.join(missing_blocks[name])}",
                "reject_reason": f"sector needs a missing block ({missing_list})",
            }
        else:
            for fl_min, fl_max, wkt in _generate_prisms(slices, outlines):
                yield row | {"fl_min": fl_min, "fl_max": fl_max, "wkt": wkt}


def _generate_prisms(
    slices: list[BlockSlice], outlines: BlockOutlines
) -> Iterator[tuple[float, float, str]]:
    """Yield the floor, ceiling and outline of each prism that is left after the subtractions."""
    if all(block_slice.sign == "+" for block_slice in slices):
        yield from (
            (fl_min, fl_max, outlines[block_name]) for block_name, _, fl_min, fl_max in slices
        )
        return
    import shapely

    levels = sorted({level for _, _, *bounds in slices for level in bounds})
    for floor, ceiling in pairwise(levels):
        added_area, subtracted_area = (
            shapely.union_all(
                shapely.make_valid(
                    [
                        shapely.from_wkt(outlines[block_name], "ignore")
                        for block_name, sign, fl_min, fl_max in slices
                        if sign == selected_sign and fl_min <= floor < fl_max
                    ]
                )
            )
            for selected_sign in "+-"
        )
        if not (area := added_area - subtracted_area).is_empty:
            yield floor, ceiling, area.wkt
