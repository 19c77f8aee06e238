"""The settings that hotspot kernels need, as a tuple that numba accepts."""

from typing import NamedTuple

from warehouse.core.separation import SeparationMinima, build_minima
from warehouse.settings import Settings


class HotspotParameters(NamedTuple):
    """The grid step, level tolerance and separation minima, and then `HotspotsSettings`."""

    step_s: float
    level_snap_ft: float
    minima: SeparationMinima
    neighbour_nm: float
    neighbour_ft: float
    min_flights: float
    min_snapshots: float
    mtca_nm: float
    mtca_s: float
    ltca_nm: float
    ltca_s: float
    rate_held_s: float
    weight_norm: float
    weight_cap: float
    min_area_nm2: float
    edge_mean: float
    edge_spread: float
    top_ft: float
    evolving_fpm: float
    evolving_s: float


def build_hotspot_parameters(settings: Settings) -> HotspotParameters:
    """Collect the parameters from `settings`, as floats so that each kernel compiles once."""
    return HotspotParameters(
        float(settings.tracks.resample_step_s),
        float(settings.tracks.level_snap_ft),
        build_minima(settings.separation),
        **{name: float(value) for name, value in settings.hotspots},
    )
