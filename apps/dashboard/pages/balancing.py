"""The ground delay page: a schedule's totals, sector loads, delays and their causes."""

import json
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import require_rows, run_query

MAX_BOTTLENECKS = 12


def render_page() -> None:
    """Render the page for the selected run of `balance`."""
    runs = require_rows(
        run_query("""
            select schedules.*, runs.data
            from results.schedules join results.runs using (run_id) order by run_id desc
        """),
        "There is no schedule yet; load capacities and run `sectorwise balance`.",
    )
    runs.index = pd.Index(
        f"{run.run_id}: {run.method}, {run.scenario}"
        + ", what-if" * isinstance(run.cuts, str)
        + ", overloaded" * (not run.is_valid)
        for run in runs.itertuples()
    )
    run = runs.loc[components.select_option("Run", list(runs.index), "schedule")]
    run_id = int(run["run_id"])
    _render_totals(run)
    bottlenecks = run_query(
        """
        select * exclude (run_id) from reporting.bottlenecks where run_id = $run
        order by overload_after desc, total_delay_min desc, overload_before desc, sector_id
        """,
        run=run_id,
    )
    _render_loads(run_id, list(bottlenecks["sector_id"]))
    if run["delayed_count"]:
        left_column, right_column = st.columns(2)
        with left_column:
            _render_delay_histogram(run_id)
        with right_column:
            _render_bottlenecks(bottlenecks)
        _render_delay_causes(run_id)
    _render_method_comparison(run["case_id"])


def _render_totals(run: Any) -> None:
    for name, kinds in json.loads(run["data"])["provenance"].items():
        components.render_provenance_notice(f"The {name} are", kinds)
    if isinstance(run["cuts"], str):
        st.info(f"What if: {components.escape_markdown(run['cuts'])}.")
    if not run["is_valid"]:
        bound_note = f" At least {run['least_overload']:,} is unavoidable." * bool(
            run["least_overload"]
        )
        st.error(f"This schedule leaves an overload of {run['overload_after']:,}.{bound_note}")
    totals = {
        "Total delay": (f"{run['total_delay_min']:,} min", None),
        "Flights delayed": (f"{run['delayed_count']:,}", f"Of {run['flight_count']:,}."),
        "Gap to the bound": (
            f"{run['gap_pct']:.2f}%" if run["is_valid"] else "none",
            "No valid schedule is cheaper by more than this.",
        ),
        "Overload": (
            f"{run['overload_before']:,} → {run['overload_after']:,}",
            "Flights above capacity, summed over the windows: before and after.",
        ),
        "Overload in replay": (
            f"{run['replay_overload']:,.0f}",
            "The mean overload when simulated errors are added to the take-off times.",
        ),
    }
    for column, (label, (value, help_text)) in zip(st.columns(5), totals.items(), strict=True):
        column.metric(label, value, help=help_text)


def _render_loads(run_id: int, bottleneck_ids: list[str]) -> None:
    """Render a selected sector's loads before and after, listing `bottleneck_ids` first."""
    st.subheader("Load against capacity", anchor=False)
    sectors = run_query(
        "select distinct sector_id from results.balanced_loads where run_id = $run order by all",
        run=run_id,
    )
    if sectors.empty:
        st.caption("No flight counts in a window that has a capacity.")
        return
    sector_ids = list(dict.fromkeys([*bottleneck_ids, *sectors["sector_id"]]))
    sector_id = components.select_option("Sector (worst first)", sector_ids, "balanced_sector")
    loads = run_query(
        """
        select
            measure, window_min, step_min, starts_at,
            starts_at + to_minutes(step_min) as next_at, capacity, load_before, load_after
        from results.balanced_loads where run_id = $run and sector_id = $sector order by all
        """,
        run=run_id,
        sector=sector_id,
    )
    for (measure, window_min, _), windows in loads.groupby(["measure", "window_min", "step_min"]):
        title = f"Entries in {window_min} min" if measure == "entries" else "Flights in the sector"
        scale = alt.Scale(
            domain=[0, int(windows[["capacity", "load_before", "load_after"]].max().max()) + 1]
        )
        for column, stage in zip(st.columns(2), ("before", "after"), strict=True):
            with column:
                chart = _create_load_chart(
                    windows, f"load_{stage}", alt.Y(title=title, scale=scale)
                )
                components.render_chart(chart.properties(title=f"{sector_id} {stage}"), windows)


def _create_load_chart(windows: pd.DataFrame, load_column: str, y_axis: alt.Y) -> Any:
    """Return bars of `load_column` over time, with a line at each window's capacity."""
    x_axis = components.create_utc_axis("starts_at", "Window start (UTC)")
    base = alt.Chart(components.localize_to_utc(windows), height=260).encode(x_axis, x2="next_at:T")
    is_overloaded = alt.datum[load_column] > alt.datum["capacity"]
    bars = base.mark_rect().encode(
        y=y_axis.field(load_column).type("quantitative"),
        y2=alt.datum(0),
        color=alt.condition(is_overloaded, alt.value(components.RED), alt.value(components.BLUE)),
        tooltip=[f"{load_column}:Q", "capacity:Q"],
    )
    return bars + base.mark_rule(color=components.ORANGE, strokeWidth=2).encode(y="capacity:Q")


def _render_delay_histogram(run_id: int) -> None:
    st.subheader("How long flights wait", anchor=False)
    delays = run_query(
        """
        select (delay_min - 1) // 5 * 5 as over_min, over_min + 5 as up_to_min, count(*) as flights
        from results.ground_delays where run_id = $run and delay_min > 0 group by all order by all
        """,
        run=run_id,
    )
    bars = alt.Chart(delays).mark_bar(color=components.BLUE)
    x_axis = alt.X("over_min:Q", bin="binned", title="Delay (min)")
    flights = alt.Y("flights:Q", title="Flights")
    components.render_chart(
        bars.encode(x_axis, flights, x2="up_to_min", tooltip=list(delays)), delays
    )


def _render_bottlenecks(bottlenecks: pd.DataFrame) -> None:
    st.subheader("Worst bottlenecks", anchor=False)
    bars = alt.Chart(bottlenecks.nlargest(MAX_BOTTLENECKS, "total_delay_min")).mark_bar(
        color=components.BLUE
    )
    x_axis = alt.X("total_delay_min:Q", title="Delay of the flights that it held (min)")
    sectors = alt.Y("sector_id:N", title=None, sort="-x")
    components.render_chart(bars.encode(x_axis, sectors, tooltip=list(bottlenecks)), bottlenecks)


def _render_delay_causes(run_id: int) -> None:
    """Render the full windows that exclude shorter delays for a selected flight."""
    st.subheader("Why this flight", anchor=False)
    slots = run_query(
        """
        select * from results.ground_delays where run_id = $run and delay_min > 0
        order by delay_min desc, flight_id
        """,
        run=run_id,
    ).set_index("flight_id")
    flight_id = st.selectbox("Delayed flight (longest wait first; type to search)", slots.index)
    slot = slots.loc[flight_id]
    flight_name = components.escape_markdown(flight_id)
    description = (
        f"{flight_name} takes off at {slot['new_departs_at']:%H:%M} instead of "
        f"{slot['departs_at']:%H:%M}, {slot['delay_min']} min late."
    )
    if isinstance(slot["held_by_sector_id"], str):
        sector_name = components.escape_markdown(slot["held_by_sector_id"])
        description += (
            f" **{sector_name}** held it, at its limit of "
            f"{slot['held_by_measure']} from {slot['held_by_starts_at']:%H:%M} to "
            f"{slot['held_by_ends_at']:%H:%M}."
        )
    causes = run_query(
        """
        select
            sector_id || ' ' || measure as full_sector,
            strftime(starts_at, '%H:%M') as window_start,
            first_delay_min, last_delay_min + 1 as free_from_min, is_main
        from results.delay_causes where run_id = $run and flight_id = $flight
        order by first_delay_min, free_from_min
        """,
        run=run_id,
        flight=flight_id,
    )
    if causes.empty:
        st.markdown(
            f"{description} The slot was issued earlier, and it is too late to bring it forward."
        )
        return
    st.markdown(f"{description} Each bar is a full window that rules out those shorter delays.")
    bars = alt.Chart(causes, height=alt.Step(26)).mark_bar(stroke="white")
    chart = bars.encode(
        alt.X("first_delay_min:Q", title="Delay (min)", axis=alt.Axis(tickMinStep=1)),
        alt.X2("free_from_min"),
        alt.Y("full_sector:N", title=None, sort=None),
        color=alt.condition("datum.is_main", alt.value(components.RED), alt.value(components.GREY)),
        tooltip=["full_sector", "window_start"],
    )
    components.render_chart(chart, causes)


def _render_method_comparison(case_id: str) -> None:
    st.subheader("Methods side by side", anchor=False)
    methods = run_query(
        """
        select
            method as "Method", run_id as "Run", total_delay_min as "Delay (min)",
            round(gap_pct, 2) as "Gap (%)", overload_after as "Overload left",
            delayed_count as "Flights delayed", max_delay_min as "Longest (min)",
            round(replay_overload) as "Overload in replay", round(search_s, 1) as "Search (s)",
            time_limit_s as "Limit (s)"
        from results.schedules where case_id = $case
        qualify run_id = max(run_id) over (partition by method)
        order by overload_after, cost
        """,
        case=case_id,
    )
    st.caption("The latest run of each method on this case. `balance --method all` adds the rest.")
    st.dataframe(methods, hide_index=True)
