"""What the reaction models predict: an action, its signed size and the time until it."""

import numpy as np
import pandas as pd

ACTION_NAMES = ("none", "speed", "direct", "level")
"""By action code. The three actions other than `none` are the kinds of reaction."""
QUANTITY_NAMES = ("speed_kt", "turn_deg", "level_ft", "wait_s")
"""The regression targets: the size of each kind of action, and the time until the action."""
QUANTITY_SCALES = (10.0, 10.0, 1000.0, 60.0)
"""Divisors that give the errors of all quantities a similar weight in training."""


def extract_quantities(labels: pd.DataFrame) -> np.ndarray:
    """Return one column per entry of `QUANTITY_NAMES`, with NaN where `labels` has no value."""
    actions, sizes = labels[["action"]].to_numpy(), labels[["action_size"]].to_numpy()
    sizes_by_kind = np.where(actions == np.arange(1, len(ACTION_NAMES)), sizes, np.nan)
    waits_s = np.where(actions > 0, labels[["next_action_s"]], np.nan)
    return np.hstack([sizes_by_kind, waits_s]).astype(np.float32)
