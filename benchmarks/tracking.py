"""The tracker on sparse European days: agreement with a shapely reference, and speed.

    python -m benchmarks.tracking [WORKSPACE]

Builds the European week of SECTORWISE_TEST_DATA in WORKSPACE, by default a temporary one. The
reference joins each flight's loaded reports up to 10 minutes apart by straight lines, samples them
every 2 s, and locates the samples with shapely.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from warehouse.build.builder import build_workspace
from warehouse.build.python_models import fetch_chunks
from warehouse.features.tracking.linking import link_batches
from warehouse.readers.load import load_files
from warehouse.store.database import Connection
from warehouse.store.workspace import Workspace

SAMPLE_STEP_S = 2
SAMPLES_QUERY = f"""
    with segments as (
        select
            hash(aircraft_key) as flight, epoch(recorded_at) as start_s,
            lead(epoch(recorded_at)) over track as end_s,
            longitude_deg as x, latitude_deg as y, altitude_ft as z,
            lead(x) over track - x as dx, lead(y) over track - y as dy, lead(z) over track - z as dz
        from raw.track_points
        where day = $day
        window track as (partition by aircraft_key order by recorded_at)
    ),

    samples as (
        select
            *,
            {SAMPLE_STEP_S} * unnest(range(
                ceil(start_s / {SAMPLE_STEP_S})::bigint, ceil(end_s / {SAMPLE_STEP_S})::bigint
            )) as sample_s
        from segments
        where end_s - start_s <= 600
            and greatest(x, x + dx) >= $west and least(x, x + dx) <= $east
            and greatest(y, y + dy) >= $south and least(y, y + dy) <= $north
    )

    select flight, x + fraction * dx as x, y + fraction * dy as y, z + fraction * dz as z
    from (select *, (sample_s - start_s) / (end_s - start_s) as fraction from samples)
"""
DAYS_QUERY = """
    with first_days as (
        select min(day) as day from raw.track_points group by aircraft_key
    )

    from (select day, count(*) as reference_flights from first_days group by day)
    inner join (select day, count(*) as flights from marts.flights group by day) using (day)
    inner join (
        select
            day, sum(duration_s) / 3600 as hours, count(distinct (flight_id, sector_id)) as pairs,
            sum(interpolated_s) / sum(duration_s) as interpolated_share
        from marts.sector_visits group by day
    ) using (day)
    inner join (
        select visits.day, count(actions.flight_id) / count(*) as action_share
        from marts.open_sector_visits as visits
        left join features.entry_exit_actions as actions using (flight_id, sector_id, entered_at)
        where visits.duration_s >= 120 group by visits.day
    ) using (day)
    order by day
"""
REPORTS_QUERY = """
    select
        (dense_rank() over (order by aircraft_key))::integer as aircraft,
        (aircraft // 3000)::utinyint as batch, aircraft::bigint as label_id,
        epoch_us(recorded_at) as recorded_us, coalesce(columns('_(deg|ft|kt|fpm)$'), 'nan'),
        0::double as position_age_s, false as on_ground, true as has_flight_key
    from raw.track_points where day = (select min(day) from raw.track_points)
    order by recorded_at
"""


def compute_reference(connection: Connection, day: pd.Timestamp) -> tuple[float, int]:
    """Return the flight hours in sectors and the number of flight-sector pairs on `day`."""
    volumes = connection.sql("from raw.sector_volumes").df()
    volumes["polygon"] = shapely.from_wkt(volumes["wkt"])
    bounds = shapely.total_bounds(volumes["polygon"]).tolist()
    parameters = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
    samples = connection.execute(SAMPLES_QUERY, parameters | {"day": day.date()}).fetchnumpy()
    flights, x, y, z = samples.values()
    sample_count = pair_count = 0
    for _, sector in volumes.groupby("sector_id"):
        is_inside = np.zeros(len(x), bool)
        for polygon, fl_min, fl_max in sector[["polygon", "fl_min", "fl_max"]].to_numpy():
            west, south, east, north = polygon.bounds
            rows = np.flatnonzero(
                (z >= 100 * fl_min) & (z < 100 * fl_max) & (x >= west) & (x <= east)
            )
            rows = rows[(y[rows] >= south) & (y[rows] <= north)]
            is_inside[rows] |= shapely.contains_xy(polygon, x[rows], y[rows])
        sample_count += int(is_inside.sum())
        pair_count += len(np.unique(flights[is_inside]))
    return sample_count * SAMPLE_STEP_S / 3600, pair_count


def run_benchmark(workspace: Workspace, data_directory: Path) -> None:
    """Build the week in `workspace`, and print each day beside its reference."""
    load_files(workspace, "tracks", sorted((data_directory / "europe_week").glob("*.parquet")))
    for name in ("swiss/sectors.geojson", "europe/bordeaux_sectors.csv"):
        load_files(workspace, "sectors", [data_directory / name])
    build_workspace(workspace, options=["--select", "+entry_exit_actions +flights"], quiet=True)
    with workspace.connect() as connection:
        days = connection.sql(DAYS_QUERY).df()
        days[["reference_hours", "reference_pairs"]] = [
            compute_reference(connection, day) for day in days["day"]
        ]
        chunks = fetch_chunks(connection, REPORTS_QUERY)
    print(days.to_string(index=False, float_format="{:.2f}".format))
    durations_s = []
    for _ in range(5):
        started_s = time.process_time()
        batches = link_batches(chunks, workspace.settings.tracks)
        report_count = sum(len(batch["reason"]) for batch in batches)
        durations_s.append(time.process_time() - started_s)
    print(f"Tracker: {min(durations_s) / report_count * 1e9:.0f} ns of CPU per report")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(
            Workspace(sys.argv[1] if len(sys.argv) > 1 else temporary_directory),
            Path(os.environ["SECTORWISE_TEST_DATA"]),
        )
