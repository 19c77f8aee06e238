"""A day before and after planning. The URL parameters are `plan` and `action`."""

import json
from datetime import datetime, timedelta
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import maps
from apps.dashboard.charts import planning as charts
from apps.dashboard.data import require_rows, run_query
from apps.summaries import format_short_run_notes
from apps.summaries.planning import PlanningMetrics, format_planning_notes

PATH_MARGIN = timedelta(minutes=4)
LOSSES_QUERY = """
    select
        a.callsign || ' and ' || b.callsign as flights,
        conflicts.* exclude (run_id, flight_a_id, flight_b_id)
    from results.planning_conflicts as conflicts
    inner join results.planning_flights as a
        on conflicts.run_id = a.run_id and flight_a_id = a.flight_id
    inner join results.planning_flights as b
        on conflicts.run_id = b.run_id and flight_b_id = b.flight_id
    where conflicts.run_id = $run and stage = $stage
    order by loss_started_at
"""
ACTIONS_QUERY = """
    select
        * exclude (run_id)
        replace (if(source = 'policy', 'Learned reaction', 'Search') as source)
    from results.planning_actions where run_id = $run order by issue_at, flight_id
"""
PATHS_QUERY = """
    select
        case
            when flight_id = $intruder then 'The other flight'
            when stage = 'before' then 'Before'
            else 'Planned'
        end as role,
        predicted_at, latitude_deg, longitude_deg, altitude_ft / 100 as flight_level
    from results.planning_points
    where run_id = $run and predicted_at between $start_at and $end_at
        and (flight_id = $flight or flight_id = $intruder and stage = 'after')
    order by role, predicted_at
"""
HOURLY_LOSSES_QUERY = """
    with hours as (
        select distinct date_trunc('hour', starts_at) as hour_at
        from results.planning_flights where run_id = $run
    ),

    stages as (
        select distinct model as stage from results.metrics
        where run_id = $run and target = 'losses'
    ),

    losses as (
        select stage, date_trunc('hour', loss_started_at) as hour_at, count(*) as loss_count
        from results.planning_conflicts where run_id = $run group by all
    )

    select stage, hour_at, coalesce(loss_count, 0) as loss_count
    from hours cross join stages full join losses using (stage, hour_at) order by all
"""
ACTION_COUNTS_QUERY = f"""
    select kind, source, count(*) as action_count from ({ACTIONS_QUERY}) group by all
"""
LOSS_COLUMNS: dict[str, Any] = {
    "loss_started_at": st.column_config.DatetimeColumn("From (UTC)", format="HH:mm:ss"),
    "flights": "Flights",
    "sector_id": "Sector",
    "altitude_ft": st.column_config.NumberColumn("Altitude (ft)", format="%.0f"),
    "lateral_nm": st.column_config.NumberColumn("Closest (NM)", format="%.1f"),
    "is_new": "Made by the plan",
}
ACTION_COLUMNS: dict[str, Any] = {
    "issue_at": st.column_config.DatetimeColumn("At (UTC)", format="HH:mm:ss"),
    "callsign": "Flight",
    "phrase": "Action",
    "release_at": st.column_config.DatetimeColumn("Until", format="HH:mm:ss"),
    "release_phrase": "Then",
    "cause_callsign": "Because of",
    "cause_lateral_nm": st.column_config.NumberColumn("Miss distance (NM)", format="%.1f"),
    "source": "From",
}


def render_page() -> None:
    """Render the page for the plan and action in the URL."""
    run = _select_run()
    run_id, run_data = int(run["run_id"]), json.loads(run["data"])
    components.render_provenance_notice("Some of its inputs are", run["provenance"].split(", "))
    metrics = _read_metrics(run_id)
    _render_key_metrics(metrics)
    notes = format_planning_notes(run_data, json.loads(run["settings"]), metrics)
    for note in (*notes, *format_short_run_notes(run_data)):
        components.render_caption(note)
    volumes = maps.read_sector_volumes(datetime.fromisoformat(run["day"]) + timedelta(hours=12))
    sector_layer = maps.create_outline_layer(volumes["wkt"])
    baseline_losses = run_query(LOSSES_QUERY, run=run_id, stage="before")
    remaining_losses = run_query(LOSSES_QUERY, run=run_id, stage="after")
    actions = run_query(ACTIONS_QUERY, run=run_id)
    if len(baseline_losses):
        _render_maps(baseline_losses, remaining_losses, actions, sector_layer)
        _render_count_charts(run_id)
    if len(remaining_losses):
        _render_table("Losses left", remaining_losses, LOSS_COLUMNS)
    if len(actions):
        _render_action(run_id, _select_action(actions), sector_layer)
        _render_table("All actions", actions, ACTION_COLUMNS)


def _select_run() -> pd.Series:
    """Render the plan selector, and return the selected row of `results.runs`."""
    runs = require_rows(
        run_query("""
            select run_id, provenance, settings, data, json_extract_string(data, 'day') as day
            from results.runs where job = 'planning' order by run_id desc
        """),
        "No day has been planned yet; run `sectorwise plan --date DAY`.",
    )
    runs.index = pd.Index(runs["run_id"].astype(str))
    labels = {run_id: f"{day}, run {run_id}" for run_id, day in runs["day"].items()}
    return runs.loc[components.select_option("Plan", list(labels), "plan", labels.__getitem__)]


def _read_metrics(run_id: int) -> PlanningMetrics:
    rows = run_query("from results.metrics where run_id = $run and subgroup is null", run=run_id)
    return rows.set_index(["model", "target", "metric"])["value"].to_dict()


def _render_key_metrics(metrics: PlanningMetrics) -> None:
    values = {
        "Losses before": f"{metrics['before', 'losses', 'count']:,.0f}",
        "Losses after": f"{metrics['after', 'losses', 'count']:,.0f}",
        "Actions": f"{metrics['after', 'actions', 'count']:,.0f}",
        "Flight time": f"{metrics['after', 'flight time', 'added_share']:+.2%}",
        "Fuel": f"{metrics['after', 'fuel', 'added_share']:+.2%}",
    }
    for column, (label, value) in zip(st.columns(len(values)), values.items(), strict=True):
        column.metric(label, value)


def _render_maps(
    baseline_losses: pd.DataFrame,
    remaining_losses: pd.DataFrame,
    actions: pd.DataFrame,
    sector_layer: alt.Chart,
) -> None:
    positions = baseline_losses[["latitude_deg", "longitude_deg"]]
    if len(positions) > 100:
        extent = positions.quantile([0.02, 0.98])  # Outliers would zoom the map out.
    else:
        extent = pd.concat([positions - 0.7, positions + 0.7])
    before_column, after_column = st.columns(2)
    with before_column:
        st.markdown("**Before**: predicted losses of separation")
        layers = [sector_layer, charts.create_loss_layer(baseline_losses, 50)]
        components.render_chart(maps.create_map(layers, extent, 420), baseline_losses)
    with after_column:
        st.markdown("**Planned**: where actions are given, and any loss left")
        loss_layer = charts.create_loss_layer(remaining_losses, 120)
        layers = [sector_layer, charts.create_action_layer(actions), loss_layer]
        components.render_chart(maps.create_map(layers, extent, 420), actions)


def _render_count_charts(run_id: int) -> None:
    loss_column, action_column = st.columns([3, 2])
    with loss_column:
        st.markdown("**Losses by the hour**")
        counts = run_query(HOURLY_LOSSES_QUERY, run=run_id)
        components.render_chart(charts.create_hourly_loss_chart(counts), counts)
    with action_column:
        st.markdown("**Actions by kind**")
        counts = run_query(ACTION_COUNTS_QUERY, run=run_id)
        components.render_chart(charts.create_action_kind_chart(counts), counts)


def _render_table(title: str, rows: pd.DataFrame, columns: dict[str, Any]) -> None:
    st.subheader(title, anchor=False)
    st.dataframe(rows[list(columns)], column_config=columns, hide_index=True, placeholder="")


def _select_action(actions: pd.DataFrame) -> pd.Series:
    """Render the action selector, and return the selected row: by default the highest level."""
    actions = actions.set_index(
        actions["flight_id"] + " " + actions["kind"] + actions["issue_at"].dt.strftime(" %X")
    )
    actions = actions[~actions.index.duplicated()]
    ranked = actions.assign(is_level=actions["kind"] == "level")
    st.session_state.setdefault("action", ranked.sort_values(["is_level", "altitude_ft"]).index[-1])
    labels = (actions["callsign"] + actions["issue_at"].dt.strftime(" at %X")).sort_values()
    return actions.loc[components.select_option("Action", list(labels.index), "action", labels.get)]


def _render_action(run_id: int, action: pd.Series, sector_layer: alt.Chart) -> None:
    """Render the instruction of `action`, and the paths of both flights around its conflict."""
    st.subheader(components.escape_markdown(action["callsign"]), anchor=False)
    instruction, end_at = f"{action['issue_at']:%H:%M:%S}  {action['phrase']}", action["cause_at"]
    if pd.notna(action["release_at"]):
        instruction += f"; at {action['release_at']:%H:%M:%S} {action['release_phrase']}"
        end_at = max(end_at, action["release_at"])
    st.code(instruction, None)
    st.caption(
        f"{action['source']}. The flight was predicted to pass "
        f"{components.escape_markdown(action['cause_callsign'])} within "
        f"{action['cause_lateral_nm']:.1f} NM at {action['cause_at']:%H:%M:%S}; "
        "the rings mark that time."
    )
    start_at = action["cause_at" if action["kind"] == "delay" else "issue_at"]
    points = run_query(
        PATHS_QUERY,
        run=run_id,
        flight=action["flight_id"],
        intruder=action["cause_flight_id"],
        start_at=(start_at - PATH_MARGIN).to_pydatetime(),
        end_at=(end_at + PATH_MARGIN).to_pydatetime(),
    )
    if points.empty:
        return
    path_layers = charts.create_path_layers(points, action["cause_at"])
    map_column, profile_column = st.columns(2)
    with map_column:
        layers = [sector_layer, *(layer.encode(**maps.POSITION) for layer in path_layers)]
        components.render_chart(maps.create_map(layers, points, 320), points)
    with profile_column:
        components.render_chart(charts.create_profile_chart(path_layers, points), points)
