"""Distributions of observed hotspots: their locations, durations, seasonality and metrics."""

import calendar
from itertools import batched

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts import hotspots as hotspot_charts
from apps.dashboard.charts import maps
from apps.dashboard.data import require_rows, run_query
from ml.common.days import FULL_DAYS_QUERY

MAX_SAMPLED_SNAPSHOTS, MAX_MAPPED_HOTSPOTS = 20_000, 1000
BIN_COUNT, HISTOGRAMS_PER_ROW = 20, 4
LATEST_TRAINING_RUN = (
    "(select max(run_id) from results.runs where job = 'hotspots' and command = 'train')"
)
DURATIONS_QUERY = """
    select least(floor(duration_s / 60), 20) as minutes, count(*) as hotspot_count,
        avg(complexity_pct) as complexity_pct
    from reporting.scored_hotspots group by 1 order by 1
"""
DAILY_COUNT_CTES = f"""
    with days as (
        select day, count(hotspot_id) as hotspot_count, sum(complexity_pct) as total_pct
        from ({FULL_DAYS_QUERY})
        left join reporting.scored_hotspots using (day)
        group by day
    ),

    deseasonalised as (
        select *, hotspot_count * avg(hotspot_count) over ()
            / nullif(avg(hotspot_count) over (partition by date_trunc('month', day)), 0)
            as adjusted_count
        from days
    )
"""
MEAN_COMPLEXITY = "sum(total_pct) / sum(hotspot_count) as complexity_pct"
SEASONALITY_QUERIES = {
    "Month": f"""
        select strftime(day, '%b') as period, avg(hotspot_count) as per_day, {MEAN_COMPLEXITY}
        from days group by 1
    """,
    "Weekday, with the months' differences removed": f"""
        select strftime(day, '%a') as period, avg(adjusted_count) as per_day, {MEAN_COMPLEXITY}
        from deseasonalised group by 1
    """,
    "Hour (UTC)": """
        select
            strftime(started_at, '%H') as period, count(*) / (select count(*) from days) as per_day,
            avg(complexity_pct) as complexity_pct
        from reporting.scored_hotspots semi join days using (day) group by 1
    """,
}
PERIOD_ORDER = [*calendar.month_abbr, *calendar.day_abbr, *(f"{hour:02}" for hour in range(24))]


def render_page() -> None:
    """Show where and when hotspots occur, and the distributions of their metrics."""
    durations = require_rows(run_query(DURATIONS_QUERY), hotspot_charts.UNTRAINED_MESSAGE)
    hotspot_charts.render_input_provenance()
    _render_centroid_map()
    st.subheader("Duration against complexity", anchor=False)
    duration_axis = alt.X("minutes:O", title="Whole minutes (20 or more last)")
    _render_count_chart(durations, duration_axis, alt.Y("hotspot_count:Q", title="Hotspots"))
    st.subheader("Seasonality", anchor=False)
    columns = st.columns(len(SEASONALITY_QUERIES))
    for column, (title, query) in zip(columns, SEASONALITY_QUERIES.items(), strict=True):
        with column:
            _render_count_chart(
                run_query(DAILY_COUNT_CTES + query),
                alt.X("period:N", title=title, sort=PERIOD_ORDER),
                alt.Y("per_day:Q", title="Hotspots a day"),
            )
    metrics = _read_metric_sample()
    _render_metric_histograms(metrics)
    correlation_column, variance_column = st.columns([3, 2])
    with correlation_column:
        _render_correlations(metrics)
    with variance_column:
        _render_explained_variance()


def _render_centroid_map() -> None:
    st.subheader("Hotspot locations", anchor=False)
    paths = run_query(
        f"""
        with sampled as (
            select hotspot_id, complexity_pct from reporting.scored_hotspots
            where complexity_pct >= $min_pct order by hash(hotspot_id) limit {MAX_MAPPED_HOTSPOTS}
        )

        select hotspot_id, snapshot_at, complexity_pct, latitude_deg, longitude_deg
        from features.hotspot_snapshots inner join sampled using (hotspot_id)
        """,
        min_pct=st.slider("Minimum complexity", 0, 100, 70, 5),
    )
    if paths.empty:
        st.caption("No hotspot is that complex.")
        return
    volumes = maps.read_sector_volumes(paths["snapshot_at"].max().to_pydatetime())
    lines = (
        alt.Chart(paths)
        .mark_line(opacity=0.6, strokeWidth=4, strokeCap="round", clip=True)
        .encode(
            hotspot_charts.COMPLEXITY_COLOR,
            detail="hotspot_id:N",
            order="snapshot_at:T",
            **maps.POSITION,
        )
    )
    st.caption(f"The path of each hotspot's centroid, for at most {MAX_MAPPED_HOTSPOTS:,} of them.")
    components.render_chart(
        maps.create_map([maps.create_outline_layer(volumes["wkt"]), lines], paths, 460), paths
    )


def _render_count_chart(rows: pd.DataFrame, x_axis: alt.X, count_axis: alt.Y) -> None:
    """Chart `count_axis` as bars, and the mean complexity as a line on a second axis."""
    base = alt.Chart(rows).encode(x_axis.axis(labelAngle=0, labelOverlap=True))
    bars = base.mark_bar(color=components.BLUE, opacity=0.7).encode(count_axis)
    line = base.mark_line(color=components.RED, point={"color": components.RED}).encode(
        alt.Y("complexity_pct:Q", title="Mean complexity")
        .scale(domain=[0, 100])
        .axis(titleColor=components.RED)
    )
    components.render_chart(
        (bars + line).resolve_scale(y="independent").properties(height=240), rows
    )


def _read_metric_sample() -> pd.DataFrame:
    """Read the non-empty metric columns and the complexity of a sample of scored snapshots."""
    snapshots = run_query(f"""
        select snapshots.*, complexity_pct
        from features.hotspot_snapshots as snapshots
        inner join results.hotspot_snapshot_scores using (hotspot_id, snapshot_at)
        where run_id = {LATEST_TRAINING_RUN}
        order by hash(hotspot_id, snapshot_at) limit {MAX_SAMPLED_SNAPSHOTS}
    """)
    return snapshots.loc[:, "aircraft_count":].dropna(axis="columns", how="all")


def _render_metric_histograms(metrics: pd.DataFrame) -> None:
    st.subheader("Raw metrics and complexity", anchor=False)
    for names in batched(metrics.columns, HISTOGRAMS_PER_ROW, strict=False):
        for column, name in zip(st.columns(HISTOGRAMS_PER_ROW), names, strict=False):
            counts, edges = np.histogram(metrics[name].dropna(), BIN_COUNT)
            bins = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "snapshots": counts})
            bars = (
                alt.Chart(bins)
                .mark_bar(color=components.BLUE)
                .encode(
                    alt.X("low:Q", title=name, bin="binned").axis(tickCount=4),
                    alt.X2("high:Q"),
                    alt.Y("snapshots:Q", title=None),
                )
            )
            column.altair_chart(bars.properties(height=140), width="stretch")


def _render_correlations(metrics: pd.DataFrame) -> None:
    st.subheader("Correlations", anchor=False)
    pairs = metrics.corr().rename_axis("a").reset_index().melt("a", var_name="b", value_name="r")
    heatmap = (
        alt.Chart(pairs.dropna())
        .mark_rect()
        .encode(
            alt.X("a:N", title=None, sort=list(metrics)).axis(labelLimit=200),
            alt.Y("b:N", title=None, sort=list(metrics)).axis(labelLimit=200),
            alt.Color("r:Q").scale(scheme="blueorange", domain=[-1, 1]),
            tooltip=["a", "b", alt.Tooltip("r:Q", format=".2f")],
        )
    )
    components.render_chart(heatmap.properties(height=520), pairs)


def _render_explained_variance() -> None:
    st.subheader("Explained variance", anchor=False)
    variances = run_query(f"""
        select airspace, component,
            sum(variance_share) over (partition by airspace order by component) as explained
        from results.hotspot_components where run_id = {LATEST_TRAINING_RUN}
    """)
    st.caption("A line for each calibrated airspace.")
    lines = (
        alt.Chart(variances)
        .mark_line(point=True, color=components.BLUE, opacity=0.6)
        .encode(
            alt.X("component:O", title="Principal components").axis(labelAngle=0),
            alt.Y("explained:Q", title="Share of variance").axis(format="%").scale(domain=[0, 1]),
            detail="airspace:N",
            tooltip=["airspace", "component", alt.Tooltip("explained:Q", format=".1%")],
        )
    )
    components.render_chart(lines.properties(height=380), variances)
