"""Large inputs made from the real Swiss day: copies tiled in space, or shifted in time."""

import json
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import shapely.affinity
import shapely.geometry

from benchmarks.timing import get_real_data_directory

SWISS_DAY = date(2018, 8, 1)
SWISS_LATITUDE_DEG = 46.8
TILE_DEG = {"east": 5.5, "north": 2.5}
# Two real outlines make three sectors a tile.
SECTORS = (("LSAGL5", 245, 660), ("LSAZM5", 245, 355), ("LSAZM5", 355, 660))


class InputFiles(NamedTuple):
    """The paths of a day's tracks and sectors."""

    tracks: Path
    sectors: Path


def get_swiss_files() -> InputFiles:
    """Return the files of the real Swiss day."""
    swiss = get_real_data_directory() / "swiss"
    return InputFiles(swiss / "tracks_2018-08-01.json.gz", swiss / "sectors.geojson")


class Tile(NamedTuple):
    """The offset of one copy. Longitudes are scaled by `stretch` to preserve distances."""

    copy: int
    north_deg: float
    east_deg: float
    stretch: float

    @classmethod
    def from_index(cls, copy: int) -> Tile:
        """Return the tile number `copy`: ten per row, with rows alternately north and south."""
        row, column = divmod(copy, 10)
        north_deg = (row + 1) // 2 * (-1) ** row * TILE_DEG["north"]
        latitudes = np.radians([SWISS_LATITUDE_DEG, SWISS_LATITUDE_DEG + north_deg])
        stretch = np.divide(*np.cos(latitudes))
        return cls(copy, north_deg, column * TILE_DEG["east"] * stretch, stretch)


def write_tiled_day(directory: Path, copy_count: int) -> InputFiles:
    """Write `copy_count` copies with distinct aircraft and sectors; 100 have 14 million points.

    Each copy is shifted by a minute, or equal values would be adjacent and compress too well.
    """
    files = InputFiles(
        directory / f"tracks-{copy_count}.parquet", directory / f"sectors-{copy_count}.csv"
    )
    if files.sectors.exists():
        return files
    tiles = list(map(Tile.from_index, range(copy_count)))
    tile_rows = ", ".join(f"({', '.join(map(str, tile))})" for tile in tiles)
    _write_tracks(
        files.tracks,
        f"""
        select swiss.* replace (
            icao24 || '-' || copy as icao24,
            timestamp + copy * 60000 as timestamp,
            latitude + north_deg as latitude,
            longitude * stretch + east_deg as longitude
        )
        from swiss, (values {tile_rows}) as tiles ({", ".join(Tile._fields)})
        order by swiss.timestamp + copy * 60000, icao24
        """,
    )
    features = json.loads(get_swiss_files().sectors.read_bytes())["features"]
    outlines = {
        part["properties"]["sector"]: shapely.geometry.shape(part["geometry"]) for part in features
    }
    rows = [
        {
            "sector": f"{name}-{fl_min}-{tile.copy}",
            "fl_min": fl_min,
            "fl_max": fl_max,
            "wkt": shapely.affinity.affine_transform(
                outlines[name], [tile.stretch, 0, 0, 1, tile.east_deg, tile.north_deg]
            ).wkt,
        }
        for tile in tiles
        for name, fl_min, fl_max in SECTORS
    ]
    pd.DataFrame(rows).to_csv(files.sectors, index=False)
    return files


def write_shifted_day(directory: Path, offset_days: int) -> Path:
    """Write the tracks `offset_days` later, shifted so that midnight falls in peak traffic."""
    path = directory / f"tracks-{SWISS_DAY + timedelta(offset_days)}.parquet"
    shift_ms = (24 * offset_days + 8) * 3_600_000
    if not path.exists():
        _write_tracks(path, f"select * replace (timestamp + {shift_ms} as timestamp) from swiss")
    return path


def _write_tracks(path: Path, query: str) -> None:
    with duckdb.connect() as connection:
        if not (swiss := path.with_name("swiss.parquet")).exists():
            connection.read_json(str(get_swiss_files().tracks)).to_parquet(str(swiss))
        connection.read_parquet(str(swiss)).to_view("swiss")
        connection.sql(query).to_parquet(str(path))
