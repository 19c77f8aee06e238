"""One flight's track, plans, sectors, actions, encounters and delays."""

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.data import run_query

PATH_COLOUR_SCALE = alt.Scale(
    domain=["track", "filed", "regulated", "flown"],
    range=[components.BLUE, components.ORANGE, components.PURPLE, components.GREEN],
)
DETAIL_QUERIES = {
    "Sectors": """
        select sector_id, entered_at::timestamp(0) as entered_at,
            exited_at::timestamp(0) as exited_at
        from marts.open_sector_visits where flight_id = $flight order by entered_at
    """,
    "Actions": """
        select acted_at::timestamp(0) as acted_at, kind, source,
            coalesce(
                waypoint, format('FL{:.0f}', level_ft / 100), format('{:03.0f}°', heading_deg), ''
            ) as "to"
        from marts.controller_actions where flight_id = $flight order by acted_at
    """,
    "Encounters": """
        select worst_at::timestamp(0) as worst_at, callsign as other, separation_status as status,
            round(min_separation_ratio, 2) as ratio, round(worst_lateral_nm, 1) as lateral_nm,
            round(worst_vertical_ft) as vertical_ft,
            format('{:g} NM', lateral_minimum_nm) || if(is_minimum_assumed, ' (assumed)', '')
                as minimum,
            round(crossing_angle_deg) as angle_deg, round(closure_rate_kt) as closure_kt
        from marts.encounters
        join marts.flights on flight_id = if(flight_a_id = $flight, flight_b_id, flight_a_id)
        where $flight in (flight_a_id, flight_b_id) order by min_separation_ratio, worst_at
    """,
    "Ground delay": """
        select run_id, delay_min, held_by_sector_id, held_by_starts_at
        from results.ground_delays
        where flight_id in (
            select unnest([flight_id, plan_flight_id]) from marts.flights where flight_id = $flight
        )
        order by run_id desc
    """,
}


def render_page() -> None:
    """Render the flight that the URL or the sidebar selects."""
    day = components.select_day("marts.flights", "There are no flights yet; run `sectorwise load`.")
    # A link may name a flight by its plan, or one that began the day before.
    requested_id = st.query_params.get("flight", "")
    flights = run_query(
        """
        select
            *, concat_ws(' at ', callsign, strftime(first_seen_at, '%H:%M')) as label
        from marts.flights where day = $day or $requested_id in (flight_id, plan_flight_id)
        order by label
        """,
        day=day,
        requested_id=requested_id,
    ).set_index("flight_id")
    if len(matching_ids := flights.index[flights["plan_flight_id"] == requested_id]):
        st.query_params["flight"] = matching_ids[0]
    flight_id = components.select_option(
        "Flight", list(flights.index), "flight", flights["label"].get
    )
    flight = flights.loc[flight_id]
    labels = flight[["callsign", "icao24", "aircraft_type", "origin", "destination"]].dropna()
    st.subheader(components.escape_markdown(" · ".join(labels) or flight_id), anchor=False)
    components.render_provenance_notice("This flight is", [flight["provenance"]])

    _render_paths(flight_id, flight)
    for column, (heading, sql) in zip(
        [*st.columns(2), *st.columns(2)], DETAIL_QUERIES.items(), strict=True
    ):
        rows = run_query(sql, flight=flight_id)
        column.markdown(f"**{heading}**")
        if rows.empty:
            column.caption("None.")
        else:
            column.dataframe(rows.dropna(axis="columns", how="all"), hide_index=True)


def _render_paths(flight_id: str, flight: pd.Series) -> None:
    points = run_query(
        """
        select 'track' as path, recorded_at as over_at, latitude_deg, longitude_deg, altitude_ft
        from marts.track_points where flight_id = $flight and day between $day and $day + 2
        union all
        select version, over_at, latitude_deg, longitude_deg, altitude_ft
        from marts.plan_points where flight_id = $plan and superseded_at is null
        order by path, over_at
        """,
        flight=flight_id,
        day=flight["day"].date(),
        plan=str(flight["plan_flight_id"]),
    )
    colour = alt.Color("path:N", title=None, scale=PATH_COLOUR_SCALE)
    colour = colour.legend(values=list(points["path"].unique()), orient="top")
    lines = alt.Chart(components.localize_to_utc(points)).mark_line()
    outlines = maps.create_outline_layer(
        maps.read_sector_volumes(flight["first_seen_at"].to_pydatetime())["wkt"]
    )
    route = lines.encode(colour, order="over_at:T", **maps.POSITION)
    left, right = st.columns(2)
    with left:
        components.render_chart(maps.create_map([outlines, route], points, height=340), points)
    with right:
        altitude = alt.Y("altitude_ft:Q", title="Altitude (ft)").scale(zero=False, padding=20)
        profile = lines.encode(components.create_utc_axis("over_at"), altitude, colour)
        components.render_chart(profile.properties(height=340), points)
