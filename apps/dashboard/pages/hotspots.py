"""A day's observed hotspots ranked by complexity, and the details of the selected one."""

import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import hotspots as hotspot_charts
from apps.dashboard.data import run_query

MAX_LISTED_HOTSPOTS = 500
HOTSPOTS_QUERY = f"""
    from reporting.scored_hotspots where day = $day
    order by sector_id is null, complexity_pct desc, hotspot_id limit {MAX_LISTED_HOTSPOTS}
"""
SNAPSHOTS_QUERY = """
    select * exclude (run_id, model_run_id, flight_ids, joined_flight_ids, left_flight_ids),
        array_to_string(joined_flight_ids, ' ') as joined,
        array_to_string(left_flight_ids, ' ') as "left"
    from features.hotspot_snapshots
    inner join results.hotspot_snapshot_scores using (hotspot_id, snapshot_at)
    where hotspot_id = $hotspot_id and run_id = $run_id
    order by snapshot_at
"""
POINTS_QUERY = """
    with members as (
        select unnest(flight_ids) as flight_id, started_at, ended_at
        from marts.hotspots where day = $day and hotspot_id = $hotspot_id
    )

    select
        flight_id as path, coalesce(callsign, icao24, flight_id) as callsign,
        sampled_at as "at", latitude_deg, longitude_deg, altitude_ft, track_deg
    from marts.resampled_points
    inner join members using (flight_id)
    inner join marts.flights using (flight_id)
    where resampled_points.day between $day - 1 and $day + 1
        and sampled_at between started_at - interval 3 minute and ended_at
"""


def render_page() -> None:
    """Show the selected day's hotspots, and the flights and snapshots of the selected one."""
    day = components.select_day("reporting.scored_hotspots", hotspot_charts.UNTRAINED_MESSAGE)
    hotspot_charts.render_input_provenance()
    hotspots = run_query(HOTSPOTS_QUERY, day=day)
    st.caption("Those in the sectors first, by complexity. Select a row to see its details.")
    columns = {
        "started_at": st.column_config.DatetimeColumn("From (UTC)", format="HH:mm:ss"),
        "duration_s": "Seconds",
        "sector_id": "Sector",
        "flight_count": "Flights",
        "complexity_pct": hotspot_charts.COMPLEXITY_COLUMN,
        "drivers": "Driven by",
    }
    hotspot = hotspot_charts.select_table_row(hotspots, columns, "id", hotspots["hotspot_id"])
    hotspot_id = hotspot["hotspot_id"]
    st.subheader(components.escape_markdown(hotspot_id), anchor=False)
    snapshots = run_query(SNAPSHOTS_QUERY, hotspot_id=hotspot_id, run_id=int(hotspot["run_id"]))
    points = run_query(POINTS_QUERY, day=day, hotspot_id=hotspot_id)
    components.render_flight_links(points["callsign"], hotspot["started_at"].to_pydatetime())
    hotspot_charts.render_hotspot_details(hotspot, snapshots, points)
    with st.expander("Metrics, and flights that joined or left, at each snapshot"):
        st.dataframe(snapshots.drop(columns=["day", "hotspot_id", "boundary_wkt"]), hide_index=True)
