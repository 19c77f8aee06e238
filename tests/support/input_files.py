"""Builds input files and archives in memory, and loads them."""

import gzip
import io
import json
import tarfile
import zipfile

from warehouse.readers.load import load_files
from warehouse.store.workspace import SETTINGS_NAME, Workspace

TRACE_EPOCH_S = 1_709_251_200
"""2024-03-01 00:00 UTC."""


def load_content(workspace, kind, content, name="input.csv", **options):
    """Write the text or bytes `content` to the file `name`, load it, and verify its accounting."""
    path = workspace.path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = load_files(workspace, kind, [path], **options)
    assert report.read_count == (
        sum(report.row_counts.values())
        + report.known_count
        + report.rejected_counts.total()
        + report.excluded_count
    )
    return report


def configure_mapping(workspace, kind, settings):
    """Return `workspace` with one mapping for every file of `kind`, with the TOML `settings`."""
    (workspace.path / SETTINGS_NAME).write_text(
        f'[loading.mappings.a]\nkind = "{kind}"\n{settings}'
    )
    return Workspace(workspace.path)


def fetch_rows(workspace, sql):
    """Return the rows of `sql` as tuples."""
    with workspace.connect() as connection:
        return connection.execute(sql).fetchall()


def make_zip(members):
    """Return a zip archive of `members`, a dict of content by name."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_tar(members, mode="w"):
    """Return a tar archive of `members`, a dict of bytes by name."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def make_trace(address, entries):
    """Return a gzipped readsb trace of the aircraft `address`, timed from `TRACE_EPOCH_S`."""
    document = {"icao": address, "t": "A320", "timestamp": TRACE_EPOCH_S, "trace": entries}
    return gzip.compress(json.dumps(document).encode(), mtime=0)
