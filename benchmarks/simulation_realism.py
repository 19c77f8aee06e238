"""Comparison of simulated days with the real Swiss day. Requires SECTORWISE_TEST_DATA.

python -m benchmarks.simulation_realism [--seeds 7 8 9] [--plot docs/images/simulation.png]

Simulated tracks are filtered to the bounding box, levels and hours of the real ones. Both then go
through the same build, with the real Swiss sectors.
"""

import argparse
import tempfile
from datetime import date
from pathlib import Path

import altair as alt
import duckdb
import numpy as np
import pandas as pd

from apps.cli.shared import print_table
from benchmarks.timing import get_real_data_directory
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.readers.options import Provenance
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.day import Simulator
from warehouse.simulation.run import write_days
from warehouse.store.workspace import Workspace

REAL_DAY = date(2018, 8, 1)
REAL_COVERAGE = """
    latitude between 45.82 and 47.81 and longitude between 5.96 and 10.49
    and altitude > 30000 and hour(timestamp) between 5 and 21
"""
QUARTILES = (0.25, 0.5, 0.75)


def _build_hourly_count_sql(table: str, column: str) -> str:
    return f"""
        select count({column}) from range(5, 22) as hours (hour)
        left join {table} on hour({column}) = hours.hour group by hours.hour
    """


SQL_BY_MEASURE = {
    "Flights an hour": _build_hourly_count_sql("marts.flights", "first_seen_at"),
    "Flight level": "select round(altitude_ft / 1000) * 10 from marts.track_points",
    "Ground speed (kt)": "select groundspeed_kt from marts.track_points",
    "Sector visit (min)": "select epoch(exited_at - entered_at) / 60 from marts.sector_visits",
    "Encounters an hour": _build_hourly_count_sql("marts.encounters", "closest_at"),
    "Closest approach (NM)": "select lateral_nm from marts.encounters",
}


def compute_measures(
    tracks: Path, provenance: Provenance, data_directory: Path, directory: Path
) -> dict[str, pd.Series]:
    """Build a workspace in `directory` from `tracks`, and return the sample of each measure."""
    workspace = Workspace(directory)
    load_files(workspace, "tracks", [tracks], provenance=provenance)
    load_files(workspace, "sectors", [data_directory / "swiss/sectors.geojson"])
    build_workspace(workspace, quiet=True)
    with workspace.connect() as connection:
        return {
            name: connection.execute(sql).df().iloc[:, 0] for name, sql in SQL_BY_MEASURE.items()
        }


def write_simulated_tracks(seed: int, directory: Path) -> Path:
    """Simulate `REAL_DAY`, and return a file of the tracks that satisfy `REAL_COVERAGE`."""
    write_days(Simulator(SimulationSettings(), seed), [REAL_DAY], directory)
    filtered_path = directory / "filtered.parquet"
    duckdb.read_parquet(str(directory / "tracks/*")).filter(REAL_COVERAGE).write_parquet(
        str(filtered_path)
    )
    return filtered_path


def plot_distributions(days: dict[str, dict[str, pd.Series]], path: Path) -> None:
    """Save the empirical distribution function of each measure and day to `path`."""
    quantiles = np.linspace(0.005, 0.995, 199)
    colours = alt.Color("Day:N", legend=alt.Legend(orient="top", title=None))
    panels = []
    for name in SQL_BY_MEASURE:
        curves = pd.concat(
            pd.DataFrame(
                {"Day": day, "share": quantiles, "value": values[name].quantile(quantiles)}
            )
            for day, values in days.items()
        )
        x = alt.X("value:Q", title=name, scale=alt.Scale(zero=False), axis={"tickCount": 6})
        y = alt.Y(
            "share:Q", title="Share below", axis=alt.Axis(values=[0, *QUARTILES, 1], format="%")
        )
        chart = alt.Chart(curves, width=230, height=160).mark_line()
        panels.append(chart.encode(x, y, colours, order="share:Q"))
    alt.concat(*panels, columns=3).save(path, scale_factor=1.5)


def main() -> None:
    """Print the quartiles of each measure for the real day and each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[7, 8, 9])
    parser.add_argument("--plot", type=Path, help="the first seed's day; needs vl-convert-python")
    options, data_directory = parser.parse_args(), get_real_data_directory()
    with tempfile.TemporaryDirectory() as temporary_directory:
        real_tracks = data_directory / f"swiss/tracks_{REAL_DAY}.json.gz"
        days = {
            "Real": compute_measures(
                real_tracks, "recorded", data_directory, Path(temporary_directory, "real")
            )
        }
        for seed in options.seeds:
            tracks = write_simulated_tracks(seed, Path(temporary_directory, f"files{seed}"))
            directory = Path(temporary_directory, f"workspace{seed}")
            days[f"Simulated, seed {seed}"] = compute_measures(
                tracks, "simulated", data_directory, directory
            )

    rows = []
    for name in SQL_BY_MEASURE:
        quartiles = np.array([values[name].quantile(QUARTILES) for values in days.values()])
        max_difference = np.abs(quartiles[1:] / quartiles[0] - 1).max()
        rows.append(
            [
                name,
                *(" / ".join(f"{q:.3g}" for q in row) for row in quartiles),
                f"{max_difference:.0%}",
            ]
        )
    print_table(["Quartiles of", *days, "Largest difference"], rows)
    if options.plot:
        plot_distributions(dict(list(days.items())[:2]), options.plot)


if __name__ == "__main__":
    main()
