"""Reads the labelled states that have a neighbour. All other states are in mode C0."""

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ml.common.splits import sample_holdout_groups
from ml.reactions.features import FEATURE_SCHEMAS, StateFeatures, build_state_features
from ml.reactions.targets import ACTION_NAMES, extract_quantities
from warehouse.features.reactions.sightings import (
    Deviations,
    compute_step_changes,
    estimate_deviations,
    sightings_of,
)
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    import ibis

LABEL_COLUMNS = ("action", "action_size", "next_action_s", "last_action_s", "label_source")
SAMPLING_BUCKET_COUNT = 10_000
MAX_DEVIATION_REPORTS = 200_000


@dataclass(frozen=True)
class ReactionDataset:
    """The features and labels of states that have a neighbour."""

    features: StateFeatures
    labels: pd.DataFrame
    """flight_id, state_at and `LABEL_COLUMNS`, with `action` as an index into `ACTION_NAMES`."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> ReactionDataset:
        return ReactionDataset(self.features.take_rows(rows), self.labels.iloc[rows])

    @property
    def actions(self) -> np.ndarray:
        """The action code of each state."""
        return self.labels["action"].to_numpy()

    @property
    def is_reaction(self) -> np.ndarray:
        """True for states in mode C1, and False for those in C2."""
        return self.actions > 0

    @property
    def quantities(self) -> np.ndarray:
        """The regression targets, with one column per entry of `QUANTITY_NAMES`."""
        return extract_quantities(self.labels)


class ReactionSplit(NamedTuple):
    """The flights that fit a model, and those that set its thresholds and calibration."""

    training: ReactionDataset
    validation: ReactionDataset


def split_flights(
    dataset: ReactionDataset, rows: np.ndarray, validation_fraction: float, seed: int
) -> ReactionSplit:
    """Split `rows` of `dataset` by flight, stratified by whether a flight has a reaction."""
    is_validation = sample_holdout_groups(
        dataset.labels["flight_id"].iloc[rows], dataset.is_reaction[rows], validation_fraction, seed
    )
    return ReactionSplit(dataset[rows[~is_validation]], dataset[rows[is_validation]])


def read_training_states(
    workspace: Workspace, setting: str, max_state_count: int, seed: int
) -> tuple[ReactionDataset, int]:
    """Return whole flights with up to about `max_state_count` states, and their C0 state count."""
    with workspace.open_tables() as open_table:
        states = open_table("features.reaction_states")
        state_count = states.filter(_has_neighbour(states, setting)).count().execute()
        if (fraction := max_state_count / max(state_count, 1)) < 1:
            bucket = (states.flight_id + str(seed)).hash().abs() % SAMPLING_BUCKET_COUNT
            states = states.filter(bucket < fraction * SAMPLING_BUCKET_COUNT)
        return _read_dataset(states, setting)


def read_unscored_states(
    workspace: Workspace, setting: str, day: date, model_run_id: int
) -> tuple[ReactionDataset, int]:
    """Return the states of `day` that `model_run_id` has not scored, and their C0 state count."""
    with workspace.open_tables() as open_table:
        states = open_table("features.reaction_states")
        predictions = open_table("results.reaction_predictions")
        predictions = predictions.filter(
            predictions.setting == setting,
            predictions.model_run_id.fill_null(predictions.run_id) == model_run_id,
        )
        states = states.filter(states.day == day).anti_join(predictions, ["flight_id", "state_at"])
        unscored_flight_ids = states.filter(_has_neighbour(states, setting)).flight_id
        return _read_dataset(states.filter(states.flight_id.isin(unscored_flight_ids)), setting)


def read_deviations(workspace: Workspace, day: date) -> Deviations:
    """Estimate the deviations from the course and speed changes in the en-route tracks of `day`."""
    floor_ft = workspace.settings.separation.floor_ft
    with workspace.open_tables() as open_table:
        points = open_table("marts.track_points")
        reports = (
            points.filter(points.day == day, points.altitude_ft >= floor_ft)
            .select("flight_id", "recorded_at", "track_deg", "groundspeed_kt")
            .drop_null()
            .order_by("flight_id", "recorded_at")
            .limit(MAX_DEVIATION_REPORTS)
            .execute()
        )
    sightings = sightings_of(
        flight=pd.factorize(reports.pop("flight_id"))[0],
        at_s=reports.pop("recorded_at").to_numpy("datetime64[ms]").astype(float) / 1000,
        **reports,
    )
    _, course_changes_deg, speed_changes_kt = compute_step_changes(sightings)
    bin_count = workspace.settings.neighbours.bin_count
    return estimate_deviations(course_changes_deg, speed_changes_kt, bin_count)


def _has_neighbour(states: ibis.Table, setting: str) -> ibis.ir.BooleanColumn:
    return states[f"{FEATURE_SCHEMAS[setting].column_prefix}mode"] != "C0"


def _read_dataset(states: ibis.Table, setting: str) -> tuple[ReactionDataset, int]:
    """Return the `states` that have a neighbour, and the number that have none."""
    schema, has_neighbour = FEATURE_SCHEMAS[setting], _has_neighbour(states, setting)
    label_columns = ["flight_id", "state_at", *LABEL_COLUMNS]
    feature_columns = [*schema.ownship_names, f"{schema.column_prefix}neighbours"]
    rows = states.filter(has_neighbour).select(*label_columns, *feature_columns).to_pyarrow()
    labels = rows.select(label_columns).to_pandas()
    labels["action"] = pd.Categorical(labels["action"], ACTION_NAMES).codes
    flight_indices = pd.factorize(labels["flight_id"], sort=True)[0]
    at_s = labels["state_at"].to_numpy("datetime64[s]").astype(float)
    features, order = build_state_features(rows, flight_indices, at_s, schema)
    c0_state_count = int(states.filter(~has_neighbour).count().execute())
    return ReactionDataset(features, labels.iloc[order]), c0_state_count
