"""Formats the result of `train reactions` or `predict reactions`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from warehouse.store.runs import JobResult

LABEL_SOURCE_NAMES = {"logged": "logged clearances", "inferred": "manoeuvres inferred from tracks"}
SCORE_COLUMNS = {
    "C1": ("balanced", "C1", "f1"),
    "weighted": ("balanced", "C1", "weighted_f1"),
    "speed": ("balanced", "speed", "f1"),
    "direct": ("balanced", "direct", "f1"),
    "level": ("balanced", "level", "f1"),
    "C1, all rows": ("all", "C1", "f1"),
}
"""By column header: the `rows`, `target` and `metric` in `results.reaction_scores`."""


def format_reactions_summary(result: JobResult) -> str:
    """Return a table of the F1 scores in `result`, by setting and model."""
    if result.is_empty:
        return "Every state already has a prediction; `sectorwise reactions` adds days."
    scores = result.tables["reaction_scores"]
    labels = " and ".join(LABEL_SOURCE_NAMES[source] for source in result.data["label_sources"])
    if "C1" in set(scores["target"]):
        lines = [
            f"F1 on held-out flights and balanced rows, against {labels}. * is the stored model.",
            *_format_score_table(scores, result.data),
        ]
    else:
        lines = [f"According to the {labels}, these flights have no reaction, so F1 is undefined."]
    lines.append("See results.reaction_scores and results.reaction_predictions.")
    return "\n".join([*lines, *format_skipped_setting_notes(result.data)])


def format_skipped_setting_notes(run_data: Mapping[str, Any]) -> list[str]:
    """Return one note for each setting that the run with `run_data` had too little data for."""
    return [
        f"The {entry['setting']} models were skipped: they need {entry['min_reactions']} flights "
        f"with a reaction, at different times, and there are {entry['reacting_flight_count']}; "
        "select more days or sectors with `sectorwise reactions`."
        for entry in run_data.get("skipped_settings", ())
    ]


def _format_score_table(scores: pd.DataFrame, run_data: Mapping[str, Any]) -> Iterator[str]:
    for setting, setting_scores in scores.groupby("setting", sort=False):
        yield _format_table_row(setting, SCORE_COLUMNS)
        for model_name, model_scores in setting_scores.groupby("model", sort=False):
            values = model_scores.set_index(["rows", "target", "metric"])["value"].to_dict()
            marker = "*" if model_name == run_data[setting]["model"] else " "
            yield _format_table_row(
                f"{marker} {model_name}",
                (f"{values[key]:.3f}" if key in values else "" for key in SCORE_COLUMNS.values()),
            )


def _format_table_row(label: str, cells: Iterable[str]) -> str:
    widths = (max(len(header), 6) + 2 for header in SCORE_COLUMNS)
    return f"{label:18}" + "".join(map(str.rjust, cells, widths, strict=True))
