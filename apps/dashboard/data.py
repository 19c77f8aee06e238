"""Cached queries for pages. The database is open only while a page renders."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb
import pandas as pd
import streamlit as st

from warehouse.errors import SectorwiseError
from warehouse.store.database import BusyError
from warehouse.store.workspace import Workspace

QUERY_CACHE_SIZE = 200

_query_cache: OrderedDict[str, tuple[object, pd.DataFrame]] = OrderedDict()
_cache_lock = threading.Lock()


def run_query(sql: str, **parameters: Any) -> pd.DataFrame:
    """Return the rows of `sql` with `parameters`, from the cache while a writer is active."""
    workspace = Workspace()
    key = repr((workspace.path, sql, parameters))
    with _cache_lock:
        file_stamps = [(file, file.stat().st_mtime_ns) for file in workspace.path.glob("*.duckdb")]
        file_stamps += [(file, 0) for file in workspace.path.glob("*.wal")]
        if key not in _query_cache or _query_cache[key][0] != file_stamps or len(file_stamps) > 1:
            try:
                _query_cache[key] = file_stamps, _fetch_rows(workspace, sql, parameters)
            except BusyError:
                st.session_state["was_busy"] = True
                if key not in _query_cache:
                    raise
        _query_cache.move_to_end(key)
        if len(_query_cache) > QUERY_CACHE_SIZE:
            _query_cache.popitem(last=False)
        return _query_cache[key][1].copy()


def require_rows(rows: pd.DataFrame, advice: str) -> pd.DataFrame:
    """Return `rows`, or end the page with `advice` on what to load or run if there are none."""
    if rows.empty:
        raise SectorwiseError(advice)
    return rows


@contextmanager
def hold_database_open() -> Iterator[None]:
    """Keep the database open for one page render, as opening it costs more than most queries."""
    st.session_state["was_busy"] = False
    with ExitStack() as stack:
        try:
            # While this connection is open, DuckDB gives the next ones the same open database.
            stack.enter_context(Workspace().connect(timeout_s=0))
        except BusyError:
            # Cached results alone would not show that a writer has the database.
            st.session_state["was_busy"] = True
        yield


def was_busy() -> bool:
    """Return whether a writer held the database during this page render."""
    return bool(st.session_state["was_busy"])


def _fetch_rows(workspace: Workspace, sql: str, parameters: dict[str, Any]) -> pd.DataFrame:
    with workspace.connect(timeout_s=0) as connection:
        try:
            rows = connection.execute(sql, parameters).df()
        except duckdb.CatalogException as error:
            raise SectorwiseError(
                "The tables are not built yet; run `sectorwise build`."
                if connection.execute("from raw.loads limit 1").fetchall()
                else "Nothing is loaded yet; run `sectorwise load` or `sectorwise demo`."
            ) from error
    rows.attrs = {
        "sql": sql,
        "parameters": {name: str(value) for name, value in parameters.items()},
    }
    return rows
