"""Helpers for dbt Python models: reading the settings, and moving arrays to and from DuckDB."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from warehouse.build.state import read_dbt_settings
from warehouse.settings import Settings
from warehouse.store.database import Connection

Columns = dict[str, Any]


def read_build_settings(session: Connection) -> Settings:
    """Return the settings of the current dbt invocation."""
    return Settings.from_mapping(read_dbt_settings(session))


def fetch_chunks(session: Connection, query: str) -> list[Columns]:
    """Return all rows of `query` as at least one chunk of arrays, with null as NaN.

    Nothing is streamed, because querying a session while streaming from it silently loses rows.
    """
    # A relation is fetched on every core, and the result of `execute` on one.
    table = session.sql(query).to_arrow_table()
    return [
        {name: batch[name].to_numpy(zero_copy_only=False) for name in table.column_names}
        for batch in table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
    ]


def fetch_arrays(session: Connection, query: str) -> Columns:
    """Return all rows of `query` as one array per column, with null as NaN."""
    chunks = fetch_chunks(session, query)

    def concatenate_column(name: str) -> np.ndarray:
        return np.concatenate([chunk.pop(name) for chunk in chunks])

    with ThreadPoolExecutor(2) as pool:
        names = list(chunks[0])
        return dict(zip(names, pool.map(concatenate_column, names), strict=True))


def register_arrays(session: Connection, name: str, columns: dict[str, np.ndarray]) -> None:
    """Register `columns` as the table `name` of `session`, with NaN as null."""
    session.register(name, {key: np.ascontiguousarray(values) for key, values in columns.items()})


def register_batches(
    session: Connection, name: str, batches: Iterator[Mapping[str, np.ndarray]]
) -> None:
    """Register `batches` as the table `name`, which is computed lazily and can be read once.

    NaN stays NaN.
    """
    record_batches = map(pa.record_batch, batches)
    first_batch = next(record_batches)
    all_batches = chain([first_batch], record_batches)
    session.register(name, pa.RecordBatchReader.from_batches(first_batch.schema, all_batches))
