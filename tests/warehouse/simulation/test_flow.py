"""Tests of sector configuration and slot allocation."""

import numpy as np

from warehouse.simulation import flow
from warehouse.simulation.flight_plans import ENTRY
from warehouse.simulation.sectors import OUTSIDE, REGIONS


def make_entries(minutes, sectors):
    """Return one `ENTRY` record per flight, into `sectors` at `minutes` after midnight."""
    rows = zip(sectors, minutes, strict=True)
    return np.array(
        [(flight, sector, OUTSIDE, 60.0 * minute) for flight, (sector, minute) in enumerate(rows)],
        ENTRY,
    )


def test_opening_scheme_grows_with_demand(monkeypatch):
    monkeypatch.setattr(flow, "UNDERSTAFFED_PROBABILITY", 0)
    # 8, 16 and 32 entries in successive hours, spread evenly over the layers.
    minutes = np.repeat([30, 90, 150], [8, 16, 32])
    entries = make_entries(minutes, np.arange(len(minutes)) % 4)
    schemes = flow.select_opening_schemes(entries, REGIONS["swiss"], 10, np.random.default_rng(0))
    assert schemes[:4].tolist() == [[0, 0], [1, 0], [3, 0], [0, 0]]


def test_flight_exceeding_capacity_is_delayed_to_next_window():
    entries = make_entries([600, 610, 650], [0, 1, 2])
    delays_s = flow.allocate_slots(entries, np.zeros((24, 2), int), 2, np.zeros(3))
    assert delays_s.tolist() == [0, 0, 600]
