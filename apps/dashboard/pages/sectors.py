"""Entries and occupancy of each open sector."""

import altair as alt
import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import run_query

MAX_SECTOR_COUNT = 30


def render_page() -> None:
    """Render the day's hourly entries by sector, and the selected sector's counts."""
    day = components.select_day(
        "marts.sector_occupancy",
        "No flight visits a sector yet; load tracks and sectors, then run `sectorwise build`.",
    )
    hourly_load = run_query(
        """
        select
            sector_id, hour(minute_at) as hour, sum(entry_count)::integer as entry_count,
            max(occupancy) as peak_occupancy
        from marts.sector_occupancy where day = $day
        group by all order by all
        """,
        day=day,
    )
    totals = hourly_load.groupby("sector_id")["entry_count"].sum().sort_values(ascending=False)
    visited_sector_ids = list(totals[totals > 0].index) or list(totals.index)
    sector_id = components.select_option("Sector", visited_sector_ids, "sector")
    sectors = run_query("select distinct provenance from staging.stg_sector_volumes")
    components.render_provenance_notice(
        "The sectors are approximate: they are", sectors["provenance"]
    )
    flights = run_query("select distinct provenance from marts.flights where day = $day", day=day)
    components.render_provenance_notice("The tracks are", flights["provenance"])

    st.subheader("Entries in each hour", anchor=False)
    st.caption(
        f"The {min(len(visited_sector_ids), MAX_SECTOR_COUNT)} busiest open sectors. "
        "A blank is a closed sector."
    )
    heatmap = (
        alt.Chart(hourly_load[hourly_load["sector_id"].isin(visited_sector_ids[:MAX_SECTOR_COUNT])])
        .mark_rect()
        .encode(
            alt.X("hour:O", title="Hour (UTC)", axis=alt.Axis(labelAngle=0)),
            alt.Y("sector_id:N", title=None, sort=visited_sector_ids[:MAX_SECTOR_COUNT]),
            alt.Color("entry_count:Q", title="Entries").scale(scheme="blues"),
            tooltip=["sector_id", "hour", "entry_count", "peak_occupancy"],
        )
    )
    components.render_chart(heatmap.properties(height=alt.Step(22)), hourly_load)

    st.subheader(components.escape_markdown(sector_id), anchor=False)
    left, right = st.columns(2)
    with left:
        windows = run_query(
            """
            select starts_at, ends_at, entry_count from marts.sector_entry_counts
            where day = $day and sector_id = $sector order by all
            """,
            day=day,
            sector=sector_id,
        )
        bars = alt.Chart(components.localize_to_utc(windows)).mark_bar(
            color=components.BLUE, size=5
        )
        entries = alt.Y("entry_count:Q", title="Entries in the window")
        components.render_chart(
            bars.encode(components.create_utc_axis("starts_at", "Window start (UTC)"), entries),
            windows,
        )
    with right:
        occupancy_rows = run_query(
            """
            select minute_at, occupancy from marts.sector_occupancy
            where day = $day and sector_id = $sector order by all
            """,
            day=day,
            sector=sector_id,
        )
        bars = alt.Chart(components.localize_to_utc(occupancy_rows)).mark_bar(
            color=components.BLUE, size=1
        )
        occupancy = alt.Y("occupancy:Q", title="Flights in the sector")
        components.render_chart(
            bars.encode(components.create_utc_axis("minute_at"), occupancy), occupancy_rows
        )
