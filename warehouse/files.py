"""Cache directories, and the file digests that key them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path


def get_cache_directory(*parts: str) -> Path:
    """Return the subdirectory `parts` of the user's Sectorwise cache, creating it if needed."""
    directory = user_cache_path("sectorwise").joinpath(*parts)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def digest_files(paths: Iterable[Path]) -> str:
    """Return a short digest of the names and contents of the files at `paths`."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:16]
