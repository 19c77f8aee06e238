"""The charts of the controller reactions page."""

from typing import Any

import altair as alt
import pandas as pd

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.components import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, localize_to_utc

MODE_LABELS = {"C0": "C0: no neighbour", "C2": "C2: no reaction", "C1": "C1: a reaction is due"}
MODEL_COLOURS = {
    "closest_time": GREY,
    "route_distance": PURPLE,
    "xgboost": BLUE,
    "encoder": SKY,
    "vae": ORANGE,
}
NEIGHBOUR_COLOURS = [GREEN, PURPLE, BLUE, RED, SKY]
OTHER_NEIGHBOURS_LABEL = "Others"
Y_AXIS_EXTENT: dict[str, Any] = {"minExtent": 64, "maxExtent": 64}
"""A fixed width, which aligns the time axes of stacked charts."""
BOTTOM_LEGEND = alt.Legend(orient="bottom", title=None)


def create_mode_chart(states: pd.DataFrame) -> alt.LayerChart:
    """Plot the true and predicted modes of `states` as strips above the reaction probability."""
    rows = localize_to_utc(states)
    time_axis = _create_time_axis(rows, None)
    labels = "{'1.32': 'True', '1.14': 'Predicted'}[datum.value] || format(datum.value, '.0%')"
    axis = alt.Axis(
        values=[0, 0.5, 1, 1.14, 1.32],
        labelExpr=labels,
        labelOverlap=False,
        grid=False,
        **Y_AXIS_EXTENT,
    )
    probability_axis = alt.Y(
        "probability:Q",
        title="Probability of a reaction",
        scale=alt.Scale(domain=[0, 1.4], nice=False),
        axis=axis,
    )
    tooltip = ["true_mode", "mode", alt.Tooltip("probability", format=".0%"), "action", "size"]
    probability_area = (
        alt.Chart(rows)
        .mark_area(color=ORANGE, opacity=0.6, invalid="break-paths-show-domains")
        .encode(time_axis, probability_axis, tooltip=tooltip)
    )
    colour_scale = alt.Scale(domain=list(MODE_LABELS.values()), range=[f"{GREY}44", SKY, ORANGE])
    strips = [
        alt.Chart(_merge_mode_intervals(rows, column))
        .mark_rect()
        .encode(
            time_axis,
            alt.X2("ended_at"),
            alt.YDatum(strip_y - 0.07),
            alt.Y2Datum(strip_y + 0.07),
            alt.Color("name:N", scale=colour_scale, legend=BOTTOM_LEGEND),
        )
        for column, strip_y in (("true_mode", 1.32), ("mode", 1.14))
    ]
    layers = [probability_area, *strips, *_create_action_layers(rows)]
    return alt.LayerChart(layer=layers).properties(height=300)


def create_miss_distance_chart(neighbours: pd.DataFrame, states: pd.DataFrame) -> alt.LayerChart:
    """Plot the predicted miss distance of each of `neighbours` over the period of `states`."""
    rows = localize_to_utc(states)
    labelled_neighbours, colour = _assign_neighbour_colours(neighbours)
    distance_axis = alt.Y(
        "route_nm:Q", title="Predicted miss distance (NM)", axis=alt.Axis(**Y_AXIS_EXTENT)
    )
    tooltip = [alt.Tooltip(name, format=".1f") for name in ("route_nm", "route_s", "lateral_nm")]
    time_axis = _create_time_axis(rows, "Time (UTC)")
    markers = (
        alt.Chart(localize_to_utc(labelled_neighbours))
        .mark_circle(size=16, opacity=1)
        .encode(time_axis, distance_axis, colour, tooltip=["neighbour", *tooltip])
    )
    action_rules, _ = _create_action_layers(rows)
    return alt.LayerChart(layer=[markers, action_rules]).properties(height=300)


def create_track_layers(
    points: pd.DataFrame, neighbours: pd.DataFrame, states: pd.DataFrame
) -> list[alt.Chart]:
    """Return map layers of the flight in `states`, orange in mode C1, and of its `neighbours`.

    `points` holds the neighbours' positions. A marker shows the end of each track.
    """
    labelled_neighbours, colour = _assign_neighbour_colours(neighbours)
    colour = colour.legend(None)
    flight_labels = labelled_neighbours[["flight_id", "name"]].drop_duplicates()
    neighbour_points = points.merge(flight_labels).sort_values("sampled_at")
    neighbour_lines = alt.Chart(neighbour_points).mark_line(strokeWidth=1.5, clip=True)
    end_points = neighbour_points.groupby("flight_id").tail(1)
    neighbour_ends = alt.Chart(end_points).mark_circle(size=50, opacity=1)
    ownship_states = states[["state_at", "true_mode", "latitude_deg", "longitude_deg"]]
    ownship = alt.Chart(ownship_states).encode(**maps.POSITION)
    ownship_end = alt.Chart(states.tail(1)).mark_circle(color=GREY, size=130, opacity=1)
    return [
        neighbour_lines.encode(colour, detail="flight_id:N", order="sampled_at:T", **maps.POSITION),
        neighbour_ends.encode(colour, tooltip="name", **maps.POSITION),
        ownship.mark_line(color=GREY, strokeWidth=4).encode(order="state_at:T"),
        ownship.mark_circle(color=ORANGE, size=50).transform_filter(alt.datum.true_mode == "C1"),
        ownship_end.encode(**maps.POSITION),
    ]


def create_cell_layer(cells: pd.DataFrame, column: str, max_duration_min: float) -> alt.Chart:
    """Return a map layer with one marker per grid cell, sized by the minutes in `column`."""
    scale = alt.Scale(domain=[0, max_duration_min], range=[0, 300])
    markers = alt.Chart(cells[cells[column] > 0]).mark_circle(color=ORANGE, opacity=0.85)
    return markers.encode(
        alt.Size(f"{column}:Q", title="Minutes", scale=scale),
        tooltip=alt.Tooltip(f"{column}:Q", format=".1f"),
        **maps.POSITION,
    )


def create_score_chart(scores: pd.DataFrame, title: str) -> alt.LayerChart:
    """Plot each F1 in `scores` with its interval, by target and model."""
    colour_scale = alt.Scale(domain=list(MODEL_COLOURS), range=list(MODEL_COLOURS.values()))
    base = alt.Chart(scores).encode(
        alt.Y("target:N", title=None, sort=["C1", "speed", "direct", "level"]),
        alt.YOffset("model:N", sort=list(MODEL_COLOURS)),
        alt.Color("model:N", scale=colour_scale, legend=BOTTOM_LEGEND),
        tooltip=["model", *(alt.Tooltip(name, format=".3f") for name in ("value", "low", "high"))],
    )
    f1_axis = alt.X("value:Q", title="F1", scale=alt.Scale(domain=[0, 1]))
    markers = base.mark_circle(size=70, opacity=1).encode(f1_axis)
    intervals = base.mark_rule(strokeWidth=2).encode(alt.X("low:Q", title="F1"), alt.X2("high"))
    return (intervals + markers).properties(height=340, title=title)


def _create_time_axis(states: pd.DataFrame, title: str | None) -> alt.X:
    period = [states["state_at"].min().isoformat(), states["ended_at"].max().isoformat()]
    return components.create_utc_axis("state_at").title(title).scale(type="utc", domain=period)


def _merge_mode_intervals(states: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return one row per run of consecutive `states` with the same mode in `column`."""
    has_mode_changed = states[column] != states[column].shift()
    is_after_gap = states["state_at"] != states["ended_at"].shift()
    labelled_states = states.assign(name=states[column].map(MODE_LABELS))
    intervals = labelled_states.groupby((has_mode_changed | is_after_gap).cumsum())
    return intervals.agg({"state_at": "min", "ended_at": "max", "name": "first"}).dropna()


def _create_action_layers(states: pd.DataFrame) -> tuple[alt.Chart, alt.Chart]:
    """Return a dashed rule and a label for each true action in `states`."""
    actions = states.loc[states["next_action_s"] < 5, ["state_at", "true_action"]]
    base = alt.Chart(actions).encode(alt.X("state_at:T"))
    labels = base.mark_text(color=GREY, align="left", dx=5)
    return (
        base.mark_rule(color=GREY, strokeDash=[4, 3], strokeWidth=1.5),
        labels.encode(y=alt.datum(0.95), text="true_action"),
    )


def _assign_neighbour_colours(neighbours: pd.DataFrame) -> tuple[pd.DataFrame, alt.Color]:
    """Add the legend column `name`, and return its encoding. All but the first few share grey."""
    callsigns = neighbours["neighbour"]
    colours = dict(zip(callsigns.unique(), NEIGHBOUR_COLOURS, strict=False))
    has_colour = callsigns.isin(list(colours))
    if not has_colour.all():
        colours[OTHER_NEIGHBOURS_LABEL] = GREY
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return (
        neighbours.assign(name=callsigns.where(has_colour, OTHER_NEIGHBOURS_LABEL)),
        alt.Color("name:N", scale=scale, legend=BOTTOM_LEGEND),
    )
