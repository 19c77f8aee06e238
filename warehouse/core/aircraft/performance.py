"""The performance model of an aircraft type: speed schedules, rates, drag and fuel flow."""

from typing import Any

import numpy as np

from warehouse.core.atmosphere import (
    ALTITUDES_FT,
    GRAVITY_MPS2,
    HEAT_RATIO,
    LAYER_FT,
    PRESSURES_PA,
    compute_isa_temperature_k,
    compute_sound_speed_kt,
    interpolate_at_altitude,
    interpolate_at_index,
)
from warehouse.core.jit import kernel
from warehouse.core.units import S_PER_MIN

Record = Any
"""One element of a structured array. Kernels read and write its fields as attributes."""
Records = Any
"""A structured array."""

THRUST_FRACTIONS = np.linspace(0, 1.2, 121)
"""The fractions of maximum thrust at which the `fuel_flow_kg_s` field is tabulated."""
_BY_ALTITUDE = (np.float64, len(ALTITUDES_FT))

AIRCRAFT = np.dtype(
    [
        ("designator", "U16"),
        ("category", np.int64),  # 1 (lightest) to 7
        ("is_jet", np.float64),
        ("empty_mass_kg", np.float64),
        ("max_mass_kg", np.float64),
        ("typical_mass_kg", np.float64),
        ("ceiling_ft", np.float64),
        ("cruise_mach", np.float64),
        ("max_mach", np.float64),
        ("wing_area_m2", np.float64),
        ("parasitic_drag", np.float64),
        ("induced_drag", np.float64),
        ("max_thrust_n", np.float64),
        ("fuel_flow_kg_s", np.float64, len(THRUST_FRACTIONS)),
        ("outbound_mach", *_BY_ALTITUDE),  # the schedule for climb and cruise
        ("inbound_mach", *_BY_ALTITUDE),  # the schedule for descent and approach
        ("fastest_mach", *_BY_ALTITUDE),
        ("slowest_mach", *_BY_ALTITUDE),
        ("climb_fpm", *_BY_ALTITUDE),
        ("descent_fpm", *_BY_ALTITUDE),  # positive
        ("descent_nm", *_BY_ALTITUDE),  # still-air distance from that altitude to sea level
    ],
    align=True,
)


def fill_descent_distances(aircraft: Record) -> None:
    """Fill `aircraft["descent_nm"]` by integrating the descent speeds and rates over altitude."""
    sound_speeds_kt = np.array(
        [compute_sound_speed_kt(compute_isa_temperature_k(ft)) for ft in ALTITUDES_FT]
    )
    nm_per_ft = aircraft["inbound_mach"] * sound_speeds_kt / S_PER_MIN / aircraft["descent_fpm"]
    aircraft["descent_nm"][1:] = np.cumsum((nm_per_ft[1:] + nm_per_ft[:-1]) / 2 * LAYER_FT)


@kernel
def compute_fuel_flow_kg_s(
    aircraft: Record,
    mass_kg: float,
    mach: float,
    altitude_ft: float,
    specific_excess_thrust_mps2: float,
) -> float:
    """Return the fuel flow in clean configuration.

    `specific_excess_thrust_mps2` is the thrust per unit mass that climb and acceleration require in
    addition to drag.
    """
    dynamic_pressure_pa = (
        HEAT_RATIO / 2 * interpolate_at_altitude(PRESSURES_PA, altitude_ft) * mach * mach
    )
    dynamic_force_n = max(dynamic_pressure_pa * aircraft.wing_area_m2, 1.0)
    weight_n = mass_kg * GRAVITY_MPS2
    drag_n = (
        dynamic_force_n * aircraft.parasitic_drag
        + aircraft.induced_drag * weight_n**2 / dynamic_force_n
    )
    thrust_fraction = (drag_n + mass_kg * specific_excess_thrust_mps2) / aircraft.max_thrust_n
    return interpolate_at_index(
        aircraft.fuel_flow_kg_s, thrust_fraction * (1 / THRUST_FRACTIONS[1])
    )
