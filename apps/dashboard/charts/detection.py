"""The analysis and validation charts of the conflict detection page."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.components import BLUE, GREY, ORANGE, SKY
from apps.dashboard.data import run_query
from apps.summaries.detection import format_gain_note
from ml.detection.variables import TARGET, VARIABLES

VARIABLE_TITLES = {name: variable.title for name, variable in VARIABLES.items()}
SCOPE_LABELS = {"all": "All parameters", "upstream": "Without detection's own table"}
SIGNIFICANCE_LABELS = {True: "Significant", False: "Not significant"}
BAND_LABELS = {"occupancy": "Share of the highest", "sixth": "Sixths, quietest first"}
SCENARIO_NAMES = ["all records", "low demand", "high demand", "undetected"]
SCENARIO_COLOURS = alt.Scale(domain=SCENARIO_NAMES, range=[GREY, SKY, BLUE, ORANGE])
MODEL_COLOURS = alt.Scale(
    domain=["base_rate", "sector_rate", "xgboost", "network"], range=[GREY, SKY, BLUE, ORANGE]
)
FULL_LABEL_AXIS = alt.Axis(labelLimit=620, labelOverlap=False)
BOTTOM_LEGEND = alt.Legend(orient="bottom", title=None, columns=2, symbolOpacity=1)
SIGNED_PERCENT_AXIS = alt.Axis(format="+.1%", tickCount=7)


def render_influences(influences: pd.DataFrame) -> None:
    """Render each variable's swing and interval, from one network's `network_influences`."""
    rows = influences.assign(
        title=influences["variable"].map(VARIABLE_TITLES),
        significance=influences["is_influential"].map(SIGNIFICANCE_LABELS),
    )
    colours = alt.Scale(domain=list(SIGNIFICANCE_LABELS.values()), range=[ORANGE, GREY])
    chart = alt.Chart(rows).encode(
        alt.Y("title:N", title=None, sort=alt.SortField("rank"), axis=FULL_LABEL_AXIS),
        alt.Color("significance:N", legend=BOTTOM_LEGEND, scale=colours),
        tooltip=["title", "information_bits", "p_value"],
    )
    title = "Change in detection from the lowest state to the highest"
    intervals = chart.mark_rule().encode(alt.X("swing_low:Q", title=title), alt.X2("swing_high"))
    markers = chart.mark_circle(size=70, opacity=1).encode(
        alt.X("swing:Q", axis=SIGNED_PERCENT_AXIS)
    )
    components.render_chart((intervals + markers).properties(height=alt.Step(18)), influences)


def render_tornado(tornadoes: pd.DataFrame, settings: dict[str, Any]) -> None:
    """Render the tornado chart of the selected scope, given the run's stored `settings`."""
    change = f"{settings['tornado_change']:.0%}"
    st.markdown(f"**Tornado: the parameters that matter most, each moved by {change}**")
    scope = st.segmented_control(
        "Parameters", list(SCOPE_LABELS), default="all", format_func=SCOPE_LABELS.__getitem__
    )
    rows = tornadoes[tornadoes["scope"] == (scope or "all")]
    conditions = (" | " + rows["given"]).where(rows["given"] != "", "")
    labels = (rows["variable"] + " = " + rows["state"] + conditions).str.replace("_share", "")
    changes = pd.concat(
        rows.filter(like=direction)
        .set_axis(["change", "low", "high"], axis=1)
        .assign(parameter=labels.str.replace("_", " "), rank=rows["rank"], direction=direction)
        for direction in ("lowered", "raised")
    )
    by_rank = alt.EncodingSortField("rank", "min")
    chart = alt.Chart(changes).encode(
        alt.Y("parameter:N", title=None, sort=by_rank, axis=FULL_LABEL_AXIS)
    )
    bars = chart.mark_bar().encode(
        alt.X("change:Q", title="Change in detection", stack=None, axis=alt.Axis(format="+.2%")),
        alt.Color("direction:N", legend=BOTTOM_LEGEND, scale=alt.Scale(range=[SKY, ORANGE])),
    )
    intervals = chart.mark_rule(color=GREY, strokeWidth=2).encode(alt.X("low:Q"), x2="high")
    components.render_chart((bars + intervals).properties(height=alt.Step(24)), rows)


def render_scenarios(scenarios: pd.DataFrame, states: pd.DataFrame, network_row: pd.Series) -> None:
    """Render the marginals of a selected variable and of detection in each of `scenarios`.

    `states` gives the unconditional marginals, and `network_row` the demand thresholds.
    """
    has_capacity = network_row["demand_variable"] == "entry_share"
    st.caption(
        f"Low demand is up to {network_row['low_demand_up_to']:.0%}, and high demand from "
        f"{network_row['high_demand_from']:.0%}, of "
        f"{'hourly capacity' if has_capacity else 'the highest occupancy'}. "
        "Undetected is backward inference from a conflict that got no action."
    )
    state_order = states[["variable", "state", "place"]]
    rows = pd.concat([states.assign(scenario=SCENARIO_NAMES[0]), scenarios.merge(state_order)])
    names = [name for name in reversed(VARIABLE_TITLES) if name in set(states["variable"])]
    selected_name = st.selectbox(
        "Variable", names, names.index("workload"), format_func=VARIABLE_TITLES.__getitem__
    )
    for column, name in zip(st.columns([2, 1]), (selected_name, TARGET), strict=True):
        marginals = rows[rows["variable"] == name]
        chart = alt.Chart(marginals).encode(
            alt.X(
                "state:N",
                title=VARIABLE_TITLES[name],
                sort=alt.EncodingSortField("place", "min"),
                axis=alt.Axis(labelAngle=0),
            ),
            alt.XOffset("scenario:N", sort=SCENARIO_NAMES),
        )
        bars = chart.mark_bar().encode(
            alt.Y("probability:Q", title="Probability", axis=alt.Axis(format="%")),
            alt.Color("scenario:N", legend=BOTTOM_LEGEND, scale=SCENARIO_COLOURS),
        )
        intervals = chart.mark_rule().encode(alt.Y("probability_low:Q"), y2="probability_high")
        with column:
            components.render_chart((bars + intervals).properties(height=260), marginals)


def render_validation(run_id: int) -> None:
    """Render the held-out scores, occupancy bands and calibration of the run `run_id`."""
    checks = run_query(
        "from results.detection_checks where run_id = $run order by band", run=run_id
    )
    scores = run_query(
        """
        select
            model,
            max(value) filter (metric = 'log_loss') as log_loss,
            max(value) filter (metric = 'brier') as brier,
            max(value) filter (metric = 'log_loss_gain') as gain,
            max(low) filter (metric = 'log_loss_gain') as gain_low,
            max(high) filter (metric = 'log_loss_gain') as gain_high
        from results.metrics where run_id = $run group by model order by log_loss, model
        """,
        run=run_id,
    ).set_index("model")
    st.markdown(format_gain_note(scores["gain_low"]["network"]))
    table_column, chart_column = st.columns([3, 2])
    kind = table_column.segmented_control(
        "Occupancy bands",
        list(BAND_LABELS),
        default="occupancy",
        format_func=BAND_LABELS.__getitem__,
    )
    bands = checks[(checks["kind"] == (kind or "occupancy")) & (checks["model"] == "network")]
    band_table = {
        "Occupancy": bands["band"],
        "Records": bands["record_count"],
        "Observed": _format_with_interval(bands, "observed", ".1%"),
        "Network": _format_with_interval(bands, "predicted", ".1%"),
        "Error, points": (100 * (bands["predicted"] - bands["observed"])).round(1),
    }
    table_column.dataframe(pd.DataFrame(band_table), hide_index=True)
    model_table = {
        "Log loss": scores["log_loss"],
        "Brier score": scores["brier"],
        "Gain in log loss on the base rate": _format_with_interval(scores, "gain", "+.4f"),
    }
    table_column.dataframe(pd.DataFrame(model_table))
    with chart_column:
        bins = checks[checks["kind"] == "calibration"]
        components.render_chart(_create_calibration_chart(bins), bins)


@st.cache_resource(max_entries=2, show_spinner=False)
def _create_calibration_chart(bins: pd.DataFrame) -> alt.LayerChart | alt.FacetChart:
    """Return the reliability diagram of `bins`. It is cached, as every network shares it."""
    domain = [bins[["observed_low", "predicted"]].min().min(), 1]
    scale, percent_axis = alt.Scale(domain=domain), alt.Axis(format="%")
    x = alt.X("predicted:Q", title="Predicted", scale=scale, axis=percent_axis)
    y = alt.Y("observed:Q", title="Observed", scale=scale, axis=percent_axis)
    diagonal = alt.Chart(pd.DataFrame({"predicted": domain, "observed": domain}))
    chart = alt.Chart(bins).encode(
        x, alt.Color("model:N", legend=BOTTOM_LEGEND, scale=MODEL_COLOURS)
    )
    layers = (
        diagonal.mark_line(color=GREY, strokeDash=[4, 4]).encode(x, y)
        + chart.mark_rule(opacity=0.4).encode(alt.Y("observed_low:Q"), y2="observed_high")
        + chart.mark_circle(size=55, opacity=1).encode(y, tooltip=["model", "record_count"])
    )
    return layers.properties(height=400)


def _format_with_interval(rows: pd.DataFrame, column_name: str, spec: str) -> pd.Series:
    """Format `column_name` and its `_low` and `_high` columns with the format `spec`."""
    values = rows[[column_name, f"{column_name}_low", f"{column_name}_high"]].itertuples(
        index=False
    )
    texts = [f"{value:{spec}} ({low:{spec}} to {high:{spec}})" for value, low, high in values]
    return pd.Series(texts, rows.index, dtype=str)
