"""The charts of the day planning page."""

from datetime import datetime

import altair as alt
import pandas as pd

from apps.dashboard.charts import maps
from apps.dashboard.components import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    create_utc_axis,
    localize_to_utc,
)

STAGE_LABELS = {"before": "Before", "policy": "After reactions", "after": "Planned"}
STAGE_COLOURS = {"before": ORANGE, "policy": GREEN, "after": BLUE}
SOURCE_COLOUR = alt.Color("source:N", title=None).scale(
    domain=["Learned reaction", "Search"], range=[GREEN, BLUE]
)
ROLE_COLOUR = alt.Color("role:N", title=None).scale(
    domain=["Before", "Planned", "The other flight"], range=[ORANGE, BLUE, GREY]
)


def create_loss_layer(losses: pd.DataFrame, marker_size: int) -> alt.Chart:
    """Return a map layer with a cross at each of `losses`."""
    tooltip = ["flights:N", alt.Tooltip("lateral_nm:Q", format=".1f"), "sector_id:N"]
    markers = alt.Chart(localize_to_utc(losses)).mark_point(
        shape="cross", color=RED, filled=True, opacity=0.85, size=marker_size, clip=True
    )
    return markers.encode(tooltip=tooltip, **maps.POSITION)


def create_action_layer(actions: pd.DataFrame) -> alt.Chart:
    """Return a map layer with a marker where each of `actions` is issued, coloured by source."""
    return (
        alt.Chart(actions[["callsign", "phrase", "source", "latitude_deg", "longitude_deg"]])
        .mark_circle(size=35, opacity=0.85, clip=True)
        .encode(
            color=SOURCE_COLOUR.legend(orient="bottom-left"),
            tooltip=["callsign", "phrase"],
            **maps.POSITION,
        )
    )


def create_hourly_loss_chart(counts: pd.DataFrame) -> alt.Chart:
    """Plot the `loss_count` in `counts` by hour, with one line per stage."""
    stages = [stage for stage in STAGE_LABELS if stage in set(counts["stage"])]
    colour_scale = alt.Scale(
        domain=[STAGE_LABELS[stage] for stage in stages],
        range=[STAGE_COLOURS[stage] for stage in stages],
    )
    labelled_counts = counts.assign(stage=counts["stage"].map(STAGE_LABELS))
    return (
        alt.Chart(localize_to_utc(labelled_counts), height=260)
        .mark_line(point=True)
        .encode(
            x=create_utc_axis("hour_at"),
            y=alt.Y("loss_count:Q", title="Losses").axis(tickMinStep=1),
            color=alt.Color("stage:N", title=None, scale=colour_scale).legend(orient="top"),
        )
    )


def create_action_kind_chart(counts: pd.DataFrame) -> alt.Chart:
    """Plot the `action_count` in `counts` by kind, stacked by source."""
    return (
        alt.Chart(counts, height=260)
        .mark_bar()
        .encode(
            x=alt.X("action_count:Q", title="Actions").axis(tickMinStep=1),
            y=alt.Y("kind:N", title=None, sort="-x"),
            color=SOURCE_COLOUR.legend(orient="top"),
        )
    )


def create_path_layers(points: pd.DataFrame, closest_at: datetime) -> list[alt.Chart]:
    """Return a line per role in `points` and rings at `closest_at`, with no position encoding."""
    sample_at = points["predicted_at"][(points["predicted_at"] - closest_at).abs().idxmin()]
    paths, rings = (
        alt.Chart(localize_to_utc(rows)).encode(color=ROLE_COLOUR.legend(orient="top"))
        for rows in (points, points[points["predicted_at"] == sample_at])
    )
    # The baseline is wider, so that it stays visible where the planned path overlaps it.
    stroke_width = alt.condition(alt.datum.role == "Before", alt.value(6), alt.value(2))
    return [
        paths.mark_line(clip=True).encode(order="predicted_at:T", strokeWidth=stroke_width),
        rings.mark_point(size=130, strokeWidth=2.5, opacity=1, clip=True),
    ]


def create_profile_chart(path_layers: list[alt.Chart], points: pd.DataFrame) -> alt.LayerChart:
    """Plot `path_layers` as flight level against time, over the range of `points`."""
    domain = [points["flight_level"].min() - 10, points["flight_level"].max() + 10]
    level_axis = alt.Y("flight_level:Q", title="Flight level").scale(domain=domain)
    time_axis = create_utc_axis("predicted_at")
    layers = [layer.encode(x=time_axis, y=level_axis) for layer in path_layers]
    return alt.LayerChart(layer=layers, height=320)
