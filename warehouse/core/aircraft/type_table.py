"""The table of aircraft types, derived from OpenAP and cached on disk."""

import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import (
    AIRCRAFT,
    THRUST_FRACTIONS,
    Record,
    Records,
    fill_descent_distances,
)
from warehouse.core.array_cache import load_cached_arrays
from warehouse.core.atmosphere import ALTITUDES_FT, convert_cas_to_mach, interpolate_at_altitude
from warehouse.core.units import M_PER_FT, MPS_PER_FPM, MPS_PER_KT
from warehouse.source_graph import find_source_closure

CATEGORY_COUNT = 7
SPEED_LIMIT_BELOW_FL100_KT = 250
CEILING_CLIMB_FPM = 500
TYPICAL_LOAD_FRACTION = 0.65
"""The typical payload and fuel, as a fraction of maximum minus empty mass."""


class PropellerClass(NamedTuple):
    """Assumed, rounded performance parameters for a class of aircraft that OpenAP lacks."""

    max_mass_kg: float
    wing_area_m2: float
    ceiling_ft: float
    calibrated_kt: float
    cruise_mach: float
    approach_kt: float
    climb_fpm: float
    cruise_fuel_kg_h: float


PROPELLER_CLASSES = {
    "PISTON": PropellerClass(1_200, 16, 14_000, 110, 0.19, 70, 700, 26),
    "LIGHT_TURBOPROP": PropellerClass(5_500, 28, 30_000, 185, 0.44, 100, 1_900, 230),
    "TURBOPROP": PropellerClass(22_000, 60, 25_000, 205, 0.45, 115, 1_500, 680),
    "FAST_TURBOPROP": PropellerClass(29_000, 63, 27_000, 240, 0.57, 125, 2_200, 1_000),
}


@cache
def load_aircraft_types() -> Records:
    """Return an `AIRCRAFT` record for each OpenAP type and each of `PROPELLER_CLASSES`.

    The array is shared between callers and must not be modified.
    """
    sources = find_source_closure(Path(__file__))
    return load_cached_arrays(lambda: [_derive_types()], "openap", sources)[0].astype(AIRCRAFT)


def _derive_types() -> Records:
    """Build the type table from OpenAP's models and `PROPELLER_CLASSES`."""
    with warnings.catch_warnings(record=True):  # OpenAP warns whenever it substitutes a drag polar
        from openap import prop

        jet_designators = [designator.upper() for designator in prop.available_aircraft()]
        types = np.zeros(len(jet_designators) + len(PROPELLER_CLASSES), AIRCRAFT)
        types["designator"] = [*jet_designators, *PROPELLER_CLASSES]
        for aircraft in types:
            designator = str(aircraft["designator"])
            if designator in PROPELLER_CLASSES:
                _fill_propeller_model(aircraft, PROPELLER_CLASSES[designator])
            else:
                _fill_jet_model(aircraft, designator)
            fill_descent_distances(aircraft)
    useful_load_kg = types["max_mass_kg"] - types["empty_mass_kg"]
    types["typical_mass_kg"] = types["empty_mass_kg"] + TYPICAL_LOAD_FRACTION * useful_load_kg
    types["category"] = assign_categories(types)
    return types


def _fill_jet_model(aircraft: Record, designator: str) -> None:
    """Fill the `aircraft` record from OpenAP's model of `designator`."""
    from openap import FuelFlow

    model = FuelFlow(designator, use_synonym=True)
    properties, polar = model.aircraft, model.drag.polar["clean"]
    aircraft["is_jet"] = 1
    aircraft["empty_mass_kg"], aircraft["max_mass_kg"] = properties["oew"], properties["mtow"]
    aircraft["ceiling_ft"] = round(properties["ceiling"] / M_PER_FT, -3)
    aircraft["cruise_mach"], aircraft["max_mach"] = properties["cruise"]["mach"], properties["mmo"]
    aircraft["wing_area_m2"] = properties["wing"]["area"]
    aircraft["parasitic_drag"], aircraft["induced_drag"] = polar["cd0"], polar["k"]
    aircraft["max_thrust_n"] = model.engine["max_thrust"] * properties["engine"]["number"]
    aircraft["fuel_flow_kg_s"] = model.at_thrust(THRUST_FRACTIONS * aircraft["max_thrust_n"])

    def get_default(name: str) -> float:
        """Return the magnitude of the default value of a WRAP kinematic parameter."""
        return abs(getattr(model.wrap, name)()["default"])

    climb_kt, descent_kt = (
        get_default(f"{phase}_const_vcas") / MPS_PER_KT for phase in ("climb", "descent")
    )
    _fill_speed_schedules(aircraft, get_default("finalapp_vcas") / MPS_PER_KT, climb_kt, descent_kt)
    _fill_speed_envelope(aircraft, 0.75 * climb_kt, properties["vmo"] or 1.15 * climb_kt)

    # OpenAP gives the mean rate of each climb or descent stage; assign it to the stage's midpoint.
    for phase, low_stage in (("climb", "pre_concas"), ("descent", "post_concas")):
        low_ft, high_ft, top_ft = (
            get_default(name) * 1000 / M_PER_FT
            for name in (f"{phase}_cross_alt_concas", f"{phase}_cross_alt_conmach", "cruise_alt")
        )
        stage_altitudes_ft = [0, low_ft / 2, (low_ft + high_ft) / 2, (high_ft + top_ft) / 2]
        names = ["initclimb_vs" if phase == "climb" else "finalapp_vs"]
        names += [f"{phase}_vs_{stage}" for stage in (low_stage, "concas", "conmach")]
        rates_fpm = [get_default(name) / MPS_PER_FPM for name in names]
        if phase == "climb":
            stage_altitudes_ft.append(max(aircraft["ceiling_ft"], stage_altitudes_ft[-1] + 1000))
            rates_fpm.append(CEILING_CLIMB_FPM)
        aircraft[f"{phase}_fpm"] = np.interp(ALTITUDES_FT, stage_altitudes_ft, rates_fpm)


def _fill_propeller_model(aircraft: Record, parameters: PropellerClass) -> None:
    """Fill the `aircraft` record from the assumed `parameters` of its class."""
    aircraft["empty_mass_kg"], aircraft["max_mass_kg"] = (
        0.6 * parameters.max_mass_kg,
        parameters.max_mass_kg,
    )
    aircraft["ceiling_ft"], aircraft["wing_area_m2"] = (
        parameters.ceiling_ft,
        parameters.wing_area_m2,
    )
    aircraft["cruise_mach"], aircraft["max_mach"] = (
        parameters.cruise_mach,
        1.15 * parameters.cruise_mach,
    )
    aircraft["parasitic_drag"], aircraft["induced_drag"] = 0.028, 0.04
    # Cruise thrust is about 7% of the weight, and fuel flow is assumed proportional to thrust.
    aircraft["max_thrust_n"] = 2.5 * parameters.max_mass_kg
    cruise_flow_fractions = np.clip(THRUST_FRACTIONS / 0.27, 0.3, 1.5)
    aircraft["fuel_flow_kg_s"] = parameters.cruise_fuel_kg_h / 3600 * cruise_flow_fractions
    _fill_speed_schedules(
        aircraft, parameters.approach_kt, parameters.calibrated_kt, parameters.calibrated_kt
    )
    _fill_speed_envelope(aircraft, 0.7 * parameters.calibrated_kt, 1.2 * parameters.calibrated_kt)
    aircraft["climb_fpm"] = np.interp(
        ALTITUDES_FT,
        [0, parameters.ceiling_ft],
        [parameters.climb_fpm, 0.25 * parameters.climb_fpm],
    )
    speeds_kt = np.interp(
        ALTITUDES_FT, [0, 10_000], [parameters.approach_kt, parameters.calibrated_kt]
    )
    aircraft["descent_fpm"] = 6 * speeds_kt  # a path of about three degrees


def _fill_speed_schedules(
    aircraft: Record, approach_kt: float, climb_kt: float, descent_kt: float
) -> None:
    """Tabulate the outbound and inbound Mach schedules by altitude.

    Calibrated airspeed is limited below FL100, and constant above it until the cruise Mach number
    is reached.
    """
    for field, high_kt, transition_ft in (
        ("outbound_mach", climb_kt, 4000),
        ("inbound_mach", descent_kt, 8000),
    ):
        low_kt = min(high_kt, SPEED_LIMIT_BELOW_FL100_KT)
        speeds_kt = np.interp(
            ALTITUDES_FT,
            [0, transition_ft, 10_000, 12_000],
            [approach_kt, low_kt, low_kt, high_kt],
        )
        mach = convert_cas_to_mach(speeds_kt, ALTITUDES_FT)
        aircraft[field] = np.minimum(mach, aircraft["cruise_mach"])


def _fill_speed_envelope(aircraft: Record, min_speed_kt: float, max_speed_kt: float) -> None:
    """Tabulate the Mach limits by altitude from calibrated airspeeds, enclosing the schedules."""
    max_mach = np.minimum(convert_cas_to_mach(max_speed_kt, ALTITUDES_FT), aircraft["max_mach"])
    aircraft["fastest_mach"] = np.maximum(max_mach, aircraft["outbound_mach"])
    min_mach = convert_cas_to_mach(min_speed_kt, ALTITUDES_FT)
    aircraft["slowest_mach"] = np.minimum(min_mach, 0.95 * aircraft["inbound_mach"])


def compute_performance_parameters(types: Records) -> np.ndarray:
    """Return one row of z-scores per type: size, engines, aerodynamics, speeds and rates."""
    size_fields = ("empty_mass_kg", "max_mass_kg", "wing_area_m2", "max_thrust_n")
    columns = [np.log(types[name]) for name in size_fields]
    columns += [types[name] for name in ("is_jet", "ceiling_ft", "cruise_mach", "max_mach")]
    columns += [
        np.log(types["fuel_flow_kg_s"][:, len(THRUST_FRACTIONS) // 4]),
        types["max_mass_kg"] / types["wing_area_m2"],
    ]
    for name in ("outbound_mach", "climb_fpm", "descent_fpm"):
        columns.append(
            np.array([interpolate_at_altitude(table, 15_000.0) for table in types[name]])
        )
    parameters = np.column_stack(columns)
    return (parameters - parameters.mean(axis=0)) / parameters.std(axis=0)


def assign_categories(types: Records) -> np.ndarray:
    """Return each type's category from Ward's clustering, numbered from 1 by ascending mass."""
    from scipy.cluster.hierarchy import cut_tree, ward

    clusters = cut_tree(ward(compute_performance_parameters(types)), CATEGORY_COUNT).ravel()
    mean_mass_kg = np.bincount(clusters, types["max_mass_kg"]) / np.bincount(clusters)
    return mean_mass_kg.argsort().argsort()[clusters] + 1
