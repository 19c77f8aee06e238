"""The metrics of a plan. The `model` of each metric is a planning stage."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ml.planning.losses import AFTER_STAGE, BEFORE_STAGE, is_pair_in
from ml.planning.replay import ReplayLosses
from warehouse.store.runs import Metric


def compute_loss_metrics(losses: pd.DataFrame, stages: Sequence[str]) -> Iterator[Metric]:
    """Yield each stage's count of `losses` and net fraction removed, overall and in sectors."""
    for subgroup, rows in ((None, losses), ("in sectors", losses.dropna(subset="sector_id"))):
        counts = rows["stage"].value_counts().reindex(stages, fill_value=0)
        for stage, count in counts.items():
            yield Metric(stage, "losses", "count", count, subgroup=subgroup)
            if stage != BEFORE_STAGE and counts[BEFORE_STAGE]:
                removed_fraction = 1 - count / counts[BEFORE_STAGE]
                yield Metric(stage, "losses", "removed_share", removed_fraction, subgroup=subgroup)


def compute_cost_metrics(flights: pd.DataFrame) -> Iterator[Metric]:
    """Yield the added time, added fuel and action counts of `flights`.

    A gross fraction sums only the increases, and ignores what other flights save.
    """
    baseline_s = (flights["duration_s"] - flights["added_s"]).sum()
    baseline_kg = (flights["fuel_kg"] - flights["added_fuel_kg"]).sum()
    for target, changes, baseline_total in (
        ("flight time", flights["added_s"], baseline_s),
        ("time with delays", flights["added_s"] + flights["delay_s"], baseline_s),
        ("fuel", flights["added_fuel_kg"], baseline_kg),
    ):
        increases = changes.clip(lower=0)
        yield Metric(AFTER_STAGE, target, "added_share", changes.sum() / baseline_total)
        yield Metric(AFTER_STAGE, target, "gross_added_share", increases.sum() / baseline_total)
    action_counts = flights["action_count"]
    yield Metric(AFTER_STAGE, "actions", "count", action_counts.sum())
    yield Metric(AFTER_STAGE, "actions", "flight_count", (action_counts > 0).sum())
    yield Metric(AFTER_STAGE, "actions", "most_per_flight", action_counts.max())


def compute_replay_metrics(
    replays: Sequence[ReplayLosses], baseline_losses: pd.DataFrame
) -> Iterator[Metric]:
    """Yield the mean loss counts of `replays`, or nothing if there are none.

    A loss counts as returned if its two flights have one in `baseline_losses`.
    """
    if not replays:
        return
    counts = [
        (len(unplanned), len(planned), is_pair_in(planned, baseline_losses).sum())
        for unplanned, planned in replays
    ]
    unplanned_count, planned_count, returned_count = np.mean(counts, axis=0)
    yield Metric(BEFORE_STAGE, "replayed losses", "count", unplanned_count)
    yield Metric(AFTER_STAGE, "replayed losses", "count", planned_count)
    yield Metric(AFTER_STAGE, "replayed losses", "returned_count", returned_count)
