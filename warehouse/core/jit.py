"""The decorator that compiles a kernel and caches its machine code between runs."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import InTreeCacheLocator
from numpy.typing import NDArray

from warehouse.files import digest_files, get_cache_directory
from warehouse.source_graph import find_source_closure

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class SourceDigestLocator(InTreeCacheLocator):
    """Stores machine code in the user's cache, under a digest of all the source it depends on.

    numba's own cache detects an edit to a kernel's file, but not to the kernels that it calls.
    """

    def get_cache_path(self) -> str:
        return _get_kernel_cache_path(Path(self._py_file))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with numba. Kernels release the GIL, so threads run them in parallel."""
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.SourceDigestLocator"  # type: ignore[attr-defined]
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@cache
def _get_kernel_cache_path(module_path: Path) -> str:
    digest = digest_files(find_source_closure(module_path))
    return str(get_cache_directory("kernels", f"{module_path.stem}-{digest}"))
