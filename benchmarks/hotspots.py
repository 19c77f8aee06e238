"""Measures the skill and the speed of hotspot forecasts.

    python -m benchmarks.hotspots {simulated,swiss,crowd,ensemble} DIRECTORY

Workspaces are created in DIRECTORY, and reused if they exist.
"""

import sys
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import Geod
from sklearn.cluster import DBSCAN
from sklearn.neighbors import radius_neighbors_graph

from apps.summaries import format_summary
from apps.summaries.hotspots import REPORTED_LEADS_MIN
from benchmarks.timing import time_sectorwise
from ml.common.drivers import run_job, run_training
from ml.hotspots.artifacts import load_latest_hotspot_model, select_artifacts_as_of
from ml.hotspots.forecast import compute_forecast
from ml.hotspots.issuing import issue_forecasts
from ml.hotspots.scenario import read_forecast_scenario
from warehouse.build.builder import build_workspace
from warehouse.core.geodesy import MEAN_RADIUS_NM
from warehouse.core.prediction.state import ALTITUDE
from warehouse.demo.swiss import load_swiss_day
from warehouse.features.hotspots.clusters import find_clusters, find_hotspots
from warehouse.features.hotspots.grid_traffic import GridTraffic, extract_grid_traffic
from warehouse.features.hotspots.parameters import HotspotParameters
from warehouse.readers.load import load_files
from warehouse.simulation.run import simulate_days
from warehouse.store.database import fetch_scalar
from warehouse.store.runs import JobResult
from warehouse.store.workspace import Workspace

SIMULATED_DAYS, SEED = 8, 1
"""The default of `forecast.likely_from` was chosen on the days of seed 0."""
AIRBORNE_COUNT, DEPARTING_COUNT = 3000, 1500
DENSE_TRAFFIC_AT = datetime(2024, 7, 1, 12)


def prepare_workspace(
    directory: Path, load_inputs: Callable[[Workspace], object], forecast_toml: str
) -> Workspace:
    """Build the workspace in `directory`, calling `load_inputs` first if it is new."""
    workspace = Workspace(directory)
    is_new = not workspace.database.exists()
    (workspace.create().path / "sectorwise.toml").write_text(f"[forecast]\n{forecast_toml}")
    if is_new:
        load_inputs(workspace)
    build_workspace(workspace, quiet=True)
    return workspace


def prepare_simulated_workspace(directory: Path) -> Workspace:
    """Build a workspace of `SIMULATED_DAYS` days, half of which training holds out."""
    return prepare_workspace(
        directory / "simulated",
        lambda workspace: simulate_days(workspace, SIMULATED_DAYS, SEED),
        "held_out_share = 0.5\nerror_forecasts = 40\nverified_forecasts = 360",
    )


def report_skill(workspace: Workspace) -> None:
    """Train on `workspace`, and print the skill by lead and the other metrics."""
    result = run_training(workspace, "hotspots", format_summary=format_summary)
    metrics = pd.DataFrame(result.metrics)
    by_lead = metrics[metrics["lead_min"].isin(REPORTED_LEADS_MIN)]
    overall = metrics[metrics["lead_min"].isna()].dropna(axis="columns", how="all")
    print(result.summary)
    print(by_lead.pivot(index=["lead_min", "model"], columns="metric", values="value").round(2))
    print(overall.round(3).to_string(index=False))


def benchmark_simulated_days(directory: Path) -> None:
    """Report the skill on simulated days."""
    report_skill(prepare_simulated_workspace(directory))


def benchmark_swiss_day(directory: Path) -> None:
    """Report the skill on the real Swiss day, and the build time of the hotspot models."""
    forecast_toml = "held_out_share = 0.7\nverified_forecasts = 140"
    workspace = prepare_workspace(directory / "swiss", load_swiss_day, forecast_toml)
    report_skill(workspace)
    arguments = ("build", "-w", workspace.path, "--full-refresh")
    print("Build without hotspots", time_sectorwise(*arguments, "--exclude", "hotspot_snapshots+"))
    print("Build with hotspots   ", time_sectorwise(*arguments))


def load_dense_traffic(workspace: Workspace) -> None:
    """Load random two-hour cruises over 416 sectors, with ten minutes of track if airborne."""
    rng, count = np.random.default_rng(0), AIRBORNE_COUNT + DEPARTING_COUNT
    flights = pd.DataFrame(
        {
            "callsign": [f"X{index}" for index in range(count)],
            "icao24": [f"{index + 1:06x}" for index in range(count)],
            "aircraft_type": rng.choice(["A320", "B738", "E190", "B77W"], count),
            "east_deg": rng.uniform(-5, 25, count),
            "north_deg": rng.uniform(40, 58, count),
            "course_deg": rng.uniform(0, 360, count),
            "altitude": 1000 * rng.integers(29, 41, count),
            "starts_s": np.append(
                np.full(AIRBORNE_COUNT, -600), rng.integers(60, 3600, DEPARTING_COUNT)
            ),
        }
    )
    plans = sample_cruise_positions(flights, np.arange(0, 7201, 300))
    plans = plans.rename(columns={"timestamp": "over_at", "altitude": "altitude_ft"})
    sectors = [
        (f"S{x}_{y}_{low}", low, high, shapely.box(2.5 * x, 2 * y, 2.5 * x + 2.5, 2 * y + 2).wkt)
        for x in range(-4, 12)
        for y in range(18, 31)
        for low, high in ((245, 355), (355, 660))
    ]
    for kind, rows in {
        "tracks": sample_cruise_positions(flights[:AIRBORNE_COUNT], np.arange(0, 601, 10)),
        "plans": plans.assign(flight_id=plans["callsign"], origin="ZZZZ", destination="ZZZZ"),
        "sectors": pd.DataFrame(sectors, columns=["sector", "fl_min", "fl_max", "wkt"]),
    }.items():
        rows.to_parquet(path := workspace.path / f"{kind}.parquet")
        load_files(workspace, kind, [path], provenance="simulated")


def sample_cruise_positions(flights: pd.DataFrame, elapsed_s: np.ndarray) -> pd.DataFrame:
    """Return the position of each of `flights` at each of `elapsed_s`, flying at 230 m/s."""
    rows = flights.merge(pd.Series(elapsed_s, name="sequence"), how="cross")
    longitudes_deg, latitudes_deg, _ = Geod(ellps="WGS84").fwd(
        rows["east_deg"], rows["north_deg"], rows["course_deg"], 230.0 * rows["sequence"]
    )
    timestamps = DENSE_TRAFFIC_AT + pd.to_timedelta(rows["starts_s"] + rows["sequence"], "s")
    return rows.assign(latitude=latitudes_deg, longitude=longitudes_deg, timestamp=timestamps)


def report_time(label: str, function: Callable[[], object], repeat_count: int = 3) -> None:
    """Print the minimum wall and CPU time of `repeat_count` calls, after one warm-up call."""
    costs = []
    for _ in range(repeat_count + 1):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        function()
        costs.append((time.perf_counter() - wall_s, time.process_time() - cpu_s))
    print("{:58}{:8.4f} s wall {:8.4f} s CPU".format(label, *np.min(costs[1:], axis=0)))


def cluster_with_dbscan(traffic: GridTraffic, parameters: HotspotParameters) -> None:
    """Cluster each step with scikit-learn at its fastest: a tree search, then a level filter."""
    for states in np.split(traffic.states, np.flatnonzero(np.diff(traffic.step)) + 1):
        latitudes, longitudes = np.radians(states[:, :2].T)
        x, y = np.cos(latitudes) * np.cos(longitudes), np.cos(latitudes) * np.sin(longitudes)
        points = np.column_stack([x, y, np.sin(latitudes)])
        graph = radius_neighbors_graph(points, parameters.neighbour_nm / MEAN_RADIUS_NM)
        rows, columns = graph.nonzero()
        gaps_ft = np.abs(states[rows, ALTITUDE] - states[columns, ALTITUDE])
        graph.data[gaps_ft > parameters.neighbour_ft] = 0
        graph.eliminate_zeros()
        DBSCAN(eps=1, min_samples=3, metric="precomputed").fit(graph)


def store_forecast(workspace: Workspace, issued_at: datetime) -> JobResult:
    """Compute and store the forecast at `issued_at`, as `sectorwise forecast` does."""
    return run_job(workspace, lambda: issue_forecasts(workspace, [issued_at]), format_summary)


def benchmark_dense_traffic(directory: Path) -> None:
    """Time each stage of one forecast of dense traffic, with no ensemble."""
    workspace = prepare_workspace(directory / "crowded", load_dense_traffic, "members = 0")
    scenario = read_forecast_scenario(workspace, DENSE_TRAFFIC_AT)
    artifacts = select_artifacts_as_of(workspace, DENSE_TRAFFIC_AT, None)
    parameters = scenario.context.parameters
    traffic = extract_grid_traffic(scenario.predict_samples(), parameters)
    print(f"{AIRBORNE_COUNT:,} airborne and {DEPARTING_COUNT:,} about to depart, with no ensemble:")
    print(store_forecast(workspace, DENSE_TRAFFIC_AT).summary)
    report_time("Read the scenario", lambda: read_forecast_scenario(workspace, DENSE_TRAFFIC_AT))
    report_time(
        "Forecast from it", lambda: compute_forecast(scenario, artifacts, workspace.settings)
    )
    report_time("Read, forecast and store", lambda: store_forecast(workspace, DENSE_TRAFFIC_AT))
    report_time("Cluster its snapshots", lambda: find_clusters(traffic, parameters))
    report_time("The same with scikit-learn", lambda: cluster_with_dbscan(traffic, parameters), 1)


def benchmark_ensemble(directory: Path) -> None:
    """Time one ensemble forecast, with the residuals that `benchmark_simulated_days` stored."""
    workspace = prepare_simulated_workspace(directory)
    with workspace.connect() as connection:
        last_at = fetch_scalar(connection, "select max(started_at) from marts.hotspots")
    issued_at = datetime.combine(last_at, datetime.min.time()) + timedelta(hours=10)
    scenario = read_forecast_scenario(workspace, issued_at)
    artifacts = select_artifacts_as_of(workspace, issued_at, load_latest_hotspot_model(workspace))
    samples, parameters = scenario.predict_samples()[:30], scenario.context.parameters
    print(f"Swiss size, {len(scenario.identities)} flights, with 50 members:")
    report_time(
        "Forecast from the scenario",
        lambda: compute_forecast(scenario, artifacts, workspace.settings),
    )
    report_time("Read, forecast and store", lambda: store_forecast(workspace, issued_at))
    report_time(
        "Find the hotspots of 30 flights",
        lambda: find_hotspots(extract_grid_traffic(samples, parameters), parameters),
        50,
    )
    print("The whole command", time_sectorwise("forecast", "-w", workspace.path, "--at", issued_at))


BENCHMARKS = {
    "simulated": benchmark_simulated_days,
    "swiss": benchmark_swiss_day,
    "crowd": benchmark_dense_traffic,
    "ensemble": benchmark_ensemble,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in BENCHMARKS:
        sys.exit(__doc__)
    BENCHMARKS[sys.argv[1]](Path(sys.argv[2]))
