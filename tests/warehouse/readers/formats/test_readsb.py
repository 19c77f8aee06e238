"""readsb traces and heatmaps, and whole days of them."""

import gzip
import json
import struct
from datetime import datetime

import pytest

from tests.support.input_files import (
    TRACE_EPOCH_S,
    fetch_rows,
    load_content,
    make_tar,
    make_trace,
    make_zip,
)
from warehouse.errors import SectorwiseError
from warehouse.readers.formats import readsb_history, readsb_traces
from warehouse.readers.load import load_files
from warehouse.readers.options import BoundingBox, TrackFilter

ENTRIES = [
    [0, 47.45, 8.56, "ground", 12.0, 280.0, 0, None, None],
    [60.25, 47.46, 8.5, 3000, 180.0, 275.0, 0, 2000, {"flight": "SWR12   "}, "adsb_icao"],
    [70, 47.47, 8.48, 3300, 185.0, 275.0, 1, 1900, {"squawk": "1000"}, "adsb_icao"],
    [80, 47.48, 8.46, 4100, 190.0, 275.0, 8, 1900, None, "adsb_icao"],
    [9000, 40.5, -3.5, 2500, 170.0, 320.0, 2, 2100, None, "adsb_icao"],
]
SWISS_BOX = BoundingBox(5.9, 45.8, 10.5, 47.8)


def make_heatmap():
    """Return two slices, laid out as `handleHeatmap` in readsb's globe_index.c writes them."""

    def pack_marker(offset_s):
        high, low = divmod((TRACE_EPOCH_S + offset_s) * 1000, 2**32)
        return struct.pack("<IiIhh", 0xE7F7C9D, high, low, 10_000, 0)

    def pack_position(address, latitude, longitude, altitude, speed):
        return struct.pack(
            "<Iiihh", address, round(latitude * 1e6), round(longitude * 1e6), altitude, speed
        )

    records = [
        struct.pack("<I12x", 2),
        struct.pack("<I12x", 6),
        pack_marker(0),
        struct.pack("<Ii8s", 0x4B1801, 1 << 30 | 1000, b"SWR12   "),
        pack_position(0x4B1801, 47.5, 8.5, 1400, 4505),
        pack_position(5 << 27 | 1 << 24 | 0x123, -33.9, -70.5, -123, -1),
        pack_marker(10),
        pack_position(5 << 27 | 0x4B1801, 47.52, 8.5, 1401, 4500),
        pack_position(0x3C0001, 47, 8, -124, 900),
    ]
    return gzip.compress(b"".join(records))


DAY_FILES = {
    "./README.txt": b"A day",
    "./LICENSE-ODbL.txt": b"Terms",
    "./acas/acas.csv.gz": gzip.compress(b"advisories"),
    "./heatmap/00.bin.ttf": make_heatmap(),
    "./traces/01/trace_full_4b1801.json": make_trace("4b1801", ENTRIES),
    "./traces/02/trace_full_~4b1802.json": make_trace("~4b1802", ENTRIES[1:3]),
    "./traces/03/trace_full_4b1803.json": make_trace("4b1803", ENTRIES[3:4]),
    "./traces/04/trace_full_4b1804.json": make_trace("4b1804", ENTRIES)[:-20],
}


@pytest.fixture
def split_tar(tmp_path):
    """The path of the first of three parts of a tar of `DAY_FILES`."""
    content = make_tar(DAY_FILES)
    for suffix, part in zip(
        "abc", (content[:3000], content[3000:6144], content[6144:]), strict=True
    ):
        (tmp_path / f"day.tar.a{suffix}").write_bytes(part)
    return tmp_path / "day.tar.aa"


@pytest.mark.parametrize("name", ["trace_full_4b1801.json", "renamed.json"])
@pytest.mark.parametrize("convert", [bytes, gzip.decompress])
def test_trace_carries_callsign_to_end_of_leg(workspace, name, convert):
    report = load_content(workspace, "tracks", convert(make_trace("4b1801", ENTRIES)), name)
    assert report.rejected_counts == {"altitude is geometric": 1}
    query = """
        select callsign, on_ground, icao24 || aircraft_type from raw.track_points
        order by recorded_at
    """
    assert fetch_rows(workspace, query) == [
        (callsign, index == 0, "4b1801A320")
        for index, callsign in enumerate([None, "SWR12", "SWR12", None])
    ]
    query = """
        select recorded_at, altitude_ft, groundspeed_kt, track_deg, vertical_rate_fpm
        from raw.track_points
    """
    assert (datetime(2024, 3, 1, 0, 1, 0, 250_000), 3000, 180, 275, 2000) in fetch_rows(
        workspace, query
    )


@pytest.mark.parametrize("layout", ["directory", "day.zip", "day.tar.a*", "day.tar.ab"])
def test_day_is_one_load_of_its_traces(workspace, tmp_path, split_tar, monkeypatch, layout):
    monkeypatch.setattr(readsb_traces, "BATCH_ROW_COUNT", 3)
    (tmp_path / "day.zip").write_bytes(make_zip(DAY_FILES))
    for name, content in DAY_FILES.items():
        (path := tmp_path / "directory" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    report = load_files(workspace, "tracks", [tmp_path / layout])
    assert (report.load_ids, report.row_counts, report.read_count) == ([1], {"tracks": 6}, 9)
    assert report.rejected_counts == {
        "altitude is geometric": 2,
        "file is not a valid readsb trace": 1,
    }
    assert "4 traces were read, and 2 other files were not" in report.warnings[0]
    query = "select distinct icao24, aircraft_key from raw.track_points order by all"
    assert fetch_rows(workspace, query) == [("4b1801", None), (None, "~4b1802")]
    assert not load_files(workspace, "tracks", [tmp_path / layout]).load_ids
    assert fetch_rows(workspace, "select count(*) from raw.track_points") == [(6,)]


def test_track_filter_applies_to_day(workspace, split_tar):
    track_filter = TrackFilter(SWISS_BOX, starts_at=datetime(2024, 3, 1, 0, 1))
    report = load_files(workspace, "tracks", [split_tar], track_filter=track_filter)
    assert (report.row_counts, report.excluded_count, report.read_count) == ({"tracks": 4}, 2, 9)


@pytest.mark.parametrize(
    ("suffix", "cause"), [(".ab", "day.tar.ab is missing"), (".ac", "truncated")]
)
def test_missing_tar_part_is_refused(workspace, split_tar, suffix, cause):
    split_tar.with_suffix(suffix).unlink()
    with pytest.raises(SectorwiseError, match=cause):
        load_files(workspace, "tracks", [split_tar])


def test_heatmaps_option_reads_heatmaps_only(workspace, split_tar):
    report = load_files(workspace, "tracks", [split_tar], prefers_heatmaps=True)
    query = """
        select
            second(recorded_at), coalesce(icao24, aircraft_key), callsign, latitude_deg,
            longitude_deg, altitude_ft, groundspeed_kt, on_ground
        from raw.track_points order by all
    """
    assert fetch_rows(workspace, query) == [
        (0, "4b1801", "SWR12", 47.5, 8.5, 35_000, 450.5, False),
        (0, "~000123", None, -33.9, -70.5, None, None, True),
        (10, "4b1801", "SWR12", 47.52, 8.5, 35_025, 450, False),
    ]
    assert report.rejected_counts == {"altitude is missing": 1}


def test_heatmap_file_is_cut_to_bounding_box(workspace):
    report = load_content(
        workspace, "tracks", make_heatmap(), "00.bin.ttf", track_filter=TrackFilter(SWISS_BOX)
    )
    assert (report.row_counts, report.excluded_count) == ({"tracks": 2}, 1)


def test_oversized_trace_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(readsb_history, "MAX_TRACE_BYTES", 2**20)
    with pytest.raises(SectorwiseError, match="over the 1 MiB limit"):
        load_content(workspace, "tracks", gzip.compress(b" " * 2**21), "trace_full_4b1801.json")


def test_real_traces_lose_no_point(workspace, real_data):
    day, single_trace = (
        real_data / "formats/adsblol_day",
        real_data / "formats/trace_full_ac671b.json",
    )
    documents = [gzip.decompress(path.read_bytes()) for path in day.rglob("*.json")]
    point_count = sum(
        len(json.loads(text)["trace"]) for text in [*documents, single_trace.read_bytes()]
    )
    report = load_files(workspace, "tracks", [day, single_trace])
    assert (report.read_count, report.load_ids) == (point_count, [1, 2])
    assert set(report.rejected_counts) <= {"altitude is geometric"}
