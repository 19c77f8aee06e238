"""Plans conflict-free trajectories for a day."""
