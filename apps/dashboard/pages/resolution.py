"""One forecast hotspot's options, before and after. URL parameters: issued, hotspot, option."""

import json
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.data import require_rows, run_query
from apps.summaries.resolution import format_resolve_notes

HOTSPOT_FILTER = "where run_id = $run and issued_at = $at and hotspot_number = $number"
ROLE_COLOR = alt.Color("role:N", title=None).scale(
    domain=["Unchanged", "Cleared", "In the hotspot"],
    range=[components.GREY, components.BLUE, components.RED],
)
CHART_COLUMNS = [
    *("flight_number", "role", "predicted_at"),
    *("latitude_deg", "longitude_deg", "flight_level"),
]
OPTION_COLUMNS = {
    "option_rank": st.column_config.NumberColumn("Option"),
    "clearances": st.column_config.TextColumn("Clearances", width="large"),
    "complexity_after_pct": st.column_config.NumberColumn("Complexity after", format="%.0f"),
    "fuel_kg": st.column_config.NumberColumn("Fuel (kg)", format="%+.0f"),
    "deviation_nm": st.column_config.NumberColumn("Off route (NM)", format="%.1f"),
    "works_share": st.column_config.ProgressColumn("Works in the ensemble", format="percent"),
}


def render_page() -> None:
    """Render the selected hotspot, its options and the paths under the selected option."""
    hotspot = _select_hotspot()
    parameters = {
        "run": int(hotspot["run_id"]),
        "at": hotspot["issued_at"].to_pydatetime(),
        "number": int(hotspot["hotspot_number"]),
    }
    components.render_provenance_notice("Some of its inputs are", hotspot["provenance"].split(", "))
    for note in format_resolve_notes(json.loads(hotspot["data"])):
        components.render_caption(note)
    _render_hotspot_heading(hotspot)
    option_rank = 0
    if hotspot["option_count"]:
        option_rank = _render_options(parameters)
    else:
        st.warning(f"There is no option. {components.escape_markdown(hotspot['why_none'])}")
    points = run_query(
        f"from results.resolution_points {HOTSPOT_FILTER} and option_rank in (0, $rank) "
        "order by all",
        **parameters,
        rank=option_rank,
    )
    if len(points):
        _render_paths(points, option_rank)


def _select_hotspot() -> pd.Series:
    """Render the selectors of the issue time and the hotspot, and return the hotspot's row."""
    hotspots = require_rows(
        run_query("""
            select resolutions.*, provenance, data
            from results.resolutions inner join results.runs using (run_id)
            qualify run_id = max(run_id) over (partition by issued_at, hotspot_number)
            order by issued_at, hotspot_number
        """),
        "No hotspot has been resolved yet; run `sectorwise resolve --at TIME`.",
    )
    labels = hotspots["issued_at"].dt.strftime("%Y-%m-%d %H:%M:%S")
    requested_label = st.query_params.get("issued")
    if requested_label and requested_label not in set(labels):
        st.info(
            f"Nothing is resolved for {components.escape_markdown(requested_label)}; "
            "`sectorwise resolve --at` does so."
        )
    st.session_state.setdefault("issued", labels[hotspots["run_id"].idxmax()])
    selected_label = components.select_option("Issued at (UTC)", list(labels.unique()), "issued")
    hotspots = hotspots[labels == selected_label]
    hotspots = hotspots.set_index(hotspots["hotspot_number"].astype(str).rename("label"))
    ranked = hotspots.assign(has_option=hotspots["option_count"] > 0)
    default_number = ranked.sort_values(["has_option", "probability", "complexity_pct"]).index[-1]
    st.session_state.setdefault("hotspot", default_number)
    return hotspots.loc[components.select_option("Hotspot", list(hotspots.index), "hotspot")]


def _render_hotspot_heading(hotspot: pd.Series) -> None:
    st.subheader(f"Hotspot {hotspot['hotspot_number']}", anchor=False)
    subject = components.escape_markdown(hotspot["callsigns"])
    if pd.notna(hotspot["sector_id"]):
        subject += f" in {components.escape_markdown(hotspot['sector_id'])}"
    st.markdown(
        f"{subject}, from {hotspot['starts_at']:%H:%M:%S} to {hotspot['ends_at']:%H:%M:%S} UTC, "
        f"with a complexity of {hotspot['complexity_pct']:.0f}."
    )
    callsigns = hotspot["callsigns"].split()
    components.render_flight_links(callsigns, hotspot["starts_at"].to_pydatetime())


def _render_options(parameters: dict[str, Any]) -> int:
    """Render the options of the hotspot that `parameters` identify; return the selected rank."""
    options = run_query(
        f"from results.resolution_options {HOTSPOT_FILTER} order by option_rank", **parameters
    )
    clearances = run_query(
        f"from results.resolution_clearances {HOTSPOT_FILTER} order by issue_at", **parameters
    )
    phrases = (
        clearances["callsign"] + ", " + clearances["phrase"].str.replace("FLIGHT LEVEL ", "FL")
    )
    phrases_by_rank = phrases.groupby(clearances["option_rank"]).agg("; ".join)
    options["clearances"] = options["option_rank"].map(phrases_by_rank)
    st.dataframe(options[list(OPTION_COLUMNS)], column_config=OPTION_COLUMNS, hide_index=True)
    st.caption(
        "Each was replayed against all traffic, alone and beside the first options of the other "
        "hotspots, and adds no conflict alert and no hotspot. Complexity after is what the same "
        "flights then score as a group."
    )
    rank_labels = list(options["option_rank"].astype(str))
    rank = int(components.select_option("Option", rank_labels, "option"))
    st.subheader(f"Option {rank}", anchor=False)
    st.code(_format_instructions(clearances[clearances["option_rank"] == rank]), None)
    option = options.iloc[rank - 1]
    if pd.notna(option["works_share"]):
        st.caption(
            f"In {option['apart_share']:.0%} of the ensemble these flights form no hotspot, "
            f"against {option['unaided_share']:.0%} with no clearance. In "
            f"{option['works_share']:.0%} the option also adds no conflict alert."
        )
    return rank


def _format_instructions(clearances: pd.DataFrame) -> str:
    """Return a line for each issue and each release in `clearances`, in time order."""
    instructions = sorted(
        (row[time_column], row["callsign"], row[phrase_column])
        for row in clearances.to_dict("records")
        for time_column, phrase_column in (("issue_at", "phrase"), ("release_at", "release_phrase"))
        if pd.notna(row[time_column])
    )
    return "\n".join(
        f"{at:%H:%M:%S}  {callsign}, {phrase}" for at, callsign, phrase in instructions
    )


def _render_paths(points: pd.DataFrame, option_rank: int) -> None:
    """Render a map and a profile of the baseline, and of the option unless `option_rank` is 0."""
    baseline, cleared = points[points["option_rank"] == 0], points[points["option_rank"] > 0]
    peak_at = baseline.groupby("predicted_at")["is_in_hotspot"].sum().idxmax()
    panels = {"Before": baseline.assign(role="Unchanged")}
    if option_rank:
        unchanged = baseline[~baseline["flight_number"].isin(cleared["flight_number"])]
        after = pd.concat([unchanged.assign(role="Unchanged"), cleared.assign(role="Cleared")])
        panels["After"] = after.assign(is_in_hotspot=False)
    outlines = maps.create_outline_layer(maps.read_sector_volumes(peak_at.to_pydatetime())["wkt"])
    extent_points = points[(points["predicted_at"] - peak_at).abs() <= pd.Timedelta(minutes=6)]
    level_domain = [points["altitude_ft"].min() / 100 - 10, points["altitude_ft"].max() / 100 + 10]
    for column, (title, rows) in zip(st.columns(len(panels)), panels.items(), strict=True):
        rows = rows.assign(flight_level=rows["altitude_ft"] / 100)
        rows.attrs = points.attrs
        with column:
            st.markdown(f"**{title}**, with the aircraft at {peak_at:%H:%M:%S}")
            flights = _create_flight_layers(rows, peak_at, has_labels=True).encode(**maps.POSITION)
            components.render_chart(maps.create_map([outlines, flights], extent_points, 420), rows)
            profile = _create_flight_layers(rows, peak_at, has_labels=False).encode(
                components.create_utc_axis("predicted_at"),
                alt.Y("flight_level:Q", title="Flight level").scale(domain=level_domain),
            )
            components.render_chart(profile.properties(height=280), rows)


def _create_flight_layers(rows: pd.DataFrame, marker_at: Any, has_labels: bool) -> alt.LayerChart:
    """Return the paths, hotspot points and markers at `marker_at`, with no x or y encoding."""
    labels = rows["callsign"] + " " + rows["flight_level"].round().astype(int).astype(str)
    data = components.localize_to_utc(rows[CHART_COLUMNS].assign(label=labels))
    markers = alt.Chart(data[rows["predicted_at"] == marker_at])
    hotspot_points = alt.Chart(data[rows["is_in_hotspot"]].assign(role="In the hotspot"))
    paths = alt.Chart(data).mark_line(clip=True)
    layers = [
        paths.encode(alt.Detail("flight_number:N"), alt.Order("predicted_at:T")),
        hotspot_points.mark_circle(size=45, opacity=0.7, clip=True),
        markers.mark_point(size=130, strokeWidth=2.5, opacity=1, clip=True),
    ]
    if has_labels:
        layers.append(markers.mark_text(dx=10, dy=-9, align="left").encode(alt.Text("label:N")))
    return alt.LayerChart(layer=layers).encode(
        ROLE_COLOR.legend(orient="top"), alt.Tooltip("label:N")
    )
