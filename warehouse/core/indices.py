"""The sentinel for a missing array index."""

import numpy as np

from warehouse.core.jit import Ints, kernel

NO_INDEX = -1
"""Stands for no row, flight, cluster, hotspot, volume or sector."""


@kernel
def create_unset_indices(count: int) -> Ints:
    """Return an array of `count` indices, each `NO_INDEX`."""
    return np.full(count, NO_INDEX, np.int64)
