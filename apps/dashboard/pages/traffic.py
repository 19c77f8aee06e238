"""The day's traffic on a map, at a selected time."""

from datetime import date, datetime, timedelta

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.data import run_query
from warehouse.store.workspace import Workspace

TRAIL_DURATION = timedelta(minutes=3)


def render_page() -> None:
    """Render the day's totals, the map and the number of airborne flights over time."""
    day = components.select_day(
        "marts.resampled_points",
        "There are no tracks yet; run `sectorwise load tracks FILE` and `sectorwise build`.",
    )
    airborne = run_query(
        """
        select sampled_at, count(*) as flight_count
        from marts.resampled_points where day = $day
        group by all order by all
        """,
        day=day,
    )
    _render_totals(day)
    at = _select_time(airborne)
    _render_map(at)

    st.subheader("Flights in the air", anchor=False)
    area = (
        alt.Chart(components.localize_to_utc(airborne))
        .mark_area(color=components.BLUE, opacity=0.7)
        .encode(components.create_utc_axis("sampled_at"), alt.Y("flight_count:Q", title="Flights"))
    )
    marker_chart = alt.Chart(components.localize_to_utc(pd.DataFrame({"sampled_at": [at]})))
    marker = marker_chart.mark_rule(color=components.ORANGE, size=2).encode(
        components.create_utc_axis("sampled_at")
    )
    components.render_chart((area + marker).properties(height=180), airborne)


def _render_totals(day: date) -> None:
    totals = run_query(
        """
        select
            (select count(*) from marts.flights where day = $day) as "Flights",
            (select count(*) from marts.open_sector_visits where day = $day and is_entry)
                as "Sector entries",
            count(*) as "Encounters",
            count(*) filter (is_separation_loss) as "Losses of separation"
        from marts.encounters where day = $day
        """,
        day=day,
    ).iloc[0]
    for column, (name, count) in zip(st.columns(len(totals)), totals.items(), strict=True):
        column.metric(str(name), f"{count:,}")
    flights = run_query("select distinct provenance from marts.flights where day = $day", day=day)
    components.render_provenance_notice("These tracks are", flights["provenance"])


def _select_time(airborne: pd.DataFrame) -> datetime:
    timestamps = airborne["sampled_at"]
    peak_at = timestamps[airborne["flight_count"].idxmax()].to_pydatetime()
    if len(timestamps) == 1:
        return peak_at
    step = timedelta(seconds=Workspace().settings.tracks.resample_step_s)
    first_at, last_at = timestamps.iloc[0].to_pydatetime(), timestamps.iloc[-1].to_pydatetime()
    selected_time = st.slider(
        "Time (UTC)", first_at.time(), last_at.time(), peak_at.time(), step, "HH:mm:ss"
    )
    return datetime.combine(first_at, selected_time)


def _render_map(at: datetime) -> None:
    trails = run_query(
        """
        select
            flight_id, callsign, sampled_at, sampled_at = $at as is_now, latitude_deg,
            longitude_deg, round(altitude_ft / 100) as flight_level,
            round(groundspeed_kt) as groundspeed_kt, track_deg
        from marts.resampled_points inner join marts.flights using (flight_id)
        where sampled_at between $since and $at
        qualify bool_or(is_now) over (partition by flight_id)
        """,
        since=at - TRAIL_DURATION,
        at=at,
    )
    extent = run_query(
        """
        select distinct round(latitude_deg, 1) as latitude_deg,
            round(longitude_deg, 1) as longitude_deg
        from marts.resampled_points where day = $day
        """,
        day=at.date(),
    )
    volumes = maps.read_sector_volumes(at)
    aircraft = alt.Chart(trails[trails["is_now"]]).encode(**maps.POSITION)
    layers = [
        maps.create_outline_layer(
            volumes.loc[volumes["fl_max"] > trails["flight_level"].min(), "wkt"]
        ),
        alt.Chart(trails)
        .mark_line(color=components.GREY, opacity=0.5, strokeWidth=1.5, tooltip=False)
        .encode(detail="flight_id:N", order="sampled_at:T", **maps.POSITION),
        aircraft.mark_point(shape="wedge", filled=True, size=420, opacity=1).encode(
            angle=alt.Angle("track_deg:Q", scale=alt.Scale(domain=[0, 360], range=[0, 360])),
            color=alt.Color("flight_level:Q", title="Flight level").scale(
                scheme=alt.SchemeParams("viridis", extent=[0.15, 0.9])
            ),
            tooltip=["callsign", "flight_level", "groundspeed_kt", "flight_id"],
        ),
    ]
    if trails["is_now"].sum() <= 80:
        labels = aircraft.mark_text(dx=11, dy=-7, align="left", fontSize=10, color=components.GREY)
        layers.append(labels.encode(text="callsign:N"))
    components.render_chart(maps.create_map(layers, extent), trails)
    components.render_provenance_notice(
        "The sectors are approximate: they are", volumes["provenance"]
    )
