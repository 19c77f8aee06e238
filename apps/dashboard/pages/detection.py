"""The conflict detection page: queries on the Bayesian network, its analyses and validation."""

import json
from pathlib import Path

import pandas as pd
import streamlit as st

from apps.dashboard import components
from apps.dashboard.charts.detection import (
    render_influences,
    render_scenarios,
    render_tornado,
    render_validation,
)
from apps.dashboard.charts.network import SELECTION_NAME, create_network_chart
from apps.dashboard.data import require_rows, run_query
from apps.summaries.detection import (
    INFERRED_LABELS_NOTE,
    format_leading_influence,
    format_omitted_variables,
)
from ml.detection.export import get_file_stem
from ml.detection.network import DetectionNetwork
from ml.detection.storage import NETWORKS_FILE_NAME, load_networks
from ml.detection.variables import POOLED_NETWORK, TARGET, VARIABLES
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

NO_MODEL_MESSAGE = (
    "Load tracks and sectors, then run `sectorwise train detection` to see the network."
)


def render_page() -> None:
    """Render the page for the selected network of the latest training run."""
    run = require_rows(
        run_query(
            "from results.runs where job = 'detection' and command = 'train' order by run_id"
        ),
        NO_MODEL_MESSAGE,
    ).iloc[-1]
    run_id, run_data = int(run["run_id"]), json.loads(run["data"])
    model_directory = Workspace().artifacts / Path(run["artifacts"]).name
    if not (model_directory / NETWORKS_FILE_NAME).exists():
        raise SectorwiseError(NO_MODEL_MESSAGE)
    networks = _load_cached_networks(model_directory)
    network_name = components.select_option("Network", list(networks), "network")

    def read_rows(table_name: str) -> pd.DataFrame:
        sql = f"from results.{table_name} where run_id = $run and network = $network"
        return run_query(sql, run=run_id, network=network_name)

    if run_data["inferred_count"]:
        st.warning(INFERRED_LABELS_NOTE)
    components.render_provenance_notice(
        "These results rest on data that is", run["provenance"].split(", ")
    )
    network_row, states = read_rows("networks").iloc[0], read_rows("network_states")
    _render_record_statistics(network_row)

    st.subheader("Ask the network", anchor=False)
    st.caption(
        "Click a state to set it as evidence, and again to clear it. Lines on the bars are "
        f"{networks[network_name].interval:.0%} intervals. The answers are associations, not "
        f"causes. {format_omitted_variables(run_data['left_out'])}"
    )
    _render_network(networks[network_name], states)
    if (xdsl_path := model_directory / f"{get_file_stem(network_name)}.xdsl").exists():
        st.download_button("Download for GeNIe", xdsl_path.read_bytes(), xdsl_path.name)

    st.subheader("What moves detection", anchor=False)
    influences = read_rows("network_influences")
    st.markdown(format_leading_influence(influences))
    render_influences(influences)
    render_tornado(read_rows("network_tornadoes"), json.loads(run["settings"]))
    st.subheader("Low demand, high demand, and an undetected conflict", anchor=False)
    render_scenarios(read_rows("network_scenarios"), states, network_row)
    st.subheader("Validation, over all sectors", anchor=False)
    render_validation(run_id)


@st.cache_resource(max_entries=2, show_spinner=False)
def _load_cached_networks(directory: Path) -> dict[str, DetectionNetwork]:
    return load_networks(directory)


def _render_record_statistics(network_row: pd.Series) -> None:
    count_column, detected_column, routine_column = st.columns(3)
    scope = "all sectors" if network_row["network"] == POOLED_NETWORK else "this sector"
    count_column.metric(f"Potential conflicts in {scope}", f"{network_row['record_count']:,}")
    detected_column.metric(
        "Followed by an action: “detected”", f"{network_row['detected_share']:.1%}"
    )
    routine_share = network_row["routine_share"]
    routine_column.metric(
        "The same for pairs in no conflict",
        None if pd.isna(routine_share) else f"{routine_share:.1%}",
        help="Routine actions count too. These pairs had the same sector, day and lead time.",
    )


@st.fragment
def _render_network(network: DetectionNetwork, states: pd.DataFrame) -> None:
    """Render the marginals of `network` given the evidence, which clicks on `states` toggle."""
    titles = states["variable"].map(lambda name: VARIABLES[name].title)
    states = states.assign(label=titles + ": " + states["state"], values=_format_ranges(states))
    states = states.set_index("label", drop=False)
    session = st.session_state
    # The last selection for a variable applies, and a state of another network may not exist here.
    label_by_variable = {
        states["variable"][label]: label
        for label in session.get("evidence", [])
        if label in states.index
    }
    session["evidence"] = list(label_by_variable.values())
    evidence_column, result_column = st.columns([2, 1], vertical_alignment="bottom")
    evidence_labels = evidence_column.multiselect(
        "Evidence", states.index, key="evidence", placeholder="None"
    )

    evidence = {name: states["place"][label] for name, label in label_by_variable.items()}
    marginals = network.query_marginals(evidence).merge(
        states[["variable", "state", "label", "values"]]
    )
    detection = marginals[marginals["variable"] == TARGET].iloc[-1]
    result_column.metric(
        f"Probability of detection ({detection['probability_low']:.1%} "
        f"to {detection['probability_high']:.1%})",
        f"{detection['probability']:.1%}",
    )
    # A new key after each click resets the chart's selection, so a state can be clicked again.
    chart_key = f"network_{session.setdefault('click_count', 0)}"

    def toggle_evidence() -> None:
        for point in session[chart_key]["selection"][SELECTION_NAME]:
            if point["label"] in evidence_labels:
                session["evidence"] = [
                    label for label in evidence_labels if label != point["label"]
                ]
            else:
                session["evidence"] = [*evidence_labels, point["label"]]
        session["click_count"] += 1

    marginals["is_evidence"] = marginals["label"].isin(evidence_labels)
    chart = create_network_chart(network, marginals)
    st.vega_lite_chart(chart, width="stretch", key=chart_key, on_select=toggle_evidence)


def _format_ranges(states: pd.DataFrame) -> pd.Series:
    """Return the range of values of each of `states`, such as "above 2 up to 5"."""
    lower_bounds = states["above"].map("above {:.4g} ".format, na_action="ignore").fillna("")
    upper_bounds = states["up_to"].map("up to {:.4g}".format, na_action="ignore").fillna("")
    return lower_bounds.astype(str) + upper_bounds.astype(str)
