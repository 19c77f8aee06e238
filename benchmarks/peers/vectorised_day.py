"""What an analyst would write in pandas, shapely and scikit-learn: TRACKS SECTORS OUTPUT_DIRECTORY.

It finds flights, visits, encounters, actions and the members of hotspots with Sectorwise's default
thresholds. It leaves out the hotspots' 15 metrics, input checks, midnight and the date line.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors

RADIUS_NM = 3440.065
POSITION = ["latitude", "longitude", "altitude"]


def compute_offsets_nm(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the east and north offsets from the positions `a` to `b`."""
    mean_latitude = np.radians(a[:, 0] + b[:, 0]) / 2
    east = (
        (b[:, 1] - a[:, 1]) * np.cos(mean_latitude) * (60.2085 - 0.101 * np.cos(2 * mean_latitude))
    )
    return east, (b[:, 0] - a[:, 0]) * (60.007 - 0.3023 * np.cos(2 * mean_latitude))


def read_points(path: str) -> pd.DataFrame:
    """Return the clean reports at `path` in order, with their `flight` and gap-free `run`."""
    points = pd.read_parquet(path, read_dictionary=["icao24", "callsign"])
    points["aircraft"], points["t"] = points["icao24"].cat.codes, points.pop("timestamp") / 1000
    points = points.sort_values(["aircraft", "t"])
    step = points[["aircraft", "t", "latitude", "longitude"]].diff().eq(0)
    points = points[~(step["aircraft"] & (step["t"] | step["latitude"] & step["longitude"]))]

    since_s, is_jump = _classify_steps(points)
    run = np.cumsum(is_jump | (since_s > 120))
    touches_jump = np.bincount(run, is_jump | np.roll(is_jump, -1)) > 0
    rise = points["altitude"].diff().to_numpy()
    fall, until_s = -np.roll(rise, -1), np.roll(since_s, -1)
    is_reversal = (rise * fall > 0) & (np.minimum(abs(rise), abs(fall)) > 200)
    is_reversal &= np.minimum(abs(rise) / since_s, abs(fall) / until_s) * 60 > 1500
    points = points[~(is_reversal | (touches_jump & (np.bincount(run) <= 3))[run])]

    since_s, is_jump = _classify_steps(points)
    is_renamed = points["callsign"].cat.codes.diff().ne(0).to_numpy()
    return points.reset_index(drop=True).assign(
        flight=np.cumsum((since_s > 1800) | (since_s > 120) & is_renamed),
        run=np.cumsum(is_jump | (since_s > 120)),
    )


def _classify_steps(points: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each report's seconds since the previous one, and whether that step is impossible."""
    since_s = points["t"].diff().where(points["aircraft"].diff() == 0, np.inf).to_numpy()
    positions = points[POSITION].to_numpy()
    previous = np.roll(positions, 1, axis=0)
    is_far = np.hypot(*compute_offsets_nm(previous, positions)) > since_s * 800 / 3600 + 1.5
    is_steep = abs(positions[:, 2] - previous[:, 2]) > since_s * 10_000 / 60 + 200
    return since_s, (is_far | is_steep) & (since_s <= 120)


def snap_to_flight_level(altitude: np.ndarray) -> np.ndarray:
    """Round each `altitude` within 100 ft of a flight level to that level."""
    level = np.round(altitude / 1000) * 1000
    return np.where(abs(altitude - level) <= 100, level, altitude)


def find_visits(points: pd.DataFrame, sectors: pd.DataFrame) -> pd.DataFrame:
    """Return each flight's entry to and exit from each of `sectors`."""
    y, x, z = points[POSITION].to_numpy().T
    z = np.where(abs(points["vertical_rate"].fillna(0)) < 200, snap_to_flight_level(z), z)
    run, t = np.append(points["run"], -1), points["t"].to_numpy()
    by_x = np.argsort(x)
    sorted_x, parts = x[by_x], []
    for sector in sectors.itertuples():
        area, floor, ceiling = (
            shapely.from_wkt(sector.wkt),
            sector.fl_min * 100,
            sector.fl_max * 100,
        )
        shapely.prepare(area)
        west, south, east, north = area.bounds
        rows = by_x[slice(*sorted_x.searchsorted([west, east]))]
        rows = rows[(y[rows] >= south) & (y[rows] <= north)]
        rows = rows[(z[rows] >= floor) & (z[rows] < ceiling)]
        rows = np.sort(rows[shapely.contains_xy(area, x[rows], y[rows])])
        breaks = np.flatnonzero((np.diff(rows, prepend=-2) > 1) | (run[rows] != run[rows - 1]))
        visit = {"sector_id": sector.sector, "flight": points["flight"].to_numpy()[rows[breaks]]}
        for end, inner, direction in (
            ("entry", rows[breaks], -1),
            ("exit", np.roll(rows[breaks - 1], -1), 1),
        ):
            is_observed = run[inner + direction] == run[inner]
            outer = np.where(is_observed, inner + direction, inner)
            ends = np.stack([inner, outer], axis=1)
            lines = shapely.linestrings(x[ends], y[ends])
            crossings = shapely.intersection(lines, area.boundary)
            with np.errstate(invalid="ignore", divide="ignore"):
                lateral_distance = shapely.distance(shapely.points(x[inner], y[inner]), crossings)
                vertical_fraction = (np.clip(z[outer], floor, ceiling) - z[inner]) / (
                    z[outer] - z[inner]
                )
                fraction = np.fmin(
                    np.fmin(lateral_distance / shapely.length(lines), vertical_fraction), 1
                )
            visit |= {f"{end}_row": np.minimum(inner, outer), f"is_{end}_seen": is_observed}
            for name, values in zip(
                ("s", *POSITION), (t, y, x, points["altitude"].to_numpy()), strict=True
            ):
                visit[f"{end}_{name}"] = values[inner] + fraction * (values[outer] - values[inner])
        parts.append(pd.DataFrame(visit))
    return pd.concat(parts, ignore_index=True)


def find_actions(points: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Classify the speed, vertical and course change over each complete visit."""
    visits = visits.assign(duration_s=visits["exit_s"] - visits["entry_s"])
    visits = visits.query("is_entry_seen and is_exit_seen and 60 <= duration_s <= 3600")
    entry_positions, exit_positions = (
        visits[[f"{end}_{name}" for name in POSITION]].to_numpy() for end in ("entry", "exit")
    )
    east, north = compute_offsets_nm(entry_positions, exit_positions)
    report, duration_s = points.iloc[visits["entry_row"]], visits["duration_s"].to_numpy()
    speed = 2 * (np.hypot(east, north) / duration_s - report["groundspeed"].to_numpy() / 3600)
    bearing = np.degrees(np.arctan2(east, north))
    bearing -= (
        (exit_positions[:, 1] - entry_positions[:, 1])
        * np.sin(np.radians(entry_positions[:, 0]))
        / 2
    )
    changes = {
        "speed_action": (speed * 1852 / duration_s, 0.017),
        "vertical_action": ((exit_positions[:, 2] - entry_positions[:, 2]) / duration_s * 60, 20),
        "course_action": ((bearing - report["track"].to_numpy() + 180) % 360 - 180, 3),
    }
    return visits[["flight", "sector_id", "entry_s"]].assign(
        **{
            name: np.sign(value) * (abs(value) > threshold)
            for name, (value, threshold) in changes.items()
        }
    )


def resample_points(points: pd.DataFrame, step_s: int) -> pd.DataFrame:
    """Interpolate `points` on a grid of `step_s`, in earth-centred nautical miles."""
    runs = points.groupby("run").agg(
        flight=("flight", "min"), first=("t", "min"), last=("t", "max")
    )
    start_steps = np.ceil(runs["first"] / step_s).astype(int)
    grid = runs.loc[
        runs.index.repeat(runs["last"] // step_s - start_steps + 1), ["flight"]
    ].reset_index()
    grid["t"] = (start_steps[grid["run"]].to_numpy() + grid.groupby("run").cumcount()) * step_s
    grid_keys, point_keys = (
        rows["run"] * 1e6 + rows["t"] - points["t"].min() for rows in (grid, points)
    )
    latitude, longitude, grid["altitude"] = (
        np.interp(grid_keys, point_keys, points[name]) for name in POSITION
    )
    latitude, longitude = np.radians(latitude), np.radians(longitude)
    grid["x"] = RADIUS_NM * np.cos(latitude) * np.cos(longitude)
    grid["y"] = RADIUS_NM * np.cos(latitude) * np.sin(longitude)
    return grid.assign(z=RADIUS_NM * np.sin(latitude))


def search_snapshots(grid: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the close pairs and the cluster members at each 30 s snapshot of `grid`."""
    positions, levels = (
        grid[["x", "y", "z"]].to_numpy(),
        snap_to_flight_level(grid["altitude"].to_numpy()),
    )
    snapshots, pairs, members = grid[grid["t"] % 30 == 0], [], []
    for rows in snapshots.groupby("t").groups.values():
        rows = rows.to_numpy()
        if len(rows) < 2:
            continue
        neighbour_search = NearestNeighbors(radius=15).fit(positions[rows])
        graph = neighbour_search.radius_neighbors_graph(mode="distance", sort_results=True)
        a, b = np.repeat(rows, np.diff(graph.indptr)), rows[graph.indices]
        vertical_ft = abs(levels[a] - levels[b])
        pairs.append(np.column_stack([a, b])[(a < b) & (vertical_ft < 4000)])
        graph.data = np.where(vertical_ft <= 1000, graph.data + 1e-9, 0)
        graph.eliminate_zeros()
        labels = DBSCAN(15, min_samples=3, metric="precomputed").fit_predict(graph)
        members.append(np.column_stack([rows, labels])[labels >= 0])
    rows, labels = np.concatenate(members).T
    return np.concatenate(pairs), grid.loc[rows, ["t", "flight"]].assign(label=labels)


def filter_persistent_clusters(members: pd.DataFrame) -> pd.DataFrame:
    """Return the `members` of the clusters that continue into an adjacent snapshot."""
    members = members.assign(cluster=members.groupby(["t", "label"]).ngroup())
    sizes = members["cluster"].value_counts().sort_index().to_numpy()
    shared = members.merge(members.assign(t=members["t"] - 30), on=["t", "flight"])
    links = shared.groupby(["cluster_x", "cluster_y"]).size().reset_index(name="count")
    has_majority_overlap = 2 * links["count"] >= np.maximum(
        sizes[links["cluster_x"]], sizes[links["cluster_y"]]
    )
    is_only_link = ~links["cluster_x"].duplicated(keep=False) & ~links["cluster_y"].duplicated(
        keep=False
    )
    linked_clusters = links.loc[
        has_majority_overlap | is_only_link, ["cluster_x", "cluster_y"]
    ].to_numpy()
    return members[members["cluster"].isin(linked_clusters.ravel())]


def find_encounters(grid: pd.DataFrame, pairs: np.ndarray) -> pd.DataFrame:
    """Return the closest approach of `pairs`, from the 10 s steps around their snapshots."""
    states, run = grid[["x", "y", "z", "altitude"]].to_numpy(), np.append(grid["run"], [-1, -1])
    parts = []
    for shift in (-2, -1, 0, 1):
        is_flown = (run[pairs + shift] == run[pairs]) & (run[pairs + shift + 1] == run[pairs])
        a, b = (pairs[is_flown.all(axis=1)] + shift).T
        start = states[b] - states[a]
        change = states[b + 1] - states[a + 1] - start
        with np.errstate(invalid="ignore", divide="ignore"):
            limits = np.sort((np.array([[-2000], [2000]]) - start[:, 3]) / change[:, 3], axis=0)
            first, last = np.maximum(limits[0], 0), np.minimum(limits[1], 1)
            closest = -(start * change)[:, :3].sum(axis=1) / (change[:, :3] ** 2).sum(axis=1)
            offset = start + np.clip(closest, first, last)[:, None] * change
        flights = grid["flight"].to_numpy()
        step = {
            "a": flights[a],
            "b": flights[b],
            "lateral_nm": np.linalg.norm(offset[:, :3], axis=1),
        }
        steps = pd.DataFrame(step).assign(vertical_ft=abs(offset[:, 3]))
        parts.append(steps[(first < last) & (steps["lateral_nm"] < 10)])
    steps = pd.concat(parts).eval("is_separation_loss = lateral_nm < 5 and vertical_ft < 800")
    aggregations = {"lateral_nm": "min", "is_separation_loss": "any"}
    return steps.groupby(["a", "b"], as_index=False).agg(aggregations)


def main(tracks: str, sectors: str, output: str) -> None:
    """Compute every table from `tracks` and `sectors`, and write each as Parquet to `output`."""
    points = read_points(tracks)
    flights = points.groupby("flight", as_index=False).agg(
        icao24=("icao24", "first"), first_s=("t", "min"), last_s=("t", "max")
    )
    visits = find_visits(points, pd.read_csv(sectors))
    grid = resample_points(points, 10)
    pairs, members = search_snapshots(grid)
    tables = {
        "flights": flights,
        "visits": visits,
        "actions": find_actions(points, visits),
        "encounters": find_encounters(grid, pairs),
        "members": filter_persistent_clusters(members),
    }
    for name, rows in tables.items():
        rows.to_parquet(Path(output, f"{name}.parquet"))


if __name__ == "__main__":
    main(*sys.argv[1:])
