"""The controller actions page: a map of actions, held-out scores and per-flight predictions."""

import json
from datetime import date, datetime, time

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.data import require_rows, run_query
from apps.summaries import format_short_run_notes

CLASS_LABELS = {
    "vertical": ("Descend", "None", "Climb"),
    "course": ("Left", "None", "Right"),
    "speed": ("Slower", "None", "Faster"),
}
MODEL_NAMES = ["majority", "forest", "xgboost", "context"]
MODEL_COLOURS = alt.Scale(
    domain=MODEL_NAMES, range=[components.GREY, components.SKY, components.BLUE, components.ORANGE]
)
METRIC_TITLES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "log_loss": "Log loss", "r2": "R²"}


def render_page() -> None:
    """Render the page for the selected day and action, from the latest training run."""
    day = components.select_day(
        "features.entry_exit_actions",
        "No flight crosses a sector yet; load tracks and sectors, then run `sectorwise build`.",
    )
    st.caption(
        "Actions are inferred from where and when each flight left an open sector, "
        "so a planned turn or the wind makes one too."
    )
    action = components.select_option("Action", list(CLASS_LABELS), "action")
    _render_entry_map(day, action)

    st.subheader("How well they are predicted", anchor=False)
    run = require_rows(
        run_query("from results.runs where job = 'actions' and command = 'train' order by run_id"),
        "Run `sectorwise train actions` to see predictions and their scores.",
    ).iloc[-1]
    components.render_provenance_notice(
        "These results rest on data that is", run["provenance"].split(", ")
    )
    for note in format_short_run_notes(json.loads(run["data"])):
        components.render_caption(note)
    _render_scores(int(run["run_id"]))
    left_column, right_column = st.columns(2)
    with left_column:
        _render_importances(int(run["run_id"]), action)
    with right_column:
        _render_calibration(action)
    st.subheader("One flight", anchor=False)
    _render_flight_predictions(day)


def _render_entry_map(day: date, action: str) -> None:
    st.subheader("Where flights enter, and what follows", anchor=False)
    entries = run_query(
        f"""
        select
            callsign, sector_id, entry_latitude_deg as latitude_deg,
            entry_longitude_deg as longitude_deg,
            {list(CLASS_LABELS[action])}[{action}_action + 2] as action
        from features.entry_exit_actions where day = $day
        order by hash(flight_id) limit 4000
        """,
        day=day,
    )
    colours = alt.Scale(
        domain=CLASS_LABELS[action], range=[components.BLUE, components.GREY, components.ORANGE]
    )
    shapes = alt.Scale(
        domain=CLASS_LABELS[action], range=["triangle-down", "circle", "triangle-up"]
    )
    points = (
        alt.Chart(entries.sort_values("action", key=lambda class_labels: class_labels != "None"))
        .mark_point(filled=True, size=45, clip=True)
        .encode(
            color=alt.Color("action:N", title=action.title(), scale=colours),
            shape=alt.Shape("action:N", title=action.title(), scale=shapes),
            opacity=alt.condition(alt.datum.action == "None", alt.value(0.25), alt.value(0.85)),
            tooltip=["callsign", "sector_id", "action"],
            **maps.POSITION,
        )
    )
    volumes = maps.read_sector_volumes(datetime.combine(day, time(12)))
    outlines = maps.create_outline_layer(
        volumes.loc[volumes["open_sector_id"].isin(entries["sector_id"]), "wkt"]
    )
    components.render_chart(maps.create_map([outlines, points], entries, height=430), entries)


def _render_scores(run_id: int) -> None:
    metric = st.segmented_control(
        "Score", list(METRIC_TITLES), default="accuracy", format_func=METRIC_TITLES.__getitem__
    )
    metric = metric or "accuracy"
    scores = run_query(
        """
        select target, model, value from results.metrics
        where run_id = $run and metric = $metric and target != 'duration_s'
        """,
        run=run_id,
        metric=metric,
    )
    st.caption(
        "On held-out flights. The baseline, majority, always gives the commonest action or the "
        "mean size. Forest and xgboost see the entry alone; context also sees the traffic around "
        "and the minutes before."
    )
    bars = alt.Chart(scores).encode(
        alt.X("target:N", title=None, sort=[*CLASS_LABELS, "all"], axis=alt.Axis(labelAngle=0)),
        alt.XOffset("model:N", sort=MODEL_NAMES),
        alt.Y("value:Q", title=METRIC_TITLES[metric]),
    )
    coloured_bars = bars.mark_bar().encode(alt.Color("model:N", title="Model", scale=MODEL_COLOURS))
    labels = bars.mark_text(dy=-7, color=components.GREY).encode(alt.Text("value:Q", format=".3f"))
    components.render_chart((coloured_bars + labels).properties(height=280), scores)

    months = run_query(
        """
        select strftime(month, '%Y-%m') as month, target, model, value
        from results.action_month_scores
        where run_id = $run and metric = $metric and target != 'duration_s'
        """,
        run=run_id,
        metric=metric,
    )
    if months["month"].nunique() > 1:
        by_month = months.pivot(index=["target", "model"], columns="month", values="value")
        st.expander("By month").dataframe(by_month.round(3))


def _render_importances(run_id: int, action: str) -> None:
    shares = run_query(
        """
        select feature, share from results.action_importances
        where run_id = $run and model = 'context' and target = $action
        order by share desc limit 10
        """,
        run=run_id,
        action=action,
    )
    st.markdown(f"**What the context model uses for {action} actions**")
    bars = alt.Chart(shares).mark_bar(color=components.ORANGE)
    features = alt.Y("feature:N", title=None, sort="-x", axis=alt.Axis(labelLimit=260))
    share = alt.X("share:Q", title="Share of importance", axis=alt.Axis(format="%"))
    components.render_chart(bars.encode(share, features).properties(height=300), shares)


def _render_calibration(action: str) -> None:
    bins = run_query(
        f"""
        select
            avg({action}_probability) as probability, count(*) as visit_count,
            avg(({action}_action = predicted_{action}_action)::integer) as accuracy
        from reporting.action_commands where is_held_out
        group by floor({action}_probability * 10)
        """
    )
    st.markdown("**Calibration of the predicted probabilities**")
    unit_scale = alt.Scale(domain=[0, 1])
    axes = (
        alt.X("probability:Q", title="Predicted probability", scale=unit_scale),
        alt.Y("accuracy:Q", title="Observed accuracy", scale=unit_scale),
    )
    diagonal = alt.Chart(pd.DataFrame({"probability": [0, 1], "accuracy": [0, 1]}))
    line = diagonal.mark_line(color=components.GREY, strokeDash=[4, 4]).encode(*axes)
    markers = alt.Chart(bins).mark_circle(color=components.ORANGE, opacity=1)
    sized_markers = markers.encode(*axes, alt.Size("visit_count:Q", title="Visits"))
    components.render_chart((line + sized_markers).properties(height=300), bins)


def _render_flight_predictions(day: date) -> None:
    flights = require_rows(
        run_query(
            """
            select
                flight_id,
                concat_ws(' at ', callsign, strftime(min(entered_at), '%H:%M')) as label
            from reporting.action_commands where day = $day
            group by flight_id, callsign
            order by max(abs(predicted_vertical_action) + abs(predicted_course_action)) desc, label
            """,
            day=day,
        ),
        "This day has no predictions yet; run `sectorwise predict actions`.",
    )
    labels = dict(zip(flights["flight_id"], flights["label"], strict=True))
    flight_id = st.selectbox("Flight", list(labels), format_func=labels.__getitem__)
    visits = run_query(
        "from reporting.action_commands where flight_id = $flight order by entered_at",
        flight=flight_id,
    )
    for visit in visits.to_dict("records"):
        with st.container(border=True):
            sector_name = components.escape_markdown(visit["sector_id"])
            st.caption(f"Entering {sector_name} at {visit['entered_at']:%T} UTC")
            st.code(f"{visit['callsign'] or flight_id}, {visit['command']}", None, wrap_lines=True)
            for column, (action, class_labels) in zip(
                st.columns(3), CLASS_LABELS.items(), strict=True
            ):
                predicted = class_labels[visit[f"predicted_{action}_action"] + 1]
                column.markdown(
                    f"{action.title()}: **{predicted}**"
                    f" ({visit[f'{action}_probability']:.0%}),"
                    f" flown: {class_labels[visit[f'{action}_action'] + 1].lower()}"
                )
