"""The reinforcement learning agents: their environment, networks and PPO training."""
