"""Compressed files and archives, and their limits."""

import bz2
import gzip
import io
import lzma
from compression import zstd

import py7zr
import pytest

from tests.support.input_files import load_content, make_tar, make_zip
from tests.support.traffic import make_straight_track
from warehouse.errors import SectorwiseError
from warehouse.readers import archives

FLIGHT = make_straight_track("4b1815", "2024-03-01 12:00", (46, 7), 100, 300)
CSV = FLIGHT.to_csv(index=False).encode()


def make_7z(members, password=None):
    with py7zr.SevenZipFile(buffer := io.BytesIO(), "w", password=password) as archive:
        for name, content in members.items():
            archive.writestr(content, name)
    return buffer.getvalue()


VALID_ARCHIVES = {
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "A.CSV.GZ": gzip.compress(CSV),
    "gzipped.csv": gzip.compress(CSV),
    "a.csv.zst": zstd.compress(CSV),
    "a.parquet.gz": gzip.compress(FLIGHT.to_parquet()),
    "a.tar.gz": make_tar({"/day/a.csv.gz": gzip.compress(CSV)}, "w:gz"),
    "parent.tar": make_tar({"../a.csv": CSV}),
    "a.zip": make_zip({"day/a.csv": CSV, "__MACOSX/day/._a.csv": b"\0"}),
    "a.7z": make_7z({"day/a.csv": CSV, "README.txt": b"Tracks"}),
}
INVALID_ARCHIVES = {
    "truncated.csv.gz": (gzip.compress(CSV)[:-40], "ended before"),
    "truncated.zip": (VALID_ARCHIVES["a.zip"][:-40], "not a zip file"),
    "truncated.7z": (VALID_ARCHIVES["a.7z"][:-40], "not a valid 7z"),
    "truncated.tar": (
        make_tar({"a.csv": CSV.ljust(4096), "b.csv": CSV})[: 512 + 4096],
        "truncated",
    ),
    "encrypted.7z": (make_7z({"a.csv": CSV}, "secret"), "password"),
    "huge.csv.xz": (lzma.compress(b"0" * 2**22), "over 200 times its size"),
    "huge.7z": (make_7z({"a.csv": b"0" * 2**22}), "over 200 times its size"),
    "nested.zip": (
        make_zip({"a.zip": make_zip({"b.zip": make_zip({"c.zip": make_zip({"d.csv": CSV})})})}),
        "nest",
    ),
}


@pytest.mark.parametrize("name", VALID_ARCHIVES)
def test_archive_loads_its_table(workspace, name):
    report = load_content(workspace, "tracks", VALID_ARCHIVES[name], name)
    assert report.row_counts == {"tracks": len(FLIGHT)}


@pytest.mark.parametrize("name", INVALID_ARCHIVES)
def test_damaged_or_oversized_archive_is_refused(workspace, monkeypatch, name):
    monkeypatch.setattr(archives, "MIN_UNPACKED_LIMIT_BYTES", 2**20)
    content, cause = INVALID_ARCHIVES[name]
    with pytest.raises(SectorwiseError, match=f"{name}.*{cause}"):
        load_content(workspace, "tracks", content, name)
