"""DDR2 airspace files."""

import shutil

import pandas as pd
import py7zr
import pytest
import shapely

from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files

BLOCKS = {"01WEST": (6, 46, 7, 47), "02EAST": (7, 46, 8, 47), "03HOLE": (7, 46, 7.5, 46.5)}
STACKS = [
    ("W", "+", "01WEST", "000", "245"),
    ("E", "+", "02EAST", "100", "999"),
    ("E", "-", "03HOLE", "100", "200"),
]
SPC = "3   \nA;BOTH;;CS;2\nS;W;ES\nS;E;ES\nA;ALL;;CS;1\nS;BOTH;CS\nA;ZZCTA;Centre;AUA;1\nS;ALL;CS\n"
CFG = "#;CONFIGURATION;2;400;20240101;20240128;3;X\nZZ;1.;ALL\nZZ;2;W\nZZ;2;E\nYY;2;OTHER\n"
COS = (
    "02/03/2024;ZZ;00:00;04:39;1.;E\n02/03/2024;ZZ;04:40;23:59;2;E\n03/03/2024;ZZ;00:00;23:59;9;E\n"
)
VOLUMES_QUERY = "from raw.sector_volumes order by sector_id, fl_min"


def write_sectors(directory, file_names, stacks=STACKS):
    rings = {name: shapely.box(*box).exterior.coords for name, box in BLOCKS.items()}
    files = dict.fromkeys((".are", ".sls"), "") | {".gar": "3\n", ".gsl": "3\n"}
    for name, ring in rings.items():
        files[".are"] += f"5 0 0 0 0 0 0 0 0 0 0 0 0 0 {name}\n"
        files[".are"] += "".join(f"{60 * y} {60 * x}\n" for x, y in ring)
        files[".gar"] += f"A;{name};5\n" + "".join(f"P;{y};{x}\n" for x, y in ring)
    for sector, sign, block, lower, upper in stacks:
        files[".sls"] += f"{sector} {sign} {block} {lower} {upper}\n"
        files[".gsl"] += f"S;{sector};;1;_;ES\nA;{block};{sign};{lower};{upper}\n"
    files[".sls"] += "ZZFIR + 01WEST 000 999\n"
    files[".gsl"] += "S;ZZFIR;A region;1;_;FIR\nA;01WEST;+;0;999\n"
    for name in file_names:
        (directory / name).write_text(files[name[-4:].lower()].replace("\n", "\r\n"), newline="")


@pytest.fixture
def directory(tmp_path):
    (path := tmp_path / "cycle").mkdir()
    for name, text in (("Airspace.spc", SPC), ("Configuration.cfg", CFG), ("Scheme.cos", COS)):
        (path / name).write_text(text)
    return path


@pytest.mark.parametrize("file_names", [("400.are", "400.SLS"), ("Airblock.gar", "Sector.gsl")])
@pytest.mark.parametrize("argument", [0, 1, "directory"])
def test_sectors_stack_blocks_from_any_file_of_set(workspace, directory, file_names, argument):
    write_sectors(directory, file_names)
    report = load_files(
        workspace,
        "sectors",
        [directory if argument == "directory" else directory / file_names[argument]],
    )
    volumes = run_query(workspace, VOLUMES_QUERY)
    assert report.row_counts["sectors"] == 3
    assert report.rejected_counts["airspace is a FIR, not an elementary sector"] == 1
    assert volumes[["sector_id", "unit", "fl_min", "fl_max"]].to_numpy().tolist() == [
        ["E", "ZZCTA", 100, 200],
        ["E", "ZZCTA", 200, 999],
        ["W", "ZZCTA", 0, 245],
    ]
    west, east, hole = (shapely.box(*box) for box in BLOCKS.values())
    assert shapely.equals(shapely.from_wkt(volumes.wkt), [east - hole, east, west]).all()


def test_sector_with_missing_block_is_rejected_once(workspace, directory):
    write_sectors(directory, ("a.are", "a.sls"), [*STACKS, ("W", "+", "09GONE", "245", "660")])
    report = load_files(workspace, "sectors", [directory / "a.*"])
    assert report.rejected_counts["sector needs a missing block (09GONE)"] == 1
    assert set(run_query(workspace, VOLUMES_QUERY).sector_id) == {"E"}


@pytest.mark.parametrize("argument", ["", "*.cfg", "*.cos", "*.spc"])
def test_opening_schemes_expand_to_elementary_sectors(workspace, directory, argument):
    report = load_files(workspace, "configurations", [directory / argument])
    rows = run_query(workspace, "from raw.configurations order by valid_from, sector_id")
    assert report.rejected_counts == {"configuration is not in the .cfg file": 1}
    assert (rows.open_sector_id + ":" + rows.sector_id).tolist() == ["ALL:E", "ALL:W", "E:E", "W:W"]
    assert rows.valid_to[0] == rows.valid_from[2] == pd.Timestamp("2024-03-02 04:40")
    assert rows.valid_to[3] == pd.Timestamp("2024-03-03")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.are"], "put its .sls file beside it"),
        (["a.gsl"], "needs its .gar file"),
        (["a.sls", "b.are", "c.are"], "could go with b.are or c.are"),
    ],
)
def test_missing_or_ambiguous_companion_is_refused(workspace, directory, names, message):
    write_sectors(directory, names)
    with pytest.raises(SectorwiseError, match=message):
        load_files(workspace, "sectors", [directory / names[0]])


def test_truncated_block_is_refused(workspace, directory):
    write_sectors(directory, ("a.are", "a.sls"))
    (directory / "a.are").write_text("\n".join((directory / "a.are").read_text().splitlines()[:-1]))
    with pytest.raises(SectorwiseError, match="03HOLE has 4 of its 5 points"):
        load_files(workspace, "sectors", [directory / "a.are"])


@pytest.mark.parametrize(
    ("suffix", "block"),
    [
        ("are", "UKOV_FRA"),
        ("sls", "ALBANIA"),
        ("gar", "101BI"),
        ("gsl", "BALTIC"),
        ("spc", "101BI"),
    ],
)
def test_real_excerpts_parse_and_name_their_missing_blocks(workspace, real_data, suffix, block):
    with pytest.raises(SectorwiseError, match=f"missing block .*{block}"):
        load_files(workspace, "sectors", [real_data / "formats" / f"test.{suffix}"])


def test_real_charging_zones_contain_their_capitals(workspace, real_data):
    report = load_files(workspace, "sectors", [real_data / "formats" / "charging_zones.are"])
    zones = run_query(workspace, VOLUMES_QUERY)
    assert not report.rejected_counts
    for zone, capital in {"LS": (7.45, 46.95), "LP": (-9.14, 38.72), "LO": (16.37, 48.2)}.items():
        assert (
            zones.sector_id[shapely.contains_xy(shapely.from_wkt(zones.wkt), *capital)].item()
            == zone
        )


def test_spc_type_separates_regions_from_sectors(workspace, directory):
    write_sectors(directory, ("a.are", "a.sls"), [*STACKS, ("ZZUP", "+", "01WEST", "245", "999")])
    (directory / "Airspace.spc").write_text(SPC + "A;ZZ;Nation;NAS;1\nS;ZZUP;FIR\n")
    load_files(workspace, "sectors", [directory / "a.are"])
    assert set(run_query(workspace, VOLUMES_QUERY).sector_id) == {"E", "W"}


def test_standalone_are_joins_and_subtracts_blocks(workspace, tmp_path):
    blocks = [("A:1", "01WEST", 0, 100), ("A:1", "02EAST", 0, 100), ("A:2", "03HOLE", 100, 0)]
    lines = []
    for name, block, bottom, top in blocks:
        lines.append(f"5 0 0 0 {bottom} {top} 0 0 0 0 0 0 0 0 {name}")
        lines += [f"{60 * y} {60 * x}" for x, y in shapely.box(*BLOCKS[block]).exterior.coords]
    (tmp_path / "a.are").write_text("\n".join(lines))
    load_files(workspace, "sectors", [tmp_path / "a.are"])
    (volume,) = run_query(workspace, VOLUMES_QUERY).itertuples()
    assert (volume.sector_id, volume.fl_max, shapely.from_wkt(volume.wkt).area) == ("A", 100, 1.75)


@pytest.mark.parametrize("suffix", [".zip", ".7z"])
def test_archived_cycle_loads_every_set(workspace, directory, suffix):
    write_sectors(directory, ("a.gar", "b.gsl"))
    shutil.make_archive(directory, "zip", directory)
    with py7zr.SevenZipFile(directory.with_suffix(".7z"), "w") as archive:
        archive.writeall(directory, "cycle")
    report = load_files(workspace, "sectors", [directory.with_suffix(suffix)])
    assert report.row_counts == {"sectors": 3, "configurations": 4}
    assert run_query(workspace, "from duckdb_views() where not internal").empty
