"""Stand-in sectors for a workspace that has tracks but no sector file."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import shapely

from warehouse.demo.assumed import load_assumed_rows
from warehouse.errors import SectorwiseError
from warehouse.readers.layouts import STAND_IN_PREFIX
from warehouse.readers.report import LoadReport
from warehouse.store.database import fetch_scalar
from warehouse.store.workspace import Workspace

LAYER_BOUNDARIES_FL = (0, 245, 355, 999)
# Sectors stop short of the edge of coverage, or no flight would be seen to enter one.
MARGIN_SHARE = 0.1


def load_stand_in_sectors(workspace: Workspace, column_count: int, row_count: int) -> LoadReport:
    """Load a grid of boxes with equal shares of the traffic, in three layers, as assumed."""
    with workspace.connect() as connection:
        if fetch_scalar(connection, "select count(*) from raw.sector_volumes"):
            raise SectorwiseError("There are sectors already; `sectorwise unload` removes them.")
        points = connection.execute("""
            select longitude_deg, latitude_deg from raw.track_points where altitude_ft is not null
            order by hash(icao24, aircraft_key, recorded_at) limit 100000
        """).df()
    if len(points) < 100:
        raise SectorwiseError("Stand-in sectors follow the traffic; load some tracks first.")

    boxes = {}
    for column, (west, east) in enumerate(
        _compute_quantile_intervals(points["longitude_deg"], column_count)
    ):
        latitudes_deg = points.loc[points["longitude_deg"].between(west, east), "latitude_deg"]
        for row, (south, north) in enumerate(
            _compute_quantile_intervals(latitudes_deg, row_count), 1
        ):
            boxes[f"{chr(ord('A') + column)}{row}"] = shapely.box(west, south, east, north)
    sectors = [
        {
            "sector": f"{STAND_IN_PREFIX}{name}-{fl_min}",
            "fl_min": fl_min,
            "fl_max": fl_max,
            "wkt": box.wkt,
        }
        for (name, box), (fl_min, fl_max) in product(boxes.items(), pairwise(LAYER_BOUNDARIES_FL))
    ]
    return load_assumed_rows(workspace, "sectors", sectors)


def _compute_quantile_intervals(angles_deg: pd.Series, count: int) -> list[tuple[float, float]]:
    """Return `count` adjacent intervals that each hold an equal share of `angles_deg`."""
    edges = np.quantile(angles_deg, np.linspace(MARGIN_SHARE, 1 - MARGIN_SHARE, count + 1))
    return list(pairwise(edges.round(3)))
