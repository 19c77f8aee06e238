"""Converts synthetic tracks to the arrays of `ml.trajectories`."""

import pyarrow as pa

from ml.trajectories.tracks import resample_tracks

REPORT_COLUMNS = {
    "icao24": "flight_id", "timestamp": "recorded_at", "latitude": "latitude_deg",
    "longitude": "longitude_deg", "altitude": "altitude_ft", "groundspeed": "groundspeed_kt",
    "track": "track_deg", "vertical_rate": "vertical_rate_fpm",
}  # fmt: skip


def to_resampled_tracks(rows):
    """Resample `rows`, which have the columns of `make_straight_track`."""
    columns = [*REPORT_COLUMNS.values(), "callsign", "origin", "destination"]
    reports = rows.rename(columns=REPORT_COLUMNS).reindex(columns=columns)
    reports = reports.astype({"origin": "string", "destination": "string"})
    return resample_tracks(pa.Table.from_pandas(reports), max_gap_s=120)[0]
