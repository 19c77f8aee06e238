"""Map layers, charts and the selection table that the hotspot pages share."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import shapely
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.data import run_query

UNTRAINED_MESSAGE = (
    "No hotspot has a complexity yet; load tracks, then run `sectorwise train hotspots`."
)
COMPLEXITY_COLOR = alt.Color("complexity_pct:Q", title="Complexity").scale(
    scheme=alt.SchemeParams("plasma", extent=[0.9, 0.3]), domain=[0, 100]
)
COMPLEXITY_COLUMN = st.column_config.ProgressColumn(
    "Complexity", format="%.0f", min_value=0, max_value=100
)
BOUNDARY_BUFFER_DEG = 0.04


def render_input_provenance() -> None:
    """Show a notice if the tracks or the sectors are not recorded."""
    tracks = run_query("select distinct provenance from marts.flights")
    components.render_provenance_notice("The tracks are", tracks["provenance"])
    sectors = run_query("select distinct provenance from staging.stg_sector_volumes")
    components.render_provenance_notice(
        "The sectors are approximate: they are", sectors["provenance"]
    )


def create_boundary_layer(snapshots: pd.DataFrame, opacity: float = 1) -> alt.Chart:
    """Create a layer of the `snapshots`' hulls, buffered so that collinear aircraft have one."""
    hulls = shapely.from_wkt(snapshots["boundary_wkt"].to_numpy(object))
    polygons = shapely.buffer(hulls, BOUNDARY_BUFFER_DEG, quad_segs=3)
    coordinates, rings = shapely.get_coordinates(polygons, return_index=True)
    vertices = pd.DataFrame(coordinates, columns=["longitude_deg", "latitude_deg"]).assign(
        ring=rings,
        vertex=np.arange(len(rings)),
        complexity_pct=snapshots["complexity_pct"].to_numpy()[rings],
    )
    return (
        alt.Chart(vertices)
        .mark_line(strokeWidth=3, opacity=opacity, clip=True, tooltip=False)
        .encode(
            detail=alt.Detail("ring:N"),
            order=alt.Order("vertex:Q"),
            color=COMPLEXITY_COLOR,
            **maps.POSITION,
        )
    )


def create_flight_layers(points: pd.DataFrame) -> list[alt.Chart]:
    """Create layers of each `path` of `points`, ending in a marker with callsign and level."""
    points = points.sort_values("at")
    ends = points.groupby("path").tail(1)
    labels = ends["callsign"] + " " + (ends["altitude_ft"] / 100).round().astype(int).astype(str)
    aircraft = alt.Chart(ends.assign(label=labels)).encode(**maps.POSITION)
    return [
        alt.Chart(points)
        .mark_line(color=components.GREY, opacity=0.5, strokeWidth=1.5, clip=True, tooltip=False)
        .encode(detail=alt.Detail("path:N"), order=alt.Order("at:T"), **maps.POSITION),
        aircraft.mark_point(
            shape="wedge", filled=True, size=380, opacity=1, color=components.BLUE, clip=True
        ).encode(
            angle=alt.Angle("track_deg:Q", scale=alt.Scale(domain=[0, 360], range=[0, 360])),
            tooltip=["label"],
        ),
        aircraft.mark_text(
            dx=11, dy=-7, align="left", fontSize=10, color=components.GREY, clip=True
        ).encode(text=alt.Text("label:N")),
    ]


def render_hotspot_details(
    hotspot: pd.Series, snapshots: pd.DataFrame, points: pd.DataFrame
) -> None:
    """Show the map, the complexity over time and the drivers of `hotspot`."""
    map_column, chart_column = st.columns(2)
    with map_column:
        volumes = maps.read_sector_volumes(snapshots["snapshot_at"].iloc[0].to_pydatetime())
        visited_volumes = volumes[volumes["open_sector_id"].isin(snapshots["sector_id"])]
        layers = [
            maps.create_outline_layer(visited_volumes["wkt"]),
            create_boundary_layer(snapshots, 0.6),
            *create_flight_layers(points),
        ]
        components.render_chart(maps.create_map(layers, points, 470), points)
    with chart_column:
        chart = (
            alt.Chart(components.localize_to_utc(snapshots.drop(columns="boundary_wkt")))
            .mark_line(point={"color": components.RED}, color=components.RED)
            .encode(
                components.create_utc_axis("snapshot_at").axis(format="%H:%M:%S", tickCount=4),
                alt.Y("complexity_pct:Q", title="Complexity").scale(domain=[0, 100]),
                tooltip=["complexity_pct", "flight_count", "mtca_count", "drivers"],
            )
        )
        components.render_chart(chart.properties(height=190), snapshots)
        _render_drivers(hotspot["drivers"])
    st.caption(
        f"Scored on the calibration of: {components.escape_markdown(hotspot['calibrated_on'])}."
    )


def _render_drivers(drivers: str) -> None:
    """Chart a value of the `drivers` column, such as `mtca_count +31, yoyo_score +12`."""
    if not drivers:
        st.caption("No metric raises this hotspot's score above what its median would give.")
        return
    pairs = [driver.split() for driver in drivers.split(", ")]
    rows = pd.DataFrame(pairs, columns=["metric", "points"]).astype({"points": int})
    bars = (
        alt.Chart(rows)
        .mark_bar(color=components.RED)
        .encode(
            alt.X("points:Q", title="Points that it would lose with the metric at its median"),
            alt.Y("metric:N", title=None, sort="-x").axis(labelLimit=220, labelOverlap=False),
        )
    )
    components.render_chart(bars.properties(height=200, title="Why it is complex"), rows)


def select_table_row(
    rows: pd.DataFrame, columns: dict[str, Any], query_key: str, ids: pd.Series
) -> pd.Series:
    """Show `columns` of `rows`, and return the selected row, storing its id in the URL."""
    id_strings, requested_id = ids.astype(str).tolist(), st.query_params.get(query_key)
    table = st.dataframe(
        rows[list(columns)],
        column_config=columns,
        hide_index=True,
        height=min(35 * len(rows) + 38, 320),
        on_select="rerun",
        selection_mode="single-row",
    )
    default_index = id_strings.index(requested_id) if requested_id in id_strings else 0
    index = min(next(iter(table["selection"]["rows"]), default_index), len(rows) - 1)
    st.query_params[query_key] = id_strings[index]
    return rows.iloc[index]
