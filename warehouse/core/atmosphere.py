"""The International Standard Atmosphere (ISA), and tables indexed by pressure altitude."""

import numpy as np

from warehouse.core.jit import Floats, kernel
from warehouse.core.units import M_PER_FT, MPS_PER_KT

GRAVITY_MPS2 = 9.80665
GAS_CONSTANT = 287.05287
HEAT_RATIO = 1.4
SEA_LEVEL_K = 288.15
SEA_LEVEL_PA = 101_325.0
LAPSE_K_PER_M = 0.0065
TROPOPAUSE_M = 11_000.0

LAYER_FT = 1000.0
ALTITUDES_FT = np.arange(0, 56_000, LAYER_FT, dtype=np.float64)
"""The altitude grid of every by-altitude table. Interpolation is much faster than `pow`."""


@kernel
def compute_isa_temperature_k(altitude_ft: float) -> float:
    """Return the ISA temperature at the pressure altitude `altitude_ft`."""
    return SEA_LEVEL_K - LAPSE_K_PER_M * min(altitude_ft * M_PER_FT, TROPOPAUSE_M)


@kernel
def compute_sound_speed_kt(temperature_k: float) -> float:
    """Return the speed of sound in dry air at `temperature_k`."""
    return np.sqrt(HEAT_RATIO * GAS_CONSTANT * temperature_k) / MPS_PER_KT


def compute_isa_pressure_pa(altitude_ft: Floats) -> Floats:
    """Return the ISA static pressure at each pressure altitude in `altitude_ft`."""
    height_m = altitude_ft * M_PER_FT
    temperature_k = SEA_LEVEL_K - LAPSE_K_PER_M * np.minimum(height_m, TROPOPAUSE_M)
    exponent = GRAVITY_MPS2 / (LAPSE_K_PER_M * GAS_CONSTANT)
    above_tropopause_m = np.maximum(height_m - TROPOPAUSE_M, 0)
    isothermal_factor = np.exp(-GRAVITY_MPS2 * above_tropopause_m / (GAS_CONSTANT * temperature_k))
    return SEA_LEVEL_PA * (temperature_k / SEA_LEVEL_K) ** exponent * isothermal_factor


def convert_cas_to_mach(airspeed_kt: Floats | float, altitude_ft: Floats) -> Floats:
    """Convert the calibrated `airspeed_kt` to Mach, assuming subsonic compressible flow."""
    sea_level_mach = airspeed_kt * MPS_PER_KT / np.sqrt(HEAT_RATIO * GAS_CONSTANT * SEA_LEVEL_K)
    impact_pressure_pa = SEA_LEVEL_PA * ((1 + 0.2 * sea_level_mach**2) ** 3.5 - 1)
    return np.sqrt(
        5 * ((impact_pressure_pa / compute_isa_pressure_pa(altitude_ft) + 1) ** (2 / 7) - 1)
    )


PRESSURES_PA = compute_isa_pressure_pa(ALTITUDES_FT)


@kernel
def interpolate_at_index(table: Floats, fractional_index: float) -> float:
    """Interpolate `table` linearly at `fractional_index`, clamped to its range. NaN counts as 0."""
    fractional_index = min(fractional_index, len(table) - 1.000001) if fractional_index > 0 else 0.0
    index = int(fractional_index)
    return table[index] + (fractional_index - index) * (table[index + 1] - table[index])


@kernel
def interpolate_at_altitude(table: Floats, altitude_ft: float) -> float:
    """Interpolate `table`, which has one entry per element of `ALTITUDES_FT`, at `altitude_ft`."""
    return interpolate_at_index(table, altitude_ft * (1 / LAYER_FT))
