"""Converts a network to a pgmpy model, and writes it in other tools' file formats."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from ml.detection.network import DetectionNetwork
from ml.detection.variables import POOLED_NETWORK, compute_grid_layout

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


def get_file_stem(network_name: str) -> str:
    """Return a safe file stem for `network_name`, which comes from user input."""
    return "pooled" if network_name == POOLED_NETWORK else f"sector_{quote(network_name, safe='')}"


def convert_to_pgmpy(network: DetectionNetwork) -> DiscreteBayesianNetwork:
    """Return `network` as a pgmpy model with the posterior mean tables.

    Variables with one state are omitted: they carry no information, and GeNIe rejects them.
    """
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    state_names = {
        name: [state.replace(" ", "_") for state in network.get_state_names(name)]
        for name in network.parents
        if network.cuts.get_state_count(name) > 1
    }
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(list(state_names))
    for name, states in state_names.items():
        parents = [parent for parent in network.parents[name] if parent in state_names]
        model.add_edges_from((parent, name) for parent in parents)
        values = network.tables[name][..., 0].reshape(-1, len(states)).T
        parent_sizes = [len(state_names[parent]) for parent in parents]
        family_states = {member: state_names[member] for member in (name, *parents)}
        model.add_cpds(TabularCPD(name, len(values), values, parents, parent_sizes, family_states))
    model.check_model()
    return model


def export_networks(networks: dict[str, DetectionNetwork], directory: Path) -> None:
    """Write each of `networks` into `directory` as XDSL, for GeNIe, and as BIF."""
    from pgmpy.readwrite import BIFWriter, XDSLWriter

    for name, network in networks.items():
        model, file_stem = convert_to_pgmpy(network), get_file_stem(name)
        BIFWriter(model).write(str(directory / f"{file_stem}.bif"))
        writer = XDSLWriter(model, network_id="conflict_detection")
        # pgmpy assigns random, overlapping positions to the nodes.
        for variable, (column, row) in compute_grid_layout(model.nodes).items():
            x, y = 40 + 260 * column, 40 + round(140 * row)
            position = writer.root.find(f".//node[@id='{variable}']/position")
            position.text = f"{x} {y} {x + 160} {y + 50}"
        writer.write(directory / f"{file_stem}.xdsl")
