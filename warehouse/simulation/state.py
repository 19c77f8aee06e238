"""The mutable state that the simulation's kernels share, and its record types."""

from typing import NamedTuple

import numpy as np

from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats, Ints
from warehouse.core.path_index import PathIndex
from warehouse.core.prediction.state import Scene
from warehouse.core.separation import SeparationMinima
from warehouse.simulation.sectors import SimulatedRegion

TICK_S = 10.0
PATH_STEP_S = 30.0
PATH_STEPS = 31
"""Predicted paths cover 15 minutes, and are refreshed after a third of that time."""
MAX_TRACKED_PAIRS = 8

REASONS = ("routine", "conflict", "alert")
ROUTINE, CONFLICT, ALERT = range(3)

FLIGHT_STRIP = np.dtype(
    [
        # Pilot preferences.
        ("requested_level_ft", float),
        ("max_level_ft", float),
        ("early_descent_nm", float),
        ("is_descending", np.int64),
        # Current sector, and the entry time into its column.
        ("sector", np.int64),
        ("entered_s", float),
        ("is_first_contact", np.int64),
        ("manoeuvre_key", np.int64),  # a change adds a point to the flown profile
        # Scheduled times of the next controller and sensor updates.
        ("probe_at_s", float),
        ("routine_at_s", float),
        ("routine_suspended_until_s", float),
        ("report_at_s", float),
        ("lead_s", float),
        ("is_on_heading", np.int64),
        # The step, counted from the epoch, at which its row of `SimulationState.samples` starts.
        ("first_step", np.int64),
        # Ring buffer of recent conflicts: the intruder, and until when the conflict is undetected.
        ("pair_count", np.int64),
        ("intruders", np.int64, MAX_TRACKED_PAIRS),
        ("undetected_until_s", float, MAX_TRACKED_PAIRS),
    ]
)
"""The controller's record of one flight."""

CLEARANCE_RECORD = np.dtype(
    [(name, np.int64) for name in ("flight", "kind", "reason", "sector")]
    + [("at_s", float), ("value", float)]
)
CONFLICT_RECORD = np.dtype(
    [(name, np.int64) for name in ("flight", "intruder", "sector", "is_missed")]
    + [(name, float) for name in ("at_s", "starts_s", "lateral_nm", "load", "miss_chance")]
)
"""A conflict inside the sectors, logged when its resolution became due."""
REPORT_COLUMNS = (
    "flight",
    "at_s",  # after midnight
    "latitude_deg",
    "longitude_deg",
    "altitude_ft",
    "groundspeed_kt",
    "track_deg",
    "vertical_rate_fpm",
)
AIRBORNE, REPORTS, FLOWN_POINTS, CLEARANCES, CONFLICTS = range(5)
"""Indices into `SimulationState.counts`."""


class SimulationParameters(NamedTuple):
    """The fields of `SimulationSettings` that kernels read."""

    conflict_nm: float
    miss_chance: float
    load_effect: float
    usual_clearances_per_hour: float
    usual_occupancy: float
    safety_net_share: float
    routine_factor: float
    distant_report_s: float
    coverage_nm: float


class SimulationState(NamedTuple):
    """The arrays and constants of one simulated day. Kernels mutate the arrays in place."""

    states: Records
    """One row per flight, then two scratch rows for probing and prediction."""
    strips: Records
    samples: Floats
    """The controllers' predictions, indexed by flight, step and sample column."""
    path_index: PathIndex
    """The paths of `samples` for the airborne flights, by flight."""
    airborne: Ints
    forecast: Scene
    region: SimulatedRegion
    parameters: SimulationParameters
    minima: SeparationMinima
    midnight_s: float
    open_sectors: Ints
    """Indexed by hour and elementary sector: the open sector of its column that contains it."""
    clearance_rates_per_hour: Floats
    """By elementary sector, the exponentially weighted rate of clearances."""
    flown_points: Records
    clearances: Records
    conflicts: Records
    counts: Ints
