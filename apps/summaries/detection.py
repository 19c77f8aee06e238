"""The summary of `train detection` and `predict detection`, and the notes that its page shares."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ml.detection.variables import POOLED_NETWORK, VARIABLES

if TYPE_CHECKING:
    import pandas as pd

    from warehouse.store.runs import JobResult

INFERRED_LABELS_NOTE = (
    "Actions are inferred from manoeuvres. They can show how often a predicted conflict was "
    "followed by a turn, a level change or a speed change. They cannot show what a controller "
    "noticed: no manoeuvre seen does not mean that a controller missed a conflict, as the pair may "
    "have been watched and found safe, and a manoeuvre may have had another reason."
)
INPUT_DESCRIPTIONS = {
    "tracks": "tracks",
    "plans": "plans with slots and off-block times",
    "capacities": "capacities",
}


def format_detection_summary(result: JobResult) -> str:
    """Return the scores and findings of a training run, or the row count of a prediction."""
    if result.is_empty:
        return "Every potential conflict already has a probability."
    record_count = result.data["record_count"]
    if result.command == "predict":
        return f"Scored {record_count:,} potential conflicts; see reporting.conflict_detections."
    networks, influences = result.tables["networks"], result.tables["network_influences"]
    pooled = networks.set_index("network").loc[POOLED_NETWORK]
    metrics = {(metric.model, metric.metric): metric for metric in result.metrics}
    model_names = dict.fromkeys(metric.model for metric in result.metrics)
    lines = [
        f"{record_count:,} potential conflicts; {len(networks) - 1} sectors have a network of "
        f"their own. {pooled['detected_share']:.1%} were followed by an action, against "
        f"{pooled['routine_share']:.1%} of comparable pairs in no conflict.",
        "Held out  " + "".join(f"{model:>13}" for model in model_names),
        *(
            f"{name:10}" + "".join(f"{metrics[model, name].value:13.4f}" for model in model_names)
            for name in ("log_loss", "brier")
        ),
        format_gain_note(metrics["network", "log_loss_gain"].low or 0),
        format_leading_influence(influences[influences["network"] == POOLED_NETWORK]),
        format_omitted_variables(result.data["left_out"]),
        INFERRED_LABELS_NOTE if result.data["inferred_count"] else "",
    ]
    return "\n".join(filter(None, lines))


def format_gain_note(gain_lower_bound: float) -> str:
    """Return whether the network's gain in log loss over the base rate is significant."""
    if gain_lower_bound > 0:
        return "On held-out records the network is significantly better than the base rate."
    return "On held-out records the network is not significantly better than the base rate."


def format_leading_influence(influences: pd.DataFrame) -> str:
    """Return the top significant variable of `influences`, one network's `network_influences`."""
    significant = influences[influences["is_influential"]].sort_values("rank")
    if significant.empty:
        return "No variable has a statistically significant influence on detection."
    leading = significant.iloc[0]
    swing, low, high = 100 * leading[["swing", "swing_low", "swing_high"]]
    return (
        f"The leading influence is {VARIABLES[leading['variable']].title.lower()}: from its lowest "
        f"state to its highest, detection changes by {swing:+.1f} points "
        f"({low:+.1f} to {high:+.1f})."
    )


def format_omitted_variables(variable_names: Iterable[str]) -> str:
    """Return a sentence per missing input, listing the `variable_names` that require it."""
    titles_by_input: dict[str, list[str]] = {}
    for name in variable_names:
        variable = VARIABLES[name]
        titles_by_input.setdefault(variable.required_input, []).append(variable.title.lower())
    return " ".join(
        f"Left out for lack of {INPUT_DESCRIPTIONS[input_name]}: {', '.join(titles)}."
        for input_name, titles in titles_by_input.items()
    )
