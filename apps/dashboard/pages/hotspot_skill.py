"""The skill of hotspot forecasts by lead time, and the reliability of their probabilities."""

import altair as alt
import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import require_rows, run_query
from apps.summaries.hotspots import VERIFIED_MODELS

VERIFIED_RUNS_QUERY = """
    select concat(run_id, ': ', command) as label, run_id, provenance from results.runs
    semi join results.hotspot_verifications using (run_id) order by run_id desc
"""
SKILL_QUERY = """
    select model, lead_min, metric, value
    from results.metrics where run_id = $run_id and lead_min is not null
"""
RELIABILITY_QUERY = """
    select avg(probability) as probability, avg(is_matched::integer) as occurred,
        count(*) as hotspot_count
    from results.hotspot_verifications
    where run_id = $run_id and model = 'probabilities' and lead_min > 0 and probability is not null
    group by least(floor(5 * probability), 4)
"""
BRIER_SCORES_QUERY = """
    select model as "Prediction", round(value, 3) as "Brier score (lower is better)"
    from results.metrics where run_id = $run_id and metric = 'brier' order by value
"""


def render_page() -> None:
    """Show the skill and the reliability of the selected run's verified forecasts."""
    runs = require_rows(
        run_query(VERIFIED_RUNS_QUERY),
        "No forecast has been verified yet; load tracks, then run `sectorwise train hotspots`.",
    ).set_index("label")
    run = runs.loc[components.select_option("Run", list(runs.index), "verified_run")]
    components.render_provenance_notice("Some of its inputs are", run["provenance"].split(", "))
    _render_skill_by_lead(int(run["run_id"]))
    _render_reliability(int(run["run_id"]))


def _render_skill_by_lead(run_id: int) -> None:
    skill = run_query(SKILL_QUERY, run_id=run_id)
    is_count = (skill["metric"] == "observed_count") & (skill["model"] == VERIFIED_MODELS[0])
    st.caption(
        "A forecast hotspot is correct if an observed one shares enough of its flights and starts "
        f"at about the same time. Each point is based on about "
        f"{skill.loc[is_count, 'value'].median():.0f} observed hotspots; "
        "`sectorwise forecast --day DAY --every 5 --verify` gives more."
    )
    for column, metric in zip(st.columns(3), ("f1", "precision", "recall"), strict=True):
        rows = skill[skill["metric"] == metric]
        lines = (
            alt.Chart(rows)
            .mark_line(point=True)
            .encode(
                alt.X("lead_min:Q", title="Minutes ahead"),
                alt.Y("value:Q", title=metric.capitalize()).scale(domain=[0, 1]),
                alt.Color("model:N", title=None)
                .scale(domain=VERIFIED_MODELS, range=components.PALETTE)
                .legend(orient="bottom", columns=2),
                tooltip=["model", "lead_min", alt.Tooltip("value:Q", format=".2f")],
            )
        )
        with column:
            components.render_chart(lines.properties(height=360), rows)


def _render_reliability(run_id: int) -> None:
    st.subheader("Reliability of the probabilities", anchor=False)
    bins = run_query(RELIABILITY_QUERY, run_id=run_id)
    base = alt.Chart(bins).encode(
        alt.X("probability:Q", title="Forecast probability").scale(domain=[0, 1])
    )
    diagonal = base.mark_line(color=components.GREY, strokeDash=[4, 4]).encode(y="probability:Q")
    frequencies = base.mark_circle(color=components.BLUE, opacity=1).encode(
        alt.Y("occurred:Q", title="Share that occurred").scale(domain=[0, 1]),
        alt.Size("hotspot_count:Q", title="Hotspots"),
    )
    chart_column, table_column = st.columns(2)
    with chart_column:
        components.render_chart((frequencies + diagonal).properties(height=340), bins)
    table_column.dataframe(run_query(BRIER_SCORES_QUERY, run_id=run_id), hide_index=True)
