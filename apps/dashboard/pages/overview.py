"""The front page: what needs attention on a day."""

import pandas as pd
import streamlit as st

from apps.briefing import HEADINGS, TOP_ITEMS_QUERY, TRAFFIC_DAYS_SUBQUERY, UNRECORDED_INPUTS_QUERY
from apps.dashboard import components
from apps.dashboard.data import run_query

EMPTY_MESSAGES = {
    "overload": "None, under the capacities loaded.",
    "hotspot": "None scored; `sectorwise train hotspots` scores them.",
    "forecast hotspot": "None; `sectorwise forecast --at TIME` looks an hour ahead.",
    "ground delay": "None; `sectorwise balance` makes a schedule.",
}
# By kind: the detail page, and the column that supplies each of its URL parameters.
DETAIL_PAGES = {
    "overload": ("balancing", {"balanced_sector": "sector_id"}),
    "hotspot": ("hotspots", {"id": "hotspot_id"}),
    "forecast hotspot": ("hotspot_forecast", {"issued": "issued", "hotspot": "hotspot_number"}),
}


def render_page() -> None:
    """Render the selected day's counts and most severe items of each kind."""
    day = components.select_day(
        TRAFFIC_DAYS_SUBQUERY,
        "There is no traffic yet; run `sectorwise load` or `sectorwise demo`.",
    )
    items = run_query(TOP_ITEMS_QUERY, day=day)
    counts = items.groupby("kind")["kind_count"].first()
    for column, (kind, heading) in zip(st.columns(len(HEADINGS)), HEADINGS.items(), strict=True):
        column.metric(heading, f"{counts.get(kind, 0):,}")
    unrecorded = run_query(UNRECORDED_INPUTS_QUERY)
    for provenance, kinds in unrecorded.groupby("provenance")["kind"]:
        components.render_provenance_notice(f"Some {', '.join(kinds)} are", [str(provenance)])

    # With no loss of separation, the count above is enough.
    kinds = [kind for kind in HEADINGS if kind in counts or kind != "loss of separation"]
    for start_index in range(0, len(kinds), 2):
        for column, kind in zip(st.columns(2), kinds[start_index : start_index + 2], strict=False):
            with column:
                st.subheader(HEADINGS[kind], anchor=False)
                _render_top_items(kind, items[items["kind"] == kind], str(day))
    st.caption(
        f"The worst come first, at times in UTC. `sectorwise briefing --date {day}` writes this "
        "page as a file."
    )


def _render_top_items(kind: str, items: pd.DataFrame, day: str) -> None:
    if items.empty:
        st.caption(EMPTY_MESSAGES.get(kind, "None in the tracks loaded."))
        return
    page, columns = DETAIL_PAGES.get(kind, ("flight", {"flight": "flight_id"}))
    with st.container(gap=None):
        for item in items.to_dict("records"):
            subject, detail = (
                components.escape_markdown(item["subject"]),
                components.escape_markdown(item["detail"]),
            )
            query_parameters = {name: item[column] for name, column in columns.items()}
            label = f":gray[{item['time_utc']}] &nbsp; :primary[**{subject}**] &nbsp; {detail}"
            components.render_page_link(page, label, day=day, **query_parameters)
