"""Conversions between Arrow columns and the NumPy arrays that kernels take."""

import numpy as np
import pyarrow as pa

from warehouse.core.jit import Floats


def to_float_array(table: pa.Table, name: str) -> Floats:
    """Return column `name` as float64, with timestamps as epoch seconds.

    Null values become NaN, as does every row if `table` has no such column.
    """
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    column = table[name]
    if pa.types.is_timestamp(column.type):
        ticks_per_s = np.timedelta64(1, "s") / np.timedelta64(1, column.type.unit)
        return column.cast(pa.int64()).to_numpy() / ticks_per_s
    return np.array(column.to_numpy(), dtype=np.float64)


def to_timestamp_array(epoch_s: Floats) -> pa.Array:
    """Convert `epoch_s` to UTC timestamps. Non-finite values become null."""
    is_missing = ~np.isfinite(epoch_s)
    epoch_us = np.round(np.where(is_missing, 0, epoch_s) * 1e6).astype(np.int64)
    return pa.array(epoch_us, pa.timestamp("us"), mask=is_missing)
