"""A read-only SQL console, with the schema and the cookbook's examples."""

import re
from pathlib import Path

import streamlit as st

from apps.dashboard.data import run_query
from warehouse.errors import SectorwiseError
from warehouse.store.sandbox import MAX_ROWS, TIMEOUT_S, run_sandboxed_query
from warehouse.store.workspace import Workspace

COOKBOOK_PATH = Path(__file__).parents[1] / "cookbook.md"


def read_cookbook_queries() -> dict[str, str]:
    """Return the cookbook's SQL queries by the question that each answers."""
    return dict(
        re.findall(r"(?ms)^## (.+?)\n.*?```sql\n(.*?)```", COOKBOOK_PATH.read_text("utf-8"))
    )


def render_page() -> None:
    """Render the query form, the result of a submitted query, and the schema browser."""
    examples = read_cookbook_queries()
    question = st.selectbox("Start from a question", list(examples))
    with st.form("query", border=False):
        query_text = st.text_area("Query", examples[question], height=200)
        is_submitted = st.form_submit_button("Run", type="primary")
    st.caption(
        f"Read-only, for up to {TIMEOUT_S:g} s and {MAX_ROWS:,} rows. "
        "`sectorwise sql` has no limits, and writes files."
    )
    if is_submitted:
        try:
            st.dataframe(run_sandboxed_query(Workspace(), query_text), hide_index=True)
        except SectorwiseError as error:
            st.code(str(error), language=None, wrap_lines=True)
    _render_schema()


def _render_schema() -> None:
    columns = run_query("""
        select
            schema_name || '.' || table_name as name, column_name as "column",
            lower(data_type) as type, comment as meaning
        from duckdb_columns()
        where not internal and schema_name not in ('meta', 'staging', 'intermediate')
        order by schema_name != 'marts', name, column_index
    """)
    name = st.selectbox("Columns of", columns["name"].unique())
    st.dataframe(columns[columns["name"] == name].drop(columns="name"), hide_index=True)
