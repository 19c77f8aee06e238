"""A stored forecast: an animated map of the next hour, and its ranked hotspots."""

import json
from datetime import datetime, timedelta

import altair as alt
import pandas as pd
import shapely
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import hotspots as hotspot_charts
from apps.dashboard.charts import maps
from apps.dashboard.data import require_rows, run_query
from apps.summaries.hotspots import format_forecast_caveats
from warehouse.store.workspace import Workspace

TRAIL_DURATION = timedelta(minutes=2)
FRAME_INTERVAL_S = 0.7
FORECAST_FILTER = "where run_id = $run_id and issued_at = $issued_at"
POINTS_QUERY = f"""
    select
        hotspot_number, concat_ws(' ', hotspot_number, aircraft_id, plan_flight_id) as path,
        callsign, predicted_at as "at", latitude_deg, longitude_deg, altitude_ft, track_deg
    from results.hotspot_forecast_points {FORECAST_FILTER}
"""
ISSUE_TIMES_QUERY = """
    with issues as (
        select max(run_id) as run_id, issued_at
        from (
            select run_id, unnest((data -> 'issued_at')::varchar[])::timestamp as issued_at
            from results.runs where job = 'hotspots' and command = 'forecast'
        )
        group by issued_at
    )

    select run_id, issued_at, count(hotspot_number) filter (is_likely) as likely_count
    from issues left join results.hotspot_forecasts using (run_id, issued_at)
    group by all order by issued_at
"""


def render_page() -> None:
    """Show the selected forecast's caveats, map and hotspots, and the selected hotspot."""
    run_id, issued_at = _select_forecast()
    key = {"run_id": run_id, "issued_at": issued_at}
    _render_run_notes(run_id)
    hotspots = run_query(
        f"""
        from results.hotspot_forecasts {FORECAST_FILTER}
        order by is_likely desc, complexity_pct desc
        """,
        **key,
    )
    if hotspots.empty:
        st.success("No hotspot is forecast from this time.")
        return
    snapshots = run_query(
        f"from results.hotspot_forecast_snapshots {FORECAST_FILTER} order by all", **key
    )
    points = run_query(POINTS_QUERY, **key)
    numbers = hotspots.loc[hotspots["is_likely"], "hotspot_number"]
    if numbers.empty or st.sidebar.toggle("Map unlikely hotspots too"):
        numbers = hotspots["hotspot_number"]
    _render_animation(
        issued_at, *(rows[rows["hotspot_number"].isin(numbers)] for rows in (snapshots, points))
    )

    hotspot = _select_hotspot(hotspots)
    number = hotspot["hotspot_number"]
    st.subheader(f"Hotspot {number}", anchor=False)
    _render_resolution_link(issued_at, int(number))
    hotspot_charts.render_hotspot_details(
        hotspot, *(rows[rows["hotspot_number"] == number] for rows in (snapshots, points))
    )


def _select_forecast() -> tuple[int, datetime]:
    """Return the latest run for the issue time selected in the sidebar, and that time."""
    issues = require_rows(
        run_query(ISSUE_TIMES_QUERY),
        "There is no forecast yet; run `sectorwise forecast --at TIME`.",
    )
    issues = issues.set_index(issues["issued_at"].dt.strftime("%Y-%m-%d %H:%M:%S").rename("label"))
    issues = issues[~issues.index.duplicated()]
    st.session_state.setdefault("issued", issues.sort_values(["run_id", "likely_count"]).index[-1])
    issue = issues.loc[components.select_option("Issued at (UTC)", list(issues.index), "issued")]
    return int(issue["run_id"]), issue["issued_at"].to_pydatetime()


def _render_run_notes(run_id: int) -> None:
    query = "select data::varchar as data, provenance from results.runs where run_id = $run_id"
    run = run_query(query, run_id=run_id).iloc[0]
    for caveat in format_forecast_caveats(json.loads(run["data"])):
        components.render_caption(caveat)
    components.render_provenance_notice("Some of its inputs are", run["provenance"].split(", "))


def _render_resolution_link(issued_at: datetime, hotspot_number: int) -> None:
    query = "from results.resolutions where issued_at = $issued_at and hotspot_number = $number"
    if run_query(query, issued_at=issued_at, number=hotspot_number).empty:
        st.caption(f"`sectorwise resolve --at {issued_at.isoformat()}` searches for clearances.")
    else:
        parameters = {"issued": f"{issued_at:%Y-%m-%d %H:%M:%S}", "hotspot": str(hotspot_number)}
        components.render_page_link("resolution", "How to resolve it", "alt_route", **parameters)


def _render_animation(issued_at: datetime, snapshots: pd.DataFrame, points: pd.DataFrame) -> None:
    """Show a map with a time slider, which starts at the frame of highest total complexity."""
    step = timedelta(seconds=Workspace().settings.tracks.resample_step_s)
    grid = pd.date_range(pd.Timestamp(issued_at).ceil(step), points["at"].max(), freq=step)
    frames = {f"{time:%H:%M:%S}": time for time in sorted({*grid, *snapshots["snapshot_at"]})}
    labels, key = list(frames), f"frame {issued_at} {len(frames)}"
    peak_at = snapshots.groupby("snapshot_at")["complexity_pct"].sum().idxmax()
    st.session_state.setdefault(key, f"{peak_at:%H:%M:%S}")
    volumes = maps.read_sector_volumes(issued_at)
    sector_layer = maps.create_outline_layer(volumes["wkt"])
    vertices = shapely.get_coordinates(shapely.from_wkt(volumes["wkt"].unique().astype(object)))
    extent = pd.concat(
        [pd.DataFrame(vertices, columns=["longitude_deg", "latitude_deg"]), snapshots]
    )
    is_playing = st.toggle("Play")

    @st.fragment(run_every=FRAME_INTERVAL_S if is_playing else None)
    def render_frame() -> None:
        if is_playing:
            st.session_state[key] = labels[(labels.index(st.session_state[key]) + 1) % len(labels)]
        label = st.select_slider("Time (UTC)", labels, key=key) if len(labels) > 1 else labels[0]
        frame_at = frames[label]
        frame_snapshots = snapshots[snapshots["snapshot_at"] == frame_at]
        paths = points[points["at"] == frame_at].drop_duplicates("callsign")["path"]
        is_recent = points["at"].between(frame_at - TRAIL_DURATION, frame_at)
        trails = points[points["path"].isin(paths) & is_recent]
        layers = [
            sector_layer,
            hotspot_charts.create_boundary_layer(frame_snapshots),
            *(hotspot_charts.create_flight_layers(trails) if len(trails) else []),
            alt.Chart(frame_snapshots[["hotspot_number", "latitude_deg", "longitude_deg"]])
            .mark_text(fontSize=15, fontWeight="bold", color=components.RED)
            .encode(text=alt.Text("hotspot_number:N"), **maps.POSITION),
        ]
        components.render_chart(maps.create_map(layers, extent), frame_snapshots)

    render_frame()


def _select_hotspot(hotspots: pd.DataFrame) -> pd.Series:
    st.subheader("Likely hotspots first, by complexity", anchor=False)
    st.caption("Select a row to see its details.")
    columns = {
        "hotspot_number": "No.",
        "starts_at": st.column_config.DatetimeColumn("From (UTC)", format="HH:mm:ss"),
        "ends_at": st.column_config.DatetimeColumn("To", format="HH:mm:ss"),
        "sector_id": "Sector",
        "complexity_pct": hotspot_charts.COMPLEXITY_COLUMN,
        "probability": st.column_config.NumberColumn("Probability", format="percent"),
        "peak_mtca_count": "MTCAs",
        "callsigns": "Flights",
    }
    return hotspot_charts.select_table_row(hotspots, columns, "hotspot", hotspots["hotspot_number"])
