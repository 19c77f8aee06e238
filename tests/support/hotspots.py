"""Builds aircraft states and sectors, in NM east and north of latitude 0 and longitude 0."""

import numpy as np
import pyarrow as pa

from tests.support.traffic import make_box_wkt
from warehouse.core.prediction.state import (
    ALTITUDE,
    GROUNDSPEED,
    LATITUDE,
    LONGITUDE,
    TRACK,
    VERTICAL_RATE,
)
from warehouse.core.sectors import build_airspace
from warehouse.features.hotspots.parameters import build_hotspot_parameters
from warehouse.settings import Settings

HOTSPOT_PARAMETERS = build_hotspot_parameters(Settings())
NM_PER_DEG = 6371.0088 / 1.852 * np.pi / 180


def make_state(east_nm, north_nm, altitude_ft=35_000, track_deg=0, speed_kt=480, rate_fpm=0):
    """Return one sample, with the columns of `SAMPLE_COLUMNS`."""
    position = north_nm / NM_PER_DEG, east_nm / NM_PER_DEG, altitude_ft
    return np.array([*position, speed_kt, track_deg, rate_fpm, 0, 0], float)


def make_stationary_samples(*states, step_count=2):
    """Return samples that repeat each of `states` for `step_count` steps."""
    return np.repeat(np.array(states)[:, None], step_count, axis=1)


def make_straight_samples(*states, step_count):
    """Return samples that extrapolate each of `states` for `step_count` steps of 30 s."""
    samples = make_stationary_samples(*states, step_count=step_count)
    elapsed_s = 30 * np.arange(step_count)
    distances_deg = samples[:, :, GROUNDSPEED] * elapsed_s / 3600 / NM_PER_DEG
    tracks_rad = np.radians(samples[:, :, TRACK])
    samples[:, :, LATITUDE] += distances_deg * np.cos(tracks_rad)
    samples[:, :, LONGITUDE] += distances_deg * np.sin(tracks_rad)
    samples[:, :, ALTITUDE] += samples[:, :, VERTICAL_RATE] * elapsed_s / 60
    return samples


def make_square_sector(sector_id, half_side_nm, floor_ft=30_000, ceiling_ft=40_000, **overrides):
    """Return a volume for `make_airspace`, centred on the origin."""
    wkt = make_box_wkt(*np.array([-1, -1, 1, 1]) * half_side_nm / NM_PER_DEG)
    limits = {"floor_ft": floor_ft, "ceiling_ft": ceiling_ft, "valid_from": 0, "valid_to": 1e9}
    return {"sector_id": sector_id, "unit": "U", "wkt": wkt, **limits, **overrides}


def make_airspace(*volumes):
    """Return the airspace of `volumes`, which may be none."""
    table = pa.Table.from_pylist(volumes or [make_square_sector("schema only", 1)])
    return build_airspace(table[: len(volumes)])
