"""Helpers for formats that come as several files, any or all of which the user may name."""

from dataclasses import replace
from pathlib import Path

from warehouse.readers.source import InputFile


def normalize_file_name(path: Path) -> Path:
    """Return the name of `path` in lower case, without any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz"))


def list_sibling_files(file: InputFile) -> dict[Path, InputFile]:
    """Return the visible files in the directory of `file`, itself included, by normalised name."""
    paths = sorted(file.path.parent.iterdir(), reverse=True)
    siblings = {
        normalize_file_name(path): replace(file, path=path)
        for path in paths
        if path.is_file() and not path.name.startswith(".")
    }
    return siblings | {normalize_file_name(file.path): file}


def claim_file(file: InputFile) -> bool:
    """Mark `file` as read by this command, and return whether it had not been read before."""
    is_unread = file.path not in file.context.consumed_paths
    file.context.consumed_paths.add(file.path)
    return is_unread
