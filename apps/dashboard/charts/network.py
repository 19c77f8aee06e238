"""The Bayesian network chart: a box per variable, with a clickable probability bar per state."""

from copy import deepcopy
from functools import cache
from typing import Any

import altair as alt
import pandas as pd

from apps.dashboard import components
from ml.detection.network import DetectionNetwork
from ml.detection.variables import VARIABLES, compute_grid_layout

SELECTION_NAME = "clicked"
# The unit of x is one layout column, and the unit of y is one pixel.
BOX_WIDTH, BAR_OFFSET, BAR_WIDTH = 0.76, 0.29, 0.23
ROW_PX, TITLE_PX, STATE_PX = 100, 22, 16
COLUMN_COUNT = 5


def create_network_chart(network: DetectionNetwork, marginals: pd.DataFrame) -> dict[str, Any]:
    """Return the Vega-Lite specification of `network`.

    `marginals` has each state's probability, interval, `label`, `values` and `is_evidence`.
    """
    boxes = pd.DataFrame(compute_grid_layout(network.parents), ["left", "row"]).T.astype(float)
    boxes["top"] = boxes["row"] * ROW_PX
    boxes["right"] = boxes["left"] + BOX_WIDTH
    boxes["bottom"] = boxes["top"] + TITLE_PX + STATE_PX * marginals.groupby("variable").size() + 3
    boxes["title"] = [VARIABLES[name].title for name in boxes.index]
    boxes["parents"] = [
        ", ".join(boxes["title"][list(parent_names)])
        for parent_names in map(network.parents.__getitem__, boxes.index)
    ]
    bars = marginals.join(boxes, on="variable")
    bars["top"] += TITLE_PX + STATE_PX * bars.groupby("variable").cumcount()
    bars = bars.assign(
        bottom=bars["top"] + STATE_PX - 2,
        middle=bars["top"] + STATE_PX / 2 - 1,
        start=bars["left"] + BAR_OFFSET,
        **{
            end: bars["left"] + BAR_OFFSET + BAR_WIDTH * bars[f"probability{suffix}"]
            for end, suffix in (("end", ""), ("low", "_low"), ("high", "_high"))
        },
    )
    datasets = {"arcs": _compute_arc_points(network, boxes), "boxes": boxes, "bars": bars}
    return deepcopy(_create_layers(boxes["top"].max() + ROW_PX)) | {"datasets": datasets}


@cache
def _create_layers(height: float) -> dict[str, Any]:
    """Return the specification without data. It is cached, as Altair is slower than inference."""

    def encode_x(field: str) -> alt.X:
        scale = alt.Scale(domain=[-0.16, COLUMN_COUNT - 0.2], nice=False)
        return alt.X(f"{field}:Q", axis=None, scale=scale)

    def encode_y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", axis=None, scale=alt.Scale(domain=[height, -2], nice=False))

    arcs, boxes, bars = (alt.Chart(alt.NamedData(name)) for name in ("arcs", "boxes", "bars"))
    outline = (encode_x("left"), alt.X2("right"), encode_y("top"), alt.Y2("bottom"))
    # The boxes are light in either theme, so that arcs pass behind them.
    text_colour, fill_colour = "#1F2328", "#F6F8FA"
    colour = alt.condition(
        "datum.is_evidence", alt.value(components.ORANGE), alt.value(components.SKY)
    )
    tooltips = [
        alt.Tooltip("title:N", title="Variable"),
        alt.Tooltip("parents:N", title="Depends on"),
        alt.Tooltip("state:N", title="State"),
        alt.Tooltip("values:N", title="Values"),
        alt.Tooltip("probability:Q", title="Probability", format=".1%"),
        alt.Tooltip("probability_low:Q", title="From", format=".1%"),
        alt.Tooltip("probability_high:Q", title="To", format=".1%"),
    ]
    chart = alt.layer(
        arcs.mark_line(interpolate="basis", color=components.GREY, strokeWidth=1).encode(
            encode_x("x"), encode_y("y"), detail="arc:N", order="step:Q"
        ),
        arcs.transform_filter("datum.step == 3")
        .mark_point(shape="triangle-right", filled=True, color=components.GREY, opacity=1, size=60)
        .encode(encode_x("x"), encode_y("y")),
        boxes.mark_rect(fill=fill_colour, stroke=components.GREY, cornerRadius=4).encode(*outline),
        boxes.mark_text(align="left", dx=6, dy=12, fontWeight="bold", color=text_colour).encode(
            encode_x("left"), encode_y("top"), text="title:N"
        ),
        bars.mark_rect().encode(encode_x("start"), alt.X2("end"), *outline[2:], color=colour),
        bars.mark_rule(color=text_colour).encode(
            encode_x("low"), alt.X2("high"), encode_y("middle")
        ),
        bars.mark_text(align="left", dx=6, color=text_colour).encode(
            encode_x("left"), encode_y("middle"), text="state:N"
        ),
        bars.mark_text(align="right", dx=-5, color=text_colour).encode(
            encode_x("right"), encode_y("middle"), alt.Text("probability:Q", format=".1%")
        ),
        bars.mark_rect(opacity=0.001, cursor="pointer")
        .encode(*outline, tooltip=tooltips, description="label:N")
        .add_params(alt.selection_point(SELECTION_NAME, fields=["label"])),
    ).properties(height=height + 20)
    # Altair's default theme, in `config`, would fix the width.
    return {key: value for key, value in chart.to_dict().items() if key != "config"}


def _compute_arc_points(network: DetectionNetwork, boxes: pd.DataFrame) -> pd.DataFrame:
    """Return four spline control points per arc. An arc within one column curves to the left."""
    centres = (boxes["top"] + boxes["bottom"]) / 2
    points = []
    for child, parents in network.parents.items():
        end = boxes["left"][child] - 0.02
        for parent in parents:
            is_same_column = boxes["left"][parent] == boxes["left"][child]
            start = boxes["left" if is_same_column else "right"][parent]
            x_values = (start, start + (-0.16 if is_same_column else 0.16), end - 0.14, end)
            y_values = centres[[parent, parent, child, child]]
            points += [
                (f"{parent} {child}", step, *point)
                for step, point in enumerate(zip(x_values, y_values, strict=True))
            ]
    return pd.DataFrame(points, columns=["arc", "step", "x", "y"])
