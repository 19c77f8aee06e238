"""Components that pages share: URL-backed filters, links, charts and escaped text."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard.data import require_rows, run_query

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, SKY, PURPLE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
)
GREY = "#8A8F98"
PALETTE = [BLUE, ORANGE, GREEN, RED, SKY, PURPLE, GREY]


def select_option(
    label: str, options: Sequence[str], key: str, name: Callable[[str], Any] = str
) -> str:
    """Render a sidebar select box whose value is kept in the URL under `key`, across pages."""
    requested = st.session_state.get(f"{key}_box") or st.query_params.get(key)
    requested = requested or st.session_state.get(key)
    st.session_state[f"{key}_box"] = requested if requested in options else options[0]
    selected = str(st.sidebar.selectbox(label, options, format_func=name, key=f"{key}_box"))
    st.query_params[key] = st.session_state[key] = selected
    return selected


def select_day(table: str, advice: str) -> date:
    """Render a selector of the days in `table`, defaulting to the one with most rows.

    If there are none, the page ends with `advice`.
    """
    days = require_rows(
        run_query(f"select day::varchar as day, count(*) as n from {table} group by 1"), advice
    )
    st.session_state.setdefault("day", days.sort_values(["n", "day"])["day"].iloc[-1])
    return date.fromisoformat(select_option("Day (UTC)", sorted(days["day"]), "day"))


def render_page_link(page: str, label: str, icon: str | None = None, **choices: str) -> None:
    """Render a link to the page named `page`, with `choices` as its URL parameters.

    `label` is Markdown.
    """
    icon = icon and f":material/{icon}:"
    st.page_link(
        st.session_state["pages"][page], label=label, icon=icon or "", query_params=choices
    )


def render_flight_links(callsigns: Iterable[str], at: datetime) -> None:
    """Render a row of links to the flights that have `callsigns` around the time `at`."""
    flights = run_query(
        """
        select callsign, flight_id, day::varchar as day from marts.flights
        where day between $at::date - 1 and $at::date + 1 and callsign in $callsigns
            and $at between first_seen_at - interval 2 hours and last_seen_at + interval 1 hour
        qualify row_number() over (
            partition by callsign order by greatest(first_seen_at - $at, $at - last_seen_at)
        ) = 1
        order by callsign
        """,
        at=at,
        callsigns=sorted(set(callsigns)),
    )
    with st.container(horizontal=True):
        for callsign, flight_id, day in flights.itertuples(index=False):
            render_page_link(
                "flight", escape_markdown(callsign), "flight", day=day, flight=flight_id
            )


def render_chart(chart: Any, rows: pd.DataFrame) -> None:
    """Render `chart`, with a popover that shows `rows` and the query that returned them."""
    st.altair_chart(chart, width="stretch")
    with st.popover("SQL and data", type="tertiary", icon=":material/table:"):
        if "sql" in rows.attrs:
            values = "".join(
                f"-- ${name} = {value!r}\n" for name, value in rows.attrs["parameters"].items()
            )
            st.code(values + textwrap.dedent(rows.attrs["sql"]).strip(), language="sql")
        st.dataframe(rows.head(1000), hide_index=True)


def create_utc_axis(field: str, title: str = "Time (UTC)") -> alt.X:
    """Return a time axis for `field` that ignores the browser's time zone."""
    return alt.X(
        f"{field}:T", title=title, scale=alt.Scale(type="utc"), axis=alt.Axis(format="%H:%M")
    )


def localize_to_utc(rows: pd.DataFrame) -> pd.DataFrame:
    """Mark the timestamps in `rows` as UTC, or a browser would read them as local time."""
    timestamp_columns = rows.select_dtypes("datetime").columns
    return rows.assign(**{name: rows[name].dt.tz_localize("UTC") for name in timestamp_columns})


def escape_markdown(text: object) -> str:
    """Escape `text`, which may come from a user's file, so that Markdown shows it verbatim."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def render_caption(text: str) -> None:
    """Render `text` as a caption, escaped except for its `code spans`."""
    parts = re.split("(`[^`]+`)", text)
    st.caption(
        "".join(part if index % 2 else escape_markdown(part) for index, part in enumerate(parts))
    )


def render_provenance_notice(subject: str, provenance: Iterable[str]) -> None:
    """Render "`subject` assumed, not recorded" or the like, if any `provenance` is not recorded."""
    if kinds := sorted({kind for kind in provenance if isinstance(kind, str)} - {"recorded"}):
        st.caption(f":orange[:material/info:] {subject} {' and '.join(kinds)}, not recorded.")
