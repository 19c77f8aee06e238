"""The settings of the neighbour search, as a tuple that can be passed to kernels."""

from typing import NamedTuple

from warehouse.core.separation import SeparationMinima, build_minima
from warehouse.settings import Settings


class NeighbourRules(NamedTuple):
    """The minima, `tracks.level_rate_fpm`, and the same-named fields of `NeighboursSettings`."""

    minima: SeparationMinima
    level_rate_fpm: float
    crossing_s: float
    closest_nm: float
    closest_s: float
    parallel_deg: float
    climb_s: float
    route_s: float
    resolution_nm: float


def rules_of(settings: Settings) -> NeighbourRules:
    """Extract the `NeighbourRules` from `settings`. The name is part of the documented API."""
    return NeighbourRules(
        build_minima(settings.separation),
        float(settings.tracks.level_rate_fpm),
        *(float(getattr(settings.neighbours, name)) for name in NeighbourRules._fields[2:]),
    )
