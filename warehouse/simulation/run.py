"""Simulation of consecutive days to Parquet files, and loading of those files."""

import logging
import os
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.core.units import S_PER_DAY
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files
from warehouse.readers.report import LoadReport
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation import tables
from warehouse.simulation.day import Simulator, get_midnight_s
from warehouse.store.workspace import Workspace

LOADED_KINDS = (
    "sectors",
    "capacities",
    "configurations",
    "weather",
    "plans",
    "clearances",
    "tracks",
)
GROUND_TRUTH_KIND = "conflicts"
MAX_DAYS = 1000
YEARS = range(1975, 2100)
MAX_FLIGHTS_PER_BATCH = 50_000
"""Days are simulated in parallel, and loaded together, up to about this many flights."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SimulationResult:
    """The simulated days, their row counts and the loads that imported them."""

    days: list[date]
    counts: Counter[str]
    """The number of flights, of missed conflicts, and of rows of each kind."""
    loads: list[LoadReport] = field(default_factory=list)


def write_days(simulator: Simulator, days: list[date], directory: Path) -> SimulationResult:
    """Write consecutive `days` to `directory/KIND/*.parquet`; `conflicts` is the ground truth."""
    for kind in (*LOADED_KINDS, GROUND_TRUTH_KIND):
        (directory / kind).mkdir(parents=True, exist_ok=True)
    region, capacity = simulator.region, simulator.settings.sector_entries_per_hour
    period_s = get_midnight_s(days[0]), get_midnight_s(days[-1]) + S_PER_DAY
    _write_table(tables.build_sectors(region, *period_s), directory / "sectors", days[0])
    _write_table(
        tables.build_capacities(region, capacity, *period_s), directory / "capacities", days[0]
    )
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _compute_days_per_batch(simulator))) as pool:
        counts = pool.map(partial(_write_day, simulator, directory), days)
        return SimulationResult(days, sum(counts, Counter()))


def _compute_days_per_batch(simulator: Simulator) -> int:
    return max(MAX_FLIGHTS_PER_BATCH // len(simulator.timetable), 1)


def _write_day(simulator: Simulator, directory: Path, day: date) -> Counter[str]:
    """Simulate `day`, write its tables under `directory`, and return its counts."""
    simulated_day = simulator.simulate_day(day)
    builder = tables.DayTableBuilder(simulator, simulated_day)
    counts = Counter(
        flights=len(simulated_day.services), missed=int(simulated_day.conflicts["is_missed"].sum())
    )
    for kind, build_table in (
        ("configurations", builder.build_configurations),
        ("weather", builder.build_weather),
        ("plans", builder.build_plans),
        ("clearances", builder.build_clearances),
        (GROUND_TRUTH_KIND, builder.build_conflicts),
    ):
        counts[kind] = _write_table(build_table(), directory / kind, day)
    for part, batch in enumerate(builder.iterate_track_batches()):
        counts["tracks"] += _write_table(batch, directory / "tracks", day, part)
    log.info("Simulated %s: %s flights.", day, f"{counts['flights']:,}")
    return counts


def _write_table(table: pa.Table, directory: Path, day: date, part: int = 0) -> int:
    """Write `table` as Parquet file number `part` of `day`, and return its row count."""
    pq.write_table(table, directory / f"simulated_{day}_{part:02}.parquet")
    return len(table)


def simulate_days(
    workspace: Workspace,
    day_count: int = 1,
    seed: int = 0,
    *,
    first_day: date | None = None,
    settings: SimulationSettings | None = None,
    output_directory: Path | None = None,
) -> SimulationResult:
    """Simulate `day_count` days and load them into `workspace`.

    `first_day` defaults to the day after the last simulated one, and `settings` to the workspace's.
    The files are kept only if `output_directory` is given, which must be empty or absent.
    """
    settings = settings or workspace.settings.simulation
    if output_directory and output_directory.exists() and any(output_directory.iterdir()):
        raise SectorwiseError(
            f"{output_directory} is not empty; choose a new directory for the simulated files."
        )
    days = _select_days(workspace, day_count, first_day, settings)
    simulator = Simulator(settings, seed, workspace.settings.separation)
    log.info("Simulating. The first run after installing also compiles, for about half a minute.")
    with tempfile.TemporaryDirectory(
        dir=workspace.create().path, prefix=".simulated-"
    ) as temporary_directory:
        directory = output_directory or Path(temporary_directory)
        result = write_days(simulator, days, directory)
        # A day counts as simulated once it has tracks. They load last, so an interrupted run can
        # resume.
        for start in range(0, day_count, batch_size := _compute_days_per_batch(simulator)):
            for kind in LOADED_KINDS:
                patterns = (f"simulated_{day}_*" for day in days[start : start + batch_size])
                if files := [
                    path
                    for pattern in patterns
                    for path in sorted((directory / kind).glob(pattern))
                ]:
                    result.loads.append(load_files(workspace, kind, files, provenance="simulated"))
    return result


def _select_days(
    workspace: Workspace, day_count: int, first_day: date | None, settings: SimulationSettings
) -> list[date]:
    """Return the validated days to simulate.

    A day that already has traffic is rejected, because the new flights would not be separated from
    the existing ones.
    """
    existing_days: list[tuple[date, bool]] = []
    if workspace.database.exists():
        with workspace.connect() as connection:
            existing_days = connection.execute("""
                select distinct day, provenance = 'simulated' from raw.track_points
                union select day, false from raw.plan_points where provenance != 'simulated'
            """).fetchall()
    next_days = [day + timedelta(1) for day, is_simulated in existing_days if is_simulated]
    first_day = first_day or max(next_days, default=settings.first_day)
    if not 1 <= day_count <= MAX_DAYS:
        raise SectorwiseError(f"Simulate from 1 to {MAX_DAYS:,} days at a time, not {day_count:,}.")
    if first_day.year not in YEARS or (first_day + timedelta(day_count)).year not in YEARS:
        raise SectorwiseError(f"Simulated days must lie in the years {YEARS[0]} to {YEARS[-1]}.")
    days = [first_day + timedelta(offset) for offset in range(day_count)]
    if overlapping_days := sorted({day for day, _ in existing_days} & set(days)):
        raise SectorwiseError(
            f"The workspace already has traffic on {overlapping_days[0]}; "
            "choose other days with --start, or another workspace."
        )
    return days
