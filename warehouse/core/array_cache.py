"""A disk cache for arrays that take seconds to derive."""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from warehouse.files import digest_files, get_cache_directory


def load_cached_arrays(
    derive: Callable[[], Sequence[np.ndarray]], package: str, sources: Iterable[Path]
) -> list[np.ndarray]:
    """Return the result of `derive`, cached by the version of `package` and digest of `sources`."""
    path = (
        get_cache_directory("arrays") / f"{package}-{version(package)}-{digest_files(sources)}.npz"
    )
    if not path.exists():
        temporary_path = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(temporary_path, *derive())
        temporary_path.replace(path)
    with np.load(path) as arrays:
        return list(arrays.values())
