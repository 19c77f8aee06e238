"""The paper's analyses of a network: sensitivity, tornado, and forward and backward inference."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, rel_entr

from ml.detection.fitting import compute_record_weights, count_joint_states
from ml.detection.inference import compute_marginals, propagate_evidence
from ml.detection.network import DetectionNetwork, sample_dirichlet_table
from ml.detection.variables import TARGET
from warehouse.settings.detection import DetectionSettings

_DEMAND_VARIABLES = ("occupancy", "entry_share", "above_capacity_share")
_MIN_SCENARIO_RECORDS = 15
_EPSILON = 1e-9


def analyze_network(
    network: DetectionNetwork, records: pd.DataFrame, settings: DetectionSettings
) -> dict[str, pd.DataFrame]:
    """Return the rows that describe `network`, fitted to `records`, by table of `results`."""
    states, influences = analyze_sensitivity(network, records)
    demand_scenarios, demand_thresholds = analyze_demand_scenarios(network, records, settings)
    undetected_scenario = network.query_marginals({TARGET: 0}).assign(scenario="undetected")
    statistics = {
        "record_count": len(records),
        "detected_share": records[TARGET].mean(),
        "routine_share": records["routine_share"].mean(),
    }
    return {
        "networks": pd.DataFrame([statistics | demand_thresholds]),
        "network_states": states,
        "network_influences": influences,
        "network_tables": _list_parameters(network).assign(
            **network.summarize_draws("probability", _flatten_tables(network.tables))
        ),
        "network_tornadoes": compute_tornado(
            network, settings.tornado_change, settings.tornado_bars
        ),
        "network_scenarios": pd.concat([demand_scenarios, undetected_scenario]),
    }


def analyze_sensitivity(
    network: DetectionNetwork, records: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return P(detection) given each state, and the variables ranked by influence on detection."""
    marginals = compute_marginals(network.parents, network.tables, {})
    posteriors = compute_marginals(network.parents, network.tables, {TARGET: 1})
    detection_by_state = {
        name: posteriors[name] * marginals[TARGET][1] / marginals[name] for name in marginals
    }
    record_states = network.cuts.assign_states(records)
    counts = {name: count_joint_states(record_states, [name], network.cuts) for name in marginals}
    cut_points = network.cuts.points | {TARGET: [np.nan]}
    if network.cuts.peak_occupancy is not None:
        cut_points["workload"] = [np.nan] * len(cut_points["workload"])
    states = network.tabulate_marginals(marginals).assign(
        place=[index for name in marginals for index in range(len(counts[name]))],
        record_count=np.concatenate(list(counts.values())),
        above=[point for name in marginals for point in (np.nan, *cut_points[name])],
        up_to=[point for name in marginals for point in (*cut_points[name], np.nan)],
        **network.summarize_draws("detection", np.concatenate(list(detection_by_state.values()))),
    )

    base_rate, rows = marginals[TARGET][1, 0], []
    for name in [name for name in marginals if name != TARGET and counts[name].any()]:
        observed_state_draws = detection_by_state[name][counts[name] > 0]
        rates = detection_by_state[name][:, 0]
        divergences = rel_entr(rates, base_rate) + rel_entr(1 - rates, 1 - base_rate)
        swing_draws = observed_state_draws[-1] - observed_state_draws[0]
        rows.append(
            {
                "variable": name,
                "information_bits": max(marginals[name][:, 0] @ divergences / np.log(2), 0),
                "p_value": _compute_wald_p_value(observed_state_draws),
                **network.summarize_draws("swing", swing_draws),
            }
        )
    influences = pd.DataFrame(rows).sort_values("information_bits", ascending=False, kind="stable")
    # Bonferroni correction: one of twenty independent variables would otherwise pass the test.
    significance_level = (1 - network.interval) / len(rows)
    return states, influences.assign(
        rank=np.arange(len(rows)) + 1, is_influential=influences["p_value"] < significance_level
    )


def compute_tornado(
    network: DetectionNetwork, relative_change: float, bar_count: int
) -> pd.DataFrame:
    """Return the `bar_count` parameters whose `relative_change` moves P(detection) most.

    The scope `all` ranks every parameter, and `upstream` those outside the target's table. The rest
    of a parameter's row is rescaled to keep its sum, and no parameter exceeds 1.
    """
    detection, gradients = propagate_evidence(network.parents, network.tables, {TARGET: 1})
    derivative_tables = {}
    for name, table in network.tables.items():
        contributions = table * gradients[name]
        other_contributions = contributions.sum(axis=-2, keepdims=True) - contributions
        complements = np.maximum(1 - table, _EPSILON)
        has_alternatives = table.shape[-2] > 1
        derivative_tables[name] = (
            gradients[name] - other_contributions / complements
        ) * has_alternatives
    values, derivatives = _flatten_tables(network.tables), _flatten_tables(derivative_tables)
    change_if_lowered = -relative_change * values * derivatives
    change_if_raised = np.minimum(relative_change * values, 1 - values) * derivatives
    rows = _list_parameters(network).assign(parameter=values[:, 0], detection=detection[0])
    ranking = np.argsort(-np.abs(change_if_raised - change_if_lowered)[:, 0], kind="stable")
    upstream_ranking = ranking[rows["variable"].to_numpy()[ranking] != TARGET]
    indices_by_scope = {"all": ranking[:bar_count], "upstream": upstream_ranking[:bar_count]}
    return pd.concat(
        rows.take(indices).assign(
            scope=scope,
            rank=np.arange(len(indices)) + 1,
            **network.summarize_draws("change_if_lowered", change_if_lowered[indices]),
            **network.summarize_draws("change_if_raised", change_if_raised[indices]),
        )
        for scope, indices in indices_by_scope.items()
    )


def analyze_demand_scenarios(
    network: DetectionNetwork, records: pd.DataFrame, settings: DetectionSettings
) -> tuple[pd.DataFrame, dict[str, object]]:
    """Return the marginals in low and in high demand, and the thresholds that define those.

    Each scenario refits the tables of the root and demand variables to its `records`. A threshold
    is relaxed until it selects `_MIN_SCENARIO_RECORDS`. Without capacities, demand is occupancy
    divided by its maximum.
    """
    has_capacity = "entry_share" in network.parents and records["entry_share"].notna().any()
    demand_variable = "entry_share" if has_capacity else "occupancy"
    demand = records[demand_variable] / (1 if has_capacity else records[demand_variable].max())
    low_threshold = max(settings.low_demand_share, demand.nsmallest(_MIN_SCENARIO_RECORDS).max())
    high_threshold = min(settings.high_demand_share, demand.nlargest(_MIN_SCENARIO_RECORDS).min())
    scenario_records = {
        "low demand": records[demand <= low_threshold],
        "high demand": records[demand >= high_threshold],
    }
    rng, scenario_rows = np.random.default_rng([network.seed, 2]), []
    for scenario, selected in scenario_records.items():
        tables = dict(network.tables)
        states, weights = network.cuts.assign_states(selected), compute_record_weights(selected)
        for name, parents in network.parents.items():
            if name in _DEMAND_VARIABLES or not parents:
                counts = count_joint_states(states, (*parents, name), network.cuts)
                concentration = counts * weights[name] + tables[name][..., 0] / 2
                tables[name] = sample_dirichlet_table(concentration, settings.draws, rng)
        rows = network.tabulate_marginals(compute_marginals(network.parents, tables, {}))
        scenario_rows.append(rows.assign(scenario=scenario))
    return pd.concat(scenario_rows), {
        "demand_variable": demand_variable,
        "low_demand_up_to": low_threshold,
        "high_demand_from": high_threshold,
    }


def _compute_wald_p_value(draws: np.ndarray) -> float:
    """Test whether P(detection), whose `draws` are by state and draw, is equal in every state."""
    contrasts = draws[1:] - draws[0]
    if not len(contrasts) or np.abs(contrasts).max() < _EPSILON:
        return 1.0
    precision = np.linalg.pinv(np.atleast_2d(np.cov(contrasts[:, 1:])))
    return float(chdtrc(len(contrasts), contrasts[:, 0] @ precision @ contrasts[:, 0]))


def _list_parameters(network: DetectionNetwork) -> pd.DataFrame:
    """Return the variable, parent states and state of every table entry."""
    labels = [
        (name, condition, state)
        for name in network.tables
        for condition in network.format_conditions(name)
        for state in network.get_state_names(name)
    ]
    return pd.DataFrame(labels, columns=["variable", "given", "state"])


def _flatten_tables(tables: dict[str, np.ndarray]) -> np.ndarray:
    """Return the entries of `tables` by parameter, in the order of `_list_parameters`, and draw."""
    return np.concatenate([table.reshape(-1, table.shape[-1]) for table in tables.values()])
