"""The runs of a job, with their held-out metrics side by side."""

import streamlit as st

from apps.dashboard import components
from apps.dashboard.data import require_rows, run_query


def render_page() -> None:
    """Render the selected job's runs, and compare the metrics of those selected."""
    runs = require_rows(
        run_query("from results.runs order by run_id desc"),
        "Nothing has been run yet; try `sectorwise train all`.",
    )
    job = components.select_option("Job", sorted(runs["job"].unique()), "job")
    runs = runs[runs["job"] == job]
    st.dataframe(
        runs[["run_id", "command", "seed", "provenance"]].assign(
            started_utc=runs["started_at"].dt.strftime("%Y-%m-%d %H:%M"),
            duration_s=(runs["finished_at"] - runs["started_at"]).dt.total_seconds().round(1),
        ),
        hide_index=True,
    )
    selected_run_ids = st.multiselect("Compare", runs["run_id"], runs["run_id"].head(2))
    metrics = run_query("from results.metrics where job = $job", job=job)
    metrics = metrics[metrics["run_id"].isin(selected_run_ids)]
    if not metrics.empty:
        dimensions = [name for name in ("lead_min", "subgroup") if metrics[name].notna().any()]
        index = ["target", *dimensions, "metric", "model"]
        table = metrics.pivot(index=index, columns="run_id", values="value")
        st.dataframe(table.rename(columns="run {}".format).round(4).reset_index(), hide_index=True)
    for run in runs[runs["run_id"].isin(selected_run_ids)].itertuples():
        with st.expander(f"Run {run.run_id}: summary, data and settings"):
            st.code(run.summary, language=None)
            st.json(run.data, expanded=False)
            st.json(run.settings, expanded=False)
