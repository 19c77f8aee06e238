"""Selects the variables that the records support, and the arcs between them."""

import itertools

import pandas as pd

from ml.detection.discretization import UNKNOWN_STATE, fit_cut_points
from ml.detection.variables import VARIABLES
from warehouse.settings.detection import DetectionSettings

_MAX_HOUR_COUNT = 5000


def select_paper_structure(
    records: pd.DataFrame, settings: DetectionSettings
) -> dict[str, tuple[str, ...]]:
    """Return the paper's parents of each variable known for `settings.known_share` of `records`."""
    names = [name for name in VARIABLES if records[name].notna().mean() >= settings.known_share]
    return {
        name: tuple(parent for parent in VARIABLES[name].parents if parent in names)
        for name in names
    }


def learn_structure(
    records: pd.DataFrame, settings: DetectionSettings, seed: int
) -> dict[str, tuple[str, ...]]:
    """Return the paper's structure plus the arcs, from earlier to later inputs, that raise BIC."""
    from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch

    parents = select_paper_structure(records, settings)
    inputs = [name for name in parents if VARIABLES[name].level in ("hour", "period")]
    # Records of one hour repeat their inputs, and BIC would count each as independent evidence.
    sample = records.sample(frac=1, random_state=seed).drop_duplicates("hour").head(_MAX_HOUR_COUNT)
    states = fit_cut_points(records, inputs).assign_states(sample)
    states = states[(states != UNKNOWN_STATE).all(axis=1)]
    inputs = [name for name in inputs if states[name].nunique() > 1]
    if len(inputs) < 2:
        return parents
    constraints = ExpertKnowledge(
        required_edges=[
            (parent, child) for child in inputs for parent in parents[child] if parent in inputs
        ],
        forbidden_edges=[(later, earlier) for earlier, later in itertools.combinations(inputs, 2)],
    )
    search = HillClimbSearch(
        "bic-d",
        max_indegree=settings.max_parents,
        expert_knowledge=constraints,
        return_type="dag",
        show_progress=False,
    )
    graph = search.fit(states[inputs].astype("category")).causal_graph_
    return parents | {
        child: tuple(parent for parent in inputs if graph.has_edge(parent, child))
        for child in inputs
    }
