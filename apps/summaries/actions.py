"""The summary of `train actions` and `predict actions`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warehouse.store.runs import JobResult

TARGET_NAMES = ("speed", "vertical", "course", "all")


def format_actions_summary(result: JobResult) -> str:
    """Return the held-out accuracy table of a training run, or the row count of a prediction."""
    if result.is_empty:
        return "Every usable visit already has a prediction."
    if result.command == "predict":
        visit_count = result.data["visit_count"]
        return f"Predicted commands for {visit_count:,} visits; see reporting.action_commands."
    accuracies = {
        (metric.model, metric.target): metric.value
        for metric in result.metrics
        if metric.metric == "accuracy"
    }
    model_names = dict.fromkeys(model_name for model_name, _ in accuracies)
    visit_count = result.data["held_out_visit_count"]
    lines = [
        f"Accuracy on {visit_count:,} held-out visits, against actions inferred from tracks:",
        " " * 10 + "".join(f"{name:>10}" for name in model_names),
        *(
            f"{target:10}" + "".join(f"{accuracies[name, target]:10.1%}" for name in model_names)
            for target in TARGET_NAMES
        ),
    ]
    return "\n".join(lines)
