"""The Gymnasium environment and the agents, on synthetic traffic."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pytest import approx
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from ml.resolution.evaluation import (
    aggregate_by_scenario,
    generate_agent_attempts,
    tabulate_attempts,
)
from ml.resolution.rl import training
from ml.resolution.rl.episode import ACTION_SHAPE, compute_action_masks
from ml.resolution.rl.networks import NETWORK_CLASSES
from ml.resolution.rl.training import AgentTrainingConfig, train_agent
from tests.support.resolution import make_cases, make_random_baseline, make_three_flight_baseline
from warehouse.errors import SectorwiseError


@pytest.fixture(scope="module")
def cases():
    return make_random_cases(range(8))


def make_random_cases(seeds):
    """Return the cases of one random baseline for each of `seeds`."""
    return [case for seed in seeds for case in make_cases(make_random_baseline(seed))]


def make_environment(cases, **options):
    """Create the registered environment on `cases`."""
    return gymnasium.make("ml.resolution:HotspotResolution-v0", cases=cases, **options)


def record_rollout(cases, seed):
    """Return the observations and rewards of 40 random steps, while another environment runs."""
    environment, other_environment = make_environment(cases), make_environment(cases)
    environment.action_space.seed(0)
    values = [environment.reset(seed=seed)[0]]
    for _ in range(40):
        action = environment.action_space.sample()
        observation, reward, terminated, truncated, _ = environment.step(action)
        values += [observation, [reward]]
        if terminated or truncated:
            environment.reset()
        other_environment.reset()
        other_environment.step(other_environment.action_space.sample())
    return np.concatenate(values).tolist()


def compute_first_try_failure_rate(cases, network):
    """Return the share of `cases` on which the first episode of `network` fails."""
    attempts, _ = tabulate_attempts(generate_agent_attempts(cases, "player", network, seed=0))
    return 1 - aggregate_by_scenario(attempts)["first_try"].mean()


def test_environment_passes_gymnasium_and_sb3_checkers(cases):
    environment = make_environment(cases).unwrapped
    assert environment.observation_space.shape == (352,)
    check_env(environment, skip_render_check=True)
    check_sb3_env(environment)


@pytest.mark.parametrize("option", ["agent", "split"])
def test_environment_rejects_unknown_option_value(cases, option):
    with pytest.raises(SectorwiseError, match=f"{option} must be .* not 'heading'"):
        make_environment(cases, **{option: "heading"})


def test_seeded_rollout_is_independent_of_other_environments(cases):
    assert record_rollout(cases, 3) == record_rollout(cases, 3) != record_rollout(cases, 4)


@pytest.mark.parametrize("agent", ["multi", "speed"])
def test_action_mask_matches_actions_that_issue_a_clearance(cases, agent):
    environment = make_environment(cases, agent=agent).unwrapped
    for action in np.ndindex(ACTION_SHAPE):
        environment.reset(seed=1)
        expected_count = environment.valid_actions()[action] and action[1] > 0
        *_, info = environment.step(np.array(action))
        assert info["clearance_count"] == expected_count


def test_wait_action_costs_complexity_until_hotspot_starts():
    environment = make_environment(make_cases(make_three_flight_baseline()))
    environment.reset(seed=0)
    rewards, terminated = [], False
    while not terminated:
        _, reward, terminated, _, info = environment.step(np.zeros(3, int))
        rewards.append(reward)
    assert rewards == approx([-0.75 / 6] * len(rewards))
    assert 16 <= len(rewards) <= 19 and not info["is_success"]


@pytest.mark.parametrize("design", NETWORK_CLASSES)
def test_action_probabilities_sum_to_one_over_valid_actions(cases, design):
    observations = np.stack([make_environment(cases).reset(seed=seed)[0] for seed in range(5)])
    log_probabilities, _, _ = NETWORK_CLASSES[design]("level")(torch.from_numpy(observations))
    probabilities = log_probabilities.exp().detach().numpy()
    assert probabilities.sum(axis=1) == approx(1, abs=1e-5)
    assert ((probabilities > 0) == compute_action_masks(observations, "level").reshape(5, -1)).all()


def test_trained_agent_outperforms_random_actions_on_held_out_cases(cases, tmp_path):
    agent = train_agent(cases, AgentTrainingConfig("multi", "attention", 6000, 0), tmp_path)
    test_cases = make_random_cases(range(20, 26))
    random_failure_rate = compute_first_try_failure_rate(test_cases, None)
    assert compute_first_try_failure_rate(test_cases, agent.network) < 0.7 * random_failure_rate


@pytest.mark.parametrize("design", NETWORK_CLASSES)
def test_training_is_reproducible_and_resumes_from_checkpoint(cases, tmp_path, monkeypatch, design):
    config = AgentTrainingConfig("multi", design, 1024, 0)
    uninterrupted = train_agent(cases, config, tmp_path / "uninterrupted")

    def interrupt_after_first_update(callback):
        if callback.num_timesteps:
            callback.save_checkpoint()
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            training._CheckpointCallback, "_on_rollout_start", interrupt_after_first_update
        )
        train_agent(cases, config, tmp_path / "interrupted")
    resumed = train_agent(cases, config._replace(seed=9), tmp_path / "interrupted")
    assert resumed.curve[0] == uninterrupted.curve[0]
    assert [point["step_count"] for point in resumed.curve] == [512, 1024]
