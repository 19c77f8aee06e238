"""The resolution agents and searches, compared on held-out scenarios."""

import json

import altair as alt
import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import require_rows, run_query
from apps.summaries import format_short_run_notes
from apps.summaries.resolution import format_dataset_notes

SUCCESS_METRICS = {
    "First try, with at most 3 clearances and no added MTCA": "first_try_share",
    "Any try": "solved_share",
}
SUBGROUP_TARGETS = {"Complexity": "complexity", "Flights in the hotspot": "flights"}
COST_COLUMNS = {
    "Clearances": "clearance_count",
    "Steps or trials": "step_count",
    "MTCAs added": "added_mtca_count",
    "Hotspots added": "added_hotspot_count",
    "Deviation (NM)": "deviation_nm",
    "Fuel (kg)": "fuel_kg",
}
CHANGE_UNITS = {"speed": "Mach", "level": "Feet", "direct": "Waypoints left out"}
PLAYER_PALETTE = [*components.PALETTE[:-1], "#7F3C8D", "#B5BD00", "#8C564B", "#004949"]
FIRST_SOLUTIONS_QUERY = """
    from results.resolution_attempts where run_id = $run and is_solved
    qualify attempt = min(attempt) over (partition by player, scenario)
"""


def render_page() -> None:
    """Render the success shares, costs, learning curves and clearances of the latest training."""
    run = require_rows(
        run_query("""
            select run_id, data, provenance from results.runs
            where job = 'resolution' and command = 'train' order by run_id desc limit 1
        """),
        "No agent has been trained yet; run `sectorwise train resolution`.",
    ).iloc[0]
    run_id, run_data = int(run["run_id"]), json.loads(run["data"])
    for note in (*format_dataset_notes(run_data), *format_short_run_notes(run_data)):
        components.render_caption(note)
    components.render_provenance_notice(
        "These results rest on data that is", run["provenance"].split(", ")
    )
    player_color = _create_player_color(run_id)
    _render_success_shares(run_id, player_color)
    left_column, right_column = st.columns(2)
    with left_column:
        _render_solution_costs(run_id, player_color)
    with right_column:
        _render_learning_curves(run_id, player_color)
    _render_clearance_mix(run_id)


def _create_player_color(run_id: int) -> alt.Color:
    """Return one color encoding for all charts, with random play in grey."""
    players = run_query(
        "select distinct model from results.metrics "
        "where run_id = $run and model != 'no action' order by model",
        run=run_id,
    )["model"].tolist()
    palette = iter(PLAYER_PALETTE)
    colors = [components.GREY if player == "random" else next(palette) for player in players]
    return alt.Color("player:N", title=None).scale(domain=players, range=colors)


def _render_success_shares(run_id: int, player_color: alt.Color) -> None:
    st.subheader("Scenarios solved, with 95% intervals", anchor=False)
    metric = SUCCESS_METRICS[components.select_option("Solved in", list(SUCCESS_METRICS), "tries")]
    subgroup_label = components.select_option("By", list(SUBGROUP_TARGETS), "by")
    rows = run_query(
        """
        select
            model as player, coalesce(subgroup, 'all') as subgroup,
            any_value(value) filter (metric = $metric) as share,
            any_value(low) filter (metric = $metric) as low,
            any_value(high) filter (metric = $metric) as high,
            any_value(value) filter (metric = 'scenario_count') as scenario_count
        from results.metrics
        where run_id = $run and model != 'no action' and target in ('all', $target)
        group by all order by all
        """,
        run=run_id,
        metric=metric,
        target=SUBGROUP_TARGETS[subgroup_label],
    )
    base = alt.Chart(rows).encode(
        x=alt.X("subgroup:N", title=subgroup_label).axis(labelAngle=0),
        xOffset=alt.XOffset("player:N", bandPosition=0.5),
        tooltip=["player", alt.Tooltip("share", format=".1%"), "scenario_count"],
    )
    share_axis = alt.Y("share:Q", title="Solved").axis(format="%").scale(domain=[0, 1])
    bars = base.mark_bar().encode(y=share_axis, color=player_color.legend(labelLimit=250))
    intervals = base.mark_rule(color="#555").encode(y="low:Q", y2="high:Q")
    components.render_chart((bars + intervals).properties(height=360), rows)
    st.caption("Doing nothing solves none. A search offers only what adds no MTCA and no hotspot.")


def _render_solution_costs(run_id: int, player_color: alt.Color) -> None:
    st.subheader("What solutions cost", anchor=False)
    label = components.select_option("Measure", list(COST_COLUMNS), "measure")
    bins = run_query(
        f"select distinct complexity_bin from ({FIRST_SOLUTIONS_QUERY}) order by 1", run=run_id
    )["complexity_bin"]
    selected_bin = components.select_option("Complexity", ["all", *bins], "complexity")
    rows = run_query(
        f"""
        select
            player, count(*) as solution_count, avg(measure) as mean,
            quantile_cont(measure, 0.05) as p5, quantile_cont(measure, 0.25) as p25,
            quantile_cont(measure, 0.75) as p75, quantile_cont(measure, 0.95) as p95
        from (select *, {COST_COLUMNS[label]} as measure from ({FIRST_SOLUTIONS_QUERY}))
        where $bin in ('all', complexity_bin)
        group by player
        """,
        run=run_id,
        bin=selected_bin,
    )
    base = alt.Chart(rows).encode(
        y=alt.Y("player:N", title=None).axis(labelLimit=220), color=player_color.legend(None)
    )
    title = f"{label}: mean, quartiles, and 5% to 95%"
    chart = (
        base.mark_rule().encode(x=alt.X("p5:Q", title=title), x2="p95:Q")
        + base.mark_bar(size=12, opacity=0.5).encode(x="p25:Q", x2="p75:Q")
        + base.mark_point(filled=True, size=70, opacity=1).encode(x="mean:Q", tooltip=list(rows))
    )
    components.render_chart(chart.properties(height=340), rows)


def _render_learning_curves(run_id: int, player_color: alt.Color) -> None:
    st.subheader("Training", anchor=False)
    rows = run_query("from results.resolution_curves where run_id = $run order by all", run=run_id)
    chart = (
        alt.Chart(rows)
        .mark_line(point=len(rows) < 60)
        .encode(
            alt.X("step_count:Q", title="Steps"),
            alt.Y("mean_return:Q", title="Mean return of an episode").scale(zero=False),
            color=player_color.legend(values=list(rows["player"].unique()), orient="top"),
            tooltip=["player", "step_count", alt.Tooltip("solved_share", format=".0%")],
        )
    )
    components.render_chart(chart.properties(height=340), rows)


def _render_clearance_mix(run_id: int) -> None:
    """Render each player's share of clearance kinds, and the selected player's sizes by kind."""
    st.subheader("The mix and size of clearances", anchor=False)
    rows = run_query(
        f"""
        select
            player, kind, round(change, if(kind = 'level', -3, 2)) as change,
            count(*) as clearance_count
        from results.resolution_attempt_clearances
        semi join ({FIRST_SOLUTIONS_QUERY}) using (run_id, player, scenario, attempt)
        group by all order by all
        """,
        run=run_id,
    )
    if rows.empty:
        return
    kind_color = alt.Color("kind:N", title=None).scale(
        domain=list(CHANGE_UNITS), range=components.PALETTE
    )
    mix_chart = (
        alt.Chart(rows)
        .mark_bar()
        .encode(
            alt.X("sum(clearance_count):Q", title="Share of clearances").stack("normalize"),
            alt.Y("player:N", title=None).axis(labelLimit=220),
            color=kind_color,
        )
    )
    components.render_chart(mix_chart, rows)
    players = sorted(rows["player"].unique(), key=lambda name: name != "multi")
    player = components.select_option("Sizes of", players, "player")
    columns = st.columns(len(CHANGE_UNITS))
    for column, (kind, unit) in zip(columns, CHANGE_UNITS.items(), strict=True):
        kind_rows = rows[(rows["player"] == player) & (rows["kind"] == kind)]
        with column:
            if kind_rows.empty:
                st.caption(f"No {kind} clearance from {player}.")
                continue
            histogram = (
                alt.Chart(kind_rows, title=f"{player}: {kind}")
                .mark_bar()
                .encode(
                    alt.X("change:O", title=unit),
                    alt.Y("clearance_count:Q", title="Clearances"),
                    color=kind_color.legend(None),
                )
            )
            components.render_chart(histogram.properties(height=240), kind_rows)
