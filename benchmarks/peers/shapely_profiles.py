"""A so6 day with pandas and shapely: the time that each segment spends in each sector.

It cleans nothing, takes segments as straight in degrees and stores nothing.
"""

import sys

import numpy as np
import pandas as pd
import shapely

profiles_path, sectors_path = sys.argv[1:]
rows = pd.read_csv(profiles_path, sep=" ", header=None, dtype={4: str, 5: str, 10: str, 11: str})
starts_at, ends_at = (
    pd.to_datetime(rows[10 + end] + rows[4 + end], format="%y%m%d%H%M%S") for end in (0, 1)
)
lines = shapely.linestrings(rows[[13, 12, 15, 14]].to_numpy().reshape(-1, 2, 2) / 60)
volumes = pd.read_csv(sectors_path)
areas = shapely.force_2d(shapely.from_wkt(volumes["WKT"]))
volume_indices, row_indices = shapely.STRtree(lines).query(areas, "intersects")
intersections, pair_indices = shapely.get_parts(
    shapely.intersection(areas[volume_indices], lines[row_indices]), return_index=True
)
volume_indices, row_indices = volume_indices[pair_indices], row_indices[pair_indices]
lateral_fractions = [
    shapely.line_locate_point(
        lines[row_indices], shapely.get_point(intersections, end), normalized=True
    )
    for end in (0, -1)
]
start_fl, change_fl = (
    rows[6].to_numpy()[row_indices],
    (rows[7] - rows[6]).to_numpy()[row_indices] + 1e-9,
)
vertical_fractions = [
    (volumes[f"{end}_FLIGHT_LEVEL"].to_numpy()[volume_indices] - start_fl) / change_fl
    for end in ("MIN", "MAX")
]
inside_fraction = np.minimum(
    np.max(lateral_fractions, 0), np.max(vertical_fractions, 0)
) - np.maximum(np.min(lateral_fractions, 0), np.min(vertical_fractions, 0))
visits = pd.DataFrame(
    {
        "flight": rows[16].to_numpy()[row_indices],
        "sector": volumes["AV_AIRSPACE_ID"].to_numpy()[volume_indices],
        "duration": (ends_at - starts_at).dt.total_seconds().to_numpy()[row_indices]
        * inside_fraction,
    }
)
print(visits[inside_fraction > 0].groupby(["flight", "sector"]).sum())
