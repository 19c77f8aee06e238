"""The quality of the tracks, the loaded files, and the rows that were rejected or dropped."""

import altair as alt
import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import require_rows, run_query


def render_page() -> None:
    """Render the track quality, the loads, the dropped rows and the undefined sectors."""
    loads = require_rows(
        run_query("""
            select load_id, kind, format, provenance, row_count, rejected_count, file
            from raw.loads order by load_id desc
        """),
        "Nothing is loaded yet; run `sectorwise load` or `sectorwise demo`.",
    )
    _render_track_quality()
    st.subheader("Files", anchor=False)
    st.dataframe(loads, hide_index=True)
    rejected = run_query("from raw.rejected_rows order by load_id desc, row_number limit 1000")
    if not rejected.empty:
        st.expander("Rejected rows").dataframe(rejected, hide_index=True)

    st.subheader("Left out of the tables", anchor=False)
    dropped = run_query("""
        select what || ': ' || reason as reason, sum(row_count)::bigint as row_count
        from (
            select 'loaded row', reason, count(*) from raw.rejected_rows group by all
            union all select 'position report', drop_reason, report_count from marts.dropped_reports
            union all select 'sector visit', drop_reason, visit_count from marts.dropped_visits
            union all select record, drop_reason, record_count from marts.dropped_records
        ) as reasons (what, reason, row_count)
        group by all
    """)
    bars = alt.Chart(dropped).mark_bar(color=components.BLUE)
    reasons = alt.Y("reason:N", title=None, sort="-x", axis=alt.Axis(labelLimit=420))
    components.render_chart(bars.encode(alt.X("row_count:Q", title="Rows"), reasons), dropped)

    unknown = run_query("from marts.unknown_sectors order by all")
    if not unknown.empty:
        st.subheader("Sectors that nothing defines", anchor=False)
        st.dataframe(unknown, hide_index=True)


def _render_track_quality() -> None:
    """Render what each day's tracks can answer, and the areas with the most imprecise time."""
    days = run_query("""
        select
            day::varchar as "Day", supports_counts as "Counts", supports_manoeuvres as "Manoeuvres",
            supports_separation as "Separation", round(tracked_s / 3600) as "Flight hours",
            round(mean_interval_s) as "Report interval (s)",
            round(100 * coverage_share) as "Coverage (%)",
            round(100 * interpolated_share) as "Interpolated (%)",
            round(100 * precise_share) as "Precise (%)",
            round(100 * dropped_share, 1) as "Dropped (%)"
        from reporting.daily_data_quality order by day desc
    """)
    if days.empty:
        return
    st.subheader("What the tracks can answer", anchor=False)
    st.dataframe(days, hide_index=True)
    st.caption(
        "Counts depend on coverage, the share of flight time outside gaps. Manoeuvres depend on "
        "the time that is not interpolated, and separation on the time with precise positions."
    )
    areas = run_query("""
        select
            south_deg, west_deg, layer, round(sum(tracked_s) / 3600, 1) as flight_hours,
            round(sum(tracked_s) / nullif(sum(segment_count), 0)) as mean_interval_s,
            round(100 * sum(tracked_s) / sum(tracked_s + gap_s)) as coverage_pct,
            round(100 * sum(precise_s) / nullif(sum(tracked_s), 0)) as precise_pct,
            round(100 * sum(dropped_count) / nullif(sum(report_count), 0), 1) as dropped_pct
        from marts.data_quality group by south_deg, west_deg, layer
        having sum(tracked_s + gap_s - precise_s) >= 1
        order by sum(tracked_s + gap_s - precise_s) desc limit 100
    """)
    if not areas.empty:
        expander = st.expander("Areas with the most flight time in gaps or imprecise")
        expander.dataframe(areas, hide_index=True)
