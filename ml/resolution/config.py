"""The resolution settings in the form that kernels and episodes take, for either preset."""

import math
from typing import Any, NamedTuple

from warehouse.core.candidates import CandidateLimits
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.parameters import build_hotspot_parameters
from warehouse.settings import Settings
from warehouse.settings.resolution import ResolutionSettings

PAPER_LIMITS: dict[str, Any] = {
    "uses_paper_rules": True,
    "min_level_ft": 32_000.0,
    "max_level_ft": 39_000.0,
    "min_mach": 0.70,
    "max_mach": 0.82,
    "mach_step": 0.01,
}


class CostWeights(NamedTuple):
    """The weights of the six costs whose mean is the negative reward."""

    hotspot: float
    new_hotspots: float
    new_conflicts: float
    aircraft: float
    fuel: float
    deviation: float


PAPER_WEIGHTS = CostWeights(1, 0.1, 0.1, 0.01, 0.01, 0.15)
DEFAULT_WEIGHTS = CostWeights(1, 0.6, 6, 0.5, 0.05, 0.15)


class ResolutionConfig(NamedTuple):
    """The settings section, and the values that are derived from it and from other sections."""

    settings: ResolutionSettings
    limits: CandidateLimits
    weights: CostWeights
    notice_steps: int
    """The first step at which a clearance may be issued."""
    match_window_steps: int
    """A hotspot that shifts by at most this many steps counts as the same hotspot."""


def build_resolution_config(settings: Settings) -> ResolutionConfig:
    """Derive the limits, weights and step counts of the preset in `settings.resolution`."""
    section, parameters = settings.resolution, build_hotspot_parameters(settings)
    floor_ft, step_s = float(parameters.minima.floor_ft), parameters.step_s
    limits = CandidateLimits(
        step_s=step_s,
        uses_paper_rules=False,
        floor_ft=floor_ft,
        # A level just above the floor would evade hotspot detection and resolve nothing.
        min_level_ft=floor_ft + 1000,
        max_level_ft=float(section.highest_level_ft),
        min_mach=0.0,
        max_mach=1.0,
        mach_step=float(section.mach_step),
        level_rate_fpm=float(section.level_rate_fpm),
        release_after_steps=math.ceil(section.release_after_s / step_s),
    )
    is_paper = section.preset == "paper"
    return ResolutionConfig(
        settings=section,
        limits=limits._replace(**PAPER_LIMITS) if is_paper else limits,
        weights=PAPER_WEIGHTS if is_paper else DEFAULT_WEIGHTS,
        notice_steps=math.ceil(section.notice_s / step_s),
        match_window_steps=int(settings.forecast.match_within_min * S_PER_MIN / step_s),
    )
