"""The models on a toy task: a cue triggers the reaction, and a feature sets its kind and size."""

import json

import numpy as np
import pandas as pd
import pytest

from ml.reactions.controller import fit_controller, read_controller, write_controller
from ml.reactions.dataset import ReactionDataset, split_flights
from ml.reactions.evaluation import cross_validate_models
from ml.reactions.features import FEATURE_SCHEMAS, StateFeatures
from ml.reactions.neural.sampling import SequenceWindowSampler
from ml.reactions.pair_features import compute_pair_features
from ml.reactions.trees import ReactionTrees
from warehouse.settings.reactions import ReactionsSettings

SEQUENCE_LENGTH = 4
SETTINGS = ReactionsSettings(training_steps=250, trees=30)
MINIMAL_SETTINGS = ReactionsSettings(training_steps=3, trees=2)


class PartialFeatures(StateFeatures):
    """Features with few columns, which keeps the networks fast. Absent columns are NaN."""

    def take_rows(self, rows):
        return PartialFeatures(*super().take_rows(rows))

    def get_column(self, name):
        assert name in FEATURE_SCHEMAS["sector-ignorant"].column_names
        if name in self.column_names:
            return super().get_column(name)
        return np.full(len(self.matrix), np.nan)


def make_toy_dataset(flight_count, seed, lag_steps=0):
    """Return one sequence per flight, with a reaction `lag_steps` after each cue."""
    rng, row_count = np.random.default_rng(seed), flight_count * SEQUENCE_LENGTH
    has_cue, kinds = rng.random(row_count) < 0.25, rng.integers(1, 4, row_count)
    flight_ids, steps = np.divmod(np.arange(row_count), SEQUENCE_LENGTH)
    is_reaction = np.roll(has_cue, lag_steps) & (steps >= lag_steps)
    matrix = np.column_stack([has_cue, kinds, rng.random(row_count), np.full(row_count, np.nan)])
    labels = {
        "flight_id": flight_ids,
        "action": kinds * is_reaction,
        "action_size": np.array([-12.0, 20.0, -2000.0])[kinds - 1],
        "next_action_s": 100.0,
    }
    column_names = ["cue", "altitude_ft", "noise", "unknown"]
    features = PartialFeatures(matrix.astype(np.float32), column_names, steps == 0)
    return ReactionDataset(features, pd.DataFrame(labels))


def make_speed_gain_dataset(seed):
    """Return a dataset whose kind is speed where two columns differ by 0.01 NM, and that mask."""
    dataset, rng = make_toy_dataset(1000, seed), np.random.default_rng(seed)
    route_nm, is_speed = rng.uniform(0, 8, len(dataset)), rng.random(len(dataset)) < 0.3
    features = PartialFeatures(
        np.column_stack([route_nm, route_nm + 0.01 * is_speed]),
        ["neighbour1_route_nm", "neighbour1_best_speed_nm"],
        dataset.features.is_sequence_start,
    )
    labels = dataset.labels.assign(action=dataset.is_reaction * np.where(is_speed, 1, 2))
    return ReactionDataset(features, labels), is_speed


def fit_toy_controller(model_name, dataset, settings=SETTINGS, seed=0):
    split = split_flights(dataset, np.arange(len(dataset)), 0.2, seed)
    return fit_controller("sector-ignorant", model_name, split, settings, seed)


def predict_toy_reactions(controller, dataset):
    return controller.decide_reactions(controller.model.predict_scores(dataset.features))


@pytest.mark.parametrize(("model_name", "lag_steps"), [("vae", 1), ("xgboost", 0)])
def test_model_learns_mode_kind_and_size(model_name, lag_steps):
    controller = fit_toy_controller(model_name, make_toy_dataset(1000, 0, lag_steps))
    dataset = make_toy_dataset(200, 1, lag_steps)
    reactions, is_reaction = predict_toy_reactions(controller, dataset), dataset.is_reaction
    assert (reactions.action == dataset.actions).mean() > 0.97
    assert reactions.probability.mean() == pytest.approx(is_reaction.mean(), abs=0.03)
    size_ratios = reactions.size[is_reaction] / dataset.labels["action_size"][is_reaction]
    assert np.median(np.abs(size_ratios - 1)) < 0.15


@pytest.mark.parametrize("model_name", ["vae", "encoder", "xgboost"])
def test_controller_is_reproducible_from_seed_and_from_files(model_name, tmp_path):
    dataset = make_toy_dataset(100, seed=0)
    original, same_seed, other_seed = (
        fit_toy_controller(model_name, dataset, MINIMAL_SETTINGS, seed) for seed in (3, 3, 4)
    )
    write_controller(original, tmp_path)
    expected = predict_toy_reactions(original, dataset)
    for controller in (same_seed, read_controller(tmp_path, original.setting)):
        np.testing.assert_equal(predict_toy_reactions(controller, dataset), expected)
    assert (predict_toy_reactions(other_seed, dataset).probability != expected.probability).any()


def test_format_1_controller_file_round_trips(tmp_path):
    document = {
        "model": "route_distance",
        "thresholds": {"balanced": -7.0, "all": -4.0},
        "calibration": [0.5, 1.0],
        "kind_shares": [0.1, 0.2, 0.7],
        "usual_quantities": [-10.0, 15.0, 2000.0, 120.0],
        "merit": 0.3,
        "deviations": [[0.0, 1.0], [0.0, -2.0]],
    }
    path = tmp_path / "sector-ignorant.json"
    path.write_text(json.dumps(document))
    controller = read_controller(tmp_path, "sector-ignorant")
    assert controller.parameters.kind_frequencies == [0.1, 0.2, 0.7]
    path.unlink()
    write_controller(controller, tmp_path)
    assert json.loads(path.read_text()) == document


def test_vae_scores_do_not_depend_on_later_states():
    dataset = make_toy_dataset(100, seed=0)
    model, features = fit_toy_controller("vae", dataset, MINIMAL_SETTINGS).model, dataset.features
    is_late = np.arange(len(dataset)) % SEQUENCE_LENGTH >= 2
    perturbed_features = features._replace(matrix=features.matrix + np.float32(is_late[:, None]))
    scores = model.predict_scores(features).mode_scores
    perturbed_scores = model.predict_scores(perturbed_features).mode_scores
    assert (scores[~is_late] == perturbed_scores[~is_late]).all()
    assert (scores[is_late] != perturbed_scores[is_late]).any()


def test_sampled_windows_stay_in_one_sequence_and_balance_modes():
    dataset = make_toy_dataset(2000, seed=0)
    sampler, mode_weights = SequenceWindowSampler(dataset, np.random.default_rng(0)), np.zeros(2)
    for _ in range(50):
        for start_row, length in zip(*sampler.sample_batch(), strict=True):
            rows = np.arange(start_row, start_row + length)
            assert rows[0] // SEQUENCE_LENGTH == rows[-1] // SEQUENCE_LENGTH
            mode_weights += np.bincount(dataset.is_reaction[rows], sampler.loss_weights[rows], 2)
    assert mode_weights[0] == pytest.approx(mode_weights[1], rel=0.1)


def test_cross_validation_does_not_leak_test_fold_labels():
    dataset = make_toy_dataset(200, seed=0)
    folds = dataset.labels["flight_id"].to_numpy() % 2

    def predict_probabilities(actions):
        relabelled = ReactionDataset(dataset.features, dataset.labels.assign(action=actions))
        predictions, _ = cross_validate_models(
            relabelled, folds, "sector-ignorant", MINIMAL_SETTINGS, 0, ["xgboost"]
        )
        return predictions["xgboost"].reactions.probability

    original = predict_probabilities(dataset.actions)
    inverted = predict_probabilities(np.where(folds == 1, ~dataset.is_reaction, dataset.actions))
    assert (original[folds == 1] == inverted[folds == 1]).all()
    assert np.corrcoef(original[folds == 0], inverted[folds == 0])[0, 1] < -0.5


def test_pair_features_of_overtaking_match_hand_calculation():
    # The ownship is 12 NM behind and 40 kt faster, so it is 2 NM behind after 15 min.
    intruder = {"distance_nm": 12, "groundspeed_kt": 440, "crossing_cos": 1, "route_s": 900}
    intruder |= {"route_nm": 2, "slower_nm": 6.8, "faster_nm": 0, "best_speed_nm": 6.8}
    state = {f"neighbour1_{name}": value for name, value in intruder.items()}
    state |= {"groundspeed_kt": 480, "since_level_s": 700, "since_course_s": 90}
    features = PartialFeatures(np.array([list(state.values())]), list(state), np.ones(1, bool))
    expected = {
        "closing_kt": 40,
        "relative_velocity_kt": 40,
        "speed_gain_nm": 4.8,
        "faster_gain_nm": -2,
        "speed_trials_needed": 1.25,
        "since_clearance_s": 90,
    }
    pair_features = compute_pair_features(features)
    assert {name: pair_features[name][0] for name in expected} == pytest.approx(expected)


def test_trees_learn_kind_from_small_column_difference():
    model = ReactionTrees.fit(make_speed_gain_dataset(0)[0], SETTINGS, 0)
    dataset, is_speed = make_speed_gain_dataset(1)
    kind_probabilities = model.predict_scores(dataset.features).kind_probabilities
    assert ((kind_probabilities.argmax(axis=1) == 0) == is_speed).mean() > 0.9
