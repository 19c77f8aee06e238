"""Loads the real and the generated days of the balancing benchmark."""

from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.readers.load import load_files
from warehouse.store.workspace import Workspace

GENERATED_DAY = "2030-06-01"
GRID_SHAPE = np.array([24, 20])
"""The dimensions of the grid of square sectors, each of which takes `CROSSING_MIN` to cross."""
CROSSING_MIN = 11
AIRPORT_COUNT = 300
CAPACITY_SHARE = 0.87
"""A sector's capacity, as a fraction of its entries in its busiest rolling hour."""


def load_real_day(
    workspace: Workspace, directory: Path, day: str, scenarios: dict[str, str]
) -> None:
    """Load the demand of `day`, and for its two dates the capacity file of each of `scenarios`."""
    load_files(workspace, "demand", [directory / f"demand_{day}.parquet"], provenance="inferred")
    period = {"valid_from": day, "valid_to": str(np.datetime64(day) + 2)}
    tables = [
        pd.read_csv(directory / f"capacities_{name}.csv").assign(scenario=scenario, **period)
        for scenario, name in scenarios.items()
    ]
    pd.concat(tables).to_csv(path := workspace.path / "capacities.csv", index=False)
    load_files(workspace, "capacities", [path], provenance="assumed")


def load_generated_day(workspace: Workspace, flight_count: int, seed: int) -> None:
    """Load `flight_count` straight flights between Zipf-sized airports, in four daily peaks."""
    rng = np.random.default_rng(seed)
    airports, sizes = (
        rng.beta(2, 2, (AIRPORT_COUNT, 2)) * GRID_SHAPE,
        np.arange(5, AIRPORT_COUNT + 5) ** -1.0,
    )
    pair_weights = np.outer(sizes, sizes) * (1 - np.eye(AIRPORT_COUNT))
    pairs = rng.choice(pair_weights.size, flight_count, p=pair_weights.ravel() / pair_weights.sum())
    origins, destinations = (airports[indices] for indices in np.divmod(pairs, AIRPORT_COUNT))
    peaks_h = rng.choice([7, 10.5, 14, 18], flight_count, p=[0.28, 0.22, 0.22, 0.28])
    departs_s = (rng.normal(peaks_h, 1.6).clip(0, 23.9) * 3600).round()

    lengths_min = np.ceil(np.hypot(*(destinations - origins).T) * CROSSING_MIN).astype(int)
    flights = np.repeat(np.arange(flight_count), lengths_min)
    minutes = np.arange(len(flights)) - (np.cumsum(lengths_min) - lengths_min)[flights]
    offsets = (minutes / lengths_min[flights])[:, None] * (destinations - origins)[flights]
    cells = (origins[flights] + offsets).astype(int) @ [GRID_SHAPE[1], 1]
    points = pd.DataFrame(
        {"flight_id": flights, "sector_id": cells, "at_s": departs_s[flights] + 60 * minutes}
    )
    visits = points.groupby(["flight_id", "sector_id"])["at_s"].agg(["min", "max"])
    day = pd.Timestamp(GENERATED_DAY)
    demand = pd.DataFrame(
        {
            "entered_at": day + pd.to_timedelta(visits["min"], "s"),
            "exited_at": day + pd.to_timedelta(visits["max"] + 60, "s"),
        }
    ).reset_index()

    step_entries = pd.crosstab(demand["entered_at"].dt.floor("20min"), demand["sector_id"])
    limits = np.ceil(CAPACITY_SHARE * step_entries.rolling("60min").sum().max()).clip(lower=20)
    capacities = limits.rename("max_entries").reset_index().assign(window_min=60, step_min=20)
    for kind, rows in (("demand", demand), ("capacities", capacities)):
        rows.to_parquet(path := workspace.create().path / f"{kind}.parquet")
        load_files(workspace, kind, [path], provenance="simulated")
