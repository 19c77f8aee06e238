"""Synthetic tracks and geometry whose expected results can be derived analytically."""

import numpy as np
import pandas as pd
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
M_PER_NM = 1852


def make_straight_track(icao24, start_at, position, track_deg, duration_s, **options):
    """Return track rows along the geodesic from `position`, a (latitude, longitude) pair.

    `options` are speed_kt, rate_fpm, step_s, callsign and altitude_ft.
    """
    speed_kt, rate_fpm = options.get("speed_kt", 450), options.get("rate_fpm", 0)
    elapsed_s = np.arange(0, duration_s + 1e-9, options.get("step_s", 10))
    origins = (np.full(len(elapsed_s), value) for value in (position[1], position[0], track_deg))
    longitude, latitude, reverse_course_deg = GEOD.fwd(
        *origins, elapsed_s * speed_kt * M_PER_NM / 3600
    )
    return pd.DataFrame(
        {
            "timestamp": pd.Timestamp(start_at) + pd.to_timedelta(elapsed_s, "s"),
            "icao24": icao24,
            "callsign": options.get("callsign", f"T{icao24.upper()}"),
            "latitude": latitude,
            "longitude": longitude,
            "altitude": options.get("altitude_ft", 35_000) + rate_fpm * elapsed_s / 60,
            "groundspeed": speed_kt,
            "track": (reverse_course_deg + 180) % 360,
            "vertical_rate": rate_fpm,
        }
    )


def move_position(position, track_deg, distance_nm):
    """Return the (latitude, longitude) at `distance_nm` from `position` along `track_deg`."""
    longitude, latitude, _ = GEOD.fwd(position[1], position[0], track_deg, distance_nm * M_PER_NM)
    return latitude, longitude


def make_box_wkt(west, south, east, north):
    """Return the WKT polygon of a bounding box given in degrees."""
    corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    return "POLYGON ((" + ", ".join(f"{x} {y}" for x, y in corners) + "))"
