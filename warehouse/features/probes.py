"""Conflict probes of each flight that enters a sector against the flights already in it."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.core.aircraft.performance import Records
from warehouse.core.arrays import to_float_array
from warehouse.core.conflicts import ConflictCriteria, find_pair_conflict
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.paths import PATH_WIDTH, fill_path
from warehouse.core.prediction.initial_state import initialize_states
from warehouse.core.prediction.integrator import predict_flight
from warehouse.core.prediction.predictor import TrajectoryPredictor, build_intent_thresholds
from warehouse.core.prediction.state import (
    SAMPLE_COLUMNS,
    SAMPLE_WIDTH,
    Scene,
    clear_level,
    create_states,
)
from warehouse.core.separation import ALL_TIMES, SeparationMinima
from warehouse.features.path_approach import find_path_approach
from warehouse.settings.probes import ProbesSettings

APPROACH_COLUMNS = ("lead_s", "lateral_nm", "vertical_ft", "is_conflict")
_BATCH_SIZE = 10_000
"""The approximate number of flight states in each parallel task."""


def probe_entries(
    reports: pa.Table,
    plans: pa.Table,
    predictor: TrajectoryPredictor,
    minima: SeparationMinima,
    settings: ProbesSettings,
) -> dict[str, Floats]:
    """Return `APPROACH_COLUMNS` for each row of `reports` against the preceding entrant row.

    A row of `reports` is a flight's last report before `probed_at`, with `is_entrant` and, if
    known, `cleared_ft`. Its `flight_id` selects its rows of `plans`, so each plan revision needs a
    distinct id. The results of entrant rows are NaN.
    """
    if not len(reports):
        return dict.fromkeys(APPROACH_COLUMNS, np.empty(0))
    flight_ids, reported_s = reports["flight_id"], to_float_array(reports, "recorded_at")
    time_order = np.argsort(reported_s, kind="stable")
    earliest_rows = time_order[np.unique(flight_ids.to_numpy()[time_order], return_index=True)[1]]
    flights = predictor.prepare(plans, reports.take(earliest_rows))
    flight_indices = pc.index_in(flight_ids, flights.flight_ids).to_numpy()
    reported_fields = {name: to_float_array(reports, name) for name in SAMPLE_COLUMNS[:-2]}
    reported_fields["at_s"] = reported_s
    probed_s = to_float_array(reports, "probed_at")
    cleared_ft = to_float_array(reports, "cleared_ft")
    is_entrant = reports["is_entrant"].to_numpy().astype(np.int64)
    criteria = ConflictCriteria(float(settings.conflict_nm), minima, math.inf)

    def probe_batch(rows: Ints) -> Floats:
        states = create_states(len(rows))
        for name in ("aircraft", "mass_kg", "first_point", "end_point"):
            states[name] = flights.states[name][flight_indices[rows]]
        for name, values in reported_fields.items():
            states[name] = values[rows]
        initialize_states(states, flights.scene, build_intent_thresholds(predictor.settings))
        return _probe_states(
            states,
            flights.scene,
            is_entrant[rows],
            probed_s[rows],
            cleared_ft[rows],
            (float(settings.horizon_s), float(settings.step_s)),
            criteria,
        )

    # Every batch starts with an entrant, because the following rows are compared with it.
    entrant_rows = np.flatnonzero(is_entrant)
    batch_starts = entrant_rows[np.unique(entrant_rows // _BATCH_SIZE, return_index=True)[1]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        approaches = pool.map(probe_batch, np.split(np.arange(len(reports)), batch_starts[1:]))
        return dict(zip(APPROACH_COLUMNS, np.concatenate(list(approaches)).T, strict=True))


@kernel
def _probe_states(
    states: Records,
    scene: Scene,
    is_entrant: Ints,
    probed_s: Floats,
    cleared_ft: Floats,
    horizon_and_step_s: tuple[float, float],
    criteria: ConflictCriteria,
) -> Floats:
    """Predict each of `states` from `probed_s`, and return its row of `APPROACH_COLUMNS`."""
    horizon_s, step_s = horizon_and_step_s
    samples = np.empty((int(horizon_s // step_s) + 1, SAMPLE_WIDTH))
    entrant_buffer = np.empty((len(samples), PATH_WIDTH))
    occupant_buffer = np.empty((len(samples), PATH_WIDTH))
    entrant_path = entrant_buffer[:0]
    approaches = np.full((len(states), len(APPROACH_COLUMNS)), np.nan)
    for row in range(len(states)):
        state = states[row]
        if not math.isnan(cleared_ft[row]):
            clear_level(state, scene, cleared_ft[row], math.inf)
            state.floor_ft = cleared_ft[row]
        end_step = predict_flight(state, scene, probed_s[row], step_s, samples)[1]
        if is_entrant[row]:
            entrant_path = fill_path(entrant_buffer, samples[:end_step], 0.0, step_s)
            continue
        occupant_path = fill_path(occupant_buffer, samples[:end_step], 0.0, step_s)
        for column, value in enumerate(_find_approach(entrant_path, occupant_path, criteria)):
            approaches[row, column] = value
    return approaches


@kernel
def _find_approach(
    path_a: Floats, path_b: Floats, criteria: ConflictCriteria
) -> tuple[float, float, float, float]:
    """Return `APPROACH_COLUMNS` for the closest approach in conflict, or else at any altitude.

    The values are NaN if the paths do not overlap in time.
    """
    approach, is_conflict = find_pair_conflict(path_a, path_b, criteria, ALL_TIMES), 1.0
    if approach.lateral_nm == math.inf:
        approach, is_conflict = find_path_approach(path_a, path_b, math.inf, ALL_TIMES), 0.0
    if approach.lateral_nm == math.inf:
        return math.nan, math.nan, math.nan, math.nan
    return approach.closest_s, approach.lateral_nm, approach.vertical_ft, is_conflict
