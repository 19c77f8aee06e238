"""Prints the steps a second of bluesky-gym's SectorCR under random actions, resets included."""

import time

import bluesky_gym
import gymnasium

STEP_COUNT = 1500

bluesky_gym.register_envs()
environment = gymnasium.make("SectorCREnv-v0")
environment.reset(seed=0)
started_s = time.process_time()
for _step in range(STEP_COUNT):
    terminated, truncated = environment.step(environment.action_space.sample())[2:4]
    if terminated or truncated:
        environment.reset()
print(STEP_COUNT / (time.process_time() - started_s))
