"""Maps drawn from the workspace's sector outlines, with no tiles and so no external host."""

from datetime import datetime
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import shapely

from apps.dashboard.components import GREY
from apps.dashboard.data import run_query

# Altair takes 3 ms for each channel that is given as bare text, which adds up on a page of maps.
POSITION: dict[str, Any] = {
    "longitude": alt.Longitude("longitude_deg:Q"),
    "latitude": alt.Latitude("latitude_deg:Q"),
}


def read_sector_volumes(at: datetime) -> pd.DataFrame:
    """Return the sector volumes in force at the time `at`, each with its open sector."""
    return run_query(
        """
        select open_sector_id, sector_id, fl_min, fl_max, wkt, volumes.provenance
        from staging.stg_sector_volumes as volumes
        inner join marts.sector_openings as openings using (sector_id)
        where $at >= volumes.valid_from and $at < volumes.valid_to
            and $at >= openings.valid_from and $at < openings.valid_to
        """,
        at=at,
    )


def create_outline_layer(wkts: pd.Series, colour: str = GREY, width: float = 1) -> alt.Chart:
    """Return a map layer with the rings of the polygons `wkts`."""
    polygons = shapely.simplify(shapely.from_wkt(wkts.drop_duplicates().to_numpy(object)), 0.003)
    points, rings = shapely.get_coordinates(
        shapely.get_rings(shapely.get_parts(polygons)), return_index=True
    )
    rows = pd.DataFrame(points, columns=["longitude_deg", "latitude_deg"])
    return (
        alt.Chart(rows.assign(ring=rings, point_index=np.arange(len(rings))))
        .mark_line(color=colour, strokeWidth=width, clip=True, tooltip=False)
        .encode(detail=alt.Detail("ring:N"), order=alt.Order("point_index:Q"), **POSITION)
    )


def create_map(layers: list[Any], extent: pd.DataFrame, height: int = 520) -> alt.LayerChart:
    """Combine `layers` on a Mercator map that is fitted to the positions in `extent`."""
    unit_vectors = np.exp(1j * np.radians(extent["longitude_deg"].to_numpy()))
    centre_deg = float(np.degrees(np.angle(unit_vectors.mean())))
    longitudes_deg = centre_deg + np.degrees(np.angle(unit_vectors / unit_vectors.mean()))
    latitudes_deg = extent["latitude_deg"]
    corners = [
        [float(longitudes_deg.min()) - 0.1, float(latitudes_deg.min()) - 0.1],
        [float(longitudes_deg.max()) + 0.1, float(latitudes_deg.max()) + 0.1],
    ]
    extent_feature = {"type": "Feature", "geometry": {"type": "MultiPoint", "coordinates": corners}}
    return (
        alt.LayerChart(layer=layers)
        .project(
            type="mercator", rotate=[-centre_deg, 0, 0], fit=extent_feature | {"properties": {}}
        )
        .properties(height=height)
    )
