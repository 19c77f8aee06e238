"""Converts the models' outputs to rows of `results.action_predictions`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ml.actions.commands import format_command
from ml.actions.dataset import VISIT_KEY
from ml.actions.directs import find_direct_waypoints
from ml.actions.targets import ACTION_NAMES, DURATION_TARGET, SIZE_COLUMNS, ActionTarget


def build_prediction_rows(
    visits: pd.DataFrame, outputs: Mapping[ActionTarget, np.ndarray], waypoints: pd.DataFrame
) -> pd.DataFrame:
    """Return each visit's most probable actions, with their probabilities, sizes and command."""
    rows = visits[VISIT_KEY].assign(duration_s=outputs[DURATION_TARGET])
    for name in ACTION_NAMES:
        probabilities = outputs[ActionTarget(name, "class")]
        rows[f"{name}_action"] = probabilities.argmax(axis=1) - 1
        rows[f"{name}_probability"] = probabilities.max(axis=1)
        rows[SIZE_COLUMNS[name]] = outputs[ActionTarget(name, "size")]
    entries = visits[["entry_altitude_ft", "entry_track_deg"]].itertuples()
    directs = find_direct_waypoints(visits, rows["course_change_deg"].to_numpy(), waypoints)
    return rows.assign(
        command=list(map(format_command, entries, rows.itertuples(), directs, strict=True))
    )
