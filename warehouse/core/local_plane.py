"""East and north offsets between nearby positions, by equirectangular projection."""

import math

from warehouse.core.geodesy import MEAN_RADIUS_NM, wrap_angle_deg
from warehouse.core.jit import kernel

NM_PER_DEG = math.radians(MEAN_RADIUS_NM)


@kernel
def compute_offset_nm(
    from_latitude_deg: float, from_longitude_deg: float, latitude_deg: float, longitude_deg: float
) -> tuple[float, float]:
    """Return the east and north offsets of a position, projected at the pair's mean latitude."""
    cos_latitude = math.cos(math.radians(from_latitude_deg + latitude_deg) / 2)
    east_nm = wrap_angle_deg(longitude_deg - from_longitude_deg) * cos_latitude * NM_PER_DEG
    return east_nm, (latitude_deg - from_latitude_deg) * NM_PER_DEG
