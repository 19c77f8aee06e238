"""Plain tables as people save them: each gives the clean result, or a message with the cause."""

import gzip
import re
from datetime import datetime

import pandas as pd
import pytest

from tests.support.input_files import configure_mapping, fetch_rows, load_content
from warehouse.errors import SectorwiseError
from warehouse.readers import source
from warehouse.readers.load import load_files

HEADER = "timestamp,icao24,callsign,latitude,longitude,altitude"
CLEAN_CSV = f"""{HEADER}
2024-03-01 12:00:00,040123,SWR12,46.5,7.25,35000
2024-03-01 12:00:10,040123,SWR12,46.52,7.25,35000
"""
EXPECTED_POINTS = [
    (datetime(2024, 3, 1, 12), "040123", "SWR12", 46.5, 7.25, 35000),
    (datetime(2024, 3, 1, 12, 0, 10), "040123", "SWR12", 46.52, 7.25, 35000),
]
POINTS_QUERY = """
    select recorded_at, icao24, callsign, latitude_deg, longitude_deg, altitude_ft
    from raw.track_points order by all
"""
FRAME = pd.DataFrame(EXPECTED_POINTS, columns=HEADER.split(","))
EPOCH_FRAME = FRAME.assign(timestamp=[1_709_294_400_000, 1_709_294_410_000])
CAPACITY_HEADER = "sector_id,window_min,max_entries"
EQUIVALENT_FILES = {
    "semicolons.csv": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "windows.csv": "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
    "mac.csv": CLEAN_CSV.replace("\n", "\r"),
    "title_lf_body_crlf.csv": "Daily export\n\n" + CLEAN_CSV.replace("\n", "\r\n"),
    "mixed_line_ends.csv": CLEAN_CSV.replace("\n", "\r\n", 2),
    "titled.csv": "Export of 1 March,,,,,\n\n" + CLEAN_CSV + ",,,,,\n\n  \n",
    "typed.csv": CLEAN_CSV.upper().replace(",", " , ").replace("35000", "FL350"),
    "quoted.csv": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN_CSV).replace(",", ", ").rstrip(),
    "spreadsheet.csv": CLEAN_CSV.replace("040123", "40123"),
    "spaced_thousands.csv": CLEAN_CSV.replace("35000", "35\u00a0000"),
    "full_width.csv": CLEAN_CSV.replace("SWR12", "SWR1\uff12").replace("46.5,", "\uff146.5,"),
    "nul_padded.csv": CLEAN_CSV.replace("SWR12", "SWR12\0"),
    "zoned.csv": re.sub(r" 12:(00:\d\d)", r"T14:\1+02:00", CLEAN_CSV),
    "epoch.csv": CLEAN_CSV.replace("2024-03-01 12:00:", "17092944"),
    "it's [1]*.csv.gz": gzip.compress(CLEAN_CSV.encode(), mtime=0),
    "records.json": EPOCH_FRAME.to_json(orient="records"),
    "lines.json": "\ufeff" + EPOCH_FRAME.to_json(orient="records", lines=True),
    "pandas_default.json": EPOCH_FRAME.to_json(),
    "typed.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_equivalent_file_gives_clean_rows(workspace, name):
    report = load_content(workspace, "tracks", EQUIVALENT_FILES[name], name)
    assert fetch_rows(workspace, POINTS_QUERY) == EXPECTED_POINTS
    assert report.read_count == 2


def test_rejected_rows_keep_file_reason_and_content(workspace):
    reasons_by_line = {
        "2024-03-01 12:01:00,040123,,91,7,35000": "latitude is outside",
        "2024-03-01 12:01:10,040123,,,,35000": "position is missing",
        "2024-03-01 12:01:20,040123,,46,7,high": "altitude is not a number",
        "2024-03-01 12:01:30,4.00E+12,,46,7,35000": "icao24 is not an ICAO address",
        "2024-03-01 12:01:40,040123,,46,5,7,35000": "malformed line: too many columns",
        '2024-03-01 12:01:50,040123,"A,46,7,35000': "malformed line: unbalanced quote",
        "2024-03-01 12:02:00,040123,,46,7.2": "malformed line: the file ends",
    }
    report = load_content(workspace, "tracks", CLEAN_CSV + "\n".join(reasons_by_line))
    rejected_rows = fetch_rows(
        workspace,
        "select file, reason, content from raw.rejected_rows order by row_number, content",
    )
    assert fetch_rows(workspace, POINTS_QUERY) == EXPECTED_POINTS
    assert report.read_count == 9
    for (file, reason, content), line in zip(rejected_rows, reasons_by_line, strict=True):
        assert file == str(workspace.path / "input.csv")
        assert reason.startswith(reasons_by_line[line])
        assert line[:19] in content


@pytest.mark.parametrize("block_size", [7, source.BLOCK_SIZE])
def test_stray_quote_rejects_only_its_line(workspace, monkeypatch, block_size):
    monkeypatch.setattr(source, "BLOCK_SIZE", block_size)
    lines = ['A,60,1,"new', "B,60,2,ok", 'C,60,3,"two', 'lines"', 'D,60,4,5" wide', "E,60,5"]
    report = load_content(
        workspace, "capacities", f"{CAPACITY_HEADER},remark\n" + "\n".join(lines) + "\n"
    )
    assert fetch_rows(workspace, "select string_agg(sector_id, '') from raw.capacities") == [
        ("BCDE",)
    ]
    assert fetch_rows(workspace, "select row_number from raw.rejected_rows") == [(2,)]
    assert "line break inside quotes, the first at line 4" in report.warnings[0]
    assert report.ignored_columns == {"remark"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encoding_is_refused_whole_until_mapped(workspace, encoding):
    filler = "".join(f"S{index},60,1\n" for index in range(9000))
    content = f"{CAPACITY_HEADER}\n{filler}Zürich,60,40\n".encode(encoding)
    with pytest.raises(SectorwiseError, match=f'encoding = "{encoding}"'):
        load_content(workspace, "capacities", content)
    assert not fetch_rows(workspace, "from raw.capacities")
    load_content(
        configure_mapping(workspace, "capacities", f'encoding = "{encoding}"'),
        "capacities",
        content,
    )
    assert fetch_rows(workspace, "select max(sector_id) from raw.capacities") == [("Zürich",)]


INVALID_FILES = {
    "it is empty": "",
    "lacks the tracks column altitude": CLEAN_CSV.replace("altitude", "height"),
    "two columns named altitude": CLEAN_CSV.replace("callsign", "Altitude"),
    "loading.time_format": CLEAN_CSV.replace("2024-03-01", "01/03/2024"),
    "loading.thousands_separator": CLEAN_CSV.replace("35000", '"35,000"'),
    "Malformed JSON": EPOCH_FRAME.to_json(orient="records")[:-30],
    "over 2,000 columns": "," * 3000 + CLEAN_CSV,
    "line of over 16 MiB": CLEAN_CSV + "x" * 2**25,
    "lacks the tracks columns": '[{"timestamp":' + "[" * 10**6 + "]" * 10**6 + "}]",
}


@pytest.mark.parametrize("cause", INVALID_FILES)
def test_invalid_file_stops_whole_load(workspace, tmp_path, cause):
    (directory := tmp_path / "inputs").mkdir()
    (directory / "a.csv").write_text(CLEAN_CSV)
    (directory / "b.csv").write_text(INVALID_FILES[cause])
    with pytest.raises(SectorwiseError, match=rf"b\.csv.*{cause}"):
        load_files(workspace, "tracks", [directory])
    assert not fetch_rows(workspace, "from raw.track_points")
    assert not fetch_rows(workspace, "from raw.loads")


def test_header_only_file_is_reported_as_skipped(workspace):
    report = load_content(workspace, "tracks", HEADER + "\n")
    assert (report.skipped_files, report.load_ids) == ([str(workspace.path / "input.csv")], [])


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("tracks", "formats/opensky_state_vectors.csv.gz"),
        ("tracks", "formats/opensky_trino_state_vectors.parquet"),
        ("tracks", "formats/noisy_landing.json.gz"),
        ("tracks", "formats/noisy_time_issue.json.gz"),
        ("tracks", "formats/noisy_spoofing.json.gz"),
        ("tracks", "swiss/tracks_2026-09-04.parquet"),
        ("tracks", "europe_week/tracks_2016-09-22.parquet"),
        ("sectors", "europe/bordeaux_sectors.csv"),
        ("sectors", "europe/firs.geojson"),
    ],
)
def test_real_file_loads_with_few_rejections(workspace, real_data, kind, name):
    report = load_files(workspace, kind, [real_data / name])
    assert report.rejected_counts.total() < report.row_counts[kind] / 10
