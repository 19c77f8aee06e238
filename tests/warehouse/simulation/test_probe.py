"""Tests of the simulator's conflict probe on head-on encounters."""

import numpy as np
import pyarrow as pa
import pytest

from tests.support.traffic import move_position
from warehouse.core.arrays import to_timestamp_array
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.day import Simulator
from warehouse.simulation.flight_plans import FiledPlans
from warehouse.simulation.probe import NO_FLIGHT, probe_flight, update_path
from warehouse.simulation.state import PATH_STEP_S

A320_AT_FL350_KT = 0.78 * 576.42


def probe_pair(longitude_deg, gap_nm, offset_nm):
    """Probe an eastbound against a westbound flight that pass at `longitude_deg` on the equator.

    The second starts `gap_nm` east of the first (west if negative) and `offset_nm` to the north.
    """
    positions = []
    for centre, track_deg in (
        ((0, longitude_deg), 90),
        (move_position((0, longitude_deg), 0, offset_nm), 270),
    ):
        positions += [move_position(centre, track_deg, nm) for nm in (-gap_nm / 2, 500)]
    latitudes_deg, longitudes_deg = np.transpose(positions)
    plans = {
        "flight_id": ["A", "A", "B", "B"],
        "aircraft_type": ["A320"] * 4,
        "sequence": range(4),
        "latitude_deg": latitudes_deg,
        "longitude_deg": longitudes_deg,
        "altitude_ft": [35_000.0] * 4,
        "over_at": to_timestamp_array(np.zeros(4)),
    }
    flights = TrajectoryPredictor().prepare(pa.table(plans))
    filed_plans = FiledPlans(flights.states, flights.scene, nodes=None, points=None, entries=None)
    simulator = Simulator(SimulationSettings(traffic_factor=0.01), seed=0)
    simulation = simulator.create_state(filed_plans, np.zeros((24, 2), int), 0.0)
    for flight in (0, 1):
        update_path(simulation, flight, 0.0)
    return probe_flight(simulation, 0, 0.0)


@pytest.mark.parametrize("longitude_deg", [8, 179.97, 180, -179.97])
def test_head_on_conflict_is_detected_at_any_longitude(longitude_deg):
    result = probe_pair(longitude_deg, gap_nm=100, offset_nm=3)
    entry_gap_nm = np.sqrt(SimulationSettings().conflict_nm ** 2 - 3**2)
    entry_s = (100 - entry_gap_nm) / (2 * A320_AT_FL350_KT) * 3600
    assert result.intruder == 1
    assert result.lateral_nm == pytest.approx(3, abs=0.01)
    assert entry_s <= result.starts_s <= entry_s + PATH_STEP_S


@pytest.mark.parametrize(
    ("gap_nm", "offset_nm", "expected_intruder"),
    [(100, 7.8, 1), (100, 8.0, NO_FLIGHT), (-4, 0, 1), (-6, 0, NO_FLIGHT)],
)
def test_probe_ignores_wide_passes_and_separated_diverging_pairs(
    gap_nm, offset_nm, expected_intruder
):
    assert probe_pair(180, gap_nm, offset_nm).intruder == expected_intruder
