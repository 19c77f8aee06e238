"""Clearances that resolve forecast hotspots: agents propose, a search improves, a replay checks."""

import gymnasium

gymnasium.register("HotspotResolution-v0", "ml.resolution.rl.environment:HotspotResolutionEnv")
