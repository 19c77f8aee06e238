"""Baseline predictions of a scenario's flights, as `samples[flight, step, column]`."""

import numpy as np
import pyarrow.compute as pc
from pyproj import Geod

from ml.hotspots.scenario import ForecastScenario
from warehouse.core.arrays import to_float_array
from warehouse.core.epoch import to_epoch_s
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, SAMPLE_WIDTH
from warehouse.core.units import MPS_PER_KT, S_PER_MIN

MAX_REPORT_AGE_S = 300.0


def predict_by_dead_reckoning(scenario: ForecastScenario) -> Floats:
    """Extrapolate the flights reported within `MAX_REPORT_AGE_S`, levelling off as alerts do."""
    times_s, samples = _allocate_samples(scenario)
    seen_s = to_float_array(scenario.identities, "seen_at")
    flights = np.flatnonzero(seen_s >= to_epoch_s(scenario.issued_at) - MAX_REPORT_AGE_S)
    states = scenario.flights.states[flights, None]
    elapsed_s = times_s - states["at_s"]
    longitudes_deg, latitudes_deg, tracks_deg, _ = np.broadcast_arrays(
        states["longitude_deg"], states["latitude_deg"], states["track_deg"], elapsed_s
    )
    distances_m = states["groundspeed_kt"] * MPS_PER_KT * elapsed_s
    samples[flights, :, LONGITUDE], samples[flights, :, LATITUDE], _ = Geod(ellps="WGS84").fwd(
        longitudes_deg, latitudes_deg, tracks_deg, distances_m
    )
    climb_min = np.minimum(elapsed_s, scenario.context.parameters.rate_held_s) / S_PER_MIN
    samples[flights, :, ALTITUDE] = states["altitude_ft"] + states["vertical_rate_fpm"] * climb_min
    return samples


def interpolate_planned_times(scenario: ForecastScenario) -> Floats:
    """Interpolate each flight between the planned times and altitudes of its plan in force."""
    times_s, samples = _allocate_samples(scenario)
    points = scenario.plan_points
    flights = pc.index_in(points["flight_id"], scenario.flights.flight_ids)
    flights = flights.fill_null(NO_INDEX).to_numpy()
    planned_s, latitudes_deg, longitudes_deg, altitudes_ft = (
        to_float_array(points, name)
        for name in ("planned_at", "latitude_deg", "longitude_deg", "altitude_ft")
    )
    for rows in np.split(np.arange(len(points)), np.flatnonzero(np.diff(flights)) + 1):
        if not len(rows) or flights[rows[0]] == NO_INDEX:
            continue
        for column, values in (
            (LATITUDE, latitudes_deg[rows]),
            (LONGITUDE, np.unwrap(longitudes_deg[rows], period=360)),
            (ALTITUDE, altitudes_ft[rows]),
        ):
            samples[flights[rows[0]], :, column] = np.interp(
                times_s, planned_s[rows], values, left=np.nan, right=np.nan
            )
    return samples


def _allocate_samples(scenario: ForecastScenario) -> tuple[Floats, Floats]:
    """Return the grid times of `scenario`, and an all-NaN samples array."""
    times_s = scenario.context.compute_times_s(np.arange(scenario.step_count))
    return times_s, np.full((len(scenario.identities), len(times_s), SAMPLE_WIDTH), np.nan)
