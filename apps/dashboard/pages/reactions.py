"""Controller reactions: one flight's true and predicted modes, a map of C1, and the scores."""

import json
from datetime import date, datetime, time
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.charts import reactions as charts
from apps.dashboard.data import require_rows, run_query
from apps.summaries import format_short_run_notes
from apps.summaries.reactions import format_skipped_setting_notes

COLUMN_PREFIXES = {"sector-ignorant": "", "sector-related": "sector_"}
LABEL_SOURCE_CAPTIONS = {
    "logged": "Reactions are logged clearances",
    "inferred": "This day has no log, so reactions are **inferred**: they are manoeuvres",
}
WEIGHTING_LABELS = {"balanced": "Balanced rows", "all": "All rows"}
SCORED_STATES_CTE = """
    with states as not materialized (
        select
            flight_id, state_at, latitude_deg, longitude_deg, next_action_s, label_source,
            {prefix}mode as true_mode,
            action as true_action,
            {prefix}neighbours as neighbours
        from features.reaction_states where day = $day
    ),
    predictions as (
        from results.reaction_predictions
        where coalesce(model_run_id, run_id) = $run and setting = $setting
            and state_at >= $day and state_at < $day + 1
    ),
    scored_states as (
        select states.*, probability, if(true_mode = 'C0', 'C0', mode) as mode, action, size
        from states left join predictions using (flight_id, state_at)
    )
"""
"""A day's states, each with the latest model's prediction. Mode C0 needs no prediction."""


class ReactionSelection:
    """The day, setting and training run that the page shows."""

    def __init__(self, day: date, setting: str, run_id: int) -> None:
        self.day, self.setting, self.run_id = day, setting, run_id
        self._volumes = maps.read_sector_volumes(datetime.combine(day, time(12)))

    def query_states(self, sql: str, **parameters: Any) -> pd.DataFrame:
        """Run `sql`, which may read `states` and `scored_states` from `SCORED_STATES_CTE`."""
        cte = SCORED_STATES_CTE.format(prefix=COLUMN_PREFIXES[self.setting])
        return run_query(
            cte + sql, day=self.day, setting=self.setting, run=self.run_id, **parameters
        )

    def create_sector_layers(self) -> list[alt.Chart]:
        """Return a map layer of the day's sector outlines, or no layer if there are none."""
        return [maps.create_outline_layer(self._volumes["wkt"])] if len(self._volumes) else []


def render_page() -> None:
    """Render the page for the day, setting and flight in the URL."""
    day = components.select_day(
        "features.reaction_states",
        "No days are selected yet; run `sectorwise train reactions`, or `sectorwise reactions`.",
    )
    setting = components.select_option("Setting", list(COLUMN_PREFIXES), "setting", str.capitalize)
    runs = run_query("""
        select run_id, provenance, data from results.runs
        where job = 'reactions' and command = 'train' order by run_id desc limit 1
    """)
    run = runs.iloc[0] if len(runs) else None
    selection = ReactionSelection(day, setting, 0 if run is None else int(run["run_id"]))
    totals = selection.query_states("""
        select
            any_value(label_source) as label_source, count(probability) as predicted_count,
            count(*) filter (true_mode != 'C0') as with_neighbour_count
        from scored_states
    """).iloc[0]
    label_caption = LABEL_SOURCE_CAPTIONS[totals["label_source"]]
    st.caption(f"{label_caption} that occurred while a close approach was predicted.")
    if run is not None:
        provenance = run["provenance"].split(", ")
        components.render_provenance_notice("These results rest on data that is", provenance)
    if totals["with_neighbour_count"] and not totals["predicted_count"]:
        command = "train" if run is None else "predict"
        st.info(f"To see predictions, run `sectorwise {command} reactions`.")
    _render_flight(selection, _select_flight(selection))
    _render_reaction_maps(selection)
    if run is not None:
        _render_scores(selection, json.loads(run["data"]))


def _select_flight(selection: ReactionSelection) -> str:
    """Render the flight selector and its heading, and return the selected `flight_id`."""
    flights = require_rows(
        selection.query_states("""
            select
                flight_id,
                concat_ws(' at ', coalesce(callsign, flight_id), strftime(min(state_at), '%H:%M'))
                || coalesce(', ' || min(true_action) filter (true_mode = 'C1'), '') as label
            from scored_states
            inner join (select flight_id, callsign from marts.flights) using (flight_id)
            where true_mode != 'C0'
            group by flight_id, callsign
            order by count(*) filter (true_mode = 'C1') desc, min(state_at), flight_id
        """),
        "No flight has a neighbour on this day; `sectorwise reactions` selects other sectors.",
    )
    labels = dict(zip(flights["flight_id"], flights["label"], strict=True))
    flight_id = components.select_option("Flight", list(labels), "flight", labels.__getitem__)
    st.subheader(components.escape_markdown(labels[flight_id]), anchor=False)
    return flight_id


def _render_flight(selection: ReactionSelection, flight_id: str) -> None:
    states = selection.query_states(
        """
        select
            state_at, state_at + interval 5 second as ended_at, true_mode, mode, probability,
            true_action, next_action_s, action, round(size) as size, latitude_deg, longitude_deg
        from scored_states where flight_id = $flight order by state_at
        """,
        flight=flight_id,
    )
    neighbours = selection.query_states(
        """
        select
            state_at, coalesce(callsign, intruder.flight_id) as neighbour, intruder.flight_id,
            intruder.route_nm, intruder.route_s, intruder.lateral_nm, intruder.closest_s
        from (
            select state_at, unnest(neighbours) as intruder
            from scored_states where flight_id = $flight
        )
        left join marts.flights on intruder.flight_id = flights.flight_id
        order by min(intruder.route_nm) over (partition by intruder.flight_id), neighbour, state_at
        """,
        flight=flight_id,
    )
    points = run_query(
        """
        select flight_id, sampled_at, latitude_deg, longitude_deg from marts.resampled_points
        where day between $day - 1 and $day + 1 and flight_id in $flights
            and sampled_at between $start_at and $end_at
        """,
        day=selection.day,
        flights=sorted({flight_id, *neighbours["flight_id"]}),
        start_at=states["state_at"].min(),
        end_at=states["state_at"].max(),
    )
    timeline_column, map_column = st.columns([3, 2])
    with timeline_column:
        components.render_chart(charts.create_mode_chart(states), states)
        components.render_chart(charts.create_miss_distance_chart(neighbours, states), neighbours)
    with map_column:
        track_layers = charts.create_track_layers(points, neighbours, states)
        layers = [*selection.create_sector_layers(), *track_layers]
        extent = pd.concat([states, points])[["latitude_deg", "longitude_deg"]]
        components.render_chart(maps.create_map(layers, extent, height=620), points)


def _render_reaction_maps(selection: ReactionSelection) -> None:
    st.subheader("Where controllers react", anchor=False)
    cells = selection.query_states("""
        select
            round(latitude_deg / step_deg) * step_deg as latitude_deg,
            round(longitude_deg / step_deg / 1.5) * step_deg * 1.5 as longitude_deg,
            count(*) filter (true_mode = 'C1') / 12 as true_min,
            count(*) filter (mode = 'C1') / 12 as predicted_min
        from scored_states, (
            select greatest(max(latitude_deg) - min(latitude_deg), 0.5) / 20 as step_deg from states
        )
        group by all
    """)
    max_duration_min = max(cells["true_min"].max(), cells["predicted_min"].max(), 1)
    for column, name in zip(st.columns(2), ("true", "predicted"), strict=True):
        with column:
            st.markdown(f"**Minutes flown in C1, {name}**")
            cell_layer = charts.create_cell_layer(cells, f"{name}_min", max_duration_min)
            layers = [*selection.create_sector_layers(), cell_layer]
            components.render_chart(maps.create_map(layers, cells, height=340), cells)


def _render_scores(selection: ReactionSelection, run_data: dict[str, Any]) -> None:
    st.subheader("How well they are predicted", anchor=False)
    weighting = st.segmented_control(
        "Scored on", WEIGHTING_LABELS, default="balanced", format_func=WEIGHTING_LABELS.__getitem__
    )
    scores = run_query(
        """
        select
            model, target, if(metric = 'f1', 'Plain', 'Weighted by time') as metric,
            value, low, high
        from results.reaction_scores
        where run_id = $run and setting = $setting and rows = $rows and metric like '%f1'
            and target not in ('C2', 'none')
        """,
        run=selection.run_id,
        setting=selection.setting,
        rows=weighting or "balanced",
    )
    if setting_data := run_data.get(selection.setting):
        st.caption(
            "F1 on held-out flights, with 95% intervals. On balanced rows, always predicting C1 "
            f"would score 0.67. The predictions above are those of `{setting_data['model']}`."
        )
        for column, (metric, rows) in zip(st.columns(2), scores.groupby("metric"), strict=True):
            with column:
                components.render_chart(charts.create_score_chart(rows, str(metric)), rows)
    for note in (*format_skipped_setting_notes(run_data), *format_short_run_notes(run_data)):
        components.render_caption(note)
